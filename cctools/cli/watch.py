"""cc-watch: the live view, with keys for reports."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

from cctools import __version__
from cctools.cli import flags, review, runtime, wiring
from cctools.cli.keyboard import END, Keyboard
from cctools.cli.signals import unwinding
from cctools.engine.calls import tools_and_commits
from cctools.engine.files import largest
from cctools.engine.review import MODEL_TURNS, Excerpts, Review
from cctools.engine.watch import Watch
from cctools.history.selection import Turns
from cctools.problems import CctoolsError, Report, UsageError
from cctools.records import Record
from cctools.remote.model import Model, choose
from cctools.render import prose, words
from cctools.render.cells import one_line
from cctools.render.text import render_text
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
_CLEAN_UP_SECONDS = 0.3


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


class _Screen:
    """Only the main thread writes. A model is waited for in another, which leaves its news in a queue."""

    def __init__(self, run: runtime.Run, keyboard: Keyboard) -> None:
        self._run, self._keyboard, self._style = run, keyboard, wiring.style_of(run)
        self._turns, run.args.turns = run.args.turns, None  # They are the model's, not the live view's.
        source = wiring.source_of(run, stdin=False, otherwise="current")
        source.on_wait = self._attend
        self._watch = Watch(source, run.args.minutes)
        self._news: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._asking: tuple[Model, threading.Thread] | None = None
        self._file_presses = 0
        self._opened = False

    def show(self) -> None:
        news = self._watch.start()
        self._open()
        try:
            for text in render_text(chain(filter(None, [self._watch.title]), news), self._style):
                self._run.output.write(text.encode(errors="replace"))
        finally:
            if self._asking:
                self._asking[0].cancel()
                self._asking[1].join(_CLEAN_UP_SECONDS)

    def _open(self) -> None:
        stats = [row for row in overview(self._watch.so_far()) if row["section"] == "summary"]
        title = self._watch.title
        project = words.home_relative(title.get("project", ""))
        facts = [one_line(title.get("text", "")), words.short_id(title)]
        self._print(prose.banner(f"cc-watch {__version__}", project, facts, self._style))
        self._draw(stats)
        self._print(["", *map(self._style.dim, prose.facts(_HINT.split(", "), self._style)), ""])
        self._opened = True

    def _attend(self) -> None:
        """Called whenever the follower is about to wait."""
        if self._opened:
            vars(self._style).update(vars(wiring.style_of(self._run)))  # The window may have been resized.
            while not self._news.empty():
                self._news.get()()
            keys = self._keyboard.typed()
            # Anything else is a paste or an escape sequence, and must not start a review.
            for key in keys if {*keys} <= {*_HELP, "?", END, "\n"} else ():
                try:
                    self._press(key)
                except CctoolsError as error:
                    self._say(str(error))
                except OSError as error:
                    self._say(f"{error.filename or 'failed'}: {error.strerror}")
        self._run.output.before_waiting()

    def _press(self, key: str) -> None:
        records, report = self._watch.records, Report(lambda message, _: self._say(message))
        if key in ("q", END):
            raise _Quit
        if key in "h?":
            self._heading("Keys")
            for name, text in _HELP.items():
                self._print(prose.paragraphs(f"{name}  {text}", self._style, 0))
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
        args, checking = self._run.args, Review()
        model, excerpts = choose(args.backend, args.model, args.timeout), Excerpts(self._turns)
        checking.prepare(excerpts, self._watch.last_session(self._turns))
        if not (questions := list(checking.questions(excerpts, [task], args.budget))):
            raise UsageError("there is nothing to review yet")

        def tell(message: str, fatal: bool = False) -> None:
            self._news.put(lambda: self._say(message))

        def ask() -> None:
            answer: list[Record] = []
            try:
                answer += checking.answers(questions, model, Report(tell), tell)
            except OSError as error:
                tell(f"the {task} review failed: {error.strerror}")
            finally:
                self._news.put(lambda: self._answered(task, answer))

        self._asking = model, threading.Thread(target=ask, daemon=True)
        self._asking[1].start()

    def _answered(self, task: str, answer: list[Record]) -> None:
        self._asking = None
        if answer:
            self._heading(f"{task.capitalize()} review of turns {self._turns or f'last:{MODEL_TURNS}'}")
            self._draw(answer)

    def _report(
        self, name: str, records: Iterable[Record], empty: str = _NOTHING, flow: bool = False
    ) -> None:
        self._heading(f"{name} since {words.clock(self._watch.since)}")
        if not self._draw(records, flow):
            self._print([self._style.dim(empty)])

    def _draw(self, records: Iterable[Record], flow: bool = False) -> bool:
        style = copy(self._style)
        style.flow = flow
        text = "".join(render_text(records, style))
        self._run.output.write(text.encode(errors="replace"))
        return bool(text)

    def _heading(self, text: str) -> None:
        self._print(["", self._style.notice("▶ ") + self._style.bold(text)])

    def _say(self, message: str) -> None:
        self._print(["", *prose.paragraphs(f"cc-watch: {message}", self._style, 0, self._style.notice)])

    def _print(self, lines: list[str]) -> None:
        self._run.output.write("".join(line + "\n" for line in lines).encode(errors="replace"))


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
        _Screen(run, keyboard).show()


def main() -> None:
    runtime.main(parser(), command)
