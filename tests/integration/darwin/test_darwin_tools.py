"""The owner's settings and git on macOS, where no file can stand in another's place."""

import pytest
from box import DISK, LINUX, ONCALL, REVIEW, SCRATCH
from test_darwin_launch import ONE, changes, mac  # noqa: F401
from test_darwin_profile import View

pytestmark = pytest.mark.macos

# What is kept, and a credential.
SETTINGS = {
    ".npmrc": ("registry=https://corp.example/", "//corp.example/:_authToken=SECRET"),
    ".cargo/config.toml": ('[registries.corp]\nindex="https://corp.example/"', 'token="SECRET"'),
    ".gitconfig": ("[user]\nemail=ann@corp.example", "[github]\ntoken=SECRET"),
    ".config/git/config": ("[user]\nname=corp.example", "[http]\nextraHeader=Bearer SECRET"),
    ".gradle/gradle.properties": ("org.gradle.jvmargs=-Dcorp.example", "password=SECRET"),
    "Library/Preferences/pnpm/rc": ("registry=https://corp.example/", "_authToken=SECRET"),
    "Library/Application Support/go/env": ("GOPRIVATE=corp.example", "GOPROXY=https://a:SECRET@b"),
    "Library/Application Support/pip/pip.conf": (
        "[global]\nindex-url=https://corp.example/",
        "extra-index-url=https://a:SECRET@b/",
    ),
}


@pytest.fixture
def box(mac):  # noqa: F811
    return mac


@pytest.mark.parametrize("policy", [ONCALL, REVIEW])
@pytest.mark.parametrize("layout", ["clean", "credentials", "linked"])
def test_settings_are_shown_without_their_credentials(box, policy, layout):
    files = []
    for name, lines in SETTINGS.items():
        text = "\n".join(lines[: 1 if layout == "clean" else 2]) + "\n"
        files.append(box.write(f"dotfiles/{name}" if layout == "linked" else name, text))
        if layout == "linked":
            box.link(name, files[-1])
    box.write(".cargo/bin/tool", "beside\n")
    view = View(box, policy)
    assert set(map(view.verdict, files)) == {"read-only" if layout == "clean" else "hidden"}
    seen = box.output("cd; cat " + " ".join(f"'{name}'" for name in SETTINGS), policy, ONE)
    assert all(kept in seen for kept, _ in SETTINGS.values()) and "SECRET" not in seen
    script = "cat ~/.cargo/bin/tool; git config user.email; git config user.name"
    assert box.output(script, policy, ONE) == "beside\nann@corp.example\ncorp.example\n"


def test_a_link_or_a_variable_that_names_a_directory_of_settings_leads_to_the_copy(box):
    box.write("dotfiles/git/config", "\n".join(SETTINGS[".config/git/config"]))
    box.link(".config/git", box.path("dotfiles/git"))
    cargo = box.write(".cargo/config.toml", "\n".join(SETTINGS[".cargo/config.toml"])).parent
    script = 'cat ~/.config/git/config "$CARGO_HOME/config.toml"'
    seen = box.output(script, ONCALL, env={"CARGO_HOME": cargo})
    assert seen.count("corp.example") == 2 and "SECRET" not in seen


def test_a_variable_that_names_settings_leads_to_the_copy(box):
    text = "\n".join(SETTINGS[".npmrc"])
    inside, outside = box.write("work/npmrc", text), box.write(box.directory / "npmrc", text)
    seen = box.output('cat "$NPM_CONFIG_USERCONFIG"', ONCALL, env={"NPM_CONFIG_USERCONFIG": inside})
    assert "registry=" in seen and "SECRET" not in seen
    view = View(box, ONCALL, env={"NPM_CONFIG_USERCONFIG": outside})
    assert view.verdict(outside) == "hidden"
    assert [text for text in view.plan["warnings"] if f"{outside} holds credentials" in text]


@pytest.mark.parametrize("mode", [REVIEW, DISK])
def test_no_commit_deletes_a_hidden_file(box, mode):
    for name in "a", ".envrc", "keys/one":
        box.write(box.project / name, "1\n")
    box.git_init()
    box.write(box.project / ".env", "untracked")
    policy = {**mode, "sandboxHidePatterns": ["@secrets", "keys/"]}
    view = View(box, policy)
    assert not view.profile.allows("file-read-metadata", f"{view.directory}/.envrc")
    # Seatbelt keeps git from looking at the file. The stand-in does not.
    blind = "git update-index --assume-unchanged .envrc" if LINUX else "true"
    script = f"{blind}; echo 2 >> a; git commit -qam work; git show --name-only --format="
    for _ in "first", "resumed":
        live = box.start(policy, ONE)
        assert changes(box).keys() <= {"a"}
        assert live.sh(script) == "a\n"
        assert live.sh("ls -A 2> /dev/null | grep env") == ".envrc\n"
        live.stop()
    assert changes(box) == {"a": "modified"}
    assert box.launcher("land", *ONE).returncode == 0
    assert box.sh("cat .envrc keys/one a") == "1\n1\n1\n2\n2\n"
    assert box.launcher("close", *ONE).returncode == 0


@pytest.mark.parametrize("policy", [SCRATCH, DISK])
def test_git_works_in_scratch_below_the_top_of_a_repository(box, policy):
    for name in "pkg/a", "lib/b", "README":
        box.write(box.project / name, "1\n")
    box.git_init()
    script = "echo 2 >> a; git status --short; git commit -qam work; git rev-list --count HEAD"
    assert box.output(script, policy, ONE, cwd=box.project / "pkg") == " M a\n2\n"
    assert box.sh("cat pkg/a; git rev-list --count HEAD") == "1\n1\n"
