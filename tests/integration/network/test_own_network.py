"""Oncall's default: every other machine, and not the host."""

import contextlib
import json
import os
import pathlib
import shlex
import socket
import struct
import subprocess

import pytest
from box import HAS_ROOT, ONCALL, REVIEW, SCRATCH, eventually, refused
from internet import Servers, network_policy
from network_fixtures import (
    PRIVATE4,
    PRIVATE6,
    PUBLIC4,
    PUBLIC6,
    PYTHON,
    expect,
    explained,
    outcomes,
    place,
    probe,
    probe_command,
)
from own_network import host_has, take_tun
from sites import hosts, keeping

pytest_plugins = ["network_fixtures", "own_network", "sites"]

OTHERS = [PUBLIC4, PUBLIC6, PRIVATE4, PRIVATE6]
OWN = ["192.168.77.5", "93.184.7.7", "fd77::5", "2606:2800:77::5"]
LOOPBACK = ["127.0.0.1", "127.0.0.2", "0.0.0.0", "::1", "::ffff:127.0.0.1", "10.0.2.2", "fd00::2"]
NEAR = ["169.254.7.7", "::ffff:169.254.7.7", "::ffff:192.168.77.5"]


def both(addresses):
    return [place(one, protocol=kind) for one in addresses for kind in ("tcp", "udp")]


def test_every_other_machine_is_open_and_the_host_is_closed(box, internet, way):
    open_ = [one for one in both(OTHERS) if way == "link" or one.endswith("tcp")]
    wanted = expect(open_, set(both(OTHERS + OWN + LOOPBACK + NEAR)) - set(open_))
    with host_has(*OWN):
        assert probe(box, None, wanted) == wanted
        assert internet.arrived == set(open_)
        assert explained(box, ONCALL, list(wanted)) == set(open_)


@pytest.mark.parametrize(
    "policy, options",
    [(None, ["--host-network"]), ({"sandboxHostNetwork": True}, []), (SCRATCH, [])],
)
def test_on_the_hosts_network_the_same_servers_answer(box, internet, policy, options):
    wanted = expect(both(["127.0.0.1", "::1", "169.254.7.7", *OWN]))
    with host_has(*OWN):
        assert probe(box, policy, wanted, options=options) == wanted


def test_a_file_server_in_the_home_gives_nothing_away(box, way):
    box.write(".ssh/id_ed25519", "the key\n")
    server = box.popen([PYTHON, "-u", "-m", "http.server", "--bind", "::", "7010"], cwd=box.home)
    server.stdout.readline()
    script = "for at in localhost 192.168.77.5; do curl -s $at:7010/.ssh/id_ed25519; echo $?; done"
    with host_has("192.168.77.5"):
        for policy in None, REVIEW:
            assert box.run(script, policy).stdout == "7\n7\n"
        assert box.run(script, None, ["--host-network"]).stdout == "the key\n0\n" * 2


def test_the_hosts_addresses_are_followed_as_they_change(box, internet, way):
    def reached(addresses):
        found = outcomes(live.sh(probe_command(map(place, addresses))))
        return {one for one in addresses if found[place(one)] == "answered"}

    # An address with a prefix makes its whole range the loopback's.
    addresses, live = [*OWN, "10.88.0.9"], box.start()
    assert reached(addresses) == set(addresses)
    with host_has(*OWN, "10.88.0.1/24"):
        assert eventually(lambda: not reached(addresses))
        assert reached(OTHERS) == set(OTHERS)
    assert eventually(lambda: reached(addresses) == set(addresses))


def test_groups_and_metadata_services_count_as_the_host(user_box):
    closed = ["224.0.0.1", "ff05::1", "fe80::7", "100.100.100.200", "fd00:ec2::254"]
    subjects = [place(one) for one in (*closed, "100.100.100.100")]
    assert explained(user_box, ONCALL, subjects) == {subjects[-1]}


@pytest.mark.parametrize("has_tun", [True, False])
def test_behind_a_gateway_the_host_is_closed_too(box, sites, has_tun):
    if not has_tun:
        take_tun(box)
    sites.add("api.test", "site.test")
    sites.add("own.test", address=OWN[1])
    script = "for name in api site own; do curl -sf https://$name.test || true; done"
    kept = keeping({"env": "TOKEN", "hosts": ["api.test"]})
    box.env["TOKEN"] = "0123456789"
    with host_has(OWN[1]):
        for policy in kept, hosts(otherwise="allow"):
            assert box.output(script, policy).split() == ["api.test", "site.test"]
        assert box.output(script, hosts("own.test")).split() == ["own.test"]


def test_zones_judge_the_hosts_addresses_like_any_other(user_box, internet):
    with host_has(*OWN):
        wanted = expect(map(place, OWN))
        assert probe(user_box, network_policy("allow", "allow"), wanted) == wanted


def test_a_server_can_listen_at_the_machines_own_name(user_box):
    name = socket.gethostname()
    text = f"127.0.0.1 localhost\n192.168.77.5 {name} alias\n"
    user_box.mount("--bind", user_box.write("hosts", text), "/etc/hosts")
    script = (
        f"import socket; socket.create_server(('{name}', 0)); print(socket.gethostbyname('alias'))"
    )
    with host_has("192.168.77.5"):
        assert user_box.output(f"{PYTHON} -c {shlex.quote(script)}") == "192.168.77.5\n"


@pytest.mark.parametrize("directory, name", [(".", "api/tmp/a.sock"), ("api", "tmp/a.sock")])
def test_a_socket_in_the_project_is_closed_by_whatever_name_it_was_bound(box, directory, name):
    script = f"{PYTHON} -c \"import socket; socket.socket(1).connect('api/tmp/a.sock')\""
    serve = f"import socket; s = socket.socket(1); s.bind('{name}'); s.listen(); input('\\n')"
    box.mkdir(box.project / "api/tmp")
    box.popen([PYTHON, "-c", serve], cwd=box.project / directory).stdout.readline()
    assert "Error" in box.run(script).stderr
    assert box.run(script, None, ["--rw", "api/tmp/a.sock"]).returncode == 0
    assert box.run(script, None, ["--host-network"]).returncode == 0


def test_what_is_sent_just_before_the_end_arrives(user_box, internet, way):
    user_box.output(f"bash -c 'printf last > /dev/tcp/{PUBLIC4}/7001'")
    assert eventually(lambda: internet.arrived == {"last"})


def test_a_reset_is_passed_on(user_box, internet, way):
    def cut(client):
        client.recv(1000)
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\nhalf")
        # libslirp takes a reset for a close if it finds that and the data at once.
        assert eventually(lambda: (user_box.project / "got").exists())
        (user_box.project / "got").unlink()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with contextlib.closing(Servers()) as servers:
        servers.tcp(7010, cut)
        script = f"for at in {PUBLIC4} localhost; do curl -sNo got $at:7010; echo $?; done"
        assert user_box.run(script, None, ["--host-port", "7010"]).stdout == "56\n56\n"


@pytest.mark.parametrize("part", ["slirp4netns", "libnftables.so.1"])
def test_a_network_that_cannot_be_closed_is_a_refusal_with_the_way_back(box, part):
    known = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True).split()
    path = next((word for word in known if word.endswith(f"/{part}")), f"/usr/bin/{part}")
    box.mount("--bind", "/dev/null", os.path.realpath(path))
    refused(box.run("echo ran"), part.partition(".")[0], "--host-network")
    assert box.output("echo ran", None, ["--host-network"]) == "ran\n"
    assert os.listdir(box.home) == ["src"]


@pytest.mark.parametrize(
    "policy, named",
    [
        (hosts("a.test"), "sandboxHosts"),
        (network_policy(), "sandboxNetworkPolicy"),
        ({"sandboxNetwork": False}, "sandboxNetwork"),
        (keeping({"env": "A_TOKEN", "hosts": ["a.test"]}), "sandboxCredentials"),
    ],
)
def test_the_hosts_network_undoes_no_other_field(user_box, policy, named):
    refused(user_box.run("echo ran", policy, ["--host-network"]), "--host-network", named)
    refused(user_box.run("echo ran", {**policy, "sandboxHostNetwork": True}), named)


def test_an_option_that_closes_beats_the_field(user_box):
    for options, kind in ([], "host"), (["--offline"], "loopback"), (["--allow", "a"], "gateway"):
        plan = user_box.json("plan", "--policy", '{"sandboxHostNetwork": true}', *options)
        assert plan["network"] == kind
    refused(user_box.run("echo ran", None, ["--offline", "--host-network"]), "--offline")


def test_a_domain_is_refused_with_the_hosts_that_say_the_same(user_box, sites):
    rules = [{"domain": "Site.test"}, {"domain": "git.test", "protocol": "tcp", "ports": [7001]}]
    result = user_box.run("echo ran", network_policy(rules))
    refused(result, "rules[0].domain")
    offered = "{" + result.stderr.partition("write ")[2].partition(" at the top")[0] + "}"
    sites.add("a.site.test", "git.test", "other.test")
    script = """curl -sf https://a.site.test; curl -sf https://other.test
        echo hello | curl -s telnet://git.test:7001"""
    assert user_box.run(script, json.loads(offered)).stdout == "a.site.test\nhello\n"


PING = """
import socket, sys
for address in sys.argv[1:]:
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_ICMP) as ping:
            ping.settimeout(10)
            ping.sendto(bytes([8, 0, 0, 0, 0, 0, 0, 1]) + b"echo", (address, 0))
            print(address if ping.recv(99).endswith(b"echo") else "garbled")
    except PermissionError:
        pass
"""


def test_ping_works_where_the_host_allows_it_and_no_policy_is_given(box, internet):
    def answered(policy=None):
        places = ["127.0.0.1", PUBLIC4, PRIVATE4, OWN[0], NEAR[0]]
        return box.output(shlex.join([PYTHON, "-c", PING, *places]), policy).split()

    groups = pathlib.Path("/proc/sys/net/ipv4/ping_group_range")
    with host_has(OWN[0]), contextlib.ExitStack() as undo:
        assert answered() == []
        # With one group mapped, no empty range can be written. Only one user is tested then.
        if HAS_ROOT:
            undo.callback(groups.write_text, groups.read_text())
        groups.write_text(f"{box.project.stat().st_gid} {box.project.stat().st_gid}")
        assert answered() == ["127.0.0.1", PUBLIC4, PRIVATE4]
        assert answered(network_policy("allow", "allow")) == []
        assert answered(hosts(otherwise="allow")) == []
