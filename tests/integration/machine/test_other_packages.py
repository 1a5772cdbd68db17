"""Nix, snap, Homebrew and openSUSE's certificates, in imitations of their layouts."""

import pytest
from box import HAS_ROOT, OFF, ONCALL, need
from test_found_tools import in_each_mode, on_path, program, same

GRAFT = """extra=$1 root=$2; shift 2
mount -t overlay -o "lowerdir=$extra:/" root "$root"; mount --make-unbindable "$root"
for place in /proc /sys /dev /tmp /var/tmp /home /mnt /etc/passwd /etc/group /usr/bin/bwrap; do
    mount --rbind $place "$root$place"
done
here=$PWD; cd "$root"; mount --make-private .; pivot_root . .; umount -l .; cd "$here"; exec "$@"
"""


def graft(box, script):
    """From here on, the box's commands see what the script makes as part of the machine's root."""
    need(HAS_ROOT, "only the real root can overlay a root that has mounts in it")
    extra, root = box.mkdir("../extra"), box.mkdir("../root")
    box.mount("-t", "tmpfs", "-o", f"mode=755,uid={box.uid}", "extra", extra)
    box.sh(script, cwd=extra)
    box.prefix = ["unshare", "--mount", "sh", "-ec", GRAFT, "sh", extra, root, *box.prefix]


def compiled(output, loader, libraries, top=""):
    """A script that makes a program which needs its package manager's loader and a library."""
    return f"""mkdir -p {top}{libraries} $(dirname {top}{output} {top}{loader})
        cp -L $(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*') {top}{loader}
        echo 'char *word = "mine";' | cc -shared -fPIC -xc - -o {top}{libraries}/libword.so
        echo 'extern char *word; int main() {{ puts(word); }}' | cc -w -include stdio.h -xc - \\
            -o {top}{output} -L{top}{libraries} -lword -Wl,-rpath,{libraries},-I,{loader}"""


@in_each_mode
def test_homebrew(box, policy):
    brew = box.mkdir("../linuxbrew/.linuxbrew").resolve()
    box.sh(compiled(f"{brew}/Cellar/sed/4/bin/sed", f"{brew}/lib/ld.so", f"{brew}/Cellar/w/1/lib"))
    box.link(brew / "bin/sed", "../Cellar/sed/4/bin/sed")
    on_path(box, brew / "bin")
    same(box, "sed", policy)


@in_each_mode
def test_nix(box, policy):
    store = "/nix/store"
    graft(
        box,
        f"""{compiled(f"{store}/a-sed/bin/sed", f"{store}/b-libc/ld.so", f"{store}/c-w/lib", ".")}
        mkdir .{store}/d-profile; ln -s {store}/a-sed/bin .{store}/d-profile""",
    )
    box.link(".local/state/nix/profiles/profile-1-link", f"{store}/d-profile")
    box.link(".nix-profile", box.link(".local/state/nix/profiles/profile", "profile-1-link"))
    on_path(box, ".nix-profile/bin")
    same(box, "sed", policy)


@in_each_mode
def test_certificates_in_var(box, policy):
    script = """mkdir -p var/lib/ca-certificates etc/ssl
        echo roots >var/lib/ca-certificates/ca-bundle.pem
        ln -s /var/lib/ca-certificates/ca-bundle.pem etc/ssl"""
    graft(box, script)
    same(box, "cat /etc/ssl/ca-bundle.pem", policy)


def with_snaps(box, top, helpers):
    # The real one looks for the snap's file too.
    checks = 'test -d "$SNAP_USER_DATA" -a -e /var/lib/snapd/snaps/node_7.snap'
    last_step = program(box, "snap-exec", f'{checks} && echo "$SNAP $SNAP_REVISION $*$name"')
    script = f"""mkdir -p usr/bin .{helpers} .{top}/bin .{top}/node/7 var/lib/snapd/snaps
        touch var/lib/snapd/snaps/node_7.snap
        cp {program(box, "real-snap", "echo privileged")} usr/bin/snap; cp {last_step} .{helpers}
        cd .{top}; ln -s 7 node/current; ln -s node.npm bin/npm
        ln -s /usr/bin/snap bin/node; ln -s /usr/bin/snap bin/node.npm"""
    graft(box, script)
    on_path(box, f"{top}/bin")


@in_each_mode
@pytest.mark.parametrize(
    "top, helpers", [("/snap", "/usr/lib/snapd"), ("/var/lib/snapd/snap", "/usr/libexec/snapd")]
)
def test_a_snap_starts_without_its_privileged_helper(box, policy, top, helpers):
    with_snaps(box, top, helpers)
    lines = box.output(
        f"node -e 'a b'; name=i PATH={top}/bin npm c; snap run node.npm ls", policy
    ).splitlines()
    assert lines == [
        f"{top}/node/7 7 {rest}" for rest in ("node -e a b", "node.npm ci", "node.npm ls")
    ]
    assert box.output("node", OFF) == "privileged\n"


def test_snaps_stand_in_says_what_it_cannot_do(user_box):
    with_snaps(user_box, "/snap", "/usr/lib/snapd")
    for command, words in ("snap install x", "stand-in"), ("snap run go", "go is not installed"):
        result = user_box.run(command, ONCALL)
        assert result.returncode == 1 and words in result.stderr
