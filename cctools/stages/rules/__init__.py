"""The rules of cc-review, by subject.

To add one, write a function in the file that fits, under `@on_command`, `@on_call` or `@on_turn`
from `rule.py`, and name it in cc-review(1). Masking, denied calls and repeats are dealt with for it.
"""

from cctools.stages.rules import checks, destruction, edits, secrets  # noqa: F401
