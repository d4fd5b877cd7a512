"""Markdown and HTML: what they say, and that no transcript can change their structure."""

import random
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from cctools.records import FIELD_TYPES, KINDS
from cctools.render.formats import FORMATS
from cctools.render.formats.commonmark import contained
from cctools.render.style import Style
from tests.browser import CHROMIUM, Browser
from tests.sample import write_sample

HOSTILE = """</pre></details></title><script>document.title = 'run'</script><img src=x onerror="alert(1)">
![pixel](https://example.invalid/p.png) [click](javascript:alert(1)) <javascript:alert(1)> [file](file:///etc)
[ref]: javascript:alert(1)
# Heading | cell " onmouseover="alert(1)
<style>@import 'https://example.invalid/a.css'</style><iframe src="https://example.invalid"></iframe><!--
```js" onclick="alert(1)
````"""
MARKS = r"""` `` ``` ```` ~~~ | \ \| <b> </details> <!-- ![a](http://a) [a]( ) [a]: ] [ ! # ## === --- * > -
    1. :- javascript:a [a](javascript:a) `<i>` `a|b` http://a &lt; " a www."""
PIECES = [*MARKS.split(), *"\n" * 8, *" " * 4, "    ", "\t", "\n\n", "\n   ", "\n> ", "\n- ", "\n|-|-|\n"]
OWN_TAGS = """html head meta title style body main nav section article header h1 h2 h3 h4 h5 h6 p div span
    b i a dl dt dd table thead tbody tfoot tr th td details summary pre code ul ol li mark figure figcaption
    small em strong s br hr blockquote"""
TRUSTING = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
TRUSTING.validateLink = lambda _: True


def rendered(markdown):
    tokens = TRUSTING.parse(markdown)
    return TRUSTING.renderer.render(tokens, TRUSTING.options, {}), tokens


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.open, self.attributes, self.text = [], [], ""
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        assert tag in OWN_TAGS.split()
        self.attributes += attributes
        self.open += [tag] * (tag not in ("meta", "br", "hr"))

    def handle_endtag(self, tag):
        assert tag in ("br", "hr") or self.open.pop() == tag

    def handle_data(self, data):
        self.text += data * ("style" not in self.open)

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def page_of(text, name):
    if name == "markdown":
        text, tokens = rendered(text)
        kinds = {token.type for block in tokens for token in (block, *(block.children or ()))}
        assert not kinds & {"html_block", "html_inline", "image"}
    page = Page(text)
    assert not [key for key, _ in page.attributes if key.startswith("on") or key == "src"]
    assert all(re.fullmatch(r"https?://.*|[\w./#-]+", target) for target in page.values("href"))
    return page


def every_kind(text):
    strings = {name: text for name, types in FIELD_TYPES.items() if types == (str,)}
    times = ("ts", "start", "end", "since", "until", "as_of")
    base = {name: value for name, value in strings.items() if name not in (*times, "agent")}
    base |= {"input": {text: text, "plan": text, "command": text, "todos": [{"content": text}], "x": [text]}}
    base |= {"tools": {text: 1}, "models": [text], "unpriced": [text], "requests": 1, "output_tokens": 1}
    records = [base | {"kind": kind} for kind in (*KINDS, "transfer", "backup", text or "x")]
    records[5:5] = [base | {"kind": kind, "agent": text} for kind in ("reply", "call")]
    records.append({key: value for key, value in base.items() if key != "topic"} | {"kind": "finding"})
    records += [
        {"kind": "stat", "by": "day,model", "day": text + end, "model": text, "calls": 1} for end in "ab"
    ]
    records += [{"kind": "x", "a": text, text: 1}] * 2
    return [*records, base | {"kind": "reply", "matches": [{"field": "text", "start": 1, "end": 9}]}]


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_no_text_in_any_field_changes_the_structure(name):
    def outline(text):
        written = "".join(FORMATS[name].writer()(every_kind(text), Style("full")))
        page_of(written, name)
        return re.findall("<h[12]", rendered(written)[0] if name == "markdown" else written)

    chance, plain = random.Random(4), outline("a" * 10)
    for text in (
        HOSTILE,
        *("".join(chance.choices(PIECES, k=chance.randint(3, 14))) + "z" for _ in range(12)),
    ):
        assert outline(text) == plain, text


def test_a_reply_ends_where_it_ends():
    chance = random.Random(7)
    for _ in range(2000):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 16)))
        markdown = contained(text, breaks=chance.random() < 0.3) + "\n\n## End\n"
        page_of(markdown, "markdown")
        html = rendered(markdown)[0]
        assert (html.endswith("<h2>End</h2>\n"), len(re.findall("<h[12]", html))) == (True, 1), text


def test_ordinary_markdown_is_left_as_it_is():
    text = """**Bold**, `Vec<T>` and [a link](https://example.com/a?b=1) to [a file](src/a.py#L3).

1. A step:
   ```sh
   echo "<b>" | wc
   ```
2. Another

| a | b |
|---|--:|
| `x \\| y` | 2 |

````md
```
````"""
    assert contained(text) == text
    assert contained("See https://example.com`<b>`") == "See https://example.com `<b>`"


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_a_session_is_complete_and_show_works_as_for_text(box, name):
    write_sample(box.config, box.home)

    def shown(flags=""):
        return page_of(box.run(f"cc-cat @0 | cc-render --format {name} {flags}").out, name)

    marks = {
        "prompt": "Commit and push it.",
        "reply": "All 6 checkout tests pass",
        "output": "6 passed in 11.82s",
        "diff": "+    for attempt in range(4):",
        "agent": "GATEWAY",
        "thought": "would explain it",
    }
    for flags, expected in {
        "--show prompts": "prompt",
        "--show replies": "reply",
        "--show chat": "prompt reply",
        "": "prompt reply output diff agent",
        "--show full": "prompt reply output diff agent thought",
    }.items():
        text = shown(flags).text
        assert " ".join(mark for mark in marks if marks[mark] in text) == expected
    page = shown()
    output = sum(box.values("output_tokens", "cc-cat @0"))
    for fact in ("Retry payments on 429", "fix/checkout", "claude-haiku-4-5", "denied", f"{output:,}"):
        assert fact in page.text
    assert page.text.count("List every caller of the payment gateway.") == 1
    assert [target for target in dict.fromkeys(page.values("href")) if "turn" in target] == [
        "#turn-1",
        "#turn-2",
    ]


def test_every_turn_of_every_session_has_its_own_anchor(box):
    write_sample(box.config, box.home)
    page = page_of(box.run("cc-render -a --format html").out, "html")
    sessions = ["session", "session-1", "session-2"]
    assert sorted(page.values("id")) == [*sessions, "turn-1", "turn-1-1", "turn-1-2", "turn-2"]
    assert page.values("href")[-3:] == ["#" + anchor for anchor in sessions]
    assert "<nav" not in box.run("cc-render @0 --format html").out


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_no_input_or_output_is_cut(box, name):
    session, lines = box.session(), "\n".join(f"line{n}" for n in range(1000)) + "\nend"
    session.prompt("Count")
    session.bash(lines, lines)
    session.write("/srv/shop/a.txt", lines)
    assert box.run(f"cc-render -a --format {name}").out.count("999\nend") == 3


def test_a_file_that_was_read_is_highlighted_beside_its_line_numbers(box):
    session = box.session()
    session.prompt("Look")
    session.read("/srv/shop/a.py", 'def f():\n\n    """One\n    two"""\n')
    html = box.run("cc-render -a --format html").out
    assert '<i>1  </i><span class="k">def ' in html
    assert '1  def f():\n2  \n3      """One\n4      two"""' in page_of(html, "html").text


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_what_the_filters_derive_has_a_form_of_its_own(box, name):
    project = write_sample(box.config, box.home)[0].project
    derived = f"""cc-tools @0; cc-files @0; cc-files @2 --log '{project}/shop/export.py'; cc-review @2
        cc-turns @0; cc-stats -a; cc-ls --totals; cc-backup"""
    text = page_of(box.run(f"{{ {derived}; }} | cc-render --format {name}").out, name).text
    said = """Tool calls|HTTPStatusError|1 denied|Files|1 file|Changes to shop/export.py|Can it stream|Review
        |.env|Commit and push it.|Overview|Cache hit rate|3 sessions|Backup"""
    assert re.search(".*".join(re.escape(part.strip()) for part in said.split("|")), text, re.DOTALL)
    assert "records" not in text


def test_a_match_is_marked_even_where_masking_has_moved_it(box):
    box.session().exchange(
        "Hi", "\x1b[1mUse\x1b[0m ghp" + "_" + "aB3dE5fG7h9k" * 3 + " as the needle.\nNext\nLast"
    )
    html = box.run("cc-grep -a needle | cc-render --format html --lines 1").out
    assert re.search(r">Use \[REDACTED:\w+\] as the <mark>needle</mark>\.\nNext</pre>", html)
    assert "1 match in 1 session" in html


def test_sums_are_drawn_to_scale_with_idle_days(box):
    days = {"2026-03-01": 4, "2026-03-04": 1}
    rows = [
        {"kind": "stat", "by": "day", "day": day, "requests": 1, "cost_usd": n} for day, n in days.items()
    ]
    html = box.run("cc-render --format html", rows).out
    assert re.findall(r'"height:([\d.]+)%', html) == ["100.0", "0.0", "0.0", "25.0"]
    assert "**$5.00**" in box.run("cc-render --format md", rows).out


@pytest.mark.parametrize("name", ["markdown", "html"])
def test_records_with_few_fields_or_deep_ones(box, name):
    deep = '{"kind":"call","input":{"a":' + "[" * 600 + "]" * 600 + "}}\n"
    bare = "".join(f'{{"kind":"{kind}"}}\n' for kind in (*KINDS, "transfer", "backup", "new"))
    chain = "".join(f'{{"kind":"call","id":"{n + 1}","agent":"a{n}","parent":"{n}"}}\n' for n in range(600))
    text = page_of(box.run(f"cc-render --format {name}", deep + bare + chain).out, name).text
    assert "[[[[" in text
    assert "New records" in text


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_in_a_browser(box):
    session = write_sample(box.config, box.home)[0]
    session.exchange(HOSTILE + "x" * 500, f"```python\ndef f(): pass  # {'y' * 300}\n```\n{HOSTILE}")
    session.bash(HOSTILE, HOSTILE)
    box.run(f"cc-render {session.id} -o page.html && cc-render -a -o all.html")
    box.started.append(browser := Browser(box.root / "tmp"))
    browser.attach()

    def colour(selector, part="color"):
        found = browser.value(f"getComputedStyle(document.querySelector('{selector}')).{part}")
        return [int(number) for number in re.findall(r"\d+", found)]

    browser.open(box.work / "all.html")
    assert browser.value("document.querySelector('nav').getBoundingClientRect().top") == 0

    browser.open(page := box.work / "page.html")
    assert min(colour("body", "backgroundColor")) > 200
    assert colour(".k") != colour("body")
    (red, green, _), removed = colour(".add", "backgroundColor"), colour(".del", "backgroundColor")
    assert green > red and removed[0] > removed[1]
    inside = "document.querySelector('.agent .prose').checkVisibility()"
    assert not browser.value(inside)
    browser.value("document.querySelector('.agent summary').click()")
    assert browser.value(inside)
    browser.value("document.querySelector('td a[href=\"#turn-2\"]').click()")
    assert browser.value("document.querySelector(':target').getBoundingClientRect().top") < 400

    browser.open(page, width=360, dark=True)
    browser.value("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    browser.value("document.querySelectorAll('section').forEach(s => s.style.contentVisibility = 'visible')")
    assert max(colour("body", "backgroundColor")) < 50
    assert browser.value("document.documentElement.scrollWidth") == 360
    assert browser.value("document.title") == "Retry payments on 429"
    assert browser.value("document.querySelectorAll('script, img, iframe, body style').length") == 0
    assert set(browser.value("[...document.links].map(link => link.protocol)")) == {"file:", "https:"}
    assert [sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.heard("Log.entryAdded") == []
