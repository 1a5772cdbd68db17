"""`doctor` on macOS. The stand-ins confine nothing, and it must see that."""

import pytest
from box import LINUX
from test_darwin_launch import SANDBOX_EXEC, linux_only, mac  # noqa: F401

pytestmark = pytest.mark.macos

# The stand-in's sandbox differs from the host only by its variables.
INSIDE = '[ -n "$CFFIXED_USER_HOME" ]'
CLONEFILE = """#include <stdio.h>
#include <stdlib.h>
int clonefile(const char *from, const char *to, int flags) {
    char command[9000];
    snprintf(command, sizeof(command), "cp $RECURSE %s %s", from, to);
    return system(command) ? -1 : 0;
}"""


@pytest.fixture
def box(mac):  # noqa: F811
    return mac


def messages(box):
    report = box.json("doctor", env={"PATH": f"{box.home}/bin:{box.env['PATH']}"})
    return {check["name"]: check["message"] for check in report["checks"]}


def tool(box, name, script):
    box.write(f"bin/{name}", f"#!/bin/sh\n{script}\n", 0o755)


def test_doctor_tries_a_real_denial(box):
    checks = {check["name"]: check for check in box.json("doctor")["checks"]}
    assert {checks[name]["ok"] for name in ("oncall", "scratch", "review")} == {not LINUX}
    assert not checks["network-policy"]["ok"] and checks["network-policy"]["optional"]


@linux_only
def test_doctor_sees_a_write_to_the_real_project(box):
    hiding = f"rm {box.home}/.botmux-doctor-*/project/hidden\nwhile"
    box.write(box.directory / "sandbox-exec", SANDBOX_EXEC.replace("while", hiding, 1), 0o755)
    checks = messages(box)
    assert checks["oncall"] is None
    assert checks["scratch"] == checks["review"] == "a write reached the host"


@linux_only
@pytest.mark.parametrize("confines", [True, False])
def test_doctor_tells_a_denial_from_a_leak(box, confines):
    box.write("clonefile.c", CLONEFILE)
    box.sh("cc -shared -o ~/clonefile.so ~/clonefile.c")
    denies = INSIDE if confines else "false"
    python = f'LD_PRELOAD={box.home}/clonefile.so exec /usr/bin/python3 "$@"'
    tool(box, "python3", f"{denies} || export RECURSE=-r\n{python}")
    tool(box, "touch", f'{denies} && [ "${{1##*/}}" = .env ] && exit 1\n: > "$1"')
    checks = messages(box)
    if confines:
        assert checks["directory-clone"] is checks["later-match"] is None
    else:
        assert "through a clone" in checks["directory-clone"]
        assert "only what exists" in checks["later-match"]


@linux_only
def test_doctor_tells_a_need_that_is_met_from_one_that_is_not_and_from_a_missing_tool(box):
    tool(box, "sysctl", "echo 8")
    checks = messages(box)
    assert [checks[name] for name in ("here-document", "sysctl", "git", "certificate")] == [
        None
    ] * 4
    assert "without a sandbox too" in checks["preferences"]
    assert "cert.pem" in checks["tls-roots"]
    for name, real in {"sysctl": "echo 8", "git": "", "cat": "", "python3": ""}.items():
        real = real or f'exec /usr/bin/{name} "$@"'
        tool(box, name, f"{INSIDE} && echo not permitted >&2 && exit 1\n{real}")
    checks = messages(box)
    for name in "here-document", "sysctl", "git", "certificate":
        assert "not permitted" in checks[name] and "without a sandbox" not in checks[name]


@linux_only
@pytest.mark.parametrize("answer, works", [(0, True), (1102, True), (1100, False)])
def test_doctor_tells_a_denied_service_from_one_that_is_not_there(box, answer, works):
    source = f"""char *getenv(const char *); unsigned bootstrap_port;
        int bootstrap_look_up() {{ return getenv("CFFIXED_USER_HOME") ? {answer} : 0; }}"""
    box.sh(f"cc -shared -fPIC -o ~/mach.so {box.write('mach.c', source)}")
    tool(box, "python3", f'LD_PRELOAD={box.home}/mach.so exec /usr/bin/python3 "$@"')
    message = messages(box)["trust-service"]
    assert message is None if works else "trustd.agent is denied" in message
