"""A secret inside an ordinary file reaches no model and no store, and one that a change adds is a finding."""

import base64
import hashlib

import pytest

from sidecar.errors import SidecarError
from sidecar.request import Intent
from sidecar.workspace.edits import apply_edits, edits_for_fixes
from sidecar.workspace.secrets import MARK, mask, unmask
from tests.support.api import reviewer
from tests.support.review import review, sent, skipped


def made_up(seed, length):
    """Random letters and digits, so that this file holds nothing that a scanner would report."""
    return base64.b64encode(hashlib.shake_128(seed.encode()).digest(200), b"Qz").decode()[:length]


TOKEN, OTHER, VALUE = "ghp_" + made_up("token", 36), "ghp_" + made_up("other", 36), made_up("value", 32)
LINES = [made_up("first", 64), made_up("second", 64), made_up("third", 11) + "="]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
SECRETS = {
    "token": (f'é = "😀"; client = connect("{TOKEN}")', [TOKEN]),
    "named value": (f'api_key = "{VALUE}"\n# It was {VALUE}.', [VALUE]),
    "bare value": (f"password: {VALUE}", [VALUE]),
    "url": ('db = "postgres://shop:n7@Kq2!x@db.shop.io/orders"', ["n7@Kq2!x", "Kq2"]),
    "key": ('key = """{}"""'.format("\n".join([BEGIN, *LINES, END])), LINES),
    "key on one line": ('key = "{}"'.format("\\n".join([BEGIN, *LINES, END])), LINES),
    "key in parts": ('key = (b"{}")'.format('\\n"\n    b"'.join([BEGIN, *LINES, END])), LINES),
    "key with no end": ('key = """{}"""'.format("\n".join([BEGIN, *LINES[:2]])), LINES[:2]),
}


def stored(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).decode("latin-1").lower()


@pytest.mark.parametrize("kind", SECRETS)
def test_a_mask_keeps_every_line_and_column_and_can_be_undone(kind):
    code, secrets = SECRETS[kind]
    text = f"before = 1\n{code}\nafter = 2\n"
    masked = mask(text)
    assert not [secret for secret in secrets if secret in masked]
    assert list(map(len, masked.split("\n"))) == list(map(len, text.split("\n")))
    assert masked.startswith(text[:14]) and masked.endswith("\nafter = 2\n")
    assert mask(masked) == masked
    assert unmask("new = 0\n" + masked, text, "a.py") == "new = 0\n" + text


@pytest.mark.parametrize(
    "code",
    [
        'url = f"postgres://{user}:{password}@{host}"',
        "url: https://user:${DB_PASSWORD}@host/",
        'url = "https://shop.io:8080/me@home"',
        f'if line == "{BEGIN}":\n    parse(line)',
        "key = crypto.Ed25519Signer\ntoken = parsedJwt2Claims;",
        'api_key = os.environ["SHOP_API_KEY"]',
    ],
)
def test_code_that_only_speaks_of_secrets_is_left_alone(code):
    assert mask(code) == code


def test_lines_that_only_a_mask_makes_alike_are_never_mixed_up():
    text = "a://u:first1@h\nx\na://u:other2@h\n"
    assert unmask(mask(text).replace("\nx", "\ny"), text, "a") == text.replace("\nx", "\ny")
    with pytest.raises(SidecarError, match="Line 2 of a would hold a mask"):
        unmask(mask(text).partition("\n")[2], text, "a")


@pytest.mark.parametrize("kind", SECRETS)
async def test_an_added_secret_is_one_finding_and_goes_nowhere(engine, project, api, home, kind):
    code, secrets = SECRETS[kind]
    project.commit("#- app.py\nbefore = 1\n")
    project.git("switch", "-qc", "work")
    project.commit(f"#- app.py\nbefore = 1\n{code}\n", f"Use {TOKEN}")
    api.script(reviewer())
    report = await review(engine, ref="main", intent=Intent(text=code))
    [finding] = report.findings
    assert (finding.category, finding.origin, finding.quote[:6]) == ("security", "check", MARK)
    assert engine.board.current("app.py", project.read("app.py")) == [finding]
    tools = [("file_read", {"path": "app.py"}), ("grep_search", {"pattern": "."})]
    seen = [sent(api), str(report), stored(home), *[await engine.call_tool(*call) for call in tools]]
    assert not [secret for secret in (*secrets, TOKEN) if secret.lower() in "".join(seen).lower()]


async def test_only_a_new_secret_that_may_be_real_is_a_finding(engine, project):
    project.commit(f"#- a.py\nold = '{TOKEN}'\n#- db.py\nurl = 'mysql://u:first1@db.shop.io'\n")
    project.write(f"""
        #- a.py
        #- b.py
        moved = '{TOKEN}'
        local = 'mysql://root:letmein@localhost/shop'
        #- db.py
        url = 'mysql://u:other2@db.shop.io'
        #- tests/test_a.py
        api_key = '{VALUE}'
        real = '{OTHER}'
    """)
    report = await review(engine, no_model=True)
    found = [(finding.path, finding.start_line, finding.severity) for finding in report.findings]
    assert found == [("db.py", 1, "warning"), ("tests/test_a.py", 2, "error")]


async def test_a_changed_password_is_named_as_the_whole_change(engine, project, api):
    project.commit("#- db.py\nurl = 'mysql://u:first1@db.shop.io'\n")
    project.write("#- db.py\nurl = 'mysql://u:other2@db.shop.io'\n")
    assert skipped(await review(engine)) == {"db.py": "only a masked secret changed"}


async def test_a_file_that_the_user_exposes_is_not_masked(engine, project, user_settings):
    user_settings(exposeSecrets=["a.py"])
    project.commit()
    project.write(f"#- a.py\nkey = '{TOKEN}'\n")
    assert TOKEN in await engine.call_tool("file_read", {"path": "a.py"})
    assert (await review(engine, no_model=True)).findings == ()


async def test_a_fix_never_writes_a_mask(engine, project, api):
    project.commit()
    project.write(f"#- a.py\nkey = '{TOKEN}'\n«retries = -1»\nlogin('{OTHER}', «False»)\n«copy = None»\n")
    replacements = ["retries = 1", "True", f"copy = '{mask(TOKEN)}'"]
    claims = [mark.finding(replacement=new) for mark, new in zip(project.marks, replacements, strict=True)]
    api.script(reviewer(*claims))
    found = [finding for finding in (await review(engine)).findings if finding.origin == "model"]
    assert [bool(finding.fix) for finding in found] == [True, False, False]
    before = project.read("a.py")
    apply_edits(project.root, edits_for_fixes(found, await engine.snapshot()))
    assert project.read("a.py") == before.replace("-1", "1")


KEY_FILE = "\n".join([BEGIN, *LINES, END])


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        (".env", f"PORT=80\nGITHUB={TOKEN}", 2),
        ("api/.env.production", "DB_PASS=sunflower", 1),
        ("id_rsa", KEY_FILE, 2),
        ("deploy/access", KEY_FILE, 2),
        (".netrc", "machine shop.io login me\npassword sunflower", 2),
        ("config/master.key", VALUE, 1),
    ],
)
async def test_a_staged_secret_file_is_an_error_and_its_text_goes_nowhere(engine, project, api, home, path, text, line):
    project.commit()
    project.write(f"#- {path}\n{text}\n#- a.py\nx = 1\n")
    project.git("add", "-A")
    api.script(reviewer())
    report = await review(engine, scope="staged")
    assert [(found.path, found.start_line, found.severity) for found in report.findings] == [(path, line, "error")]
    seen = "".join([sent(api), str(report), stored(home)]).lower()
    assert not [word for word in (TOKEN, VALUE, "sunflower", "PORT=80", *LINES) if word.lower() in seen]


async def test_a_secret_file_that_gains_no_secret_is_no_finding(engine, project):
    project.commit(f"#- .env\nGITHUB={TOKEN}\n#- old.pem\n{KEY_FILE}\n")
    project.git("mv", "old.pem", "new.pem")
    project.write(f"""
        #- .env
        GITHUB={TOKEN}
        DB_PASSWORD=changeme
        #- .npmrc
        //npm.shop.io/:_authToken=${{NPM_TOKEN}}
        #- ca.pem
        -----BEGIN CERTIFICATE-----
        {LINES[0]}
    """)
    project.write(f"#- tests/server.key\n{KEY_FILE}\n")
    assert (await review(engine, no_model=True)).findings == ()


async def test_the_finding_on_a_secret_file_can_be_dismissed_and_goes_with_its_cause(engine, project):
    project.commit()
    project.write("#- .env\nPORT=80\nDB_PASS=sunflower\n")
    await review(engine, no_model=True)
    [finding] = (await review(engine, no_model=True)).findings
    assert engine.board.current(".env", project.read(".env")) == [finding]
    engine.board.dismiss(finding.id)
    assert (await review(engine, no_model=True)).findings == ()
    project.write("#- .env\nPORT=80\nDB_PASS=moonlight\n")
    assert len((await review(engine, no_model=True)).findings) == 1
    project.write("#- .gitignore\n.env\n")
    await engine.check_saved([".env"])
    assert engine.board.current(".env", project.read(".env")) == []


async def test_a_weak_password_hides_no_broken_call(engine, project):
    project.commit("#- db.py\ndef connect(password): ...\n#- app.py\nfrom db import connect\nconnect(password='abc')\n")
    project.write("#- db.py\ndef connect(secret): ...\n")
    [finding] = (await review(engine, no_model=True)).findings
    assert (finding.path, finding.start_line) == ("app.py", 2) and "abc" not in finding.before + finding.after
