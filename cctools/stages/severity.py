"""How much a finding matters."""

from __future__ import annotations

from cctools.records import Record

SEVERITIES = ("info", "warning", "critical")


def is_at_least(finding: Record, severity: str) -> bool:
    return finding.get("severity") in SEVERITIES[SEVERITIES.index(severity) :]
