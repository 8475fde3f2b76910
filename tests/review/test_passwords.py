"""Whatever literal is given to a name that means a secret is masked, and code that only handles secrets is not."""

import re
import string

import pytest

from sidecar.errors import SidecarError
from sidecar.review.checks.leaks import added
from sidecar.workspace.passwords.search import named_literals
from sidecar.workspace.secrets import is_masked, mask, mask_of, unmask
from tests.review.test_secrets import made_up

# Each line names a file, and marks exactly what is to be masked in its text. A ¶ is a line break.
LITERALS = r"""
a.py | DB_PASSWORD = "«Zq8v!T3m#K9x»"
a.py | SECRET_KEY = '«django-insecure-k$(2)=f#x!^0@m_+8&w%z-3*q»'
a.py | SECRET_KEY = (¶    "«a weak one»"¶)
a.py | SECRET_KEY = "«dev»" if DEBUG else "«hunter»"
a.py | connect(password=x); db_password = given if mode == "live" else "«hunter»"
a.ts | const login = { password: isLive ? "«hunter»" : "«dev»", mode: quick ? "a" : "b" }
a.java | String apiKey = live ? load() : "«letmein»";
a.py | password: str = "«root»"; connect(user="me", passwd='«1»')
a.py | password: SecretStr = SecretStr("«admin»")
a.py | config["smtp_pass"] = b"«hunter»"
a.py | key = os.environ.get("API_KEY", "«letmein»")
a.py | key = os.getenv("DB_PASSWORD") or "«letmein»"
a.py | key = env("SECRET_KEY", default="«letmein»")
a.py | if password == "«sesame»": user.set_password("«it\"s me»")
a.py | get(url, auth=("me", "«sesame»"), headers={"Authorization": "Bearer «sesame»"})
a.py | PASSWORD = '''«sesame»'''
a.py | password = «123456»
a.jsx | const [password, setPassword] = useState("«hunter2»");
a.md | - **Password:** `«hunter2»`
a.md | ¶| password | «hunter2» |¶
a.py | PASSPHRASE = "«My dog has fleas.»"
a.cs | var odbc = "Uid=me;Pwd={«p@ss;w0rd»};";
a.py | # password: «hunter2»
a.py | url = "redis://:«abc»@cache/0"
a.py | password = "«open»" + "«sesame»"; secret = ("«a»"¶    "«b»")
a.py | user, password = "«me»", "«sesame»"¶PASSWORDS = ["«a»", "«b»"]
a.py | password: str = Field(default="«sesame»"); run(["psql", "--password", "«abc»"])
a.py | password = \¶    "«$esame»"; pwd = "«!@#$%^&*»"; passwd = "«my secret password»"; pw = "«1.5sesame»"
a.py | PASSWORD_FOR_DB = "«abc»"; STRIPE_KEY = "«abc»"; githubToken = "«abc»"
a.py | settings = '''¶host=db¶password=«sesame»¶'''
a.jsx | <Login apiKey={"«sesame»"} />; const o = {¶  password:¶    "«abc»",¶}
a.go | open("root:«sesame»@tcp(db)/shop"); flag.String("password", "«abc»", "help")
a.rs | let password = r#"«sesame»"#;
a.cpp | std::string password{"«sesame»"};
a.ps1 | $Password = ConvertTo-SecureString "«sesame»" -AsPlainText
a.yml | password:¶  «sesame»¶env: [{name: DB_PASS, value: «abc»}]
a.yml | - name: DB_PASSWORD # weak¶  value: «sesame»
a.yml | kind: ConfigMap¶data:¶  db: shop¶---¶kind: Secret¶data:¶  db: «c2VzYW1l»¶type: Opaque
a.sh | sshpass -p «abc» ssh h; docker login -u me -p «sesame»
Dockerfile | ENV DB_PASSWORD «open sesame»
a.ipynb | "password = \"«sesame»\"\n",
a.js | const o = { pass: '«abc»', clientSecret: `«sesame»`, token: "«q8Zr2LxV»" }
a.ts | const dbPassword: string = process.env.DB_PASSWORD ?? "«sesame»";
a.go | var password string = "«abc»"; jwtKey := []byte("«sesame»")
a.rs | const API_TOKEN: &'static str = "«abc»"; let password = String::from("«sesame»");
a.java | connect("jdbc:mysql://db/shop?user=me&password=«sesame»&ssl=true"); props.put("password", "«abc»");
a.cs | var text = "Server=db;Uid=me;Pwd=«Zq8v!T3m#K9x»;Pooling=true";
a.cs | public string Password { get; set; } = "«sesame»";
a.c | #define WIFI_PASSWORD "«sesame»"¶char password[] = "«abc»";
a.php | define('DB_PASSWORD', '«abc»'); $o = ['password' => '«sesame»'];
a.rb | login(:password => "«abc»"); @secret ||= '«sesame»'
build.gradle | storePassword "«sesame»"
a.sql | CREATE USER a WITH PASSWORD '«abc»'; CREATE USER b IDENTIFIED BY '«sesame»';
a.tf | variable "db_password" {¶  type = string¶  default = "«sesame»"¶}
a.json | {"Password": "«abc»", "env": [{"name": "DB_PASS", "value": "«sesame»"}]}
a.json | {"Default": "Host=db;Password=«sesame»"}
a.yml | password: «hunter2-Xy»
a.yml | POSTGRES_PASSWORD: «postgres» # weak¶passphrase: «correct horse»
a.yml | db: {user: me, password: «abc», port: 1}
a.yml | environment:¶  - DB_PASS=«abc»¶  - "API_KEY=«sesame»"¶  - X=${DB_PASSWORD:-«sesame»}
a.yml | - name: DB_PASSWORD¶  value: «sesame»¶- name: API_KEY¶  value: "«abc»"
a.yml | - value: «sesame»¶  name: DB_PASSWORD
a.yml | password: |¶  «sesame»¶user: me
a.yml | run: PGPASSWORD=«abc» psql --password «sesame» -h db
a.xml | <password>«sesame»</password><add key="ApiKey" value="«abc»"/><db password="«abc»"/>
a.xml | <property name="db.password">«sesame»</property>
a.xml | <url>jdbc:mysql://db/?password=«sesame»&amp;ssl=1</url>
a.plist | <key>Password</key>¶<string>«sesame»</string>
Dockerfile | ENV DB_PASSWORD «x»¶ARG NPM_TOKEN=«abc»
a.sh | DB_PASS=«abc»¶export MYSQL_PWD='«a b»'¶mysql -u me -p«sesame» shop
a.properties | spring.datasource.password=«two words»¶api.secret = «a.b»¶x=${db.password:«abc»}
a.ini | password = «sesame»
a.toml | password = "«abc»"
redis.conf | requirepass «sesame»
a.py | if "«sesame»" == password or "«abc»" != request.form["password"]: pass
a.py | ok = user == "me" and '«it"s»' == form.get("db_password"); "«q8Zr2LxV»" == token
a.js | if ("«sesame»" === req.body.password || `«abc»` !== this.apiKey.trim()) {}
a.java | if ("«sesame»".equals(password) || "«abc»".equalsIgnoreCase(user.getPassword())) {}
a.java | password.equals("«sesame»"); user.getPassword().equals("«abc»"); assertEquals("«abc»", dbPassword);
a.php | if ('«sesame»' === $_POST['password'] || hash_equals('«abc»', $this->secret)) {}
a.c | if (!strcmp(password, "«sesame»") || !strncmp("«abc»", login->passwd, 3)) {}
a.py | hmac.compare_digest(form["password"], "«sesame»"); password in ("«a»", "«b»")
a.sh | [ "«sesame»" = "$PASSWORD" ] || [[ "«abc»" == "${DB_PASS}" ]]
a.pl | if ('«sesame»' eq $password or $passwd ne '«abc»') { $pwd = q{«abc»}; $secret = qq(«sesame») }
a.rb | password = %q(«sesame»); secret = %Q{«a"b»}; login(password: %(«abc»), api_key: %q[«it's»])
a.rb | PASSWORD = %q(«se(sa)me»); pwd = %q|«a)b»|; passwd = %q<«a\>b»>; ok = %q(«abc») == password
a.rb | ENV.fetch("DB_PASSWORD", %q(«abc»)); PASSWORDS = %w[«abc def»]; run %q(login password="«abc»")
a.rb | password = <<~TEXT.strip¶  «sesame»¶TEXT¶user = "me"
a.diff | +  login(password: %q(«open sesame»))
a.exs | config :db, password: ~s(«sesame»)
a.lua | local password = [[«sesame»]]; secret = [==[«abc»]==]
a.py | url = "postgres://me:«ab/cd+ef»@db:5432/shop"; other = "https://me:«/ab/c/»@shop.io/@me"
a.yml | url: amqp://me:«12/ab»@queue/¶db: mysql://me:«a@b/c»@db.shop.io/shop?user=me@home
a.yml | mail: smtp://me@shop.io:«sesame»@mail.shop.io¶pip: git+https://me:«abc»@shop.io/a/b.git@v1
README.md | Log in with `DB_PASSWORD=«sesame»`.¶password: «hunter2-Xy»
"""
HANDLING = r"""
a.py | def login(user, password: str, token=None): check(password=password, secret=self.secret)
a.ts | const login = { password: given, mode: quick ? "a" : "b" }; const kind = showPassword ? "text" : "password"
a.py | password = raw¶secret = request.form["password"]; PASSWORD_FIELD = "user"
a.py | password = getpass("Password: "); pwd = input("password:").strip() or ""
a.py | url = "?password=" + password + "&user=" + user; text = f"password={password}"
a.py | run("UPDATE users SET password=%s WHERE id=%s"); fields = ["password", "email"]
a.py | SECRET_KEY = read_secret("SECRET_KEY"); ACCESS_TOKEN = "access_token"; password = ""
a.py | class Secret:¶    '''Holds one.'''
a.py | token = "identifier"; cache_key = "users-v2"; max_tokens = 4096; first_pass = "lint"
a.py | errors = {"password": "Your password is too short."}
a.php | $rules = ['password' => ['required', 'min:8']]; $dsn = "password=$password";
a.py | add_argument("--password", "-p"); run("SET password=:password")
a.sh | PASSWORD="$input"; docker login -p $mine
a.ts | interface Login { password: string; apiKey?: Key2 }¶const secret = `${a}:${b}`;
a.go | type User struct { Password string `json:"password"` }¶key := sha256Sum2Bytes(token)
a.go | // vault¶s.handleOAuth2CallbackFlow(w)
a.cs | /// <param name="password">Secret.</param>
package.json | {"generate-password": "^1.7.0", "secret": "workspace:*"}
a.yml | password: ${{ secrets.DB }}¶secret: "{{ vault }}"¶api_key: !Ref Key¶password:¶  type: string
a.yml | - name: DB_PASSWORD¶  valueFrom: {secretKeyRef: {name: db, key: password}}
a.yml | id-token: write¶password_file: /run/db¶use_password: true
a.sh | PASSWORD=$1¶DB_PASS="$(cat file)"¶echo "${DB_PASSWORD:?}" --password "$PASSWORD"¶PWD=/tmp/a
locales/de.json | {"password": "Passwort", "api_key": "Schlüssel der API"}
a.py | "POST" == password.method; "x" == password[0]; "name" == key; "a" == password_field; f("me", password)
a.py | kind == "user" and password; text = "a" + b == password; log("%s == %s", password, "x")
a.js | "string" === typeof password; "password" === type; assertEqual("password", "text")
a.py | password = hashed %(salt); secret = a %q(b)
a.ini | password = %(db_password)s
a.rb | password = %Q(#{given}); secret = count %(2 * n)
a.yml | a: http://web:8080/users/@me¶b: docker://registry:5000/shop@sha256:ab¶c: http://localhost:${PORT}/@vite
a.yml | a: ssh://git@shop.io:org/repo@v1¶b: file://C:/Users/me@home¶c: http://[::1]:80/a@b¶d: http://host:port/a@b
nginx.conf | proxy_pass backend;
a.xml | <password>${db.password}</password><input type="password" value="Go"/>
a.md | The password: whatever you chose.¶password = form.password
"""


def cases(table):
    return [line.replace("¶", "\n").split(" | ", 1) for line in table.strip().split("\n")]


@pytest.mark.parametrize(("path", "marked"), cases(LITERALS))
def test_a_literal_is_masked_and_nothing_else(path, marked):
    text = re.sub("[«»]", "", marked)
    masked = mask(text, path)
    assert masked == re.sub("«(.*?)»", lambda found: mask_of(found[1]), marked)
    assert mask(masked, path) == masked
    assert unmask(masked, text, path) == text


@pytest.mark.parametrize(("path", "text"), cases(HANDLING))
def test_code_that_only_handles_secrets_stays_readable(path, text):
    assert mask(text, path) == text


@pytest.mark.parametrize("unit", ["password: |\n ", "password=", 'password = "a" + '])
def test_no_stretch_of_text_is_gone_over_for_each_name_in_it(unit):
    text = unit * 2000
    assert sum(span.end - span.start for span in named_literals(text, "a.yml")) <= len(text)


TOKENS = {
    "gcp-api-key": "AIza" + made_up("google", 35),
    "stripe-access-token": "sk_live_" + made_up("stripe", 24),
    "npm-access-token": "npm_" + made_up("npm", 36),
    "aws-access-token": "AKIA" + "Q7ZK3MXW5RTB2NHD",
    "azure-ad-client-secret": "k3J8Q~" + made_up("azure", 34),
    "artifactory-api-key": "AKCp" + made_up("artifactory", 69),
}


@pytest.mark.parametrize("rule", TOKENS)
def test_a_token_is_masked_and_reported_whatever_surrounds_it(rule):
    token = TOKENS[rule]
    edges = [*string.punctuation, " ", "é", ""]
    surroundings = [(edge, "") for edge in [*edges, "\\n", "%3D"]] + [("", edge) for edge in edges]
    for before, after in [*surroundings, ("https://maps.io/js?key=", "&callback=start")]:
        text = before + token + after
        assert token[-20:] not in mask(text, "a.html"), text
        assert [secret.rule for secret in added("a.html", text, "")] == [rule], text


def test_an_embedded_picture_holds_no_token():
    text = f"src='data:image/png;base64,{made_up('a', 99)}/EAAA{made_up('b', 40)}+{made_up('c', 99)}'"
    assert not is_masked(mask(text, "a.html"))


@pytest.mark.parametrize(
    ("value", "reported"),
    [("Zq8v!T3m#K9x", True), ("hunter2-Xy", True), ("postgres", False), ("changeme1", False), ("reset-form-v2", False)],
)
def test_only_a_password_that_looks_chosen_is_reported(value, reported):
    assert bool(added("settings.py", f'DB_PASSWORD = "{value}"', "")) == reported


def test_a_token_with_a_filler_for_its_random_part_is_not_reported():
    address = "https://hooks.slack.com/services/T00000000/B00000000/"
    assert added("form.html", address + made_up("slack", 24), "")
    assert not added("form.html", address + "X" * 24, "")


def test_a_changed_line_gets_its_password_back_unless_two_could_be_meant():
    text = 'login("a", password="abc")\n'
    assert unmask(mask(text, "a.py").replace("login", "enter"), text, "a.py") == text.replace("login", "enter")
    text += 'login("b", password="xyz")\n'
    with pytest.raises(SidecarError, match="would hold a mask"):
        unmask(mask(text, "a.py").replace("login", "enter"), text, "a.py")
