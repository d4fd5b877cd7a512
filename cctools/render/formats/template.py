"""A line for each record, from a template such as `{session} {title}`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from string import Formatter

from cctools.problems import UsageError
from cctools.records import FIELD_TYPES, IDLE, Record
from cctools.render.formats.data import as_text
from cctools.render.style import Style

_ESCAPES = {"\\t": "\t", "\\n": "\n", "\\0": "\0", "\\\\": "\\"}
_SPEC = r"(?P<padding>(?:.?[<>^])?)[-+ ]?#?0?(?P<width>\d{0,4})[,_]?(?:\.\d{1,4})?[a-zA-Z%]?"


def _lookup(value: object, path: list[str]) -> object:
    for step in path:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


class _Field:
    def __init__(self, name: str, spec: str, conversion: str | None) -> None:
        parts = re.fullmatch(_SPEC, spec)
        if not re.fullmatch(r"[\w-]{1,200}(\.[\w-]{1,200})*", name) or conversion or not parts:
            whole = name + (f"!{conversion}" if conversion else "") + (spec and ":" + spec)
            raise UsageError(f"--template: {{{whole}}} is not a field, such as {{title}} or {{cost_usd:.2f}}")
        self.name, self.path, self._spec = name, name.split("."), spec
        self._missing = format("", parts["padding"] + parts["width"])

    def text(self, value: object) -> str:
        if value is None:
            return self._missing
        if not self._spec or type(value) not in (int, float):
            value = as_text(value).replace("\n", " ").replace("\t", " ")
        try:
            return format(value, self._spec)
        except (ValueError, OverflowError):
            raise UsageError(f"--template: {self.name} cannot be written as {self._spec!r}") from None


class Template:
    def __init__(self, template: str) -> None:
        template = re.sub(r"\\[tn0\\]", lambda found: _ESCAPES[found[0]], template)
        try:
            self._parts = [
                (literal, None if name is None else _Field(name, spec or "", conversion))
                for literal, name, spec, conversion in Formatter().parse(template)
            ]
        except ValueError:
            raise UsageError("--template: a brace has no partner; write {{ and }} for plain ones") from None
        self._fields = [field for _, field in self._parts if field]
        self._ending = "" if template.endswith(("\n", "\0")) else "\n"
        self._seen: set[str] = set()

    def __call__(self, records: Iterable[Record], style: Style) -> Iterator[str]:
        for record in records:
            if record["kind"] == IDLE:
                continue
            self._seen.update(record)
            values = {field: _lookup(record, field.path) for field in self._fields}
            if not values or any(value is not None for value in values.values()):
                parts = (text + (field.text(values[field]) if field else "") for text, field in self._parts)
                yield "".join(parts) + self._ending

    def complaints(self) -> list[str]:
        """About fields that no record had, where that looks like a slip."""
        names = dict.fromkeys(field.path[0] for field in self._fields)
        slips = [
            name
            for name in names
            if name not in self._seen and (name not in FIELD_TYPES or self._seen.isdisjoint(names))
        ]
        had = ", ".join(sorted(self._seen))
        return [f"no record has {', '.join(slips)}; they have {had}"] if slips and had else []
