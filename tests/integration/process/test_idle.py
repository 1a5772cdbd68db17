"""While its command waits, a sandbox uses no processor: each of its helpers sleeps."""

import re
import time
from pathlib import Path

import pytest
from box import DISK, ONCALL, REVIEW, SCRATCH, eventually, family, name_of
from internet import network_policy
from network_fixtures import DNS, PYTHON
from sites import hosts, keeping

pytest_plugins = ["network_fixtures", "sites"]

ENTRY = {"env": "TOKEN", "hosts": ["api.test"]}
WORK = "echo a > a && sed -i s/a/b/ a && rm a"
FETCH = 'curl -s https://no.test; curl -sf https://api.test -H "Authorization: Bearer $TOKEN"'
# One connection is left half closed, and one reset.
PORTS = f"""{PYTHON} -c '
import os, socket, struct, time
half, reset = (socket.create_connection(("127.0.0.1", 7001)) for _ in range(2))
half.sendall(b"hello")
assert half.recv(5) == b"hello"
reset.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
reset.close()
os.fork() or time.sleep(1000)'"""

KINDS = {
    "oncall": (ONCALL, [], WORK),
    "review": (REVIEW, [], WORK),
    "scratch": (SCRATCH, [], WORK),
    "disk": (DISK, [], WORK),
    "daemon": ({**ONCALL, "larkAppId": "cli_a"}, ["--daemon"], WORK),
    "trace": (ONCALL, ["--trace"], WORK),
    "timeout": ({**ONCALL, "sandboxLimits": {"timeoutSeconds": 1000}}, [], WORK),
    "ports": (network_policy(hostPorts=[7001], publishPorts=[3000]), [], PORTS),
    "domains": (network_policy([{"domain": "api.test"}], dnsServers=[DNS]), [], FETCH),
    "hosts": (hosts("api.test"), [], FETCH),
    "credentials": (keeping(ENTRY), [], FETCH),
    "hosts and credentials": (keeping(ENTRY, sandboxHosts={}), [], FETCH),
}


def threads(sandbox):
    """The state of each, and how often it has been woken."""
    found = {}
    for pid in family(sandbox.pid):
        for status in Path(f"/proc/{pid}/task").glob("*/status"):
            try:
                facts = re.findall(r"(?:State|ctxt_switches):\s+(\w+)", status.read_text())
                found[name_of(pid), status] = facts
            except OSError:
                continue
    return found


def busy(sandbox):
    """The names of the processes that did not sleep from one look to the next."""
    before = threads(sandbox)
    time.sleep(0.1)
    after = threads(sandbox).items()
    return {key[0] for key, facts in after if facts[0] == "R" or facts != before.get(key)}


@pytest.mark.parametrize("kind", KINDS)
def test_every_helper_comes_to_rest(box, sites, kind):
    policy, options, work = KINDS[kind]
    sites.add("api.test", "no.test")
    sandbox = box.start(policy, [*options, "--session", "idle"], env={"TOKEN": "0123456789" * 2})
    assert eventually(lambda: not busy(sandbox)), busy(sandbox)
    sandbox.sh(work)
    assert eventually(lambda: not busy(sandbox)), busy(sandbox)
    sandbox.sh("yes > /dev/null &")
    assert eventually(lambda: "yes" in busy(sandbox))
