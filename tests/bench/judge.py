"""What judging adds to a start: today's beside the last release's, which judged next to nothing."""

import shutil
import sys

from review import FILL

TOKEN = "q7Zk2Lw9Xc4Vb8Nm1Rt6Yp3Hs5Df0Gj"


def furnish(box):
    """Debian's start-up files, three toolchains, sixty variables, and a token in five places."""
    for name in ".bashrc", ".profile":
        box.own(shutil.copy(f"/etc/skel/{name}", box.home))
    box.sh(f"echo 'export HF_TOKEN=hf_{TOKEN}' >>~/.bashrc")
    box.write(".npmrc", f"//registry.example/:_authToken={TOKEN}\nsave-exact=true\n")
    box.write(".cargo/config.toml", "[net]\ngit-fetch-with-cli = true\n")
    box.write(".cargo/credentials.toml", f"[registry]\ntoken = '{TOKEN}'\n")
    box.write(".config/pip/pip.conf", "[global]\ntimeout = 60\n")
    for name in "nvm.sh alias/default versions/node/v22/bin/node versions/node/v22/lib/a".split():
        box.write(f".nvm/{name}", "#\n")
    for name in ".cargo/bin/cargo .cargo/registry/a .rustup/toolchains/stable/a".split():
        box.write(name, "#\n")
    for number in range(5):
        box.write(f".local/bin/tool{number}", '#!/bin/sh\nexec true "$@"\n', 0o755)
    box.env |= {f"SETTING_{number}": f"/opt/tool/{number}" for number in range(56)}
    box.env |= {"HF_TOKEN": f"hf_{TOKEN}"}
    box.env["PATH"] = f"{box.home}/.local/bin:{box.home}/.cargo/bin:{box.env['PATH']}"


def project_fill(box, files):
    box.sh("rm -rf src .git .env")
    assert box.execute([sys.executable, "-c", FILL, files, "src", 1]).returncode == 0
    box.sh("echo .env >.gitignore; git init -q -b main; git config gc.auto 0")
    box.git_init()
    box.write(box.project / ".env", f"PORT=3000\nAPI_KEY={TOKEN}\n")
    box.sh("sync; sleep 1; git status")


def run(bench):
    for label, box in bench.boxes():
        furnish(box)
        commands = {
            "today": [*box.command(), "/usr/bin/true"],
            "release": [bench.release, *box.command()[1:], "/usr/bin/true"],
        }
        project_fill(box, 500)
        times = bench.race(box, commands, rounds=400)
        bench.report(
            f"{label}: an ordinary home / the release", times["today"], times["release"], 1.1
        )
        project_fill(box, 100_000)
        times = bench.race(box, {**commands, "git": ["git", "status", "--short"]}, rounds=30)
        added = times["today"] - times["release"]
        bench.report(f"{label}: on 100,000 files it adds / git status", added, times["git"], 1)
        box.sh("rm -rf src .git")
