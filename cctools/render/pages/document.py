"""Splits a stream into the sections of a document. A new kind's section is added to `_SECTIONS`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cctools.records import CONVERSATION_KINDS, IDLE, QUIET_SECONDS, Record
from cctools.render.formats.pauses import JUST_NOW_SECONDS, age_of
from cctools.render.pages.activity import FindingsSection, ToolsSection
from cctools.render.pages.conversation import ConversationSection, TurnsSection
from cctools.render.pages.listings import HitsSection, OtherSection, SessionsSection
from cctools.render.pages.markup import Markup
from cctools.render.pages.places import FilesSection, TransfersSection
from cctools.render.pages.section import Section
from cctools.render.pages.stats import StatsSection
from cctools.render.style import Style

_SECTIONS: dict[str, type[Section]] = {
    **dict.fromkeys(("title", *CONVERSATION_KINDS), ConversationSection),
    "session": SessionsSection,
    "turn": TurnsSection,
    "stat": StatsSection,
    **dict.fromkeys(("tool", "commit"), ToolsSection),
    "file": FilesSection,
    "finding": FindingsSection,
    **dict.fromkeys(("backup", "transfer"), TransfersSection),
}
_RECENT_SECONDS = 600
_PATIENCE_SECONDS = 5
_LONG_CHARACTERS = 32_000_000  # A longer session is drawn in parts, so that it is never held whole.
_RECORD_CHARACTERS = 2000  # Stands for all but its text.


def _section_of(record: Record) -> tuple[type[Section], object]:
    """Its class, and what tells it from the next of that class."""
    if "matches" in record or "context" in record:
        return HitsSection, None
    found = SessionsSection if "total" in record else _SECTIONS.get(record["kind"], OtherSection)
    if found is OtherSection:
        return found, record["kind"]
    return found, record.get("session") if found.per_session else None


def _is_live(latest: Record, waited: float) -> bool:
    """A section drawn in parts has no summary on top, so a pipe that is only slow should not pass."""
    age = age_of(latest)
    return waited >= (
        QUIET_SECONDS if age < JUST_NOW_SECONDS else 1 if age < _RECENT_SECONDS else _PATIENCE_SECONDS
    )


def _parts(records: Iterable[Record]) -> Iterator[tuple[type[Section], list[Record], bool]]:
    """Each section's records, and whether they are its last."""
    current: tuple[type[Section], object] | None = None
    held: list[Record] = []
    live, size = False, 0
    for record in records:
        if record["kind"] == IDLE:
            live = live or bool(held and _is_live(held[-1], record["waited"]))
            is_due = live and record["waited"] >= QUIET_SECONDS
        else:
            if (key := _section_of(record)) != current:
                if current:
                    yield current[0], held, True
                current, held, size = key, [], 0
            elif size > _LONG_CHARACTERS and record["kind"] == "prompt":  # Where no call is open.
                yield key[0], held, False
                held, size = [], 0
            held.append(record)
            if key[0].per_session:
                size += len(record.get("text", "")) + _RECORD_CHARACTERS
            is_due = len(held) == key[0].most_held or size > 2 * _LONG_CHARACTERS
        if is_due and current and held:
            yield current[0], held, False
            held, size = [], 0
    if current:
        yield current[0], held, True


def document(records: Iterable[Record], markup: Markup, style: Style) -> Iterator[str]:
    section: Section | None = None
    is_empty = True
    listed: list[Record] = []
    for kind, held, last in _parts(records):
        lead, first = "", section is None
        if section is None:
            section = kind(markup, style)
            title = section.title(held)
            anchor = markup.anchor("session") if kind.per_session else ""
            lead = (markup.opening(title) if is_empty else "") + markup.heading(1, title, anchor)
        yield lead + section.draw(held, first, last)
        if last and section.entry:
            listed.append(section.entry | {"title": title, "export": "#" + anchor})
        section, is_empty = None if last else section, False
    contents = SessionsSection(markup, style).draw(listed, True, True) if len(listed) > 1 else ""
    yield markup.closing(is_empty, contents)
