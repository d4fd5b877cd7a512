"""cc-render's flags as an export. Plain text does without all that this imports."""

from __future__ import annotations

import os

from cctools.cli import wiring
from cctools.cli.runtime import Run
from cctools.engine.export import Export
from cctools.engine.source import Source
from cctools.masking import Masker
from cctools.problems import UsageError
from cctools.render import words
from cctools.render.formats import FORMATS, TEMPLATE, Format, format_named, format_of
from cctools.render.style import Style


def _format(run: Run, path: str | None, is_folder: bool) -> Format:
    if run.args.template is not None:
        if run.args.format is not None or is_folder:
            raise UsageError(f"--template does not go with {'a directory' if is_folder else '--format'}")
        return TEMPLATE
    if run.args.format is not None:
        return format_named(run.args.format)
    return FORMATS["html"] if is_folder else format_of(path) if path else FORMATS["text"]


def _to_output(run: Run, job: Export, source: Source) -> None:
    if job.form.name == "text":
        wiring.emit_text(run, job.prepared(source.records()))
    else:
        for piece in job.pieces(source):
            run.output.write(piece.encode(errors="replace"))
    run.output.flush()


def _to_path(run: Run, job: Export, source: Source, path: str, is_folder: bool) -> None:
    from cctools.cli.signals import unwinding

    with unwinding():  # Or a half-written file would stay behind, hidden.
        if not is_folder:
            job.to_file(source, path)
        elif sessions := job.to_directory(source, path):
            index = os.path.join(path, "index" + job.form.endings[0])
            run.say(f"wrote {words.counted(len(sessions), 'session')} and {index}")


def export(run: Run) -> None:
    args, template = run.args, None
    if args.output == "":
        raise UsageError("-o: the name is empty")
    if args.no_redact and (args.patterns or args.anonymize):
        raise UsageError("--no-redact does not go with -e or --anonymize")
    path = None if args.output in ("-", "/dev/stdout") else args.output
    is_folder = bool(path and (path.endswith("/") or os.path.isdir(path)))
    form = _format(run, path, is_folder)
    if args.template is not None:
        from cctools.render.formats.template import Template

        template = Template(args.template)
    show = args.show or ("full" if form.is_data else "tools")
    style = Style(show, form.name == "text" and args.color == "always", None, args.lines, args.flow)
    masker = None if args.no_redact else Masker(args.patterns, args.anonymize)
    job = Export(form, style, masker, template)
    source = wiring.source_of(run, otherwise="nothing", opens_sessions=is_folder)
    if path is None:
        try:
            _to_output(run, job, source)
        except KeyboardInterrupt:  # The usual end of a live run.
            if masker and masker.counts:
                run.say(masker.summary())
            raise
    else:
        _to_path(run, job, source, path, is_folder)
    if not job.count and source.operands != ["-"]:
        wiring.explain_nothing(run, source, "records")
    for complaint in template.complaints() if template else ():
        run.report.warn(complaint)
    if masker and job.count and (masker.counts or not template):  # A template often feeds a prompt or a menu.
        run.say(masker.summary())
