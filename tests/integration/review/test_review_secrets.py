"""`merge` and `undo` write to a sandbox's copy, and must not bring it what is withheld."""

import pytest
from box import REVIEW

SESSION = ["--session", "s"]
SECRET = "API_TOKEN=k3Xq9vLm2Rt7Wz4b\n"


@pytest.fixture(autouse=True)
def project(box):
    box.write(box.project / "file", "text")
    box.git_init()


def test_a_merge_leaves_out_a_secret_that_git_does_not_have(box):
    box.write(box.project / "api/.env", SECRET)
    box.write(box.project / "granted/.keep", "")
    live = box.start(REVIEW, [*SESSION, "--rw", box.project / "granted"])
    box.sh("mv api backend")
    for name in ".env", "granted/.env", "test.env":
        box.write(box.project / name, SECRET)
    box.write(box.project / "plain.env", "PORT=1\n")
    box.sh("git add test.env")
    merged = box.launcher("merge")
    assert merged.returncode == 0
    found = live.sh("grep -rl --exclude-dir .git -e k3Xq9 -e PORT . | sort")
    assert found.split() == ["./granted/.env", "./plain.env", "./test.env"]
    assert "backend/.env is left out" in merged.stderr
    live.stop()
    assert box.output("cat .env backend/.env", None, SESSION) == "API_TOKEN=\n" * 2
    assert box.json("diff")["files"] == []


@pytest.mark.parametrize("is_running", [False, True])
def test_undo_refuses_where_a_landed_file_has_a_secret_by_now(box, is_running):
    settings = box.write(box.project / ".env", "A=1\nB=1\nC=1\n")
    box.output("sed -i s/A=1/A=2/ .env", REVIEW, SESSION)
    settings.write_text("A=1\nB=1\nC=1\n" + SECRET)
    assert box.launcher("land").returncode == 0
    live = box.start(None, SESSION)
    if not is_running:
        live.stop()
    refusal = box.launcher("undo")
    assert refusal.returncode == 1 and "--rw" in refusal.stderr
    assert settings.read_text().startswith("A=2")
    if is_running:
        assert "k3Xq9" not in live.sh("cat .env")
        live.stop()
    box.output("true", None, [*SESSION, "--rw", settings])
    assert box.launcher("undo").returncode == 0 and settings.read_text().startswith("A=1")
    assert "+A=2" in box.launcher("diff", "--patch").stdout
