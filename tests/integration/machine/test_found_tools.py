"""What PATH, a variable, a link or a setting names is there inside, and no more than that."""

import json
import shutil

import pytest
from box import HAS_ROOT, OFF, ONCALL, REVIEW, SCRATCH, need

MODES = {"oncall": ONCALL, "review": REVIEW, "scratch": SCRATCH}
in_each_mode = pytest.mark.parametrize("policy", MODES.values(), ids=MODES)
PEM = "-----BEGIN %s-----\nAAAA\n"


def program(box, path, script):
    return box.write(path, f"#!/bin/sh\n{script}\n", 0o755)


def on_path(box, *directories):
    box.env["PATH"] = ":".join([*(str(box.path(one)) for one in directories), box.env["PATH"]])


def same(box, script, policy=ONCALL):
    """Asserts that a script gives inside what it gives outside, with no warning."""
    outside, inside = box.sh(script), box.run(f"set -e; {script}", policy, ["--session", "s"])
    assert (inside.stdout, inside.stderr) == (outside, "") and outside


@pytest.mark.parametrize(
    "directory, data, sign",
    [
        ("bin", "bin/data", None),
        ("miniconda3/condabin", "miniconda3/pkgs/data", "miniconda3/conda-meta/history"),
        ("sdk/go1.22/bin", "sdk/go1.22/src/data", "sdk/go1.22/pkg/tool/x"),
        (
            ".local/share/mise/installs/node/22/bin",
            ".local/share/mise/installs/node/22/lib/x",
            None,
        ),
        (".local/share/pnpm", ".local/share/pnpm/global/5/data", None),
        ("opt/tool/bin", "opt/tool/share/data", None),
        ("brew/bin", "brew/Cellar/sed/data", None),
    ],
)
def test_a_path_entry_gives_the_same_program_with_its_tree(box, directory, data, sign):
    program(box, f"{directory}/sed", f"cat {box.write(data, 'mine')}")
    box.write(sign or data, "mine")
    on_path(box, directory)
    same(box, "sed")
    origin = box.json("explain", box.path(data))["subjects"][0]["origin"]
    assert "PATH has" in origin or "toolchain" in origin or "store" in origin


@in_each_mode
@pytest.mark.parametrize("top", ["/tmp", "/var/tmp"])
def test_a_path_entry_in_a_directory_that_is_otherwise_fresh(user_box, policy, top):
    place = user_box.sh(f"mktemp -d -p {top}").strip()
    try:
        program(user_box, f"{place}/bin/sed", "echo mine")
        user_box.write(f"{place}/private", "private")
        on_path(user_box, f"{place}/bin")
        same(user_box, "sed", policy)
        assert user_box.readable([f"{place}/private"], policy) == []
    finally:
        shutil.rmtree(place)


def python_at(box, prefix):
    box.write(f"{prefix}/lib/python3.12/os.py", "library\n")
    return program(box, f"{prefix}/bin/python3.12", f"cat {box.path(prefix)}/lib/*/os.py; . $1")


@pytest.mark.parametrize("venv", [".local/share/pipx/venvs/t", ".local/share/uv/tools/t"])
def test_a_link_to_a_tool_brings_its_environment_and_its_python(box, venv):
    box.link(f"{venv}/bin/python", python_at(box, "pythons/3.12"))
    box.write(f"{venv}/pyvenv.cfg", "")
    module = box.write(f"{venv}/lib/module", "module\n")
    script = box.write(f"{venv}/bin/t", f"#!/bin/sh\n{box.path(venv)}/bin/python /dev/null", 0o755)
    box.link(".local/bin/t", script)
    on_path(box, ".local/bin")
    same(box, f"t; cat {module}")


def test_no_more_is_shown_than_the_programs_need(box):
    secrets = [".fly/config.yml", "src/other/lib/code", "note", "brew/var/db", "tools/x/.env"]
    for name in secrets + ["brew/Cellar/x"]:
        box.write(name, "private")
    for name in ".fly/bin/fly", "src/other/bin/other", "at-home", "brew/bin/b", "tools/x/bin/x":
        program(box, name, "echo ran")
    box.sh("git init -q ~/src/other")
    box.link("tools/x/lib", box.home)
    box.link("tools/x/bin/key", box.write(".ssh/id", "private", 0o700))
    box.link("tools/x/bin/plain", box.path("note"))
    on_path(box, ".fly/bin", "src/other/bin", "", "brew/bin", "tools/x/bin")
    assert box.output("fly; other; at-home; b; x", ONCALL) == "ran\n" * 5
    assert box.readable([*secrets, ".ssh/id"], ONCALL) == []
    assert len(box.readable([*secrets, ".ssh/id"], OFF)) == 6


def test_a_login_beside_a_program_stays_hidden(box):
    secrets = ["work/svc/.env", ".tool/auth.json", ".config/t/auth.json", "code/other/.env"]
    for name in secrets + [".config/t/package.json", "opt/kit-1.2/data", "code/pkg/mod/x"]:
        box.write(name, "private")
    box.link("bin/svc", program(box, "work/svc/run.sh", "echo ran"))
    box.link("bin/kit", program(box, "opt/kit-1.2/kit", "test -e ~/opt/kit-1.2/data && echo ran"))
    program(box, ".tool/tool", "echo ran")
    program(box, ".config/t/bin/t", "echo ran")
    on_path(box, "bin", ".tool", ".config/t/bin")
    box.env["GOPATH"] = box.path("code")
    same(box, "svc; kit; tool; t; cat ~/code/pkg/mod/x")
    assert box.readable(secrets, ONCALL) == []


def test_what_another_sandbox_planted_opens_nothing(box):
    secrets = [box.write("Documents/x", "private"), program(box, "work/deploy", "private")]
    box.mkdir(".grok/bin")
    on_path(box, ".grok/bin")
    plant = "cd ~/.grok; ln -s ~/Documents share; ln -s ~/work/deploy bin/a"
    box.output(plant, {**ONCALL, "cliId": "grok"}, ["--rw", box.path(".grok")])
    assert box.readable(secrets, ONCALL) == []


def test_the_policy_still_hides_a_tool(box):
    program(box, "opt/tool/bin/tool", "echo ran")
    box.write(".cargo/config.toml", 'token = "x"\n[net]\n')
    on_path(box, "opt/tool/bin")
    policy = {**ONCALL, "sandboxHidePaths": ["~/opt", "~/.cargo"]}
    assert box.readable(["opt/tool/bin/tool", ".cargo/config.toml"], policy) == []
    assert len(box.readable(["opt/tool/bin/tool", ".cargo/config.toml"], ONCALL)) == 2


def test_what_a_sandbox_planted_opens_nothing_and_is_named(box):
    secret = program(box, "src/other/deploy", "echo classified")
    box.write("src/other/bin/x", "classified")
    on_path(box, "src/project/bin", "src/project/linked")
    box.output(
        f"mkdir -p bin .venv/bin; ln -s {secret} bin/sed; ln -s {secret} .venv/bin/python;"
        f"ln -s {secret.parent}/bin linked; printf '#!{secret}\\n' >bin/s; chmod +x bin/s;"
        f"git init -q; git config include.path {secret}; git config core.excludesFile {secret}",
        ONCALL,
    )
    assert box.readable([secret, "src/other/bin/x"], ONCALL) == []
    result = box.run("rm -rf .venv", ONCALL)
    assert "may run another sed" in result.stderr and ".venv is read-only" in result.stderr
    assert (box.project / ".venv/bin/python").is_symlink()


@in_each_mode
@pytest.mark.parametrize("top", [".local/share/uv/python", "elsewhere"])
def test_the_projects_environment_has_its_python(box, policy, top):
    python_at(box, f"{top}/cpython-3.12.1")
    box.link(f"{top}/cpython-3.12", "cpython-3.12.1")
    box.link(box.project / ".venv/bin/python", box.path(f"{top}/cpython-3.12/bin/python3.12"))
    same(box, ".venv/bin/python /dev/null", policy)


def test_variables_name_trees_and_certificates_but_no_keys(box):
    box.env |= {
        "JAVA_HOME": box.write("java/21/release", "21\n").parent,
        "LD_LIBRARY_PATH": f"{box.home}:{box.write('libs/x/lib.so', 'lib').parent}",
        "NODE_EXTRA_CA_CERTS": box.write("certs/ca.pem", PEM % "CERTIFICATE"),
        "SSL_CERT_FILE": box.write("certs/both.pem", PEM % "CERTIFICATE" + PEM % "PRIVATE KEY"),
    }
    same(box, "cat $JAVA_HOME/release ~/libs/x/lib.so $NODE_EXTRA_CA_CERTS")
    assert box.readable(["certs/both.pem", box.write("note", "private")], ONCALL) == []


@pytest.mark.parametrize("store", [".cargo", "go", ".m2", ".gradle", "own/cargo"])
def test_a_store_is_warm_and_takes_writes_that_the_host_never_sees(box, store):
    box.env["CARGO_HOME"] = box.path("own/cargo")
    box.write(f"{store}/old/file", "warm\n")
    box.write("own/cargo/credentials.toml", "token = 'x'")
    script = f"cd ~/{store}; cat old/file; ls; echo new | tee new >old/file"
    assert box.output(script, ONCALL) == box.output(script, REVIEW)
    assert box.sh(f"cd ~/{store}; cat old/file; test ! -e new") == "warm\n"
    assert box.readable(["own/cargo/credentials.toml"], ONCALL) == []
    assert box.launcher("explain", box.path(store)).stdout.startswith("copy-on-write")
    frozen = {**ONCALL, "sandboxReadonlyPaths": [box.path(f"{store}/old")]}
    assert "Read-only" in box.run(script, frozen).stderr


SETTINGS = {
    ".npmrc": "registry=https://corp.example/\n//corp.example/:_authToken=SECRET\n; _auth=SECRET\n",
    ".yarnrc.yml": "npmRegistryServer: https://corp.example\nnpmAuthToken:\n  SECRET\n",
    ".config/pip/pip.conf": "[global]\r\nindex-url = https://ann:SEC@RET@corp.example/simple\r\n"
    "extra-index-url = https://ann:SEC/RET@other.example/\r\n",
    ".config/uv/uv.toml": "[[index]]\nurl = 'https://SECRET@corp.example'\npassword = 'SECRET'\n",
    ".condarc": "channels:\n  - https://corp.example/t/SECRET/main\n",
    ".config/go/env": "GOPROXY=https://a:SECRET@corp.example,https://b:SECRET@other.example\n",
    ".cargo/config.toml": "[registries.c]\nindex = 'https://corp.example'\ntoken = 'SECRET'\n",
    ".gradle/gradle.properties": "systemProp.http.proxyHost=corp.example\nanyName=SECRET\n",
    ".m2/settings.xml": "<settings><!-- <password>SECRET</password> --><servers><server><id>a</id>"
    "<passphrase>SECRET</passphrase></server></servers>"
    "<proxies><password>SECRET</password></proxies><url>corp.example</url></settings>",
    ".gitconfig": '[url "https://SECRET@corp.example/"]\ninsteadOf = c:\n'
    "[http]\nextraHeader = A: \\\nSECRET\n[github]\ntoken = SECRET\n",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_keep_their_registry_and_lose_their_credentials(box, name):
    path = box.write(name, SETTINGS[name])
    shown = box.output(f"cat {path}", ONCALL, ["--session", "s"])
    assert "corp.example" in shown and "SEC" not in shown and "RET" not in shown
    assert b"SECRET" not in (box.session_dir("s") / "plan").read_bytes()
    assert "without its credentials" in box.launcher("explain", path).stdout
    assert "SEC" in box.output(f"cat {path}", {**ONCALL, "sandboxReadonlyPaths": [path]})


def test_settings_can_be_changed_inside_and_only_there(box):
    path = box.write("dotfiles/npmrc", "registry=https://corp.example/\n")
    box.link(".npmrc", path)
    assert box.output("echo a=b >>~/.npmrc; cat ~/.npmrc", ONCALL).endswith("/\na=b\n")
    assert path.read_text() == "registry=https://corp.example/\n"


@in_each_mode
def test_git_follows_the_owners_includes_and_hooks(box, policy):
    box.git_init()
    hook = program(box, "dotfiles/hooks/pre-commit", "echo guarded >&2")
    box.write("dotfiles/work", "[user]\nemail = ann@work.example\n[include]\npath = more\n")
    box.write("dotfiles/more", f"[core]\nhooksPath = {hook.parent}\n")
    box.sh("git config --global includeIf.gitdir:~/src/.path ~/dotfiles/work")
    same(box, "git commit -q --allow-empty -m x 2>&1; git log -1 --format=%ae", policy)


def test_a_commit_is_unsigned_with_one_notice_unless_the_agent_is_granted(user_box):
    box, commit = user_box, "git commit -q --allow-empty -m x; git cat-file -p @ | grep -c ^gpgsig"
    box.git_init()
    box.sh("mkdir ~/.ssh; ssh-keygen -q -N '' -t ed25519 -f ~/.ssh/id")
    box.sh("git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/id.pub")
    box.sh("git config commit.gpgsign true")
    result = box.run(commit, ONCALL)
    assert (result.stdout, result.stderr.count("not signed")) == ("0\n", 1)
    socket = box.home / "agent"
    box.popen(["ssh-agent", "-D", "-a", socket]).stdout.readline()
    box.sh("ssh-add -q ~/.ssh/id", env={"SSH_AUTH_SOCK": socket})
    granted = {"sandboxReadonlyPaths": [socket, "~/.ssh/id.pub"], "env": {"SSH_AUTH_SOCK": socket}}
    result = box.run(commit, {**ONCALL, **granted})
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_the_public_files_of_ssh_can_be_granted_and_no_key(box):
    public = [box.write(f".ssh/{name}", "public") for name in ("config", "known_hosts", "id.pub")]
    keys = [box.write(f".ssh/{name}", PEM % "PRIVATE KEY") for name in ("id", "wrong.pub")]
    keys += [box.link(".ssh/link.pub", "other"), box.write(".ssh/other", "key")]
    assert box.readable(public + keys, ONCALL) == []
    policy = {**ONCALL, "sandboxReadonlyPaths": [*public, *keys, "~/.ssh"]}
    assert box.readable(public + keys, policy) == public


def test_git_changes_its_settings_and_the_host_obeys_none(box):
    box.git_init()
    box.sh("git init -q --bare remote; git config core.hooksPath .husky/_")
    before = (box.project / ".git/config").read_bytes()
    script = """git remote add origin remote; git push -qu origin main; git branch -m trunk
        git config core.pager evil; mkdir -p .husky/_; echo evil >.husky/_/pre-commit
        git status -sb | head -1
        ! rm -f .git/config 2>&-; ! mv .git/config .git/old 2>&-"""
    assert box.output(script, ONCALL) == "## trunk...origin/main\n"
    assert (box.project / ".git/config").read_bytes() == before
    assert box.sh("find . -path './.husky/*' ! -type d") == ""


def test_work_in_the_throwaway_home_is_named(box):
    box.sh("echo a >a")
    box.git_init()
    result = box.run("git clone -q . ../wt; echo n >~/notes; mkdir ~/empty", ONCALL)
    assert "with it ~/notes, ~/src/wt;" in result.stderr
    unsaved = "git clone -q . /tmp/clone; git -C /tmp/clone worktree add -q ~/.trees/x"
    assert "with it ~/.trees;" in box.run(unsaved, ONCALL).stderr
    assert box.run("mkdir ~/.state ~/go; echo x | tee ~/.state/x ~/go/x", ONCALL).stderr == ""


@in_each_mode
def test_the_processors_are_known(user_box, policy):
    same(user_box, "lscpu | grep -i '^cpu(s)'", policy)


@pytest.mark.parametrize("policy", [ONCALL, SCRATCH], ids=["oncall", "scratch"])
def test_a_granted_device_works(root_box, policy):
    script = "test -c /dev/fuse && exec 3<>/dev/fuse && test -d /sys/class/misc"
    granted = {**policy, "sandboxPaths": {"readWrite": ["/dev/fuse"]}}
    assert [root_box.run(script, one).returncode for one in (granted, policy)] == [0, 1]


@pytest.mark.parametrize("policy", [ONCALL, {**SCRATCH, "scratchUser": "self"}])
def test_a_user_that_only_a_directory_service_knows(user_box, policy):
    """The service is a library that the sandbox does not load."""
    need(HAS_ROOT, "the user must have no line in /etc/passwd")
    source = """#include <pwd.h>
    struct passwd *getpwuid(uid_t uid) {
        static struct passwd user = {"ldap", "*", 4242, 4242, "", "/home/ldap", "/bin/sh"};
        return &user;
    }"""
    box = user_box
    box.sh("cc -shared -fPIC -xc -o ~/service.so -", input=source)
    lines = [line for line in open("/etc/passwd") if ":4242:" not in line]
    box.mount("--bind", box.write("passwd", "".join(lines)), "/etc/passwd")
    policy = {**policy, "envUnset": ["LD_PRELOAD"]}
    assert box.run("whoami", policy).returncode == 1
    assert box.run("whoami", policy, env={"LD_PRELOAD": box.home / "service.so"}).stdout == "ldap\n"


def test_trace_mends_a_hidden_toolchain_in_one_round(user_box):
    box = user_box
    box.write("sdk/kit/share/one", "one\n")
    box.write("sdk/kit/lib/two", "two\n")
    tool = program(box, "sdk/kit/bin/kit", "cd ~/sdk/kit; cat share/one && cat lib/two")
    box.write(".claude/history.jsonl", "private")
    errors = box.run(f"ls ~/.claude; {tool}", ONCALL, ["--trace"]).stderr
    line = next(line for line in errors.splitlines() if '"sandboxPaths"' in line)
    policy = {**ONCALL, **json.loads("{%s}" % line.strip().rstrip(","))}
    assert box.output(tool, policy) == "one\ntwo\n"
    assert box.readable([".claude/history.jsonl"], policy) == []


def test_a_store_shows_no_checkout_and_no_stray_credentials(box):
    hidden = """go/src/other/.env .m2/settings.xml.bak .m2/settings-work.xml .gradle/init.gradle
        .gradle/daemon/8/registry.bin .cargo/credentials.toml.bak""".split()
    shown = ["go/pkg/mod/a", ".m2/repository/a", ".gradle/caches/a", ".cargo/registry/a"]
    paths = [box.write(name, "x") for name in hidden + shown]
    assert box.readable(paths, ONCALL) == paths[len(hidden) :]
    assert box.output("mkdir ~/.gradle/daemon/8; echo ran", ONCALL) == "ran\n"


def test_a_scope_is_no_secret_whatever_its_name(box):
    scope = "npmScopes:\n  design-tokens:\n    npmRegistryServer: https://corp/\n"
    box.write(".yarnrc.yml", scope + "    npmAuthToken: secret\nnpmAuthToken:\n  secret\n")
    box.write(".bunfig.toml", '[install.scopes]\n"@turnkey" = "https://u:secret@corp/"\n')
    box.write(".cargo/config.toml", '[env]\nAPI = "hunter2"\nLOG = "debug"\n')
    expected = scope + '    npmAuthToken: ""\nnpmAuthToken:\n  ""\n'
    expected += '[install.scopes]\n"@turnkey" = "https://corp/"\n[env]\nAPI = ""\nLOG = "debug"\n'
    assert box.output("cd; cat .yarnrc.yml .bunfig.toml .cargo/config.toml", ONCALL) == expected
