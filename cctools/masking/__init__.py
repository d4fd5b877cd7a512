"""Finds secrets in text and in records, and masks them. cc-redact(1) says what counts as one."""

from cctools.masking.finding import GUESSED_KINDS, find_secrets
from cctools.masking.masker import Masker

__all__ = ["GUESSED_KINDS", "Masker", "find_secrets"]
