"""A file with a secret is a copy without it, and nothing done to that reaches the original."""

import json

import pytest
from botmux import save
from box import ONCALL, REVIEW, eventually, refused
from reviewing import Review

ENV, COPY = "PORT=1\nAPI_KEY=hunter\n", "PORT=1\nAPI_KEY=\n"
URL = "https://ann:hunter@corp.example/app.git"
SESSION = ["--session", "s"]
in_oncall = pytest.mark.parametrize("policy", [ONCALL, REVIEW], ids=["oncall", "review"])


def put(box, name, text=ENV):
    return box.write(box.project / name, text)


@in_oncall
def test_a_copy_is_read_only_and_a_grant_shows_the_original(box, policy):
    box.git_init()
    path, clean = put(box, "api/.env"), put(box, ".env", "PORT=1\n")
    assert box.output("cat api/.env; echo A=1 >>.env", policy) == COPY
    assert clean.read_text() == ("PORT=1\n" if policy == REVIEW else "PORT=1\nA=1\n")
    for attempt in "echo >>api/.env", "rm api/.env", "mv api/.env x", "touch x; mv x api/.env":
        assert box.run(attempt, policy).returncode != 0
    assert path.read_text() == ENV
    assert box.launcher("explain", path).stdout.startswith("hidden")
    for grant in ["--ro", path], ["--rw", path], ["--rw", path.parent]:
        assert box.output("cat api/.env", policy, grant) == ENV
    assert box.output("cat api/.env", policy, ["--ro", path.parent]) == COPY


@in_oncall
@pytest.mark.parametrize(
    "attempt",
    [
        "git add -A",
        "git add -f .env",
        "env -i git add -f .env",
        "git add -Nf .env",
        "git stash -a",
        "git clean -fdx",
        "mv api web; git add -A",
    ],
)
def test_nothing_that_git_or_land_does_changes_the_original(user_box, policy, attempt):
    box = user_box
    put(box, "api/main.c", "")
    box.git_init()
    paths = [put(box, ".env"), put(box, "api/.env")]
    box.run(f"{attempt}; echo work >work; git add work; git commit -qam work", policy, SESSION)
    if policy == REVIEW:
        assert box.launcher("fetch").returncode == box.launcher("land").returncode == 0
    assert ".env" not in box.sh("git log --all --name-only; git ls-files")
    box.sh("git reset -q --hard")
    assert [path.read_text() for path in paths] == [ENV, ENV]


def test_a_review_resumes_if_a_secret_comes_into_a_directory_that_it_has_deleted(box):
    put(box, "apps/web/main.c", "")
    box.git_init()
    box.output("git rm -qr apps", REVIEW, SESSION)
    put(box, "apps/web/.env")
    assert box.output("cat apps/web/.env; ! mv apps other 2>/dev/null", REVIEW, SESSION) == COPY


def test_files_still_move_across_a_copys_directory(box):
    put(box, "apps/web/main.c", "")
    box.git_init()
    put(box, "apps/web/.env")
    box.output("git mv apps/web/main.c main.c; ln main.c apps/web/link; git commit -qam moved")
    assert box.sh("git ls-files") == "main.c\n"


@pytest.mark.parametrize("closes", [False, True])
def test_a_secret_that_was_moved_among_the_packages_is_found_again(user_box, closes):
    """In a mount namespace of its own, a sandbox can be rid of what pins the directory."""
    box = user_box
    put(box, "api/.env")
    box.mkdir(box.project / "node_modules")
    assert box.run("mv api node_modules").returncode != 0
    inner = (
        "bwrap --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 --bind . /p"
    )
    box.output(f"{inner} /usr/bin/mv /p/api /p/node_modules; mkdir api; echo A=1 >api/.env")
    if closes:
        box.sh("chmod 0 node_modules/api")
        refused(box.run("true"), "has moved", "node_modules/api")
        box.sh("chmod 700 node_modules/api")
    for _ in range(2):
        assert box.output("cat node_modules/api/.env") == COPY


@in_oncall
def test_what_git_has_already_is_left_alone(box, policy):
    put(box, ".env")
    put(box, "tests/server.key", "0f3a9c1e7b2d4856\n")
    put(box, "chart/secrets.yaml", "{{- if a }}\n: : [\n")
    box.git_init()
    box.sh("echo MORE=1 >>.env; echo '{{ end }}' >>chart/secrets.yaml")
    result = box.run("cat .env tests/server.key; git stash -q; git stash pop -q", policy)
    assert (result.returncode, result.stdout) == (0, f"{ENV}MORE=1\n0f3a9c1e7b2d4856\n")
    assert "hidden" not in result.stderr
    assert {each["place"] for each in box.json("audit")["credentials"]} == {
        f"{box.project}/{name}" for name in (".env", "tests/server.key")
    }


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
def test_a_secret_that_git_lacks_is_withheld_from_a_tracked_file(user_box, index):
    box = user_box
    put(box, "a/.env", COPY)
    put(box, "a/.env.test")
    box.git_init()
    box.sh(f"git update-index {index}")
    path = put(box, "a/.env")
    script = "cat a/.env a/.env.test; echo >work; git add -A; git commit -qam work"
    assert box.output(script) == COPY + ENV
    assert box.sh("git show --format= --name-only") == "work\n" and path.read_text() == ENV


@in_oncall
def test_key_files_are_hidden_and_certificates_are_not(box, policy):
    pem = "-----BEGIN {0}-----\n" + "QUJD" * 16 + "\n-----END {0}-----\n"
    keys = [put(box, "tls/key.pem", pem.format("PRIVATE KEY")), put(box, "a.p12", b"0\x82\0\1")]
    keys += [put(box, "credentials.json", '{"client_secret": "hunter"}')]
    others = [put(box, "tls/ca.pem", pem.format("CERTIFICATE")), put(box, ".env.example")]
    others += [put(box, "secrets.yml", "names: [a]\n"), put(box, "node_modules/a/.env")]
    others += [put(box, "python/.env/pyvenv.cfg", "home = /usr\n")]
    assert box.readable(keys + others, policy) == others
    assert box.readable(keys, policy, ["--ro", keys[0]]) == keys[:1]


@in_oncall
def test_a_remotes_password_is_emptied_and_git_still_saves_settings(box, policy):
    box.git_init()
    box.sh(f"git remote add origin {URL}; git init -q inner; git -C inner remote add origin {URL}")
    box.sh("git config -f .git/more a.token hunter; git config include.path more")
    box.sh(f"git init -q --bare .git/modules/a/b; git -C .git/modules/a/b remote add origin {URL}")
    before = (box.project / ".git/config").read_text()
    script = "git config a.b c; git config a.b; git remote get-url origin; ! grep -R hunter ."
    assert box.output(script, policy, SESSION) == "c\nhttps://corp.example/app.git\n"
    if policy == REVIEW:
        assert box.output("git config a.b", None, SESSION) == "c\n"
        assert box.launcher("land").returncode == box.launcher("discard").returncode == 0
        assert "hunter" not in box.sh("grep -rah hunter ~/.botmux || true")
    assert (box.project / ".git/config").read_text() == before
    assert box.output("git remote get-url origin", policy, ["--ro", ".git/config"]) == f"{URL}\n"


def test_a_password_that_comes_during_a_review_is_not_copied_in(box):
    box.git_init()
    review = Review(box, live=True)
    review.agent("true")
    box.sh(f"git remote add origin {URL}")
    review.command("discard")
    assert review.agent("git remote get-url origin") == "https://corp.example/app.git\n"


def test_a_resume_neither_loses_the_sandboxs_file_nor_merges_a_secret_into_it(box):
    put(box, ".gitignore", "local\n")
    path = put(box, "local/.env", "A=1\n\n\n\nB=1\n")
    box.git_init()
    box.output("sed -i s/A=1/A=2/ local/.env; echo >local/other", REVIEW, SESSION)
    box.sh("echo TOKEN=hunter >>local/.env")
    refused(box.run("cat local/.env", None, SESSION), path, "`land` or `discard`")
    assert box.launcher("land", "local/.env").returncode == 0
    assert box.output("cat local/.env", None, SESSION) == "A=2\n\n\n\nB=1\nTOKEN=\n"
    assert path.read_text() == "A=2\n\n\n\nB=1\nTOKEN=hunter\n"


def test_what_the_owner_saves_during_a_run_does_not_show(box):
    path = put(box, ".env")
    box.write(".bashrc", "A=1\n")
    live = box.start()
    box.sh("echo TOKEN=hunter >>~/.bashrc")
    save(box, path, ENV + "B_TOKEN=hunter\n")
    assert eventually(lambda: live.sh("cat .env") == COPY)
    assert live.sh("cat ~/.bashrc") == "A=1\n"


def test_settings_are_judged_wherever_they_lie(box):
    named = put(box, "conf/registry", "a=b\n_authToken=hunter\n")
    box.link(".bashrc", box.write("dotfiles/bashrc", "A=1 TOKEN=hunter\n"))
    for name in "one", "two":
        box.sh(f"git init -q ~/{name}/lib; git -C ~/{name}/lib remote add origin {URL}")
        box.write(f"{name}/lib/.env", ENV)
    keys = box.write("certificates/a.key", "hunter\n")
    grants = ["--ro", "~/one/lib", "--rw", "~/two", "--ro", keys.parent]
    script = f"cat {named} ~/.bashrc ~/one/lib/.env ~/two/lib/.env; grep -Rl hunter ~"
    seen = box.output(script, None, grants, env={"NPM_CONFIG_USERCONFIG": named})
    assert seen == f"a=b\n_authToken=\nA=1 TOKEN=\n{COPY}{COPY}{keys}\n"


@pytest.mark.parametrize(
    "name, text",
    [
        (".cargo/config.toml", "a = 1\ntoken = hunter\n"),
        (".m2/settings.xml", "<settings>\n<password>hunter</settings>"),
        (".yarnrc.yml", "a: b\nnpmAuthToken: c: hunter\n"),
        (".gitconfig", '[a]\ntoken = "hunter\n'),
        (".bashrc", 'A=1\nTOKEN="hunter\n'),
        (".npmrc", "_authToken=hunter\n".encode("utf-16")),
        (".condarc", "#" * 1_100_000 + "hunter"),
        ("src/project/.env", "A=1\nTOKEN='hunter\n"),
    ],
    ids=lambda value: value[:18],
)
def test_a_file_that_cannot_be_read_as_its_format_is_hidden_and_named(user_box, name, text):
    path = user_box.write(name, text)
    result = user_box.run(f"cat {path}")
    assert result.stdout == "" and f"{path} is hidden" in result.stderr
    assert "hunter" not in result.stderr
    assert user_box.readable([path], None, ["--ro", path]) == [path]


def test_codexs_settings_that_are_no_toml_are_hidden_and_named(user_box):
    path = user_box.write(".codex/config.toml", "model = 'm'\nkey = hunter\n")
    result = user_box.run("cat $CODEX_HOME/config.toml", {"cliId": "codex"})
    assert (
        result.stdout == "" and f"{path} is hidden" in result.stderr and "line 2" in result.stderr
    )


def test_what_a_sandbox_could_chmod_open_is_hidden(user_box):
    put(user_box, "closed/.env").parent.chmod(0)
    put(user_box, ".env").chmod(0)
    result = user_box.run("chmod 700 closed .env; cat closed/.env .env")
    assert result.stdout == "" and result.stderr.count("is hidden") == 2


def test_too_many_are_refused_with_the_cure(user_box):
    user_box.sh("mkdir keys; for n in $(seq 1001); do echo hunter >keys/$n.key; done")
    refused(user_box.run("true"), "more than 1000", "--hide")
    assert user_box.output("cat keys/1.key", None, ["--rw", "keys"]) == "hunter\n"


@pytest.mark.parametrize(
    "spelling",
    [
        "[model_providers.corp]\nbase_url = 'https://llm.example/v1'",
        "model_providers.corp.base_url = 'https://llm.example/v1'",
        "model_providers = { 'corp' = { base_url = \"https://llm.\\u0065xample/v1\" } }",
        "[ model_providers ]\ncorp = {\n  base_url = '''https://llm.example/v1''',\n}",
    ],
)
def test_codexs_provider_is_found_in_any_spelling(user_box, spelling):
    user_box.write(".codex/config.toml", f"'model_provider' = 'corp'\n{spelling}\n")
    policy = json.dumps({"cliId": "codex", "sandboxHosts": {"allow": ["@cli"]}})
    hosts = user_box.json("plan", "--policy", policy)["gateway"]["hosts"]
    assert "llm.example" in [each["host"] for each in hosts]
