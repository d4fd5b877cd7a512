"""Draws the README's picture from real output: python -m tests.screenshot > screenshot.svg"""

import re
import tempfile
from html import escape

from wcwidth import wcswidth

from tests.sample import write_sample
from tests.sandbox import Sandbox

_COLUMNS, _WIDTH, _HEIGHT = 100, 7.8, 17
_STYLES = {"1": "font-weight:bold", "2": "opacity:.6"}
_STYLES |= {
    str(code): f"fill:#{colour}"
    for code, colour in enumerate(["e06c75", "98c379", "e5c07b", "61afef", "c678dd", "56b6c2"], 31)
}


def _line(text, row):
    spans, column, styles = [], 0, []
    for code, piece in re.findall("\x1b\\[(\\d+)m|( +|[^\x1b ]+(?: [^\x1b ]+)*)", text):
        if code:
            styles = [] if code == "0" else [*styles, _STYLES[code]]
        elif piece.strip():
            place = f'x="{12 + column * _WIDTH:.1f}" style="{";".join(styles)}"'
            spans.append(f"<tspan {place}>{escape(piece)}</tspan>")
        column += wcswidth(piece)
    return f'<text y="{24 + row * _HEIGHT}">{"".join(spans)}</text>'


def main():
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(scratch)
        write_sample(box.config, box.home)
        for command, most in (("cc-ls -p shop", 4), ("cc-cat @0", 32)):
            shown = box.run(f"{command} | cc-render --color always", env={"COLUMNS": str(_COLUMNS)}).out
            lines += [f"\x1b[32m$\x1b[0m \x1b[1m{command}\x1b[0m", *shown.splitlines()[:most], ""]
    size = f'width="{_COLUMNS * _WIDTH + 24:.0f}" height="{len(lines) * _HEIGHT + 4}"'
    font = 'fill="#dcdfe4" font-size="13" font-family="monospace"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>')
    print('<rect width="100%" height="100%" rx="6" fill="#1e2127"/>')
    print(*(_line(line, row) for row, line in enumerate(lines) if line), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
