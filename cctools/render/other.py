"""A record of a kind that has no view of its own."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.calls import input_lines
from cctools.render.cells import one_line
from cctools.render.view import View


class OtherView(View):
    def add(self, record: Record) -> list[str]:
        fields = {name: value for name, value in record.items() if name not in ("kind", "ts")}
        name, when = one_line(record["kind"]), words.moment(record.get("ts", ""))
        heading = f"{self.style.bold(name)} {self.style.dim(when)}"
        return [heading.rstrip(), *prose.indented(input_lines({"input": fields}, self.style, 2), "  ")]
