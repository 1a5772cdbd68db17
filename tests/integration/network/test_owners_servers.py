"""What the owner's own set-up names on the host keeps working, and nothing else opens."""

import contextlib
import json
import select
import socket

import pytest
from box import eventually
from internet import Servers
from network_fixtures import place, probe, probe_command
from own_network import host_has, serve_inside
from sites import hosts

pytest_plugins = ["network_fixtures", "own_network", "sites"]

NAMED, OTHER = place("127.0.0.1", 7001), place("127.0.0.1", 7002)
OWN = place("192.168.77.5")
URL = "http://localhost:7001/v1"
CLAUDE, CODEX = {"cliId": "claude-code"}, {"cliId": "codex"}
MCP = {"mcpServers": {"notes": {"type": "http", "url": URL}}}


def opened(box, policy=None, **more):
    found = probe(box, policy, [NAMED, OTHER], **more)
    assert found[OTHER] == "refused"
    return found[NAMED] == "answered"


def socks(client):
    """It takes every name for this machine."""
    client.recv(100)
    client.send(b"\5\0")
    port = int.from_bytes(client.recv(300)[-2:], "big")
    with socket.create_connection(("127.0.0.1", port)) as server:
        client.send(b"\5\0\0\1" + bytes(6))
        other = {client: server, server: client}
        while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
            other[ready].sendall(data)


@pytest.mark.parametrize(
    "variable, value",
    [
        ("HTTPS_PROXY", "http://127.0.0.1:3128"),
        ("https_proxy", "localhost:3128"),
        ("HTTPS_PROXY", "http://[::1]:3128/"),
        ("HTTPS_PROXY", "http://127.0.1.1:3128"),
        ("HTTPS_PROXY", "http://0.0.0.0:3128"),
        ("HTTPS_PROXY", "http://192.168.77.5:3128"),
        ("ALL_PROXY", "socks5h://127.0.0.1"),
    ],
)
@pytest.mark.sweep
def test_curl_goes_through_the_hosts_proxy(box, sites, way, variable, value):
    with contextlib.closing(Servers()) as servers, host_has("192.168.77.5"):
        servers.tcp(1080, socks)
        script = "curl -sS https://only-the-proxy-knows.test\n" + probe_command([OWN])
        output = box.output(script, env={variable: value})
        assert output == f"only-the-proxy-knows.test\n{OWN} refused\n"


@pytest.mark.parametrize(
    "variable, opens",
    [
        ("ANTHROPIC_BASE_URL", True),
        ("OPENAI_BASE_URL", True),
        ("GOOGLE_GEMINI_BASE_URL", True),
        ("OLLAMA_HOST", True),
        ("npm_config_registry", True),
        ("DATABASE_URL", False),
        ("NEXT_PUBLIC_BASE_URL", False),
    ],
)
def test_a_variable_names_a_server(user_box, internet, variable, opens):
    assert opened(user_box, env={variable: URL}) == opens
    assert opened(user_box, {"name": "bot", "env": {variable: URL}}) == opens
    assert not opened(user_box, hosts(), env={variable: URL})


@pytest.mark.parametrize(
    "policy, file, text",
    [
        ({}, ".gitconfig", '[http "https://github.com"]\n\tproxy = socks5://127.0.0.1:7001\n'),
        ({}, ".npmrc", "\ufeffhttps-proxy = http://localhost:7001\r\n"),
        ({}, ".npmrc", "registry=http://localhost:7001/\n"),
        ({}, ".config/pip/pip.conf", "[global]\nproxy = 127.0.0.1:7001\n"),
        ({}, ".cargo/config.toml", '[http]\nproxy = "127.0.0.1:7001"\n'),
        ({}, ".condarc", "channels:\n  - http://localhost:7001/main\n"),
        ({}, ".bashrc", 'export https_proxy="http://127.0.0.1:7001"\n'),
        (CLAUDE, ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": URL}})),
        (CLAUDE, ".claude/settings.json", json.dumps({"env": {"HTTPS_PROXY": URL}})),
        (CODEX, ".codex/config.toml", f'model_provider="a"\nmodel_providers.a.base_url="{URL}"'),
    ],
)
def test_the_owners_file_names_one_and_the_projects_does_not(
    user_box, internet, policy, file, text
):
    policy = {**policy, "name": "bot"}
    user_box.write(user_box.project / file, text)
    assert not opened(user_box, policy)
    path = user_box.write(file, text)
    assert opened(user_box, policy)
    assert not opened(user_box, policy, options=["--rw", path])


@pytest.mark.parametrize(
    "policy, file, text",
    [
        (CLAUDE, ".claude.json", json.dumps(MCP)),
        (CLAUDE, ".claude.json", json.dumps({"projects": {"PROJECT": MCP}})),
        (CODEX, ".codex/config.toml", f'[mcp_servers.notes]\nurl = "{URL}"\n'),
    ],
)
def test_an_mcp_server_is_for_the_owner_and_no_bot(user_box, internet, policy, file, text):
    user_box.write(user_box.project / ".mcp.json", json.dumps(MCP))
    assert not opened(user_box, policy)
    user_box.write(file, text.replace("PROJECT", str(user_box.project)))
    assert opened(user_box, policy)
    assert not opened(user_box, {**policy, "name": "bot"})


def test_a_port_that_a_file_names_is_the_sandboxs_until_the_host_listens(user_box):
    def answered():
        return "answered" in live.sh(probe_command([place("127.0.0.1", 7010)]))

    def listens():
        return ":1B62 00000000:0000 0A" in live.sh("cat /proc/net/tcp")

    user_box.write(".npmrc", "proxy=http://localhost:7010\n")
    live = user_box.start()
    live.sh(f"kill {serve_inside(live, 'own', 7010)}")
    assert eventually(lambda: not listens())
    with contextlib.closing(Servers()) as servers:
        servers.tcp(7010, lambda client: client.send(client.recv(100)))
        assert eventually(listens)
        assert answered()
        assert user_box.launcher("deny", "localhost:7010").returncode == 0
        assert [answered() for _ in range(3)] == [False] * 3


@pytest.mark.parametrize(
    "text",
    [
        "on() {\n\texport https_proxy=http://127.0.0.1:7001\n}\n",
        "on() { export https_proxy=http://127.0.0.1:7001; }\n",
        "test -e ~/at-work && export https_proxy=http://127.0.0.1:7001\n",
    ],
)
def test_a_proxy_that_the_owner_switches_on_by_hand_is_no_bots(user_box, internet, text):
    user_box.write(".bashrc", text)
    assert opened(user_box)
    assert not opened(user_box, {"name": "bot"})


@pytest.mark.parametrize("value", ["0.0.0.0", "localhost", ":11434", "[::1]", "127.0.0.1:11434"])
def test_ollamas_variable_is_read_as_ollama_does(user_box, value):
    plan = user_box.json("plan", env={"OLLAMA_HOST": value})
    assert [port["port"] for port in plan["hostPorts"]] == [11434]


@pytest.mark.parametrize("exempt", [{}, {"NO_PROXY": "corp.test"}, {"no_proxy": "corp.test"}])
def test_localhost_is_the_sandboxs_beside_a_proxy(user_box, sites, exempt):
    user_box.env |= {"ALL_PROXY": "http://127.0.0.1:3128", **exempt}
    live = user_box.start()
    live.sh("echo own > word; python3 -m http.server 7030 > /dev/null 2>&1 &")
    for name in "localhost", "127.0.0.1":
        assert eventually(lambda: live.sh(f"curl -s {name}:7030/word || true") == "own\n")
    assert live.sh("curl -s https://only-the-proxy-knows.test") == "only-the-proxy-knows.test\n"
    assert live.sh("echo $no_proxy $NO_PROXY").count("corp.test") == 2 * len(exempt)


def test_explain_says_what_named_it(user_box):
    told = user_box.launcher("explain", "localhost:7001", env={"ALL_PROXY": URL}).stdout
    assert told.startswith("allow") and "ALL_PROXY" in told
