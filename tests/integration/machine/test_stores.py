"""What oncall adds to a tool's store lasts, beside what the host has, and is its own."""

import os
import shutil

import pytest
from box import ONCALL, REVIEW
from terminal import Terminal

BOT = {**ONCALL, "name": "bot"}
STORES = [".yarn", ".rbenv", ".nvm", ".local/bin", ".local/share/pnpm", ".cache/pip", ".npm/_npx"]


def adding(word, store=".cargo"):
    return f"mkdir -p ~/{store}; echo {word} > ~/{store}/{word}"


def listed(box, *more, store=".cargo", **keywords):
    return box.output(f"ls ~/{store}", *more, **keywords).split()


def layers(box):
    return list(box.home.glob(".botmux/data/botmux-launch/.stores/*"))


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("has_submount", [False, True])
@pytest.mark.sweep
def test_the_hosts_files_show_and_changes_last_without_touching_them(box, store, has_submount):
    hosts = [box.write(f"{store}/{name}", "host\n") for name in ("changed", "gone", "kept")]
    if has_submount:
        box.mount("-t", "tmpfs", "none", box.mkdir("mounted"))
    box.output(f"{adding('new', store)}; cd ~/{store}; echo own > changed; rm gone")
    hosts.append(box.write(f"{store}/later", "host\n"))
    for _ in range(3):
        box.output("true")
    assert box.output(f"cd ~/{store}; grep . *").split() == [
        *["changed:own", "kept:host", "later:host", "new:new"]
    ]
    assert sorted(box.path(store).iterdir()) == hosts
    assert {file.read_text() for file in hosts} == {"host\n"}


@pytest.mark.parametrize("store", [".yarn", ".m2", ".cache/any", ".local/share/any", "named"])
def test_a_store_that_the_host_lacks_lasts_and_meets_the_hosts_later(box, store):
    box.env["CARGO_HOME"] = box.path("named")
    box.output(adding("new", store) + "; echo lost > ~/.other")
    assert box.output(f"cat ~/{store}/new; test ! -e ~/.other") == "new\n"
    assert not box.path(store).exists()
    box.write(f"{store}/hosts", "x")
    assert listed(box, store=store) == (["new"] if "any" in store else ["hosts", "new"])


@pytest.mark.parametrize(
    "secret",
    [
        ".cache/other-tool/token",
        ".cache/go-build/00/a",
        ".cache/pip/wheels/00/own_project.whl",
        ".cache/uv/sdists-v9/path/a",
        ".cache/ms-playwright/mcp-chrome/Cookies",
        ".cache/deno/gen/file/a.js",
        ".local/share/keyrings/login",
        ".npm/_logs/debug.log",
        ".gradle/daemon/9/daemon.out.log",
        "go/src/other/main.go",
        "go/pkg/mod/cache/vcs/00/objects/a",
        ".cargo/git/checkouts/other-00/a/lib.rs",
    ],
)
@pytest.mark.sweep
def test_what_is_no_package_stays_hidden_and_the_sandbox_has_its_own(box, secret):
    shown = [
        box.write(f"{store}/a", "x")
        for store in (".cache/pip", ".cache/uv", ".gradle", "go", ".cargo")
    ]
    shown.append(box.write(".cache/ms-playwright/chromium-1/chrome", "x"))
    path = box.write(secret, "secret")
    assert box.readable([path, *shown]) == shown
    assert box.output(f"mkdir -p {path.parent}; echo own >> {path}; cat {path}") == "own\n"


def test_a_project_in_gos_tree_sees_the_modules_and_no_other_project(box):
    module, other = box.write("go/pkg/mod/a", "x"), box.write("go/src/other/a", "x")
    assert box.readable([module, other], cwd=box.mkdir("go/src/app")) == [module]


def test_a_login_that_the_host_makes_later_does_not_show(box):
    box.write(".cargo/bin/cargo", "x")
    live = box.start({"sandboxHidePaths": ["~/.cargo/a/b/key", "~/.cargo/a/other"]})
    for name in "credentials.toml", "a/b/key":
        box.write(f".cargo/{name}", "secret")
    assert live.sh("cd ~/.cargo; cat credentials.toml a/b/key bin/cargo || true") == "x"


@pytest.mark.parametrize("hosts", [[], ["hosts"]], ids=str)
def test_each_project_chat_and_review_has_its_own(box, hosts):
    for name in hosts:
        box.write(f".cargo/{name}", "x")
    runs = {
        "owner": (None, [], box.project),
        "other": (None, [], box.mkdir("src/other")),
        "review": (REVIEW, [], box.project),
        "chat1": (BOT, ["--session", "one"], box.project),
        "chat2": (BOT, ["--session", "two"], box.project),
        "bot": (BOT, [], box.project),
    }
    for word, (policy, options, cwd) in runs.items():
        box.output(adding(word), policy, options, cwd=cwd)
    for word, (policy, options, cwd) in runs.items():
        assert listed(box, policy, options, cwd=cwd) == sorted([*hosts, word])
    assert "owner" in listed(box, None, ["--session", "owners"])
    assert box.launcher("close", "--session", "one").returncode == 0
    assert listed(box, BOT, ["--session", "one"]) == hosts


@pytest.mark.parametrize("common", [[], ["common"]], ids=str)
def test_a_chat_starts_with_the_bots_cache_and_the_hosts_downloads(box, common):
    box.write(".cache/pip/hosts", "x")
    for word in common:
        box.output(adding(word, ".cache/any"), BOT)
    for _ in range(2):
        for chat in "one", "two":
            box.output(adding(chat, ".cache/any"), BOT, ["--session", chat])
    for chat in "one", "two":
        assert listed(box, BOT, ["--session", chat], store=".cache/any") == [*common, chat]
        assert listed(box, BOT, ["--session", chat], store=".cache/pip") == ["hosts"]


@pytest.mark.parametrize("name", [".npm/_cacache/content-v2/a", ".m2/repository/own/1/own.jar"])
def test_only_the_owner_sees_what_was_packed_or_installed(box, name):
    packed = box.write(name, "another project")
    assert (box.readable([packed]), box.readable([packed], BOT)) == ([packed], [])


@pytest.mark.parametrize(
    "place, variable", [("go/pkg/mod", "UNUSED"), ("p/pkg/mod", "GOPATH"), ("p", "GOMODCACHE")]
)
def test_a_bot_sees_gos_modules_unless_some_are_private(user_box, place, variable):
    box = user_box
    box.env[variable] = box.path("p")
    module, clone = (box.write(f"{place}/{name}", "x") for name in ("corp.test/a", "cache/vcs/a"))
    assert box.readable([module, clone], BOT) == [module]
    assert box.readable([module], BOT, env={"GOPRIVATE": "corp.test"}) == []
    box.write(".config/go/env", "GOPRIVATE=corp.test\n")
    assert (box.readable([module]), box.readable([module], BOT)) == ([module], [])


@pytest.mark.parametrize("hosts", [[], ["hosts"]], ids=str)
def test_a_second_run_beside_the_first_sees_its_additions_and_keeps_none(box, hosts):
    for name in hosts:
        box.write(f".cargo/{name}", "x")
    first = box.start()
    first.sh(adding("one"))
    assert box.output(f"{adding('two')}; ls ~/.cargo").split() == [*hosts, "one", "two"]
    assert first.sh("ls ~/.cargo").split() == [*hosts, "one"]
    first.process.kill()
    first.process.wait()
    box.output(adding("three"))
    assert listed(box) == [*hosts, "one", "three"]


def at_terminal(box, script):
    terminal = Terminal(box, [*box.command(), "sh", "-c", f"{script}; echo the end"])
    printed = terminal.expect("the end")
    assert terminal.wait() == 0
    return printed


@pytest.mark.parametrize("place", [".local/bin", ".local/share/pnpm", ".nvm/versions/node/v1/bin"])
def test_a_person_is_told_how_to_get_the_tool_that_they_have_updated(box, place):
    tool = box.write(f"{place}/tool", "first")
    box.env["PATH"] += f":{tool.parent}"
    box.output(f"echo own > {tool}")
    tool.chmod(0o755)
    box.write(f"{place}/other", "x")
    assert "updated" not in at_terminal(box, "true")
    tool.write_text("second")
    printed = at_terminal(box, f"cat {tool}")
    assert "you have updated tool," in printed and "\nown" in printed
    box.sh(printed.split("`")[1])
    assert box.output(f"cat {tool}") == "second"


@pytest.mark.parametrize("planted", ["ln -s ~/victim", "touch", "mkdir -m 0"])
def test_nothing_that_an_earlier_run_left_is_in_the_way(box, planted):
    victim = box.mkdir("victim")
    box.output(f"cd; for at in .cache/node .local/bin .local/share; do {planted} $at; done")
    shown = [box.write(f"{store}/a", "x") for store in (".cache/node/corepack", ".local/bin")]
    granted = box.write(".local/share/notes/a", "x")
    found = box.run(f"cat {shown[1]}", None, ["--ro", granted])
    assert "cannot" not in found.stderr and os.listdir(victim) == []
    if "mkdir" not in planted:
        assert box.readable([*shown, granted], None, ["--ro", granted]) == [*shown, granted]


def test_a_cache_that_is_a_link_to_another_disk(box):
    box.link(".cache", box.write("../disk/pip/hosts", "x").parent.parent)
    box.output(f"{adding('new', '.cache/pip')}; {adding('new', '.cache/any')}")
    assert listed(box, store=".cache/pip") + listed(box, store=".cache/any") == [
        "hosts",
        "new",
        "new",
    ]


def test_where_the_layer_can_have_no_overlay_the_store_is_still_writable(box):
    lower, upper, work, data = (box.mkdir(f"../{name}") for name in ("l", "u", "w", "data"))
    box.mount("-t", "overlay", "-o", f"lowerdir={lower},upperdir={upper},workdir={work}", "o", data)
    box.write(".cargo/hosts", "x")
    result = box.run(f"{adding('new')}; ls ~/.cargo", None, ["--data-dir", data / "d"])
    assert (result.stdout, result.stderr) == ("hosts\nnew\n", "")
    command = [*box.command(None, ["--data-dir", data / "d"]), "true"]
    assert "will not last" in Terminal(box, command).rest()


def test_a_run_that_adds_nothing_leaves_nothing(box):
    box.write(".cargo/hosts", "x")
    assert listed(box, None, ["--offline"]) == ["hosts"]
    assert sorted(os.listdir(box.home)) == [".cargo", "src"]


def test_layers_go_once_their_project_has_or_after_long_disuse(box):
    def add_in(name):
        before = layers(box)
        box.output(adding("new"), cwd=box.mkdir(f"src/{name}"))
        (layer,) = set(layers(box)) - set(before)
        return layer

    _, old, kept = map(add_in, ("gone", "old", "kept"))
    shutil.rmtree(box.path("src/gone"))
    os.utime(old, (0, 0))
    assert {add_in("new"), kept} == set(layers(box))
