"""cc-watch: the live view, with keys for reports."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from cctools import __version__
from cctools.cli import flags, review, runtime, wiring
from cctools.cli.keyboard import END, Keyboard
from cctools.cli.screen import Screen
from cctools.cli.signals import unwinding
from cctools.engine.calls import tools_and_commits
from cctools.engine.consultation import Consultation
from cctools.engine.files import largest
from cctools.engine.review import MODEL_TURNS, Review
from cctools.engine.watch import Watch
from cctools.history.selection import Turns
from cctools.problems import CctoolsError, Report, UsageError
from cctools.records import Record
from cctools.remote.model import choose
from cctools.render import prose, words
from cctools.render.cells import one_line
from cctools.stages.files import files, ranked_files
from cctools.stages.overview import overview, timing
from cctools.stages.tools import ToolFilter, wanted_tools

_HELP = {
    "a": "Archer: ask a model if the work matches what was asked",
    "s": "security findings, the rules' and a model's",
    "d": "tool flow, with commits",
    "b": "bash history",
    "f": "changed files; again: top ten by lines; again: largest on disk",
    "t": "timing",
    "h": "this help",
    "q": "quit",
}
_HINT = "a archer, s security, d flow, b bash, f files, t timing, h help, q quit"
_NOTHING = "Nothing yet. --minutes reaches further back."
_TOP_FILES = 10


class _Quit(BaseException):
    pass


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-watch",
        "[OPTION]... [SESSION]...",
        f"Watch a session live: by default, this project's newest. Keys:\n{_HINT}.",
        """cc-watch
        cc-watch --minutes 30 @1
        cc-watch --backend openai --turns last:3""",
    )
    parser.add_argument(
        "--minutes", metavar="N", type=flags.minutes, default=0, help="reports reach N minutes further back"
    )
    review.add_model(parser)
    flags.add_input(parser)
    flags.add_display(parser, json=False)
    return parser


def _is_typing(keys: str) -> bool:
    """What comes at once may be a paste, even of "bash", or an escape sequence, and must not ask a model."""
    return {*keys} <= {*_HELP, "?", END, "\n"} and not (len({*keys} - {"\n"}) > 1 and {*keys} & {"a", "s"})


class _Keys:
    def __init__(self, run: runtime.Run, keyboard: Keyboard) -> None:
        self._run, self._keyboard, self._screen = run, keyboard, Screen(run)
        self._style = self._screen.style
        self._turns, run.args.turns = run.args.turns, None  # They are the model's, not the live view's.
        source = wiring.source_of(run, stdin=False, otherwise="current")
        source.on_wait = self._attend
        self._watch = Watch(source, run.args.minutes)
        self._asking: Consultation | None = None
        self._file_presses = 0
        self._opened = False

    def show(self) -> None:
        news = self._watch.start()
        self._open()
        try:
            self._screen.follow(chain(filter(None, [self._watch.title]), news))
        finally:
            if self._asking:
                self._asking.cancel()

    def _open(self) -> None:
        stats = [row for row in overview(self._watch.so_far()) if row["section"] == "summary"]
        title = self._watch.title
        project = words.home_relative(title.get("project", ""))
        facts = [one_line(title.get("text", "")), words.short_id(title)]
        self._screen.print(prose.banner(f"cc-watch {__version__}", project, facts, self._style))
        self._screen.draw(stats)
        self._screen.print(["", *map(self._style.dim, prose.facts(_HINT.split(", "), self._style)), ""])
        self._opened = True

    def _attend(self) -> None:
        """Called whenever the follower is about to wait."""
        if self._opened:
            self._screen.fit()
            self._hear()
            keys = self._keyboard.typed()
            for key in keys if _is_typing(keys) else ():
                try:
                    self._press(key)
                except CctoolsError as error:
                    self._screen.say(str(error))
                except OSError as error:
                    self._screen.say(f"{error.filename or 'failed'}: {error.strerror}")
        self._run.output.before_waiting()

    def _press(self, key: str) -> None:
        records, report = self._watch.records, Report(lambda message, _: self._screen.say(message))
        if key in ("q", END):
            raise _Quit
        if key in "h?":
            self._screen.heading("Keys")
            for name, text in _HELP.items():
                self._screen.print(prose.paragraphs(f"{name}  {text}", self._style, 0))
        elif key == "d":
            self._report("Tool flow", tools_and_commits(records(), report), flow=True)
        elif key == "b":
            self._report("Bash history", wanted_tools(records(), ToolFilter(["Bash"])))
        elif key == "f":
            self._files(records(), report)
        elif key == "t":
            self._report("Timing", timing(records()))
        elif key == "s":
            self._report("Findings by the rules", Review().of_records(records()), "No findings.")
            self._ask("security")
        elif key == "a":
            self._ask("archer")

    def _files(self, records: list[Record], report: Report) -> None:
        view, self._file_presses = self._file_presses % 3, self._file_presses + 1
        if view == 0:
            self._report("Changed files", ranked_files(files(records), "time", changed=True))
        elif view == 1:
            self._report("Top ten files by lines", ranked_files(files(records), "lines", _TOP_FILES, True))
        else:
            folders = {record["project"] for record in records if "project" in record}
            self._report(
                "Largest files on disk, with edits", largest(records, report, folders=folders), "No files."
            )

    def _ask(self, task: str) -> None:
        if self._asking:
            raise UsageError("the model is still at work; wait for its answer")
        args = self._run.args
        model, records = choose(args.backend, args.model, args.timeout), self._watch.last_session(self._turns)
        self._asking = Consultation(task, model, records, self._turns, args.budget)

    def _hear(self) -> None:
        if not (asking := self._asking):
            return
        for news in asking.news():
            if isinstance(news, str):
                self._screen.say(news)
                continue
            self._asking = None
            if news:
                self._screen.heading(
                    f"{asking.task.capitalize()} review of turns {self._turns or f'last:{MODEL_TURNS}'}"
                )
                self._screen.draw(news)

    def _report(
        self, name: str, records: Iterable[Record], empty: str = _NOTHING, flow: bool = False
    ) -> None:
        self._screen.heading(f"{name} since {words.clock(self._watch.since)}")
        if not self._screen.draw(records, flow):
            self._screen.print([self._style.dim(empty)])


def command(run: runtime.Run) -> None:
    if not (os.isatty(0) and run.output.is_terminal):
        raise UsageError("this needs a terminal; without one, use cc-tail -f | cc-render")
    if any(name == "-" or Path(name).is_fifo() or Path(name).is_char_device() for name in run.args.operands):
        raise UsageError("a pipe cannot be watched; use cc-tail -f - | cc-render")
    if run.args.turns:
        Turns(run.args.turns)
    gc.enable()
    run.warning_limit = None
    with unwinding(), suppress(_Quit), Keyboard() as keyboard:
        _Keys(run, keyboard).show()


def main() -> None:
    runtime.main(parser(), command)
