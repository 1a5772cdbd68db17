"""What a network policy costs: start-up, throughput, and the time to load the largest policy."""

import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import time

from box import ONCALL
from internet import Servers, every_address_local, network_policy

SERVER, PORT, DNS = "93.255.0.1", 7100, "10.20.0.53"
ROUNDS, SECONDS = 15, 0.3

# Prints the bits per second of one transfer, and its longest pause.
CLIENT = f"""
import socket, sys, time
way, block = sys.argv[1], bytearray(1 << 18)
client = socket.create_connection(("{SERVER}", {PORT}))
client.sendall(way.encode().ljust(16))
total, pause, start = 0, 0, time.perf_counter()
now = start
while now - start < {SECONDS}:
    before = time.perf_counter()
    total += client.recv_into(block) if "down" in way else client.send(block)
    now = time.perf_counter()
    pause = max(pause, now - before)
    if way == "slow down":
        time.sleep(0.002)
print(8 * total / (now - start), pause)
"""


def serve(client):
    way, block = client.recv(16).decode().strip(), bytearray(1 << 18)
    while client.send(block) if "down" in way else client.recv_into(block):
        if way == "slow up":
            time.sleep(0.002)


def large_policy(box, count):
    """So many rules of 256 ports in each zone. The last rule is the one that allows the server."""
    chance = random.Random(count)

    def rules(first):
        return [
            {
                "cidr": f"{first}.{second}.0.0/16",
                "protocol": "tcp",
                "ports": chance.sample(range(10000, 65536), 255) + [PORT],
            }
            for second in range(256 - count, 256)
        ]

    policy = network_policy(rules(93), rules(10), dnsServers=[DNS])
    return ["--policy", box.write(f"{count}.json", json.dumps(policy))]


@contextlib.contextmanager
def plain_slirp4netns():
    """The words that run a command behind slirp4netns with its defaults."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"], **pipes) as holder:
        holder.stdout.readline()
        ready, tell = os.pipe()
        command = ["slirp4netns", "--configure", f"--ready-fd={tell}", str(holder.pid), "tap0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, pass_fds=[tell], **quiet) as slirp:
            os.close(tell)
            try:
                assert os.read(ready, 1), "slirp4netns did not start"
                yield ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
            finally:
                os.close(ready)
                slirp.kill()


def start_up(bench, label, box):
    internal = [{"cidr": "10.20.0.0/16", "protocol": "tcp", "ports": [443]}]
    policies = {
        "oncall": ONCALL,
        "zones": network_policy("allow", internal, dnsServers=[DNS]),
        "domains": network_policy([{"domain": "example.com"}], internal, dnsServers=[DNS]),
    }
    times = bench.race(
        box, {name: [*box.command(one), "true"] for name, one in policies.items()}, 100
    )
    bench.report(f"{label}: start-up, zones / oncall", times["zones"], times["oncall"], most=2)
    bench.report(f"{label}: start-up, domains / oncall", times["domains"], times["oncall"], most=3)


def loading(bench, box):
    commands = {str(n): [*box.command(None, large_policy(box, n)), "true"] for n in (64, 256)}
    times = bench.race(box, commands, rounds=7)
    bench.report(
        "start-up, 256 / 64 rules of 256 ports in each zone", times["256"], times["64"], most=5
    )


def throughput(bench, box, plain):
    client = [sys.executable, "-IS", "-c", CLIENT]
    small = box.command(network_policy("allow", dnsServers=[DNS]))
    large = box.command(None, large_policy(box, 256))
    ways_in = {
        "plain": lambda way: subprocess.check_output([*plain, *client, way]),
        "small": lambda way: box.execute([*small, *client, way]).stdout,
        "large": lambda way: box.execute([*large, *client, way]).stdout,
    }
    pauses = []
    for way in ("up", "down"):
        rates = {name: [] for name in ways_in}
        for _ in range(ROUNDS):
            for name, transfer in ways_in.items():
                rate, pause = map(float, transfer(way).split())
                rates[name].append(rate / 1e9)
                pauses += [pause] if name != "plain" else []
        base, ours, largest = map(statistics.median, rates.values())
        bench.report(f"{way}load / slirp4netns's defaults", ours, base, least=3, unit="Gbit/s")
        bench.report(
            f"{way}load, largest / smallest policy", largest, ours, least=0.9, unit="Gbit/s"
        )
        pauses += [float(ways_in["small"](f"slow {way}").split()[1]) for _ in range(5)]
    # TCP's shortest timeout is 200 ms, so a stall is at least that long.
    bench.report("longest pause, slow readers included / a TCP timeout", max(pauses), 0.2, most=0.9)


def run(bench):
    for label, box in bench.boxes():
        start_up(bench, label, box)
    with contextlib.ExitStack() as stack:
        box = stack.enter_context(contextlib.closing(bench.box(is_root=False)))
        loading(bench, box)
        stack.enter_context(every_address_local())
        stack.enter_context(contextlib.closing(Servers())).tcp(PORT, serve)
        throughput(bench, box, stack.enter_context(plain_slirp4netns()))
