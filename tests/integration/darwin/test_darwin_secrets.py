"""What oncall withholds unasked on macOS, where no copy can stand in a project's file's place."""

from pathlib import Path

import pytest
from box import ONCALL, REVIEW
from test_darwin_launch import ONE, changes, mac  # noqa: F401
from test_darwin_profile import View

pytestmark = pytest.mark.macos

VALUE = "k3Xq9vLm2Rt7Wz4b"
REMOTE = f"git remote add origin https://ann:{VALUE}@example.com/app"


@pytest.fixture
def box(mac):  # noqa: F811
    mac.write(mac.project / "a", "1\n")
    mac.git_init()
    return mac


@pytest.mark.parametrize("policy", [ONCALL, REVIEW])
def test_variables_and_start_up_files_lose_their_secrets(box, policy):
    profile = box.write(".profile", f"export API_TOKEN={VALUE}\nexport EDITOR=vi\n")
    script = '. ~/.profile; echo "$EDITOR $FOO $API_TOKEN$HF_TOKEN"; cat "$BOTMUX_SANDBOX_NOTE"'
    env = {"HF_TOKEN": VALUE, "FOO": "1"}
    seen = box.output(script, policy, ONE, env=env)
    assert seen.startswith("vi 1 \n") and "HF_TOKEN" in seen and VALUE not in seen
    assert View(box, policy).verdict(profile) == "hidden"
    passed = box.output("echo $HF_TOKEN", policy, [*ONE, "--env", "HF_TOKEN"], env=env)
    assert passed == f"{VALUE}\n"


@pytest.mark.parametrize("policy", [ONCALL, REVIEW])
def test_a_projects_file_with_a_secret_is_hidden(box, policy):
    secret = box.write(box.project / "api/.env", f"API_TOKEN={VALUE}\n")
    plain = box.write(box.project / ".env", "PORT=3000\n")
    view = View(box, policy)
    assert view.verdict(secret) == "hidden" != view.verdict(plain)
    assert View(box, {**policy, "sandboxReadonlyPaths": [secret]}).verdict(secret) == "read-only"


def test_reviews_clone_has_no_secret_and_lands_over_none(box):
    box.sh(REMOTE)
    secret = box.write(box.project / ".env", f"API_TOKEN={VALUE}\n")
    script = "echo 2 >>a; git commit -qam work; git remote get-url origin"
    assert box.output(script, REVIEW, ONE) == "https://example.com/app\n"
    stored = [path for path in box.session_dir("one").rglob("*") if not path.is_symlink()]
    files = list(filter(Path.is_file, stored))
    assert [path for path in files if path.name == "a"]
    assert [path for path in files if VALUE.encode() in path.read_bytes()] == []
    assert changes(box) == {"a": "modified"}
    assert box.launcher("land", *ONE).returncode == 0
    assert VALUE in secret.read_text() and VALUE in box.sh("git remote get-url origin")


def test_without_review_a_token_in_gits_settings_is_hidden_and_named(box):
    config = box.project / ".git/config"
    assert View(box, ONCALL).verdict(config) != "hidden"
    box.sh(REMOTE)
    view = View(box, ONCALL)
    (warning,) = [text for text in view.plan["warnings"] if str(config) in text]
    assert view.verdict(config) == "hidden" and "--review" in warning and VALUE not in warning
