"""The list of sessions: a line each where the terminal is wide, and two where it is not."""

from __future__ import annotations

from cctools.records import Record
from cctools.render import prose, words
from cctools.render.cells import cut, cut_start, one_line, safe, width
from cctools.render.table import GAP, Column, fitted_widths, row_line, table
from cctools.render.view import TableView

_WIDE = 130
_MARKS = {"live": "●", "archived": "○"}


def _index(session: Record) -> str:
    return f"@{session['index']}" if "index" in session else ""


class SessionsView(TableView):
    def draw(self, rows: list[Record]) -> list[str]:
        style, sessions = self.style, [row for row in rows if row["kind"] == "session"]
        if not sessions:
            lines = []
        elif style.full or (style.columns or _WIDE) < _WIDE:
            lines = self._narrow(sessions)
        else:
            lines = self._wide(sessions)
        footer = [f"{mark} {name}" for name, mark in _MARKS.items() if any(s.get(name) for s in sessions)]
        footer = ["  ".join(footer)] if footer else []
        newest = max(sessions, key=lambda session: session.get("end", ""), default={})
        if "resume" in newest and not style.full:  # Never wrapped or cut: it is there to be copied.
            footer.append(f"Resume {_index(newest) or words.short_id(newest)}: {_resume(newest)}")
        lines += ["", *map(style.dim, footer)] if footer else []
        for total in (row for row in rows if row["kind"] == "stat"):
            period = [f"{name} {words.moment(total[name])}" for name in ("since", "until") if name in total]
            parts = [
                " ".join([f"Total: {words.counted(len(sessions), 'session')}", *period]),
                *words.token_parts(total),
            ]
            lines += ["", *map(style.bold, prose.facts(parts, style))]
            lines += map(style.dim, prose.facts([words.unpriced_note(total)], style))
        return lines

    def _lead_columns(self) -> list[Column]:
        style = self.style
        return [
            Column("#", paint=style.good),
            Column("LAST ACTIVE", paint=style.dim),
            Column("ID", paint=style.notice),
        ]

    @staticmethod
    def _lead(session: Record) -> list[str]:
        marks = "".join(f" {mark}" for name, mark in _MARKS.items() if session.get(name))
        return [_index(session) + marks, words.moment(session.get("end", "")), words.short_id(session)]

    def _wide(self, sessions: list[Record]) -> list[str]:
        columns = [
            *self._lead_columns(),
            Column("PROJECT", least=16, path=True, paint=self.style.accent),
            Column("BRANCH", least=6),
            *(Column(title, right=True) for title in ("PROMPTS", "CALLS", "TOKENS", "COST")),
            Column("TITLE", least=36),
        ]
        rows = [
            [
                *self._lead(session),
                words.home_relative(session.get("project", "")),
                one_line(session.get("branch", "")),
                f"{session.get('prompts', 0):,}",
                f"{session.get('calls', 0):,}",
                words.compact(words.all_tokens(session)),
                words.cost(session),
                cut(one_line(session.get("title", "")), 200),
            ]
            for session in sessions
        ]
        return table(columns, rows, self.style)

    def _narrow(self, sessions: list[Record]) -> list[str]:
        style, columns = self.style, [*self._lead_columns(), Column("TITLE", least=10, paint=self.style.bold)]
        rows = [[*self._lead(session), one_line(session.get("title", ""))] for session in sessions]
        widths, lines = fitted_widths(columns, rows, style.columns), []
        indent = " " * widths[0] + GAP
        for session, row in zip(sessions, rows, strict=True):
            counts = [
                cut(one_line(session.get("branch", "")), 16),
                words.counted(session.get("prompts", 0), "prompt"),
                words.counted(session.get("calls", 0), "call"),
                f"{words.compact(words.all_tokens(session))} tokens",
            ]
            rest = "".join(words.SEPARATOR + part for part in counts if part)
            room = style.line_width - len(indent)
            project = cut_start(words.home_relative(session.get("project", "")), max(room - width(rest), 12))
            lines += [
                row_line(columns, widths, row),
                indent + style.accent(project) + style.dim(cut(rest, room - width(project))),
            ]
            if style.full and "resume" in session:
                lines.append(indent + _resume(session))
        return lines


def _resume(session: Record) -> str:
    return safe(session["resume"]).replace("\n", "␊")
