"""Keys and tokens that their shape gives away, wherever they stand."""

from __future__ import annotations

from cctools.masking.syntax import Rule, Span, compiled, starts_word
from cctools.masking.values import is_filler, is_random

_A = "[A-Za-z0-9]"
_HEX = "[0-9a-f]"
# By clue, in lower case: how far into the token the clue stands, the kind, and the shape.
_SHAPES: dict[str, list[tuple[int, str, str]]] = {
    "sk-": [
        (0, "Anthropic key", r"sk-ant-[\w-]{16,}"),
        (0, "OpenRouter key", r"sk-or-v\d-\w{20,}"),
        (0, "OpenAI key", r"sk-(?:proj|svcacct|admin|None)-[\w-]{16,}"),
        (0, "OpenAI key", rf"sk-{_A}{{20,}}[\w-]*"),
        (0, "API key", r"sk-[\w-]{20,}"),
    ],
    "sk_": [
        (0, "Stripe key", r"sk_(?:live|test|prod)_\w{10,}"),
        (0, "API key", rf"sk_{_A}{{32,}}"),
        (1, "Groq key", rf"gsk_{_A}{{32,}}"),
    ],
    "rk_live_": [(0, "Stripe key", r"rk_live_\w{10,}")],
    "rk_test_": [(0, "Stripe key", r"rk_test_\w{10,}")],
    "whsec_": [(0, "Stripe key", r"whsec_[\w+/]{20,}=*")],
    **{f"gh{sort}_": [(0, "GitHub token", rf"gh{sort}_{_A}{{20,}}\w*")] for sort in "pousr"},
    "github_pat_": [(0, "GitHub token", r"github_pat_\w{22,}")],
    **{
        f"gl{sort}-": [(0, "GitLab token", rf"gl{sort}-[\w-]{{20,}}(?:\.\w\w\.\w{{9}}|\.\w{{9}}\b)?")]
        for sort in ("pat", "rt", "dt", "ptt")
    },
    "akia": [(0, "AWS key", r"AKIA[A-Z0-9]{16,}")],
    "asia": [(0, "AWS key", r"ASIA[A-Z0-9]{16}\b")],
    "aiza": [(0, "Google key", r"AIza[\w-]{30,}")],
    "ya29.": [(0, "Google token", r"ya29\.(?:\w\.)?[\w-]{20,}")],
    "gocspx-": [(0, "Google key", r"GOCSPX-[\w-]{20,}")],
    "1//0": [(0, "Google token", r"1//0[\w-]{40,}")],
    "xox": [(0, "Slack token", r"(?:xoxe\.)?xox[a-z]-[\w%-]{10,}")],
    "xapp-": [(0, "Slack token", r"xapp-\d-[\w-]{10,}")],
    "npm_": [(0, "npm token", rf"npm_{_A}{{30,}}")],
    "pypi-a": [(0, "PyPI token", r"pypi-A[\w-]{40,}")],
    "hf_": [(0, "Hugging Face token", rf"hf_{_A}{{30,}}")],
    "xai-": [(0, "xAI key", rf"xai-{_A}{{32,}}")],
    "pplx-": [(0, "Perplexity key", rf"pplx-{_A}{{32,}}")],
    "r8_": [(0, "Replicate token", rf"r8_{_A}{{32,}}")],
    "sg.": [(0, "SendGrid key", r"SG\.[\w-]{16,32}\.[\w-]{30,}")],
    "_v1_": [(3, "DigitalOcean token", rf"do[opr]_v1_{_HEX}{{40,}}")],
    "dckr_": [(0, "Docker token", r"dckr_[po]at_[\w-]{20,}")],
    "shp": [(0, "Shopify token", rf"shp(?:at|ca|pa|ss)_{_A}{{32,}}")],
    "hvs.": [(0, "Vault token", r"hvs\.[\w-]{24,}")],
    ".atlasv1.": [(14, "Terraform token", r"\w{14}\.atlasv1\.[\w=-]{40,}")],
    "dapi": [(0, "Databricks token", rf"dapi{_HEX}{{32,}}(?:-\d)?")],
    "lin_api_": [(0, "Linear key", r"lin_api_\w{32,}")],
    "ntn_": [(0, "Notion token", r"ntn_\w{40,}")],
    "atatt3": [(0, "Atlassian token", r"ATATT3[\w=-]{40,}")],
    "sbp_": [(0, "Supabase key", rf"sbp_{_HEX}{{40,}}")],
    "sb_secret_": [(0, "Supabase key", r"sb_secret_[\w-]{20,}")],
    "sntry": [(0, "Sentry token", r"sntry[su]_[\w+/=]{40,}")],
    "glsa_": [(0, "Grafana token", r"glsa_\w{32,}")],
    "tskey-": [(0, "Tailscale key", r"tskey-[\w-]{20,}")],
    "8q~": [(3, "Azure secret", r"[\w~.-]{3}8Q~[\w~.-]{30,}[\w~-]")],
    ":aa": [(digits, "Telegram token", rf"\d{{{digits}}}:AA[\w-]{{32,}}") for digits in (10, 9, 8)],
    "age-secret-key-": [(0, "private key", r"AGE-SECRET-KEY-1\w{50,}")],
    # A PEM file in base64, as Kubernetes keeps it.
    "ls0tls1crudjti": [
        (0, "private key", r"LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI)[\w+/]{20,}=*")
    ],
}
_WORDY_PREFIXES = ("API key",)  # Class names and slugs begin so too.


def _shaped(shapes: list[tuple[int, str, str]]) -> Rule:
    def rule(text: str, at: int, spans: list[Span]) -> int:
        for offset, kind, shape in shapes:
            start = at - offset
            if start < 0 or not (starts_word(text, start) or text.endswith(("-p", "/bot"), 0, start)):
                continue
            if found := compiled(shape).match(text, start):
                if not is_filler(found[0]) and (kind not in _WORDY_PREFIXES or is_random(found[0])):
                    spans.append((start, found.end(), kind))
                return found.end()
        return at

    return rule


def _web_token(text: str, at: int, spans: list[Span]) -> int:
    if not starts_word(text, at) or not (found := compiled(r"eyJ[\w=-]+(?:\.[\w=-]*){0,4}").match(text, at)):
        return at
    token = found[0].rstrip(".")
    if "." in token and len(token) >= 30:
        spans.append((at, at + len(token), "JWT"))
    return found.end()


RULES: dict[str, Rule] = {clue: _shaped(shapes) for clue, shapes in _SHAPES.items()} | {"eyj": _web_token}
