"""The cost of `diff` follows the change, and its memory does not follow a file's size."""

from box import REVIEW

FILL = """
import os, sys
for number in range(int(sys.argv[1])):
    os.makedirs(f"d{number // 100}", exist_ok=True)
    with open(f"d{number // 100}/f{number % 100}", "w") as file:
        file.write(f"line {number % 100}\\n" * 10)
"""
CHANGE = "for n in 0 1 2 3 4 5 6 7; do echo more >>d$n/f0; done; rm d8/f0; echo new >d9/new"


def review(box, session, script, project):
    box.output(script, REVIEW, ["--session", session], cwd=project)
    return [box.program, "diff", "--session", session]


def time_by_project(bench, label, box):
    commands = {}
    for files in 1000, 100_000:
        project = box.mkdir(f"p{files}")
        box.execute(["/usr/bin/python3", "-c", FILL, files], cwd=project)
        box.sh("echo '*.o' >.gitignore; git init -q; git add -A", cwd=project)
        commands[files] = review(box, f"s{files}", CHANGE, project)
        assert len(box.json(*commands[files][1:])["files"]) == 10
    commands = {str(files): command for files, command in commands.items()}
    times = bench.race(box, commands, rounds=40)
    name = f"{label}: diff of 10 files among 100,000 / among 1,000"
    bench.report(name, times["100000"], times["1000"], most=2)
    # Now the owner may have deleted d9/new, which only git's index can tell.
    box.sh("touch p1000/d9/mine p100000/d9/mine", cwd=box.home)
    times = bench.race(box, commands, rounds=40)
    bench.report(f"{label}: the same when the index must be read", times["100000"], times["1000"])


def memory_by_file(bench, label, box):
    peaks = {}
    for megabytes in 40, 400:
        script = f"head -c {megabytes}M /dev/urandom >large"
        diff = review(box, f"m{megabytes}", script, box.mkdir(f"m{megabytes}"))
        for command in diff, [box.program, "land", *diff[2:]]:
            result = box.execute(["/usr/bin/time", "-f", "%M", *command])
            assert result.returncode == 0, result.stderr
            peaks[command[1], megabytes] = int(result.stderr) / 1024
        box.sh(f"rm ~/m{megabytes}/large")
    for command in "diff", "land":
        name = f"{label}: peak memory of {command} and git, 400 MB / 40 MB"
        bench.report(name, peaks[command, 400], peaks[command, 40], most=1.5, unit="MB")


def run(bench):
    for label, box in bench.boxes():
        time_by_project(bench, label, box)
        memory_by_file(bench, label, box)
