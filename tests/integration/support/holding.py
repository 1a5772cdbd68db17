"""What the tests of held paths share."""

import json
import os

from reviewing import tree

BOT = {"name": "bot", "sandbox": "oncall"}
SESSION = ["--session", "s"]
# What the owner's tool would run. It leaves a mark beside the home.
PAYLOAD = "touch {mark}"


def mark_of(box):
    return box.directory / "ran"


def payload(box):
    return PAYLOAD.format(mark=mark_of(box))


def has_run(box):
    """Whether the payload has run since this was last asked."""
    found = mark_of(box).exists()
    mark_of(box).unlink(missing_ok=True)
    return found


def held(box, *options):
    """The paths that `diff` lists."""
    return [file["path"] for file in box.json("diff", *options)["files"]]


def succeeds(box, *arguments):
    result = box.launcher(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def events(live, kind):
    lines = map(json.loads, live.status.read_text().splitlines())
    return [line["path"] for line in lines if line["event"] == kind]


def state(box):
    """The whole home, with the project's .git."""
    return {**tree(box.home), **{b".git/" + k: v for k, v in tree(box.project / ".git").items()}}


def saved(box):
    """The contents of all that has been saved."""
    files = (box.home / ".botmux/data/botmux-launch/.saved").rglob("*")
    return [os.readlink(f) if f.is_symlink() else f.read_text() for f in files if not f.is_dir()]


def text(box, name):
    path = box.project / name
    return path.read_text() if path.exists() else None
