"""Records in a format that is fit to hand on: as text, as a file, or as a folder with a file per session."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from cctools.engine.redaction import masked_pieces
from cctools.engine.source import Source
from cctools.masking import Masker
from cctools.problems import UsageError
from cctools.records import CONVERSATION_KINDS, IDLE, QUIET_SECONDS, Record
from cctools.render.formats import Format, Writer
from cctools.render.formats.cleaning import cleaned
from cctools.render.formats.pauses import JUST_NOW_SECONDS, age_of
from cctools.render.style import Style
from cctools.stages.redact import redacted

_SHORTEST_RUN = 200
_LONGEST_RUN = 20_000
_FIRST_PAUSE_SECONDS = 1.0  # A busy machine's slow pipe should not pass for live input.


class Export:
    def __init__(
        self, form: Format, style: Style, masker: Masker | None, writer: Writer | None = None
    ) -> None:
        """With no `masker`, secrets are left in. A `writer`, such as a template, replaces the format's."""
        self.form, self.style, self.masker = form, style, masker
        self.writer = writer or form.writer()
        self.count = 0  # Of the records read.

    def prepared(self, records: Iterable[Record]) -> Iterator[Record]:
        """Without secrets, before any format has cut one in half, and without control sequences."""
        return self._counted(map(self._prepared_run, _runs(records)))

    def _counted(self, runs: Iterable[list[Record]]) -> Iterator[Record]:
        for run in runs:
            self.count += len(run) - (run[-1]["kind"] == IDLE)
            yield from run

    def _prepared_run(self, run: list[Record]) -> list[Record]:
        if self.form.name != "json":
            run = list(map(self._cleaned, run))
        return _masked(run, self.masker) if self.masker else run

    def _cleaned(self, record: Record) -> Record:
        """A control sequence may be all that parts a token from the word before it, so masking goes first."""
        clean = cleaned(record)
        if self.masker and clean is not record and (masked := self.masker.record(record)) is not record:
            return cleaned(masked)
        return clean

    def drawn(self, prepared: Iterable[Record]) -> Iterator[str]:
        is_cut = self.form.is_data and not self.style.full
        return self.writer(_shown(prepared, self.style) if is_cut else prepared, self.style)

    def pieces(self, source: Source, live: bool = True) -> Iterator[str]:
        """The text, as it becomes ready. There is none if the input failed and gave no record."""

        def work(records: Iterable[Record]) -> Iterator[list[Record]]:
            return map(self._prepared_run, _runs(records if live else without_pauses(records)))

        runs = masked_pieces(source, self.masker, work) if self.masker else work(source.records())
        for piece in self.drawn(self._counted(runs)):
            if self.count or not source.report.failed:
                yield piece

    def to_file(self, source: Source, path: str) -> None:
        """The file appears whole or not at all."""
        from cctools.history.drafts import Draft

        _refuse_input(path, source)
        with Draft(path) as draft:
            for piece in self.pieces(source, live=False):
                draft.write(piece.encode(errors="replace"))
            if self.count or not source.report.failed:
                draft.publish()

    def to_directory(self, source: Source, directory: str) -> list[Record]:
        """A file per session, and an index. Returns the index's `session` records."""
        from cctools.engine.export_folder import export_folder

        return export_folder(self, source, directory)


def _runs(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Whole sessions, as far as they come together and in one go."""
    run: list[Record] = []
    patience = (_FIRST_PAUSE_SECONDS, QUIET_SECONDS)  # After an old record, and after a new one.
    for record in records:
        if record["kind"] != IDLE:
            is_next = len(run) >= _SHORTEST_RUN and record.get("session") != run[-1].get("session")
            if is_next or len(run) == _LONGEST_RUN:
                yield run
                run = []
            run.append(record)
        elif record["waited"] >= patience[bool(run) and age_of(run[-1]) < JUST_NOW_SECONDS]:
            yield [*run, record]
            run, patience = [], (QUIET_SECONDS, 0)
    if run:
        yield run


def _masked(run: list[Record], masker: Masker) -> list[Record]:
    """A password may stand bare in a title or a prompt, and get its name only later. Hence a second look."""
    before = masker.counts.total()
    run = list(redacted(run, masker))
    return list(redacted(run, masker)) if masker.counts.total() > before else run


def without_pauses(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if record["kind"] != IDLE)


def _shown(records: Iterable[Record], style: Style) -> Iterator[Record]:
    """What --show keeps, for the formats that know nothing of it."""
    hidden = {"prompts": "reply", "replies": "prompt"}.get(style.show)
    for record in records:
        if record["kind"] == "turn":
            yield {name: value for name, value in record.items() if name != hidden}
        elif record["kind"] not in ("title", *CONVERSATION_KINDS) or style.shows(record):
            yield record


def _refuse_input(path: str, source: Source) -> None:
    if not os.path.isfile(path):
        return
    target = os.stat(path)
    inputs = [0 if name == "-" else name for name in source.operands if name == "-" or os.path.isfile(name)]
    if any(os.path.samestat(os.stat(name), target) for name in inputs):
        raise UsageError(f"{path}: it is also the input")
    if os.path.realpath(path).endswith(".jsonl"):
        raise UsageError(f"{path}: an export never replaces a .jsonl file, which may be a transcript")
