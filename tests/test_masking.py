"""What counts as a secret, and what masking promises."""

import copy
import json
import random
import re

import pytest

from cctools.masking import Masker, find_secrets, finding, screening
from cctools.records import strings_in
from tests.planted import KEY_LINES, LONG_SETTINGS, SETTINGS, TOKENS, noise, private_key

PLACEHOLDER = re.compile(r"\[REDACTED:[0-9a-f]{8}\]")
TOKEN = dict(TOKENS)["GitHub token"]
PASSWORD = "hunter" + "2Zq9x"


def prefixed(prefix):
    return lambda text: "".join(f"{prefix.format(n)}{line}\n" for n, line in enumerate(text.split("\n"), 9))


# The ways in which a transcript holds a file's text.
FORMS = {
    "plain": str,
    "crlf": lambda text: f"one\n{text}\ntwo\n".replace("\n", "\r\n"),
    "added": prefixed("+"),
    "removed": prefixed("-"),
    "read": prefixed("{}\t"),
    "old read": prefixed("{:6}→"),
    "grep": prefixed("conf/app.txt:{}:"),
    "json": lambda text: json.dumps({"out": f"one\n{text}\ntwo"}),
    "json twice": lambda text: json.dumps(json.dumps({"out": f"one\n{text}\ntwo"})),
    "read in json": lambda text: json.dumps(prefixed("{}\t")(text)),
    "coloured": lambda text: f"\x1b[1;32m{text}\x1b[0m",
    "coloured in json": lambda text: json.dumps(f"\x1b[1;32m{text}\x1b[0m"),
}


def masked(text, **options):
    return PLACEHOLDER.sub("§", Masker(**options).text(text))


def shaped(form, text):
    return form(text.replace("§", "SECTION")).replace("SECTION", "§")


def wrong(cases):
    """Of pairs of a text with § and a secret, those where more or less than the secret is masked."""
    texts = (
        (name, form(text.replace("§", secret)), shaped(form, text))
        for text, secret in cases
        for name, form in FORMS.items()
    )
    return "\n".join(f"{name}: {masked(text)!r}" for name, text, wanted in texts if masked(text) != wanted)


def test_tokens_by_their_shape():
    assert [list(find_secrets(f"use {token}.")) for _, token in TOKENS] == [
        [(4, 4 + len(token), kind)] for kind, token in TOKENS
    ]
    assert not (
        found := wrong((text, token) for _, token in TOKENS for text in ("§", "X=§", "(§)", "a%3D§&b"))
    ), found


def test_secrets_by_their_surroundings():
    assert not (found := wrong((text, secret) for text in SETTINGS for secret in (PASSWORD, noise(40)))), (
        found
    )
    assert not (found := wrong((text, noise(44)) for text in LONG_SETTINGS)), found


@pytest.mark.parametrize(
    "secret",
    [
        "swordfish",
        "changeme",
        "P@ssw0rd!",
        "my-secret-value",
        "super_secret_pw",
        "123456",
        "Tr0ub4dor&3",
        "pässwört1",
    ],
)
def test_passwords_that_people_choose(secret):
    settings = ("DB_PASSWORD=§", "  password: §", '{"password": "§"}', "x --password §", "amqp://jo:§@mq/")
    if not secret.isascii():
        assert [masked(text.replace("§", secret)) for text in settings] == list(settings)
    else:
        assert not (found := wrong((text, secret) for text in settings)), found


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('password = "§"', "correct horse battery staple"),
        ('password = "§"', "the cat is on mat2"),
        ("passphrase: §", "correct horse battery staple"),
        ('{"password": "§"}', 'ab\\"cd12'),
        ("DB_PASSWORD=§", "a(b;c,d)e#f$1"),
        ("DB_PASSWORD=§", "$uper$ecret9"),
        ("DB_PASSWORD=§", "(x9!kq2Lm"),
        ("DB_PASSWORD=§", "(gkdqtHHBykptBTAvAFRswQ"),
        ("DB_PASSWORD=§", "Summer.Rain"),
        ("password: §", "Swordfish"),
        ("kubectl create secret generic db --from-literal=password=§ -n shop", "swordfish"),
        ("PASSPHRASE=§", "correct horse battery staple"),
        ('"password": "§"', "the quick brown fox"),
        ("API_KEY=§", "SECRET_VALUE_ONE"),
        ('MNEMONIC="§"', "cabin orbit velvet ladder onion spray tuna hollow mimic rug quiz drift"),
        ("Use §.", TOKEN.replace("_", "\\_")),
        ("password: §", "wtD_Uw(xK7Z"),
        ("password: §", "Summer.Rain24"),
        ("POSTGRES_PASSWORD: §", "postgres"),
        ("SECRET_KEY = '§'", "django-insecure-k#2(x{a}!9$z_+0q=w7^e4r%t1y&u8i*o5p@"),
        ("mongodb://jo:§@db/shop", "p%40ss%2Fw0rd"),
        ("mongodb://jo:§@db/shop", "ab/cd+9Xk="),
        ("AWS_SECRET_ACCESS_KEY=§", "/" + noise(19) + "/+" + noise(18)),
        ("HEROKU_API_KEY=§", "3f2a9c1e-7b64-4d0a-9c55-1e8f0b6d2a47"),
        ("TOKEN=§", noise(3000)),
        ('"secret": "§"', noise(3000)),
    ],
    ids=lambda value: value[:24],
)
def test_awkward_values_are_masked_whole(text, secret):
    for name, form in FORMS.items():
        assert shaped(form, text) == masked(form(text.replace("§", secret))), name


ORDINARY = r"""
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
session 3f2a9c1e-7b64-4d0a-9c55-1e8f0b6d2a47 toolu_01JkXFMdH7P2xBPSqL2NRJ8Y
{"key": "3f2a9c1e-7b64-4d0a-9c55-1e8f0b6d2a47", "cache_key": "9fceb02d0ae598e95dc970b74767f19372d61af8"}
"integrity": "sha512-Qm9vazEyMzQ1Njc4OTBhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5eg=="
password = get_password()
private_key = Ed25519PrivateKey.generate()
ACCESS_TOKEN = re.compile(r"[A-Za-z0-9._~+/-]+=*")
IMAGE_REL_ARM_TOKEN = 0x0005,
RETRY_COUNT_KEY = 'fs.s3.consistent.retryCount'
arn:aws:secretsmanager:us-west-2:123456789012:secret:shop-a1b2c3
{"ClientToken": "3f2a9c1e-7b64-4d0a-9c55-1e8f0b6d2a47", "NextToken": "Zlg856cnQ14snLNy08iZF9Rg"}
password = request.form["password"]
    self.password = password
    password = raw
    password=new_password
headers["Proxy-Authorization"] = basic_auth
API key: configured
connect(user=user, password=password, token=token2)
const token = await fetchToken(user);
  password: string;
  password: Optional[str] = None
    password: SecretStr
  apiKey: process.env.API_KEY,
  secret: config.oauth2.secret,
  password: hashedPassword
    password: The user's password.
if password == "" or token == "identifier":
API_KEY = os.environ["API_KEY"]
API_KEY=$OPENAI_API_KEY
API_KEY=${API_KEY}
TOKEN=$(gh auth token)
API_KEY=your-api-key-here
API_KEY=<your key>
API_KEY=sk-ant-...
GH_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
DB_PASSWORD=
DB_PASSWORD=********
DB_PASSWORD_FILE=/run/secrets/db
PWD=/srv/shop2
mailto:Bob.Lee@example.com serviceAccount:ci-123456@shop.example.com npm:react19@latest
node:20-Alpine3@sha256:abc git@github.com:a/b.git
salt = os.urandom(16); BCRYPT_SALT_ROUNDS=12
The “password” field, and the ‘token’: “see the docs”
sudo -s <<< "apt update"; docker login --password-stdin <<< "$TOKEN"
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
  id-token: write
ACCESS_TOKEN = "accessToken"
{"password": "Enter your password", "token_type": "Bearer", "max_tokens": 4096, "secret": true}
getpass("Password: ") + input("Name: ")
url = base + "?token=" + token + "&page=2"
--- PASS: TestRetry403CallsReject (0.00s)
Cache hit for key: setup-uv-1-x86_64-unknown-linux-gnu-0.7.13-f6c65b29c82e498115b3dc436b3
Authorization: Bearer $TOKEN
headers = {"Authorization": f"Bearer {token}"}
Authorization: handled by the gateway
postgres://user:password@localhost/db
postgres://app:${DB_PASSWORD}@db/shop
http://localhost:3000/@vite/client and ssh://git@example.org:22/shop
Use the --password flag, or --token TOKEN.
docker login -u jo --password-stdin
mysql -u root -p shop && mkdir -pv out
docker run --name mysql -p3306:3306 mysql
curl -u "$USER:$PASS" https://example.org | sort -u a:bcd
class="task-management-dashboard-header sk-fading-circle-container-large"
if line == "-----BEGIN PRIVATE KEY-----" or line == "-----END PRIVATE KEY-----":
The password is stored in the keychain.
const token = options.token || "missing";
fn login(password: &mut String, api_keys: &[String]) {
{"required_secrets": ["API_KEY", "DB_PASSWORD"], "keys": ["user_id1", "created_at"]}
mnemonic = "vmovdqu8"
ZONE_ID_PAT = "(?:%25|%)(?:[a-z0-9])+"
""".strip().splitlines()


def test_ordinary_text_stays():
    texts = [form(text) for text in ORDINARY for form in FORMS.values()]
    assert not (found := "\n".join(repr(masked(text)) for text in texts if masked(text) != text)), found


@pytest.mark.parametrize("form", FORMS)
def test_private_keys_whole_and_cut(form):
    masker, lines = Masker(), private_key().split("\n")
    whole = masker.text(FORMS[form](private_key() + "\nafter"))
    assert PLACEHOLDER.findall(whole) == PLACEHOLDER.findall(masker.text(private_key()))
    assert "after" in whole
    assert masker.counts == {"private key": 2}
    encrypted = [lines[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0123", "", *lines[1:]]
    labels = ("PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK")
    cut = ["\n".join(part) for part in (lines[:4], lines[:-1], lines[3:], encrypted)]
    for text in (*cut, *map(private_key, labels), " ".join(lines), lines[0] + "\n" + lines[1][:20]):
        shown = masked(FORMS[form](f"before\n{text}\nand then"))
        assert [line for line in KEY_LINES if line[:8] in shown or line[-8:] in shown] == [], shown
        assert "before" in shown
        assert "and then" in shown


def test_a_colour_may_change_anywhere():
    text = f"DB_PASSWORD={PASSWORD} {TOKEN}"
    for at in range(len(text)):
        record = {"kind": "result", "text": f"{text[:at]}\x1b[01;31m\x1b[K{text[at:]}"}
        shown = PLACEHOLDER.sub("§", Masker().record(record)["text"])
        assert shown.replace("\x1b[01;31m\x1b[K", "") == "DB_PASSWORD=§ §"
    assert masked(f"label\x1b[1m{TOKEN}") == "label\x1b[1m§"


def test_one_secret_has_one_placeholder_in_a_run_and_another_in_the_next():
    masker = Masker()
    tokens = [TOKEN, f"GH_TOKEN={TOKEN}", f"Authorization: Bearer {TOKEN}", f"https://{TOKEN}@example.org"]
    passwords = ["PASSWORD=p@ss/w0rd", "db://jo:p%40ss%2Fw0rd@db", r'{"password":"p@ss\/w0rd"}']
    found = [{PLACEHOLDER.search(masker.text(text))[0] for text in texts} for texts in (tokens, passwords)]
    assert list(map(len, found)) == [1, 1]
    assert found[0] != found[1]
    assert Masker().text(TOKEN) not in found[0]


def test_a_secret_once_seen_is_masked_where_its_session_repeats_it():
    records = [
        {"kind": "turn", "session": "a", "prompt": f"try {PASSWORD}", "reply": f"DB_PASSWORD={PASSWORD}"},
        {"kind": "usage", "session": "b"},
        {"kind": "reply", "session": "a", "text": f"I logged in with `{PASSWORD}`."},
    ]
    masker = Masker()
    assert PASSWORD not in json.dumps(masker.records(records))
    assert masker.counts == {"named secret": 1, "repeated secret": 2}


@pytest.mark.parametrize("name", ["dbpass", "APIKEY", "x-auth-token", "Cookie", "secrets", "credentials"])
def test_a_key_is_enough(name):
    value = {"db": PASSWORD} if name.endswith(("ts", "ls")) else PASSWORD
    assert PASSWORD not in str(Masker().record({"kind": "call", "input": {name: value}}))


def test_keys_give_values_away_at_any_depth():
    tool_input = {
        "password": "swordfish",
        "headers": {"Authorization": "Bearer opensesame", "Cookie": "a=b; sid=abcdefgh", "Accept": "*/*"},
        "env": [{"name": "API_KEY", "value": "letmein-now"}, {"name": "MODE", "value": "fast"}],
        "args": ["--password", "letmein", "--user", "jo"],
        "passcode": 482913,
        "max_tokens": 4096,
        TOKEN: None,
    }
    record = {"kind": "call", "detail": "swordfish", "input": tool_input}
    before = copy.deepcopy(record)
    assert json.loads(PLACEHOLDER.sub("§", json.dumps(Masker().record(record)))) == {
        "kind": "call",
        "detail": "§",
        "input": {
            "password": "§",
            "headers": {"Authorization": "Bearer §", "Cookie": "a=b; sid=§", "Accept": "*/*"},
            "env": [{"name": "API_KEY", "value": "§"}, {"name": "MODE", "value": "fast"}],
            "args": ["--password", "§", "--user", "jo"],
            "passcode": "§",
            "max_tokens": 4096,
            "§": None,
        },
    }
    assert record == before
    deep = TOKEN
    for _ in range(2000):
        deep = [deep]
    [(_, text)] = strings_in(Masker().record({"kind": "call", "input": {"a": deep}})["input"], "")
    assert PLACEHOLDER.fullmatch(text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("/home/§/src", "jo"),
        ("cd /Users/§ && ls", "jo.doe"),
        ("file:///home/§/a and --dir=/home/§", "jörg"),
        ("C:\\Users\\§\\src", "Jo Doe"),
        ("c:\\users\\§\\src", "tom"),
        ("/mnt/c/Users/§/src", "jo"),
        ("projects/-home-§-src-shop/a.jsonl", "jo"),
        ("projects/C--Users-§-src", "jo"),
        ("?path=%2FUsers%2F§%2Fsrc", "jo"),
        ("Author: Jo <§>", "jo.doe+x@mail.example.org"),
        ("§", "jo@example.org"),
    ],
)
def test_anonymize(text, name):
    for form in FORMS.values() if name.isascii() else [str]:
        whole = form(text.replace("§", name))
        assert masked(whole, anonymize=True) == shaped(form, text)
        assert masked(whole) == whole


def test_anonymize_leaves_what_names_nobody():
    text = "git@example.org:a/b react@18.2.0 logo@2x.png src/home/Page.tsx /api/users/7 my-home-page @@ -1 @@"
    assert masked(text, anonymize=True) == text


def test_a_folder_name_gets_the_placeholder_of_its_home():
    record = {"kind": "title", "project": "/home/jo.doe/src", "path": "/data/-home-jo-doe-src/a.jsonl"}
    shown = Masker(anonymize=True).record(record)
    assert shown["path"] == f"/data/{shown['project'].replace('/', '-')}/a.jsonl"


@pytest.mark.parametrize("parent", ["/srv", "/srv" * 45])
def test_a_secret_in_a_project_is_masked_in_the_name_of_its_folder(parent):
    masker = Masker([r"acme\.corp"])
    for number, secret in enumerate([*(token for _, token in TOKENS), "acme.corp"] * 2):
        folder = re.sub("[^A-Za-z0-9]", "-", f"{parent}/{secret}")[:200]
        record = {"kind": "title", "session": str(number), "path": f"/data/{folder}/a.jsonl"}
        shown = masker.record(record | {"project": f"{parent}/{secret}"})
        assert PLACEHOLDER.sub("§", shown["path"]) == f"/data/{parent.replace('/', '-')}-§/a.jsonl"


def scrambled(count):
    chance = random.Random(4)
    words = [word for text in SETTINGS + ORDINARY for word in re.findall(r"\w+|\W", text)]
    parts = [
        *SETTINGS,
        *ORDINARY,
        *(token for _, token in TOKENS),
        private_key(),
        "/home/jo",
        "jo@example.org",
    ]
    for _ in range(count):
        pieces = [chance.choice(chance.choice((words, words, parts))) for _ in range(chance.randrange(1, 9))]
        text = "".join(piece + chance.choice(("", "", " ", "\n")) for piece in pieces)
        yield chance.choice(list(FORMS.values()))(text.replace("§", noise(12, seed=chance.random())))


@pytest.mark.parametrize("options", [{}, {"anonymize": True, "patterns": [r"\d{3}", "RED"]}])
def test_masking_twice_changes_nothing_more(options):
    for text in scrambled(2000):
        once = Masker(**options).text(text)
        assert Masker(**options).text(once) == once, text


def test_screening_changes_no_answer(monkeypatch):
    records = [{"kind": "reply", "session": str(n), "text": text} for n, text in enumerate(scrambled(2000))]
    masker = Masker()
    twin = copy.deepcopy(masker)
    screened = masker.records(records)
    monkeypatch.setattr(
        screening, "rules_for", lambda data, ends, rules: dict.fromkeys(range(len(ends)), rules)
    )
    assert screened == twin.records(records) != records


def test_long_repetitive_text_finishes(box):
    """A rule that took quadratic time would outlast the sandbox's patience."""
    seeds = [
        "eyJ",
        "-eyJa",
        "sk-",
        "token=$",
        'secret="',
        "://a:",
        "curl '",
        "cookie: a=",
        "a@",
        "\\",
        "/home/",
    ]
    seeds += ["-----BEGIN PRIVATE" + " KEY-----", "mysql -p-", "PASSWORD=(", "Bearer ", "\x1b["]
    records = [{"kind": "reply", "text": seed * (200_000 // len(seed))} for seed in seeds]
    records.append({"kind": "reply", "text": private_key().split("\n")[0] + "\\" * 2_000_000})
    assert len(box.records("cc-redact --anonymize", records)) == len(records)


def test_an_ordinary_command_compiles_no_pattern(box):
    script = """from cctools.masking import Masker, syntax
Masker().text("git status --short && make test")
print(syntax.compiled.cache_info().currsize)"""
    assert box.run("python -", script).out == "0\n"


def test_clues_are_found_in_folded_text():
    assert all(clue == clue.lower() and b'"' not in clue for clue, _ in finding.RULES)


@pytest.mark.parametrize("secret", ["hunter", "ab(cdxy", "correct horse battery", "#a1b2c3"])
def test_curly_quotes_hold_a_secret_as_straight_ones_do(secret):
    texts = ["password: “§”", "password = ‘§’", "DB_PASSWORD=“§”", "{“password”:“§”,“user”:“bob”}"]
    assert not (found := wrong((text, secret) for text in [*texts, "tool --password “§”"])), found


def test_a_word_that_only_begins_in_curly_quotes_is_masked_whole():
    assert masked("DB_PASSWORD=“ab”#cd9Xq\nDB_PASSWORD=“abc”#cd9Xq") == "DB_PASSWORD=§\nDB_PASSWORD=§"


def test_a_pipe_and_a_here_string_on_one_line_are_both_masked():
    assert masked("echo hunter11 | sudo -S ls <<< hunter22") == "echo § | sudo -S ls <<< §"
