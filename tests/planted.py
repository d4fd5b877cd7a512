"""Made-up secrets, put together here so that no scanner takes them for real."""

import base64
import random
import string

_ALPHANUMERIC = string.ascii_letters + string.digits


def noise(length, alphabet=_ALPHANUMERIC, seed=""):
    return "".join(random.Random(f"{length}{alphabet}{seed}").choices(alphabet, k=length))


def _hex(length):
    return noise(length, "0123456789abcdef")


def _token(prefix, length):
    return prefix + noise(length, seed=prefix)


# Each is found with nothing around it.
TOKENS = [
    ("Anthropic key", _token("sk-" + "ant-api03-", 60) + "_-" + noise(31) + "AA"),
    ("Anthropic key", _token("sk-" + "ant-oat01-", 95)),
    ("OpenAI key", _token("sk-", 48)),
    ("OpenAI key", _token("sk-" + "proj-", 120)),
    ("OpenRouter key", "sk-" + "or-v1-" + _hex(64)),
    ("API key", _token("sk-" + "lf-", 40)),
    ("Stripe key", _token("sk_" + "live_", 24)),
    ("Stripe key", _token("rk_" + "live_", 99)),
    ("Stripe key", _token("whsec" + "_", 32)),
    ("Groq key", _token("gsk" + "_", 52)),
    *(("GitHub token", _token(f"gh{sort}_", 36)) for sort in "pousr"),
    ("GitHub token", _token("github" + "_pat_", 22) + _token("_", 59)),
    ("GitLab token", _token("glpat" + "-", 20)),
    *(("AWS key", f"A{sort}IA" + noise(16, string.ascii_uppercase + "234567", sort)) for sort in "KS"),
    ("Google key", _token("AI" + "za", 35)),
    ("Google key", _token("GOCSPX" + "-", 28)),
    ("Google token", _token("ya29" + ".", 120)),
    ("Google token", _token("1//" + "0", 100)),
    ("Slack token", _token("xox" + "b-1234567890-1234567890123-", 24)),
    ("Slack token", _token("xapp" + "-1-A0123456789-", 64)),
    ("npm token", _token("npm" + "_", 36)),
    ("PyPI token", _token("pypi" + "-AgEIcHlwaS5vcmc", 150)),
    ("Hugging Face token", _token("hf" + "_", 34)),
    ("xAI key", _token("xai" + "-", 80)),
    ("Perplexity key", _token("pplx" + "-", 48)),
    ("Replicate token", _token("r8" + "_", 37)),
    ("SendGrid key", _token("SG" + ".", 22) + _token(".", 43)),
    ("DigitalOcean token", "dop" + "_v1_" + _hex(64)),
    ("Docker token", _token("dckr" + "_pat_", 27)),
    ("Shopify token", "shpat" + "_" + _hex(32)),
    ("Vault token", _token("hvs" + ".", 90)),
    ("Terraform token", noise(14) + _token(".atlasv1" + ".", 67)),
    ("Databricks token", "dapi" + _hex(32)),
    ("Linear key", _token("lin" + "_api_", 40)),
    ("Notion token", _token("ntn" + "_", 46)),
    ("Atlassian token", _token("ATATT" + "3", 180)),
    ("Supabase key", "sbp" + "_" + _hex(40)),
    ("Sentry token", _token("sntrys" + "_", 120)),
    ("Grafana token", _token("glsa" + "_", 41)),
    ("Tailscale key", _token("tskey" + "-auth-", 50)),
    ("Azure secret", _token("aB3" + "8Q~", 34)),
    ("Telegram token", _token("1234567890" + ":AA", 33)),
    ("private key", "AGE-SECRET" + "-KEY-1" + noise(58, string.ascii_uppercase + string.digits)),
    ("JWT", _token("ey" + "J", 33) + _token(".ey" + "J", 71) + _token(".", 43)),
]

KEY_LINES = base64.b64encode(random.Random(1).randbytes(400)).decode()
KEY_LINES = [KEY_LINES[start : start + 64] for start in range(0, len(KEY_LINES), 64)]


def private_key(label="RSA PRIVATE" + " KEY"):
    return "\n".join([f"-----BEGIN {label}-----", *KEY_LINES, f"-----END {label}-----"])


# Each has § where a secret stands that only its surroundings give away.
SETTINGS = r"""
DB_PASSWORD=§
export API_KEY="§"
export SECRET_KEY_BASE='§'
PGPASSWORD=§ psql -h db
docker run -e MYSQL_ROOT_PASSWORD=§ mysql
STRIPE_API_KEY_LIVE=§
SMTP_PASS=§
ENCRYPTION_KEY=§
MAPS_KEY=§
$env:API_TOKEN = "§"
ENV NPM_TOKEN §
password: ${DB_PASSWORD:-§}
{"user": "app", "password": "§", "port": 5432}
{"clientSecret":"§"}
{'api_key': '§'}
{"name": "DB_PASSWORD", "value": "§"}
  password: §
  - POSTGRES_PASSWORD=§
    client_secret: "§"  # rotate
  - name: DB_PASSWORD↵    value: §
password: |↵  §
aws_secret_access_key = §
spring.datasource.password=§
//registry.example.org/:_authToken=§
const apiKey: string = "§";
token := "§"
'password' => '§',
connect(user="app", password="§")
os.environ["API_KEY"] = "§"
os.getenv("DB_PASSWORD", "§")
define('DB_PASSWORD', '§');
<password>§</password>
Server=db;User Id=sa;Password=§;Encrypt=true
**Password:** `§`
The password is §.
API key: §
AWS Secret Access Key [None]: §
| password | § |
app:§@tcp(db:3306)/shop
http_proxy=bob:§@proxy.example.org:8080
connect to admin:§@10.0.0.7 first
NONCE_SALT=§
{“api_key”: “§”}
password = ‘§’
docker login -u bob --password-stdin <<< "§"
sudo -S ls <<< §
ssh-keygen -t ed25519 -N '§'
machine example.org login jo password §
CREATE USER app WITH PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
postgres://app:§@db.example.org:5432/shop
redis://:§@cache:6379
git clone https://oauth2:§@example.org/shop.git
https://example.org/v1?user=jo&api_key=§&page=2
Authorization: Bearer §
curl -H "Authorization: Basic §" https://example.org
curl -H 'X-Api-Key: §' https://example.org
{"Authorization": "token §"}
Proxy-Authorization: §
Cookie: theme=dark; sid=§
Set-Cookie: sid=§; Path=/; HttpOnly
curl -b 'sid=§' https://example.org
deploy --password § --verbose
deploy --api-key=§
deploy --token "§"
run(["deploy", "--password", "§"])
curl -sS -u admin:§ https://example.org
curl -X POST \↵  --user 'admin:§' https://example.org
mysql -u root -p§ shop
mysqldump -u root -p'§' shop
sshpass -p § ssh host
docker login -u jo -p § example.org
redis-cli -h cache -a § ping
openssl rsa -in a.pem -passin pass:§
htpasswd -bc .htpasswd jo §
echo '§' | sudo -S true
echo § | docker login -u jo --password-stdin
aws configure set aws_secret_access_key §
const secret = process.env.JWT_SECRET || "§";
os.getenv("API_KEY") or "§"
const apiKey =↵  "§";
api_key: Optional[str] = "§"
password: SecretStr = SecretStr("§")
var jwtSecret = []byte("§")
password: &db §
{"api_keys": ["§", "§"]}
api_keys = [↵  "§",↵  "§",↵]
get(url, auth=("admin", "§"))
req.SetBasicAuth("admin", "§")
/login?next=%2Fa%3Fpassword%3D§%26b
REGISTRY_CREDS=§
gh secret set DEPLOY --body "§"
keytool -list -storepass §
requirepass §
""".strip()
SETTINGS = [setting.replace("↵", "\n") for setting in SETTINGS.splitlines()]

# The same, for long random secrets.
LONG_SETTINGS = [
    "https://hooks.slack" + ".com/services/§",
    "https://discord" + ".com/api/webhooks/123456789012345678/§",
    "https://§@example.org/shop.git",
    "https://example.org/a.zip?X-Amz-Expires=60&X-Amz-Signature=§",
    "https://example.org/maps?key=§",
    "AccountName=shop;AccountKey=§;EndpointSuffix=example.org",
    "Authorization: Homemade §",
    "Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=§",
    'Authorization: Digest username="jo", response="§"',
    "client-key-data: §",
    "AZURE_DEVOPS_EXT_PAT=§",
    "password:\n  §",
    "it sends Bearer § each time",
]
