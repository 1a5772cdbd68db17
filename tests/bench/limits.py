"""What limits and --trace cost, against plain oncall."""

from box import ONCALL

RUNS = {
    "memoryMb, processes and cpuPercent": {"memoryMb": 256, "processes": 64, "cpuPercent": 200},
    "processes": {"processes": 64},
    "timeoutSeconds and tmpSizeMb": {"timeoutSeconds": 60, "tmpSizeMb": 64},
}


def run(bench):
    for user, box in bench.boxes():
        plain, traced = box.command(ONCALL), box.command(ONCALL, ["--trace"])
        commands = {"plain": [*plain, "true"], "--trace": [*traced, "true"]}
        for label, limits in RUNS.items():
            command = [*box.command({**ONCALL, "sandboxLimits": limits}), "true"]
            if box.execute(command).returncode == 0:
                commands[label] = command
            else:
                print(f"  {user}: {label} cannot be enforced here")
        times = bench.race(box, commands, rounds=60)
        base = times.pop("plain")
        for label, time in times.items():
            bench.report(f"{user}: start with {label}", time, base)
        work = ["find", "/usr/include", "-size", "+1G"]
        times = bench.race(box, {"plain": plain + work, "traced": traced + work}, rounds=5)
        bench.report(f"{user}: find with --trace", times["traced"], times["plain"])
