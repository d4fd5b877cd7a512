import inspect
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from cctools import api
from tests.sample import write_sample
from tests.sandbox import PATIENCE, ROOT

MANUAL = (ROOT / "man/man3/cctools.3").read_text()


@pytest.fixture(autouse=True)
def sample(box, capfd):
    yield write_sample(box.config, box.home)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "command"),
    [
        (lambda: api.sessions(count=1, offset=1, project="shop"), "cc-ls -n 1 --offset 1 -p shop"),
        (lambda: api.read(1, "6c5e", kinds="prompt,call"), "cc-cat @1 6c5e --kind prompt,call"),
        (lambda: api.read(turns=2, agents=False), "cc-cat --turns 2 --no-agents"),
        (lambda: api.read(since=datetime.now(UTC) - timedelta(days=2)), "cc-cat --since 2d"),
        (lambda: api.search("RATE", ignore_case=True, context=1), "cc-grep -i RATE -C 1"),
        (lambda: api.search("timeout", list_sessions=True), "cc-grep -l timeout"),
        (lambda: api.turns(last=1), "cc-turns --last 1"),
        (lambda: api.tools(tool=["Bash"], slower_than=3), "cc-tools --tool Bash --slower-than 3s"),
        (lambda: api.files(changed=True), "cc-files --changed"),
        (lambda: api.stats(by="project,model"), "cc-stats --by project,model"),
        (api.stats, "cc-stats"),
        (lambda: api.review(0), "cc-review @0"),
    ],
)
def test_a_function_gives_what_its_command_does(box, call, command):
    assert list(call()) == box.records(command) != []


def test_another_data_directory(box):
    moved = box.config.rename(box.root / "elsewhere")
    assert len(list(api.sessions(data_dir=moved))) == len(list(api.sessions(data_dir=[str(moved)]))) == 3
    with pytest.raises(api.NotFound, match="no history"):
        next(api.sessions())


def test_exports_are_masked_unless_asked(box):
    assert "sample-only-0451" in "".join(api.render(2, show="full", redact=False))
    api.export(2, to=box.work / "one.md", show="full")
    assert "DB_PASSWORD=[REDACTED" in (box.work / "one.md").read_text()
    api.export(to=f"{box.work}/all/")
    assert len(list((box.work / "all").glob("*.html"))) == 4


def test_backup_and_migrate_act_at_once(box, sample):
    assert api.backup()[0]["copied"] > 3
    api.migrate(1, to=box.work, move=True)
    assert [session["project"] for session in api.sessions()][1] == str(box.work)
    sample[0].go_live()
    with pytest.raises(api.Incomplete, match="live") as raised:
        api.migrate(0, 2, to=box.work)
    assert sorted(record["status"] for record in raised.value.records) == ["done", "refused"]


def test_follow_until_stopped(sample):
    stop = threading.Event()
    records = api.follow(0, count=1, kinds="prompt", stop=stop)
    assert next(records)["text"] == "Commit and push it."
    sample[0].prompt("And now?")
    assert next(records)["text"] == "And now?"
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(list, records)
        stop.set()
        assert rest.result(PATIENCE) == []


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: api.read("nosuch"), api.NotFound),
        (lambda: api.read(9), api.NotFound),
        (lambda: api.read("./gone.jsonl"), api.NotFound),
        (lambda: api.read(ROOT / "LICENSE"), api.BadInput),
        (lambda: api.read(since="03/04/2026"), api.UsageError),
        (lambda: api.sessions(count=-1), api.UsageError),
        (lambda: api.search("("), api.UsageError),
        (lambda: api.stats(by="colour"), api.UsageError),
        (lambda: api.render(show="all"), api.UsageError),
        (lambda: api.migrate(to="/srv/new"), api.UsageError),
        (lambda: api.export(to="/no/such/folder/x.md"), api.CctoolsError),
        (lambda: api.read(projct="shop"), TypeError),
    ],
)
def test_errors(call, error):
    with pytest.raises(error):
        list(call())


def test_warnings_go_to_the_caller_and_a_failure_comes_after_the_rest(sample):
    sample[0].append(b"torn\n")
    (sample[0].path.parent / "loop.jsonl").symlink_to("loop.jsonl")
    warnings, prompts = [], []
    with pytest.raises(api.Incomplete, match=r"loop\.jsonl"):
        prompts += (r for r in api.read(on_warning=warnings.append) if r["kind"] == "prompt")
    assert (len(prompts), len(warnings), "damaged line" in warnings[0]) == (4, 1, True)


def test_many_threads_at_once(monkeypatch):
    monkeypatch.setenv("CCTOOLS_JOBS", "2")
    calls = [api.read, api.turns, api.stats, lambda: api.search("[[e]", since="Jan 1 2020")]
    expected = [list(call()) for call in calls]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda call: list(call()), calls * 6)) == expected * 6


def test_the_manual_has_every_name_and_its_example_runs(box):
    for name in api.__all__:
        if inspect.isfunction(function := getattr(api, name)):
            documented = re.search(rf"^\.It Fn {name} (.*)", MANUAL, re.M)[1]
            parameters = [*inspect.signature(function).parameters][:-1]
            assert re.findall(r"(?<!\S)\*?(\w+)", documented) == parameters
    assert all(f".Fa {name}" in MANUAL for name in api.Options.__annotations__)
    example = MANUAL.partition(".Bd -literal -offset indent\n")[2].partition(".Ed")[0]
    assert "3f2a9c1e Retry payments on 429" in box.run("python -", example).out
    assert (box.work / "session.html").exists()
