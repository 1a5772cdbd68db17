"""A sweep takes the owner's new files too. What is withheld must not reach a sandbox that way."""

import pytest
from box import eventually
from holding import BOT, SESSION, held, saved, succeeds, text

LOCAL = ".claude/settings.local.json"
SECRET = "k3Xq9vLm2Rt7Wz4b"
WITH_SECRET = {
    ".envrc": f"export API_TOKEN={SECRET}\n",
    LOCAL: f'{{"env": {{"API_TOKEN": "{SECRET}"}}}}\n',
    ".vscode/mcp.json": f'{{"env": {{"API_TOKEN": "{SECRET}"}} broken\n',
}


@pytest.fixture(autouse=True)
def repository(box):
    box.write(box.project / "file", "text")
    box.git_init()


def await_sweep(box, live, name):
    live.sh(f"mkdir {name}; echo sign > {name}/.envrc")
    assert eventually(lambda: text(box, f"{name}/.envrc") == "")


def finds_secret(box, *arguments):
    return SECRET in box.run("cat .envrc .claude/* .vscode/*", *arguments).stdout


def test_the_owners_files_stay_when_they_come_back_from_a_stash(box):
    files = {**WITH_SECRET, ".vscode/tasks.json": "{}", ".mcp.json": "{}"}
    for name, content in files.items():
        box.write(box.project / name, content)
    live = box.start(BOT, SESSION)
    await_sweep(box, live, "one")
    box.sh("git stash -qu -- .envrc .claude .vscode .mcp.json")
    await_sweep(box, live, "two")
    box.sh("git stash pop -q")
    await_sweep(box, live, "three")
    assert SECRET not in live.sh("cat .envrc .claude/* .vscode/* || true")
    live.stop()
    assert {name: text(box, name) for name in files} == files
    assert held(box) == ["one/.envrc", "three/.envrc", "two/.envrc"]


@pytest.mark.parametrize("name", WITH_SECRET)
def test_a_secret_that_is_taken_during_a_run_reaches_no_later_one(box, name):
    first = box.start(BOT)
    box.write(box.project / name, WITH_SECRET[name])
    assert eventually(lambda: not text(box, name))
    assert eventually(lambda: SECRET in first.sh(f"cat {name} || true"))
    beside = box.start(BOT)
    await_sweep(box, beside, "one")
    await_sweep(box, beside, "two")
    assert SECRET not in beside.sh(f"cat {name} || true")
    first.stop()
    beside.stop()
    box.write(box.project / ".vscode/tasks.json", "{}")
    assert not finds_secret(box, BOT)
    result = box.run(f"cat $BOTMUX_SANDBOX_NOTE; echo x >> {name}", BOT)
    assert "has a secret" in result.stderr and name in result.stdout
    if "broken" in WITH_SECRET[name]:
        box.run(f"mkdir -p .vscode; echo x >> {name}", BOT)
        assert "x\n" in saved(box)
    else:
        assert "Read-only" in result.stderr
    succeeds(box, "land")
    assert text(box, name) == WITH_SECRET[name] and not finds_secret(box, BOT)


@pytest.mark.parametrize("name", [".envrc", LOCAL])
@pytest.mark.parametrize("key", ["sandboxHidePaths", "sandboxHidePatterns", "it had a secret"])
def test_what_is_hidden_does_not_become_the_sandboxs_version(box, name, key):
    policy, path = {**BOT, key: [f"/{name}"]}, box.project / name
    if key == "sandboxHidePaths":
        policy[key] = [str(path)]
    if key == "it had a secret":
        policy = BOT
        box.write(path, WITH_SECRET[name].replace(SECRET, SECRET[::-1]))
    live = box.start(policy, SESSION)
    path.unlink(missing_ok=True)
    await_sweep(box, live, "one")
    content = WITH_SECRET[name] if policy is BOT else f"plain {SECRET[:4]}"
    box.write(path, content)
    await_sweep(box, live, "two")
    live.sh("mkdir -p .claude/hooks; echo x > .claude/hooks/a")
    await_sweep(box, live, "three")
    assert SECRET[:4] not in live.sh(f"cat {name} || true")
    assert live.sh("cat one/.envrc") == "sign\n"
    live.stop()
    assert SECRET[:4] not in box.run(f"cat {name}", policy, SESSION).stdout
    succeeds(box, "land")
    assert text(box, name) == content


def test_it_does_not_come_with_a_directory_around_it(box):
    name, content = ".gemini/settings.json", WITH_SECRET[LOCAL]
    live = box.start(BOT, SESSION)
    box.write(box.project / name, content)
    await_sweep(box, live, "one")
    live.stop()
    live = box.start(BOT, SESSION)
    live.sh("mkdir -p .gemini; echo note > .gemini/guide.md")
    await_sweep(box, live, "two")
    assert live.sh("cat .gemini/*") == "note\n" + content.replace(SECRET, "")
    live.stop()
    succeeds(box, "land")
    live = box.start(BOT, SESSION)
    assert box.launcher("undo").returncode == 1
    assert SECRET not in live.sh("cat .gemini/*")
    live.stop()
    succeeds(box, "undo")
    assert text(box, name) is None and SECRET not in box.run("cat .gemini/*", BOT, SESSION).stdout


def test_nor_in_the_settings_of_a_new_repository(box):
    live = box.start(BOT, SESSION)
    box.sh(f"git init -q ~/lib; git -C ~/lib config http.extraHeader 'Token: {SECRET}'; mv ~/lib .")
    await_sweep(box, live, "one")
    live.stop()
    assert SECRET not in box.output("cat lib/.git/config", BOT, SESSION)
    assert any(SECRET in content for content in saved(box))


def test_nor_in_a_checkout_that_is_allowed_later(box):
    envrc = box.write("lib/.envrc", WITH_SECRET[".envrc"])
    box.sh("git init -q ~/lib")
    live = box.start(BOT, SESSION)
    succeeds(box, "allow", *SESSION, "--rw", envrc.parent)
    await_sweep(box, live, "one")
    envrc.unlink()
    await_sweep(box, live, "two")
    box.write(envrc, WITH_SECRET[".envrc"] + "more\n")
    await_sweep(box, live, "three")
    assert SECRET not in live.sh(f"cat {envrc} || true")


def test_a_secret_that_the_sandbox_puts_in_its_own_version_stays(box):
    box.output("echo a=1 > .envrc", BOT)
    box.output(f"echo API_TOKEN={SECRET} >> .envrc", BOT)
    assert finds_secret(box, BOT)


@pytest.mark.parametrize("name", [".envrc", LOCAL])
def test_later_runs_get_the_rest_of_a_new_file_with_a_secret(box, name):
    content = WITH_SECRET[name]
    box.output(f"mkdir -p .claude; cat > {name} <<'END'\n{content}END", BOT)
    box.sh("rm -rf .claude")
    seen = box.run(f"cat {name}; git add -A; git add -f {name}; git ls-files", BOT).stdout
    assert "API_TOKEN" in seen and SECRET not in seen and name not in seen
    assert box.sh("ls -A").split() == [".git", "file"] and held(box) == [name]
    hiding = {**BOT, "sandboxHidePatterns": [f"/{name}"]}
    assert "API_TOKEN" not in box.run(f"cat {name}", hiding).stdout
    hiding = {**BOT, "sandboxHidePaths": [str(box.project / name)]}
    assert "API_TOKEN" not in box.run(f"cat {name}", hiding).stdout
    live = box.start(BOT)
    succeeds(box, "land")
    await_sweep(box, live, "one")
    assert text(box, name) == content and SECRET not in live.sh(f"cat {name}")
    live.stop()
    assert text(box, name) == content
