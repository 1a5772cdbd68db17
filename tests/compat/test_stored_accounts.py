"""A bot's own directory, as the release left it, serves the same bot afterwards."""

import pytest
from box import ONCALL
from mock_api import claude_login, codex_login
from reviewing import tree
from versions import only

CLAUDE = {**ONCALL, "cliId": "claude-code"}
CODEX = {**ONCALL, "cliId": "codex"}
STATE = "cd ${CLAUDE_CONFIG_DIR:-$CODEX_HOME}"
# For each CLI: its policy and its login's file.
CLIS = {"claude": (CLAUDE, ".credentials.json"), "codex": (CODEX, "auth.json")}
# Where each CLI keeps its conversations.
CONVERSATIONS = {
    "claude": "projects/-src-project/1.jsonl history.jsonl",
    "codex": "sessions/2026/01/02/rollout-1.jsonl history.jsonl",
}


def owner_logs_in(box, token, moment):
    box.write(".claude/.credentials.json", claude_login(token, 1000 * moment))
    box.write(".codex/auth.json", codex_login(token, moment))


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize(
    "identity", [{}, {"larkAppId": "cli_a"}, {"name": "helper"}, {"name": "值班 a/b"}], ids=str
)
def test_a_bot_finds_its_login_settings_history_and_caches(box, versions, cli, identity):
    policy = {**CLIS[cli][0], **identity}
    owner_logs_in(box, "owners", 2000)
    box.write(".claude/settings.json", '{"model": "owners"}')
    box.write(".codex/config.toml", 'model = "owners"')
    caches = "~/.cache/kept ~/.npm/kept" if identity else ""
    box.output(f"{STATE}; echo {{}} | tee settings.json config.toml history {caches}", policy)
    look = f"{STATE}; pwd; grep -r . . {caches} | sort"
    seen, stored = box.output(look, policy), tree(box.home / ".botmux/bots")
    assert "owners" in seen
    owner_logs_in(box, "older", 1000)
    versions.upgrade()
    assert box.output(look, policy) == seen
    assert stored.items() <= tree(box.home / ".botmux/bots").items()


@pytest.mark.parametrize("cli", CLIS)
def test_the_owners_newer_login_still_arrives(box, versions, cli):
    policy, login = CLIS[cli]
    owner_logs_in(box, "first", 1000)
    box.output("true", policy)
    owner_logs_in(box, "second", 2000)
    versions.upgrade()
    assert "second" in box.output(f"{STATE}; cat {login}", policy)


@pytest.mark.parametrize("renewed", [False, True], ids=["copied", "renewed"])
def test_the_record_of_a_copied_login_is_understood(box, versions, renewed):
    """A bot that becomes isolated loses the owner's login, but not one that it has renewed."""
    owner_logs_in(box, "owners", 1000)
    box.output(f"{STATE}; sed -i s/owners/renewed/g auth.json" if renewed else "true", CODEX)
    versions.upgrade()
    seen = box.output(f"{STATE}; cat auth.json || true", {**CODEX, "codexAuthSync": "isolated"})
    assert "renewed" in seen if renewed else seen == ""


def test_a_login_from_a_source_directory_is_not_kept_once_the_source_is_dropped(box, versions):
    owner_logs_in(box, "owners", 1000)
    box.write("own/claude/.credentials.json", claude_login("sources", 9000000))
    look = f"{STATE}; cat .credentials.json"
    assert "sources" in box.output(look, {**CLAUDE, "credentialsSourceDir": "~/own"})
    versions.upgrade()
    assert "owners" in box.output(look, CLAUDE)


def talk(cli, words):
    """A script that adds a line to each conversation, and prints them all."""
    return f"""{STATE}; for file in {CONVERSATIONS[cli]}; do
        mkdir -p $(dirname $file); echo {words} >>$file; cat $file
    done"""


@pytest.mark.parametrize("cli", CLIS)
def test_a_bots_conversations_go_on(user_box, user_versions, cli):
    box, policy = user_box, {**CLIS[cli][0], "name": "helper"}
    owner_logs_in(box, "owners", 2000)
    box.output(talk(cli, "before"), policy)
    user_versions.upgrade()
    assert box.output(talk(cli, "after"), policy) == "before\nafter\n" * 2
    for name in CONVERSATIONS[cli].split():
        assert box.path(f".botmux/bots/helper/{cli}/{name}").read_text() == "before\nafter\n"


@only(2)
@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("had_login", [False, True], ids=["always outside", "first inside"])
def test_a_bot_whose_login_stays_outside_finds_its_work(user_box, user_versions, cli, had_login):
    """It works in gateway/, which links to what it wrote while it held its login."""
    box, (inside, login) = user_box, CLIS[cli]
    inside = {**inside, "name": "helper"}
    outside = {**inside, "sandboxCredentials": ["cli"], "sandboxHosts": {}}
    owner_logs_in(box, "owners", 4000000000)
    if had_login:
        box.output(talk(cli, "inside"), inside)
    said = box.output(talk(cli, "before"), outside)
    assert said == ("inside\nbefore\n" if had_login else "before\n") * 2
    settings = {"claude": ("settings.json", '{"model":"own"}'), "codex": ("config.toml", "# own")}
    name, text = settings[cli]
    box.output(f"{STATE}; echo '{text}' >{name}; echo index >state.sqlite", outside)
    user_versions.upgrade()
    assert box.output(talk(cli, "after"), outside) == said.replace("before\n", "before\nafter\n")
    look = f"{STATE}; pwd; cat {name} state.sqlite {login}"
    *found, held = box.output(look, outside).split("\n", 3)
    assert found == [str(box.path(f".botmux/bots/helper/gateway/{cli}")), text, "index"]
    assert "placeholder" in held and "owners" not in held
