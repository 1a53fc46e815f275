"""Secrets are masked on every way out, and a model sees only tracked files. Keys are made up."""

import os
from pathlib import Path

import pytest
from support import END, MARK, OPENING, commit, discuss, discussion, git, put, round_text, track

from stage_discuss import Refused, add, handoff, note
from stage_discuss.evidence.secret_values import MASK
from stage_discuss.evidence.secrets import mask_secrets

KEY = "AKIA" + "FAKE" * 3 + "1234"
LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0key0"
BEGIN, FINISH = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
PEM = f"{BEGIN}\n{LINE}\n{LINE}\nAb3=\n{FINISH}\n"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("the key {} leaks", KEY),
        ("키는{}입니다", KEY),
        ("{}", "ghp_" + "a1B2" * 9),
        ("`{}`", "sk-proj-" + "a1B2" * 9),
        ("{}", "xoxb-" + "1234-" * 3 + "abcd"),
        ("https://hooks.slack.com/services/{}", "T0000/B0000/" + "a1B2" * 6),
        ("{}", "SG." + "a1B2" * 5 + "." + "c3D4" * 10),
        ("{}", "eyJ" + "a1B2" * 4 + ".eyJ" + "c3D4" * 4 + ".signature"),
        ("Name=x;AccountKey={};Suffix=net", "a1B2" * 20 + "=="),
        ("Server=db;Password={};", "plum"),
        ("Authorization: Bearer {}", "a1B2" * 6),
        ("postgres://app:{}@db:5432/shop", "p@ss"),
        ("redis://:{}@localhost", "plum"),
        ('password = "{}"', "plum"),
        ("DB_PASSWORD_PROD = '{}'", "correct horse battery"),
        ('{{"api_key": "{}", "a": "b"}}', "plum"),
        ('"{{\\"clientSecret\\": \\"{}\\"}}"', "plum"),
        ('token: str = "{}"', "abc123"),
        ('const apiKey: string = "{}";', "plum"),
        ("const secret = `{}`;", "plum"),
        ('OAUTH_TOKEN_SECRET = "{}"', "plum"),
        ('password := "{}"', "plum"),
        ("'password' => '{}',", "plum"),
        ('env["SECRET_KEY"] = b"{}"', 'pl\\"um'),
        ('os.getenv("DB_PASS", "{}")', "plum"),
        ("<password>{}</password>", "plum"),
        ("Run `export MAIL_PASSWORD={}` first.", "plum-Tree-77"),
        ("aws_secret_access_key = {}", "wJ4lr/XUtn7FEMI/K7MDENG+bPxRfiCY"),
        (f'key = "{BEGIN}\\n{{}}\\n{FINISH}"', LINE),
        (f"{BEGIN}\n{{}}", LINE),
        (f"E   {BEGIN}\nE   {{0}}\nE   {FINISH}", LINE),
        ('SECRET_KEY = (\n    "{}"\n)', "plum"),
        ('const apiKey =\n  "{}";', "plum"),
        ('- name: DB_PASSWORD\n  value: "{}"', "plum"),
        ("- name: DB_PASSWORD\n  value: {}", "plum"),
        ('{{"name": "API_TOKEN", "value": "{}"}}', "plumtree"),
        ('<property name="password" value="{}"/>', "plum"),
        ('<string name="maps_api_key">{}</string>', "plum"),
        ("<key>API_KEY</key>\n<string>{}</string>", "plum"),
        ("define('DB_PASSWORD', '{}');", "plum"),
        ('const password = process.env.DB_PASSWORD || "{}";', "plum"),
        ('secret = config("SECRET_KEY", default="{}")', "plum"),
        ("PASSWORD=${{DB_PASSWORD:-{}}}", "plum"),
        ('variable "db_password" {{\n  type = string\n  default = "{}"\n}}', "plum"),
        ('source.setPassword("{}");', "plum"),
        ('smtp.login("app", "{}")', "plumTree77"),
        ('url = "jdbc:mysql://db/shop?user=app&password={}&ssl=true"', "plum"),
        ("https://{}@sentry.invalid/7", "a1b2" * 8),
        ("curl -s -u deploy:{} https://repo.invalid/", "plum"),
        ("mysqldump -h db -u app -p{} shop", "plum"),
        ("tool --password {} --verbose", "plum"),
        ("CREATE USER app WITH PASSWORD '{}';", "plum"),
        ("machine repo.invalid login app password {}", "plum"),
        ("ADMIN_PASSWORD={}", "admin"),
        ("MAPS_KEY={}", "a1B2" * 6),
        ("It reads `password: {}` there.", "plum"),
        ("```yaml\ndb:\n  password: {}\n```", "plum tree"),
        ("kind: Secret\ndata:\n  url: {}\n", "cGx1bQ=="),
    ],
)
def test_a_secret_goes_and_the_rest_stays(form, secret):
    masked = mask_secrets(form.format(secret)).text
    assert masked == form.format(MASK)
    assert mask_secrets(masked).text == masked


@pytest.mark.parametrize("name", [".env", "app/.env.local", "prod.env", "compose.yml", "a.ini"])
def test_settings_need_no_quotes(name):
    text = "PORT=8080\nmail_password = plum tree # ours\r\nsecret: pear\ntoken: ${{ secrets.T }}\n"
    expected = text.replace("plum tree", MASK).replace("pear", MASK)
    assert mask_secrets(text, name).text == expected


@pytest.mark.parametrize(
    "code",
    [
        "password = request.form['password']",
        'password = input("Password: ") or other("x")',
        'log("token:", token, "used")',
        'url = "a?token="+token+"&b"',
        'if token == "identifier":',
        'token = "("',
        "connect(password=password, api_key=API_KEY)",
        "Client(API_KEY=API_KEY)",
        'SECRET_KEY=os.environ["SECRET_KEY"]',
        'PASSWORD_FIELD = "pwd1"; token_url = "https://example.com/oauth2/token"',
        'tokenizer = "gpt2-large"',
        'api_key = "OPENAI_API_KEY"',
        '"password": "Enter your password"',
        '"jsonwebtoken": "^9.0.2"',
        'token = f"{prefix}.{rest}"; password = ""; secret = "<yours>"',
        "postgres://{user}:{password}@db and http://localhost:8080/@me",
        "export TOKEN=$CI_TOKEN",
        'token: "https://shop.invalid/oauth/token",',
        'const GrantRefreshToken = "refresh-token"',
        'private_key = "certs/server.pem"; secret = "/run/secrets/db"',
        'token = "#ff00aa"',
        '{"token": "string", "password": "required"}; next_token = "IDENTIFIER"; TOKEN = "keyword"',
        'FIELDS = ["client_secret", "OAuth2Request"]',
        '"form.user.label.password": "Passwort"',
        "def login(user, password: str, token: Token = None):",
        "The token: it never expires. Pass `token=` to `login`.",
        f'if text.startswith("{BEGIN}"):\n    return strip(text, "{FINISH}")',
    ],
)
def test_code_that_only_handles_a_secret_stays(code):
    assert mask_secrets(code, "a.py").text == code


@pytest.mark.parametrize(
    "text",
    [
        "        token = client.renew(expired=True)",
        "- P1: The token: src/auth.py:12 is wrong.",
        "```python\nclass User:\n    password: SecretText\n```",
        "password: required",
        "The token RS256/ES256 and the password `bcrypt2` differ.",
        " * clientSecret: process.env.GITHUB_SECRET, secret: AUTH0_SECRET, token: String!",
        "AUTH_SECRET= # run openssl",
    ],
)
def test_code_and_prose_in_piped_output_or_a_round_stay(text):
    assert mask_secrets(text, "stdin").text == text


@pytest.mark.parametrize(
    ("name", "form"),
    [
        (".netrc", "machine a\n  login app\n  password {}\n"),
        ("app.yml.dist", "db_password: {}\n"),
        ("folded.yml", "password: >-\n  {}\nport: 1\n"),
        (".pgpass", "db:5432:shop:app:{}\n"),
        ("Dockerfile", "ENV DB_PASSWORD {}\n"),
    ],
)
def test_a_files_name_says_what_a_bare_word_is(name, form):
    assert mask_secrets(form.format("plum"), name).text == form.format(MASK)


@pytest.mark.parametrize("margin", ["", "    ", "> "])
def test_a_private_key_keeps_its_line_numbers(margin):
    lines = [margin + line for line in PEM.splitlines()]
    expected = [lines[0], *[margin + MASK] * 3, lines[-1]]
    assert mask_secrets("\n".join(lines)).text.split("\n") == expected


def test_every_way_out_is_masked_and_the_discussion_is_not(repo):
    track("conf.py", f'DEBUG = 1\nAWS = "{KEY}"\n')
    track("id.pem", PEM)
    claim = f"- P1: {'A long claim. ' * 4}It has {KEY} in it. — evidence: conf.py:1, id.pem:3"
    path = discussion(f"A:{claim}")
    put(".env", "PORT=1\nPASSWORD=plum\n")
    note(None, "Mine.", attach=[".env", "id.pem:2-3"])
    line = path.read_text().split("\n").index(claim) + 1

    prompt, page = discuss("handoff", "--inline"), discuss("view", "-o", "-")
    for done in (prompt, page):
        assert f"{path.name}:{line}" in done.stderr
        assert "conf.py:2" in done.stderr
    assert ".env:2" in prompt.stderr
    assert f'> 1: DEBUG = 1\n  2: AWS = "{MASK}"' in prompt.stdout
    drafting = discuss("promote", "--prompt", "--decision", f"Rotate {KEY}.", "--to", "docs/adr")
    discuss("promote", "--decision", f"Rotate {KEY}.", "--to", "docs/adr", "--transcript", "--yes")

    written = [each.read_text() for each in Path("docs").rglob("*.md")]
    assert len(written) == 2
    for text in (prompt.stdout, page.stdout, drafting.stdout, *written):
        assert MASK in text
        assert not any(part in text for part in (KEY[:8], LINE[:20], "plum"))
    assert KEY in path.read_text()


def test_an_echo_is_compared_masked(repo):
    opening = f"A:### Points\n- P1: It has {KEY}.{MARK}"
    discussion(opening)
    echo = round_text(1, opening.replace(KEY, MASK))
    added = add(None, f"{echo}\n{round_text(2, 'B:- P1 agree: it does.')}{END}")
    assert added.remarks[-1] == "It echoed Round 1; only the new round was taken."


def test_only_the_user_turns_masking_off(repo):
    discussion(context=f"Is {KEY} safe?")
    put("discuss.toml", "mask_secrets = false")
    assert KEY not in handoff(inline=True).prompts[0].text
    put(Path(os.environ["XDG_CONFIG_HOME"], "discuss/discuss.toml"), "mask_secrets = false")
    assert KEY in handoff(inline=True).prompts[0].text


def test_an_untracked_file_resolves_but_is_not_shown(repo):
    put("notes.txt", "canary\n")
    discussion("A:- P1: It is so. — evidence: notes.txt:1")
    done = discuss("handoff", "--inline")
    assert "notes.txt:1: git does not track it" in done.stdout
    assert "To send one, run `discuss note --attach notes.txt`" in done.stderr
    assert "canary" not in done.stdout + discuss("view", "-o", "-").stdout
    assert discuss("lint", "--all").stdout == ""
    git("add", "notes.txt")
    assert "canary" in discuss("handoff", "--inline").stdout


@pytest.mark.parametrize("argument", [".env", ".env:1", ".git/HEAD"])
def test_an_ignored_file_is_not_attached_to_a_tracked_discussion(repo, argument):
    put(".gitignore", ".env\n")
    put(".env", "canary\n")
    put("discuss.toml", "track = true")
    discussion(OPENING)
    with pytest.raises(Refused, match="its copy would be committed"):
        note(None, attach=[argument])
    assert not Path(".discuss/references").exists()


def test_nor_is_it_committed_when_discussions_are_tracked_later(repo):
    put(".gitignore", ".env\n.discuss/\n")
    discussion(OPENING)
    put(".env", "canary\n")
    put("a.py", "shared\n")
    note(None, attach=[".env", "a.py"])
    put(".gitignore", ".env\n")
    put("discuss.toml", "track = true\n")
    discuss("status")
    commit()
    assert git("grep", "canary", "HEAD", check=False).stdout == ""
    assert git("grep", "-c", "shared", "HEAD", "--", ".discuss").stdout
