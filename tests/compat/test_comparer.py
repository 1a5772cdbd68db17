"""The other tests are only as good as the comparer, so it has to notice each sort of break."""

import pytest
from comparer import breaks
from versions import LATEST, only

RULE = {"path": "/usr", "exists": True}


@pytest.mark.parametrize(
    "old, new",
    [
        ({"valid": True}, {}),
        ({"bot": None}, {}),
        ({"valid": True}, {"valid": False}),
        ({"valid": True}, {"valid": 1}),
        ({"ignored": 1}, {"ignored": "1"}),
        ({"files": [{"path": "a"}]}, {"files": [{"name": "a"}]}),
        ({"files": [{"path": "a"}]}, {"files": []}),
        ({"files": [{"path": "a"}]}, {"files": [{"path": "a", "conflict": "words"}]}),
        ({"files": []}, {"files": [{"path": "a"}]}),
        ({"command": ["a", "b"]}, {"command": ["b", "a"]}),
        ({"sessions": [{"message": "words"}]}, {"sessions": [{"message": None}]}),
        ({"faults": [{"code": "usage"}]}, {"faults": [{"code": "system"}]}),
        ({"variablesSet": ["A", "B"]}, {"variablesSet": ["A"]}),
        ({"rules": [RULE]}, {"rules": [RULE, {"path": "/etc"}]}),
        ({"rules": [RULE]}, {"rules": [{**RULE, "exists": "yes"}]}),
        ({"rules": [RULE]}, {"rules": []}),
        ({"mounts": [RULE]}, {"mounts": [{"path": "/usr"}]}),
        ({"bwrap": ["--dev"]}, {"bwrap": [["--dev"]]}),
    ],
)
def test_a_break_is_noticed(old, new):
    assert breaks({"json": old}, {"json": new})


@pytest.mark.parametrize(
    "old, new",
    [
        ({"valid": True}, {"added": 1, "valid": True}),
        ({"files": [{"path": "a"}]}, {"files": [{"path": "a", "added": 1}]}),
        ({"faults": [{"message": "these words"}]}, {"faults": [{"message": "others"}]}),
        ({"checks": [{"name": "a"}]}, {"checks": [{"name": "b"}, {"name": "a"}]}),
        ({"rules": [RULE, RULE]}, {"rules": [{"path": "/etc", "exists": False, "added": 1}]}),
        ({"rules": [{"source": None}]}, {"rules": [{"source": "/etc/hosts"}]}),
        ({"mounts": [RULE]}, {"mounts": [RULE, {**RULE, "path": "/etc"}]}),
        ({"warnings": ["words"]}, {"warnings": []}),
    ],
)
def test_what_the_manual_allows_is_no_break(old, new):
    assert breaks({"json": old}, {"json": new}) == []


@only(LATEST)
def test_a_build_that_answers_otherwise_is_caught(user_versions):
    """From end to end: "today's build" is a script that renames a field of the real one's."""
    script = f'#!/bin/sh\n"{user_versions.today}" "$@" | sed s/verdict/ruling/\n'
    user_versions.today = user_versions.box.write("renamer", script, 0o755)
    with pytest.raises(pytest.fail.Exception, match="json.subjects.verdict is gone"):
        user_versions.agree("explain", "--json", "/usr")
