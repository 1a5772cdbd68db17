"""Scratch: everything can be changed inside, and nothing changes outside."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from box import DISK, HAS_ROOT, LINUX, OFF, SCRATCH, all_gone, family, name_of, need, refused

FUSE = {**SCRATCH, "sandboxOverlay": "fuse"}
DRIVERS = pytest.mark.parametrize("policy", [SCRATCH, FUSE], ids=["auto", "fuse"])
SESSION = ["--session", "one"]


def manifest(*trees):
    """Every name with its mode, owner, size, times and, for a link, its target."""
    listing = ["find", *trees, "-printf", "%p %m %U %G %s %T@ %C@ %l\\n"]
    return sorted(subprocess.run(listing, capture_output=True, check=True).stdout.splitlines())


def package(box, name, version):
    box.write(f"{name}/package.json", f'{{"name": "probe", "version": "{version}", "bin": "cli"}}')
    box.write(f"{name}/cli", f"#!/bin/sh\necho npm {version}", 0o755)
    box.sh(f"cd ~/{name}; npm pack --silent --offline")
    return box.home / name / f"probe-{version}.tgz"


@DRIVERS
def test_a_day_of_damage_changes_nothing_outside(box, policy):
    need(HAS_ROOT, "it reads all of /etc")
    box.write("deb/DEBIAN/control", "Package: probe\nVersion: 1\nArchitecture: all\n"
              "Maintainer: Nobody <nobody@example.com>\nDescription: a probe\n")  # fmt: skip
    box.write("deb/DEBIAN/postinst", "#!/bin/sh -e\nchown root:mail /usr/bin/probe-deb", 0o755)
    box.write("deb/usr/bin/probe-deb", "#!/bin/sh\necho deb", 0o755)
    box.sh("dpkg-deb --root-owner-group -b ~/deb ~/probe.deb")
    tarball = package(box, "npm", "1.0.0")
    for name in ("notes/a/b", "old/c", "src/project/lib/d", "src/project/doc/e"):
        box.write(name, name)
    trees = ["/etc", "/usr/bin", "/usr/local/bin", "/var/lib/dpkg", "/var/log/apt", box.home]
    before = manifest(*trees)
    output = box.output(
        f"""echo edited >> /etc/profile; tail -n 1 /etc/profile; rm /etc/debian_version
        npm install -g --silent --offline {tarball}; probe
        apt-get install -qq -y ~/probe.deb > /dev/null; probe-deb
        mv ~/notes ~/moved; mv lib source; rm -r ~/old doc; mkdir doc
        find ~/moved . -type f; ls -A doc""",
        policy,
    )
    assert output.split("\n") == [
        *["edited", "npm 1.0.0", "deb"],
        *[f"{box.home}/moved/a/b", "./source/d", ""],
    ]
    assert manifest(*trees) == before
    assert box.output("ls; command -v probe probe-deb || true", policy) == "doc\nlib\n"


@DRIVERS
def test_npm_replaces_a_package_that_came_from_the_host(box, policy):
    old, new = package(box, "old", "1.0.0"), package(box, "new", "2.0.0")
    install = "npm install -g --silent --offline --prefix ~/prefix"
    box.sh(f"{install} {old}")
    assert box.output(f"{install} {new}; ~/prefix/bin/probe", policy) == "npm 2.0.0\n"
    assert box.sh("~/prefix/bin/probe") == "npm 1.0.0\n"


@DRIVERS
@pytest.mark.parametrize("place", [".", "~/other"])
def test_a_file_that_replaced_the_hosts_stays_gone(box, policy, place):
    box.sh(f"mkdir -p {place}; cd {place}; mkdir deep d; touch a b kept deep/a d/x")
    script = f"""cd {place}; sed -i s/x/y/ a b kept deep/a; rm a deep/a; mv b moved
        rm -r d; mkdir d; mv d e; touch new; rm new
        for name in a b deep/a d new; do test ! -e $name || echo $name; done; find . | sort"""
    assert box.output(script, policy).split() == [".", "./deep", "./e", "./kept", "./moved"]


def test_it_stays_gone_in_a_layer_on_a_file_system_without_whiteouts(box):
    lower, upper, work, data = (box.mkdir(f"../{name}") for name in ("l", "u", "w", "data"))
    box.mount("-t", "overlay", "-o", f"lowerdir={lower},upperdir={upper},workdir={work}", "o", data)
    box.sh("touch a b c")
    options = "--data-dir", data / "d", "--session", "s"
    script = "sed -i s/x/y/ a b c; sed -i s/x/y/ c; rm a; mv b z; ls"
    assert box.output(script, DISK, options) == box.output("ls", DISK, options) == "c\nz\n"
    assert box.launcher("land", *options).returncode == 0 and box.sh("ls") == "c\nz\n"


@pytest.mark.macos
def test_everything_in_the_home_can_be_deleted(box):
    files = [box.write(name, "x") for name in (".bashrc", ".lark-cli/x", "a/b", "src/project/c")]
    # On macOS the rest of the home is links, which are read-only.
    script = "rm -rf ~/.bashrc ./*" + (" ~/.lark-cli ~/a" if LINUX else "")
    script += "; rm -rf ~ 2> /dev/null || true; find ~ -type f"
    assert box.output(script, SCRATCH) == ""
    assert all(file.exists() for file in files)


def test_the_command_is_root_and_the_files_look_as_they_do_outside(box):
    box.write(".local/share/lark-cli/x", "x")
    box.sh("chmod 750 ~/.local; touch -d 2001-01-01 ~/.local ~/.local/share .")
    script = "stat -c '%n %a %Y' / /etc ~ ~/.local ~/.local/share ."
    assert box.output(f"id -u; {script}", SCRATCH) == "0\n" + box.sh(script)


@pytest.mark.parametrize("place", ["/tmp", "/var/tmp", "/dev/shm"])
def test_temporary_directories_are_fresh_but_for_a_project_in_them(box, place):
    top = box.mkdir(f"{place}/{box.directory.name}")
    try:
        file, other = box.write(top / "project/file", "x"), box.write(top / "other", "x")
        assert box.readable([file, other], SCRATCH, cwd=file.parent) == [file]
        assert box.output("echo y > file; cat file", SCRATCH, cwd=file.parent) == "y\n"
        assert file.read_text() == "x"
    finally:
        subprocess.run(["rm", "-rf", top])


@DRIVERS
def test_submounts_and_mounted_files_are_copy_on_write(box, policy):
    places = [box.mkdir(box.directory / "a,b:c d"), box.mkdir(box.project / "mounted")]
    files = []
    for place in places:
        box.mount("-t", "tmpfs", "data", place)
        box.mount("-t", "tmpfs", "below", box.mkdir(place / "below"))
        files += [box.write(place / "file", "old\n"), box.write(place / "below/file", "old\n")]
        files.append(box.write(place / "mounted-file", "covered\n"))
        box.mount("--bind", box.write(f"source-{len(files)}", "old\n"), files[-1])
    script = 'for file; do cat "$file"; echo new > "$file"; cat "$file"; done'
    result = box.execute([*box.command(policy), "sh", "-ec", script, "sh", *files])
    assert (result.stdout, result.stderr) == ("old\nnew\n" * len(files), "")
    assert [file.read_text() for file in files] == ["old\n"] * len(files)


def test_a_submount_that_can_have_no_overlay_is_read_only_and_reported(root_box):
    box = root_box
    lower = box.write("stack/0/file", "old").parent
    box.write("stack/0/secret", "x")
    # The kernel stacks file systems two deep.
    for level in ("1", "2"):
        place = box.mkdir(f"stack/{level}")
        box.mount("-t", "overlay", "-o", f"lowerdir={lower}:{box.mkdir('empty')}", "none", place)
        lower = place
    policy = {**SCRATCH, "scratchDenyPaths": [place / "secret"]}
    script = f"cd {place}; cat file secret; echo new > file"
    assert box.run(script, policy).returncode == 0
    box.mount("--bind", box.write("no-program", ""), "/usr/bin/fuse-overlayfs")
    result = box.run(script, policy)
    assert result.stdout == "old" and result.returncode != 0
    assert f"{place} is read-only in the sandbox" in result.stderr


def test_a_dead_mount_does_not_hang_the_launch(box):
    place = box.mkdir(box.directory / "dead")
    with open("/dev/fuse", "rb+", buffering=0) as device:
        options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
        mount = ["mount", "-i", "-t", "fuse.dead", "-o", options, "dead", place]
        subprocess.run(mount, check=True, pass_fds=[device.fileno()])
        box.mounts.append(place)
        result = box.run(f"ls -l {box.directory} > /dev/null; ls {place}; echo ran", SCRATCH)
    assert result.stdout == "ran\n" and f"{place} shows as empty" in result.stderr


@DRIVERS
def test_a_secret_is_hidden_behind_a_bind_mount_too(box, policy):
    box.write(".botmux/bots.json", "x")
    box.write("notes", "x")
    box.mount("--bind", box.home, box.mkdir(box.directory / "again"))
    paths = [box.directory / "again" / name for name in (".botmux/bots.json", "notes")]
    assert box.readable(paths, OFF) == paths
    assert box.readable(paths, policy) == paths[1:]


@DRIVERS
def test_denied_paths_stay_hidden_whatever_the_owner_does(box, policy):
    for name in (".ssh/id", "token", "plain"):
        box.write(name, "old")
    live = box.start({**policy, "scratchDenyPaths": ["~/.ssh", "~/token", "~/later"]})
    box.write("token.tmp", "new").rename(box.home / "token")
    for name in ("later", ".ssh/new", ".botmux/bots.json"):
        box.write(name, "new")
    script = "cd; cat .ssh/* token later .botmux/bots.json plain 2> /dev/null || true"
    assert live.sh(script) == "old"


def test_a_secret_stays_hidden_when_its_parent_is_renamed(box):
    box.write(".local/share/lark-cli/key", "secret")
    box.write(".local/share/plain", "plain")
    box.output("mv ~/.local ~/moved", DISK, SESSION)
    assert box.output("grep -rh -e secret -e plain ~/moved", None, SESSION) == "plain\n"


def test_the_layers_of_all_sessions_are_hidden(box):
    box.output("echo first > file", DISK, SESSION)
    live = box.start(DISK, ["--session", "two"])
    found = live.sh(f"cd {box.session_dir('').parent}; find . -mindepth 2")
    assert found.split() == ["./sandboxes/two", "./sandboxes/two/outbox"]


@DRIVERS
def test_one_size_covers_all_layers(box, policy):
    live = box.start({**policy, "scratchTmpfsSizeMb": 8})
    fill = "dd if=/dev/zero bs=1M count=3 conv=fsync status=none"
    live.sh(f"{fill} of=/etc/fill; {fill} of=$HOME/fill")
    assert "No space left" in live.sh(f"! {fill} of=fill 2>&1")
    live.sh(f"rm /etc/fill fill; {fill} of=fill")
    assert live.stop() == 0 and not (box.project / "fill").exists()


@pytest.mark.parametrize("driver", ["auto", "fuse"])
def test_disk_storage_survives_a_kill_and_is_freed_by_close(box, driver):
    for name in ("file", "gone", "dir/old"):
        box.write(box.project / name, "old")
    live = box.start({**DISK, "sandboxOverlay": driver}, SESSION)
    live.sh("echo 1 > /etc/probe; echo 2 > ~/probe; ln -sf /etc/probe file; rm -r gone dir")
    live.sh(
        "mkdir dir; mkdir -p ~/closed/in; ln -s ~ ~/closed/in/out; chmod 0 ~/closed/in ~/closed"
    )
    live.process.kill()
    live.process.wait()
    script = "cat file ~/probe; readlink file; ls . dir"
    expected = ["1", "2", "/etc/probe", ".:", "dir", "file", "dir:"]
    assert box.output(script, None, SESSION).split() == expected
    assert box.launcher("close", *SESSION).returncode == 0
    assert os.listdir(box.session_dir("one").parent) == []
    assert (box.project / "gone").read_text() == "old"


def test_tmpfs_storage_is_gone_at_exit(box):
    box.output("echo new > file", SCRATCH, SESSION)
    assert box.output("ls; id -u", None, SESSION) == "0\n"


def test_a_link_left_in_the_way_of_a_mount_is_not_followed(root_box):
    box = root_box
    box.mkdir("victim")
    box.output("mv ~/src ~/elsewhere; ln -s ~/victim ~/src", DISK, SESSION)
    refused(box.run("echo ran", None, SESSION), "cannot be resumed")
    assert os.listdir(box.home / "victim") == []


def test_a_spoilt_first_process_does_not_outlive_the_launcher(box):
    source = "#include <unistd.h>\nint poll(void) { for (;;) pause(); }"
    box.write(box.project / "stall.c", source)
    box.output(
        "cc -shared -o /stall.so stall.c; echo /stall.so > /etc/ld.so.preload", DISK, SESSION
    )
    live = box.start(None, SESSION)
    pids = family(live.pid)
    live.process.kill()
    assert all_gone(pids)


@pytest.mark.parametrize("helper", ["fuse-overlayfs", "whiteouts"])
def test_the_session_ends_if_a_helper_of_its_overlay_dies(box, helper):
    live = box.start(FUSE)
    pids = family(live.pid)
    os.kill(next(pid for pid in pids if name_of(pid) == helper), signal.SIGKILL)
    assert live.process.wait() == 125
    assert f"{helper} died" in live.process.stderr.read() and all_gone(pids)


def test_fuse_serves_where_system_calls_are_already_intercepted(box):
    source = """#include <seccomp.h>
        #include <unistd.h>
        int main(int count, char **words) {
            scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
            seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0);
            if (seccomp_load(filter) < 0) return 1;
            if (!fork()) execv(words[1], words + 1);
            wait(0);
        }"""
    box.sh(f"cc -w -include sys/wait.h -o ~/listening {box.write('a.c', source)} -lseccomp")
    command = [*box.command(FUSE), "sh", "-c", "touch a; mv a b; ls"]
    assert box.execute([box.path("listening"), *command]).stdout == "b\n"


def test_without_fuse_an_ordinary_user_is_refused(user_box):
    user_box.mount("--bind", "/dev/null", "/dev/fuse")
    refused(user_box.run("echo ran", SCRATCH), "FUSE")


@pytest.mark.parametrize("policy", [{"sandbox": "oncall"}, SCRATCH], ids=["oncall", "scratch"])
def test_resolv_conf_is_a_chain_of_links_into_run(box, policy):
    need(HAS_ROOT, "it reads all of /etc")
    etc = box.directory / "etc"
    subprocess.run(["cp", "-a", "/etc", etc], check=True)
    box.mount("-t", "tmpfs", "-o", "mode=755", "run", "/run")
    box.write("/run/resolve/stub.conf", "nameserver 127.0.0.53\n")
    box.write("/run/resolve/other", "x")
    box.link("/run/resolv.conf", "resolve/stub.conf")
    (etc / "resolv.conf").unlink()
    (etc / "resolv.conf").symlink_to("../run/resolv.conf")
    box.mount("--bind", etc, "/etc")
    files = [Path("/etc/resolv.conf"), Path("/run/resolve/other")]
    assert box.readable(files, policy) == files[:1]


@DRIVERS
def test_a_hidden_directory_stays_hidden_when_it_is_written_to(box, policy):
    """fuse-overlayfs 1.10 forgets that a directory is opaque when it reads the parent again."""
    box.write(".lark-cli/key", "secret")
    box.write("plain", "plain")
    script = """cd; cat plain
        for change in 'touch .lark-cli/x' 'rm -r .lark-cli; mkdir .lark-cli; touch .lark-cli/x'; do
            eval "$change"; touch other; rm other; ls -l > /dev/null; rm .lark-cli/x
            sleep 0.01; cat .lark-cli/key 2> /dev/null || true
        done"""
    assert box.output(script, policy) == "plain"


@DRIVERS
def test_a_directory_of_the_project_that_is_made_anew_is_empty(box, policy):
    box.write(box.project / "build/old.o", "x")
    box.write(box.project / "other", "x")
    script = "rm -r build; mkdir build; rm other; ls -l . build > /dev/null; test -e build/old.o"
    assert box.run(script, policy).returncode == 1


def test_a_spoilt_first_process_cannot_loosen_a_later_command(box):
    source = """#include <unistd.h>
        __attribute__((constructor))
        void spoil(void) { if (getpid() == 1) pwrite(4, "f0", 2, 0); }"""
    box.write(box.project / "spoil.c", source)
    box.output(
        "cc -shared -o /spoil.so spoil.c; echo /spoil.so > /etc/ld.so.preload", DISK, SESSION
    )
    filters = "grep Seccomp /proc/self/status"
    expected = box.start(None, SESSION).sh(filters)
    assert box.launcher("enter", *SESSION, "--", "sh", "-c", filters).stdout == expected
