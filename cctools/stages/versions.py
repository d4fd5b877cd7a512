"""One version of a file, from its text to its bytes.

The client records what it writes to the byte, but what it reads and edits without CRs or encoding. So each
version keeps the forms that it may have had, and real copies of the file choose among them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from cctools.problems import NotFound
from cctools.stages.patching import BOM, plain

Form = tuple[str, str, str]  # Its BOM, line end and encoding.

_FORMS: list[Form] = [
    (bom, newline, encoding)
    for bom, encoding in (("", "utf-8"), (BOM, "utf-8"), (BOM, "utf-16-le"))
    for newline in ("\n", "\r\n")
]


class Gap(NotFound):
    """The record does not show what the file held."""


def _encoded(text: str, form: Form) -> bytes:
    bom, newline, encoding = form
    return (bom + text.replace("\n", newline)).encode(encoding)


def _is_mixed(raw: str) -> bool:
    return 0 < raw.count("\r\n") < raw.count("\n")


def _form_of(raw: str, encoding: str = "utf-8") -> Form:
    return BOM * raw.startswith(BOM), "\r\n" if "\r\n" in raw else "\n", encoding


def _bare(raw: str) -> str:
    return re.sub(r"(?m)(?<!\r)\r+$", "", raw.removeprefix(BOM))


class Copy:
    """The bytes that a file really had at some time."""

    def __init__(self, data: bytes) -> None:
        encoding = "utf-16-le" if data.startswith(b"\xff\xfe") else "utf-8"
        raw = data.decode(encoding, errors="replace")
        self.data, self.form, self.mixed = data, _form_of(raw, encoding), _is_mixed(raw)
        self._bare = _bare(raw)

    def holds(self, text: str) -> bool:
        return self._bare in (text, _bare(text))

    def shows_form_of(self, texts: Iterable[str]) -> bool:
        return not self.mixed and "\n" in self._bare and self._bare in texts


class Version:
    """A file's text without BOM and CRs, as the client records it, and what is known of those."""

    def __init__(self, text: str, ts: str) -> None:
        self.text, self.ts = text, ts  # `ts`: when it was last seen to be so.
        self.forms = _FORMS  # Those that it may have, the likeliest first.
        self.mixed = False  # Its lines may not all end alike.
        self.exact: str | None = None  # With its CRs, as it was written, if they are mixed.
        self.kin = {text}  # The texts that only edits lie between, which share a form.

    @classmethod
    def written(cls, raw: str, ts: str, over_bom: bool = False, converted: bool = False) -> Version:
        """`over_bom`: the old file had one, so its encoding stays. `converted`: line ends may differ."""
        version, (bom, newline, _) = cls(plain(raw), ts), _form_of(raw)
        newlines = dict.fromkeys((newline, "\n", "\r\n") if converted else (newline,))
        encodings = ("utf-8", "utf-16-le") if over_bom and bom else ("utf-8",)
        version.forms = [(bom, newline, encoding) for encoding in encodings for newline in newlines]
        if _is_mixed(raw):
            version.mixed, version.exact = True, raw
        return version

    def found(self, text: str, ts: str) -> Version:
        """After an outside change, which may have been to its form too."""
        version = Version(text, ts)
        version.forms, version.mixed = list(dict.fromkeys(self.forms + _FORMS)), self.mixed
        return version

    def edited(self, text: str, ts: str, inserted: str) -> Version:
        """An edit keeps the form, but in a file that has no CRLF, new text goes in as it is."""
        version = Version(text, ts)
        if "\n" not in self.text:
            newline = _form_of(inserted)[1]
            version.forms = list(dict.fromkeys((bom, newline, encoding) for bom, _, encoding in self.forms))
            version.mixed = _is_mixed(inserted)
            return version
        version.forms, version.kin = self.forms, self.kin
        version.mixed = self.mixed or ("\r\n" in inserted and any(form[1] == "\n" for form in self.forms))
        self.kin.add(text)
        return version

    def see_start(self, raw: str) -> None:
        """Originals and patches have the BOM, which reads do not."""
        bom = BOM * raw.startswith(BOM)
        self.forms = [form for form in self.forms if form[0] == bom] or [
            form for form in _FORMS if form[0] == bom
        ]

    def as_bytes(self, copies: Iterable[Copy]) -> tuple[bytes, bool]:
        """And whether the form is certain. Of a copy that has another text, only the form is used."""
        if self.exact is not None and len(self.forms) == 1:
            return self.exact.encode(), True
        if not self.mixed and len({_encoded(self.text, form) for form in self.forms}) == 1:
            return _encoded(self.text, self.forms[0]), True
        others = []
        for other in copies:
            if other.holds(self.text):
                return other.data, True
            others.append(other)
        likely = [other.form for other in others if other.form in self.forms and b"\n" in other.data]
        shown = (other.form for other in others if other.form in self.forms and other.shows_form_of(self.kin))
        if not self.mixed and (form := next(shown, None)):
            return _encoded(self.text, form), True
        if self.mixed or any(other.mixed for other in others):
            raise Gap("it may mix CRLF and LF line ends, and the record does not say which line has which")
        return _encoded(self.text, (likely or self.forms)[0]), False
