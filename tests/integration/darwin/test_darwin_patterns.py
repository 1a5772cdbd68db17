"""sandboxHidePatterns in the Seatbelt profile, by the evaluator in seatbelt.py."""

import os
import random

import pytest
from box import ONCALL, REVIEW, SCRATCH
from test_darwin_profile import View, explained

pytestmark = pytest.mark.macos

NAMES = ["a", "b", "ab", ".e", "a.e", "axe", "b c", "[a]", "a*", "é", "a\nb", '")(a|b', "^a$"]
NAMES += ["AX", "c.E"]
GLOBS = r"""a b * ** a* *.e ? ?? [ab] [!a]* [a-c]? \[a] a\* é ")(a|b ^a$ node_modules .*""".split()
GLOBS += ["Ax", "[A-B]X", "[!C].e"]


def random_patterns(chance):
    patterns = []
    for _ in range(chance.randint(1, 6)):
        glob = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 2, 3])))
        sign = chance.choice(["", "", "!"] if patterns else [""])
        patterns.append(sign + chance.choice(["", "", "/"]) + glob + chance.choice(["", "", "/"]))
    return patterns


def scatter(box, chance, names):
    for _ in range(60):
        path = box.project.joinpath(*chance.choices(names, k=chance.randint(1, 4)))
        if not path.exists() and not any(above.is_file() for above in path.parents):
            box.write(path, "x")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 40))))
def test_the_profile_agrees_with_explain_on_later_files_too(user_box, seed):
    box, chance = user_box, random.Random(seed)
    box.project = box.mkdir("src/a.e (+)[é]/a")
    patterns = random_patterns(chance)
    policy = {**[ONCALL, ONCALL, REVIEW, SCRATCH][seed % 4], "sandboxHidePatterns": patterns}
    scatter(box, chance, [*NAMES, "node_modules"])
    if seed % 3 == 0:
        present = sorted(path for path in box.project.rglob("*") if "*" not in str(path))
        kinds = "deny", "readOnly", "readWrite"
        policy["sandboxPaths"] = {kind: chance.sample(present, 3) for kind in kinds}
    view = View(box, policy)
    directories = [box.project, *(path for path in box.project.rglob("*") if path.is_dir())]
    for path in (directory / chance.choice(NAMES) for directory in directories * 3):
        if not path.exists():
            chance.choice([box.mkdir, lambda path: box.write(path, "x")])(path)
    # Below a later directory that matches, the manual promises no more than this.
    if not any(pattern[0] == "!" for pattern in patterns):
        scatter(box, chance, NAMES)
    subjects = [str(box.project), *map(str, box.project.rglob("*"))]
    assert {path: view.verdict(path) for path in subjects} == explained(box, policy, subjects)


def test_the_secrets_are_hidden_before_they_exist(user_box):
    view = View(user_box, {**ONCALL, "sandboxHidePatterns": ["@secrets"]})
    hidden = [".env", "a/b/.env.local", "x.pem", "x.key/file", "x.key/.env.example"]
    hidden += [".env-local", ".env_local"]
    shown = ["main.c", "xpem", "a/.env.example", "node_modules/p/ca.pem", ".git/refs/x.key"]
    verdicts = [view.verdict(user_box.project / name) for name in hidden + shown]
    assert verdicts == ["hidden"] * 7 + ["read-write"] * 5


@pytest.mark.parametrize("mode", [REVIEW, SCRATCH])
def test_a_match_that_the_sandbox_makes_in_its_clone_is_its_own(user_box, mode):
    view = View(user_box, {**mode, "sandboxHidePatterns": [".env"]})
    assert view.profile.allows("file-write-create", f"{view.directory}/.env")
    assert not view.profile.allows("file-read-data", user_box.project / ".env")


def test_no_pattern_is_part_of_the_text(user_box):
    name = 'x")) (allow default) ;'
    view = View(user_box, {**ONCALL, "sandboxHidePatterns": [name]})
    assert "allow default" not in view.plan["profile"]
    verdicts = [view.verdict(user_box.project / each) for each in (name, "x")]
    assert verdicts == ["hidden", "read-write"]


def test_case_is_ignored_as_the_disk_ignores_it(user_box):
    names = ["Server.PEM", "Private/key", ".ENV.Example", "private.c"]
    present = [user_box.write(user_box.project / name, "x") for name in names]
    view = View(user_box, {**ONCALL, "sandboxHidePatterns": ["@secrets", "private/"]})
    later = [user_box.project / "later" / name for name in names]
    assert list(map(view.verdict, present + later)) == (["hidden"] * 2 + ["read-write"] * 2) * 2


@pytest.mark.parametrize("pattern, warns", [("résumé*", True), ("r*sum*", False), ("密钥", False)])
def test_a_letter_with_several_spellings_is_warned_of(user_box, pattern, warns):
    warnings = View(user_box, {**ONCALL, "sandboxHidePatterns": [pattern]}).plan["warnings"]
    assert any("several ways" in warning for warning in warnings) == warns
