"""cc-push: prompts and replies to an observer, over HTTP."""

from __future__ import annotations

import gc
import json
import math
from collections.abc import Iterator

from cctools.cli import durations, flags, runtime, wiring
from cctools.problems import UsageError
from cctools.readers.picking import Needs
from cctools.records import IDLE, Record, encode


def parser() -> flags.Parser:
    parser = flags.Parser(
        "cc-push",
        "[OPTION]... [SESSION]...",
        "Post each prompt and reply to $OBSERVER_API_URL, with $OBSERVER_AUTH_TOKEN.",
        """cc-tail -f | cc-push
        cc-push --transcript-path chat.jsonl --session-id 42
        cc-push --dry-run @0""",
    )
    add = parser.add_argument
    add("--url", metavar="URL", help="in place of $OBSERVER_API_URL")
    add("--transcript-path", metavar="FILE", help="follow this file, and remember what has been sent")
    add("--session-id", metavar="ID", default="", help="the id to send, in place of the session's own")
    add("--once", action="store_true", help="stop at the end of FILE")
    add("--until-end", action="store_true", help="stop when the session ends; cc-hook uses this")
    add(
        "--give-up",
        metavar="DURATION",
        type=durations.seconds,
        default=math.inf,
        help="stop after this long an outage",
    )
    add("--no-redact", action="store_true", help="do not mask secrets")
    add("--insecure", action="store_true", help="allow the token over plain HTTP to another machine")
    add("--dry-run", action="store_true", help="print the events, and send nothing")
    flags.add_input(parser)
    return parser


def _check(run: runtime.Run) -> None:
    args = run.args
    if args.transcript_path is None:
        if args.once or args.until_end:
            raise UsageError("--once and --until-end go with --transcript-path")
    elif not args.transcript_path:
        raise UsageError("--transcript-path is empty")
    elif args.operands or args.all or args.turns or wiring.selection_of(run).picks_sessions:
        raise UsageError("--transcript-path sends one whole file; to select, use cc-tail -f ... | cc-push")
    elif args.until_end and (args.once or not args.session_id):
        raise UsageError("--until-end needs --session-id, and excludes --once")


def _input(run: runtime.Run) -> Iterator[Record]:
    from cctools.engine.messages import ROLES, messages
    from cctools.history.layout import config_dirs

    source, found = wiring.source_of(run, otherwise="nothing"), False
    records = source.records(needs=Needs(["title", *ROLES]))
    for message in messages(records, config_dirs(run.args.data_dir)):
        found = True
        yield message | {"session": run.args.session_id} if run.args.session_id else message
    if not found and (source.operands != ["-"] or source.kinds_read - {IDLE}):
        wiring.explain_nothing(run, source, "prompts or replies")


def _dry_run(run: runtime.Run) -> None:
    from cctools.engine.messages import event_of, outgoing
    from cctools.masking.token import token_masker

    args = run.args
    if args.transcript_path:
        args.operands = [args.transcript_path]
    masker = None if args.no_redact else token_masker()
    for message in _input(run):
        line = encode(event_of(outgoing(message, masker)))
        if run.output.is_terminal:  # JSON leaves some control characters as they are.
            line = json.dumps(json.loads(line), separators=(",", ":")).encode() + b"\n"
        run.output.write(line)


def command(run: runtime.Run) -> None:
    gc.enable()
    _check(run)
    args, run.warning_limit = run.args, None
    if args.dry_run:
        _dry_run(run)
        return
    from cctools.engine.push import Pusher
    from cctools.remote.observer import Observer

    if args.until_end:  # Its messages go to a log that all uploaders share.
        run.name += f": {args.session_id[:8]}"
    observer = Observer.from_environment(args.url, args.insecure)
    pusher = Pusher(observer, run.report, not args.no_redact, args.give_up, not args.no_agents)
    if args.until_end:
        pusher.send_until_end(args.transcript_path, args.session_id)
    elif args.transcript_path:
        pusher.send_transcript(args.transcript_path, args.session_id, follow=not args.once)
    else:
        pusher.send(_input(run))


def main() -> None:
    runtime.main(parser(), command)
