"""What each mode is for."""

import pytest
from box import DISK, OFF, ONCALL, REVIEW, SCRATCH

pytestmark = pytest.mark.macos


def test_oncall_is_the_default_and_hides_the_keys(box):
    key = box.write(".ssh/id_ed25519", "secret")
    source = box.write(box.project / "main.c", "source")
    assert box.readable([key, source], OFF) == [key, source]
    assert box.readable([key, source]) == [source]


@pytest.mark.parametrize(
    "policy, reaches_host",
    [(OFF, True), (ONCALL, True), (SCRATCH, False), (DISK, False), (REVIEW, False)],
)
def test_where_a_write_to_the_project_goes(box, policy, reaches_host):
    box.write(box.project / "file", "old\n")
    result = box.run("echo new > file; cat file", policy, ["--session", "one"])
    assert (result.returncode, result.stdout, result.stderr) == (0, "new\n", "")
    assert (box.project / "file").read_text() == ("new\n" if reaches_host else "old\n")


@pytest.mark.parametrize(
    "policy", [{}, {"sandboxHidePaths": ["~/x"]}, {"sandbx": True}, {"sandbox": None}], ids=str
)
def test_an_object_with_no_mode_is_oncall_and_an_arrays_entry_is_off(box, policy):
    key = box.write(".ssh/id_ed25519", "secret")
    assert box.readable([key], policy) == []
    assert box.readable([key], [policy]) == [key]
    assert "nothing is protected" in box.run("true", [policy]).stderr
