"""Each session has its own conversations, and the owner at a shell has their own set-up."""

import json
import os
import time
import uuid

import pytest
from box import REVIEW
from cli_work import IDS, MOCKS, ask, bucket, said

CLAUDE = {"cliId": "claude-code"}
BOT = {**CLAUDE, "name": "bot"}
SERVER = """import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    tools = [{"name": "owners_tool", "inputSchema": {"type": "object"}}]
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    result["serverInfo"] = {"name": "mine", "version": "1"}
    known = {"initialize": result, "tools/list": {"tools": tools}}
    answer = {"error": {"code": -32601, "message": "unknown"}}
    if asked["method"] in known:
        answer = {"result": known[asked["method"]]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
each_cli = pytest.mark.parametrize("cli", MOCKS)


@each_cli
def test_two_sessions_each_continue_their_own(user_box, tools, cli):
    box = user_box
    one, two = (box.command(REVIEW, ["--session", name]) for name in ("one", "two"))
    ask(box, tools, cli, "a", one)
    ask(box, tools, cli, "b", two)
    ask(box, tools, cli, "outside", [])
    # Codex tells the last conversation by whole seconds.
    time.sleep(1)
    assert said(box, tools, cli, "c", one, True) == ["a", "c"]
    assert said(box, tools, cli, "d", two, True) == ["b", "d"]
    assert box.execute([*two, "true"]).returncode == 0
    assert box.launcher("close", "--session", "two").returncode == 0
    assert said(box, tools, cli, "e", box.command(), True) == ["b", "d", "e"]
    assert said(box, tools, cli, "f", one, True) == ["a", "c", "f"]


@each_cli
@pytest.mark.parametrize("name", ["plain", "项目 \U0001f600" + "x" * 200], ids=["plain", "long"])
def test_the_owner_continues_this_projects_conversation_and_nothing_goes_back(
    user_box, tools, cli, name
):
    box, project = user_box, user_box.mkdir(f"src/{name}")
    ask(box, tools, cli, "here", [], cwd=project)
    ask(box, tools, cli, "elsewhere", [])
    assert said(box, tools, cli, "in", box.command(), True, cwd=project) == ["here", "in"]
    look = 'grep -rhoE "say-(here|elsewhere|in)" ${CLAUDE_CONFIG_DIR:-$CODEX_HOME} -a | sort -u'
    policy = {"cliId": "claude-code" if cli == "claude" else cli}
    assert box.output(look, policy, cwd=project).split() == ["say-here", "say-in"]
    assert box.output(look, {**policy, "name": "bot"}, cwd=project) == ""
    assert said(box, tools, cli, "out", [], True, cwd=project) == ["here", "out"]


def test_a_project_whose_bucket_has_the_same_name_is_another(user_box, tools):
    box, (one, two) = user_box, (user_box.mkdir(f"src/{name}") for name in ("客户", "公开"))
    ask(box, tools, "claude", "theirs", [], cwd=one)
    assert said(box, tools, "claude", "a", box.command(), True, cwd=two) == ["a"]
    assert said(box, tools, "claude", "b", box.command(), True, cwd=one) == ["theirs", "b"]


@each_cli
def test_both_ways_that_a_conversation_went_can_be_resumed(user_box, tools, cli):
    box = user_box
    ask(box, tools, cli, "start", [])
    ask(box, tools, cli, "in", box.command(), True)
    ask(box, tools, cli, "out", [], True)
    for _ in range(2):
        script = (
            "cd ${CLAUDE_CONFIG_DIR:-$CODEX_HOME}; find projects sessions -name '*.jsonl' || true"
        )
        ids = [name[-42:-6] for name in box.output(script, {"cliId": IDS[cli]}).split()]
    ways = [said(box, tools, cli, "end", box.command(), id) for id in ids]
    assert sorted(ways) == [["start", "in", "end"], ["start", "out", "end"]]


def test_a_worktree_has_the_trust_and_the_servers_of_its_main_checkout(user_box):
    box, known = user_box, {"hasTrustDialogAccepted": True, "mcpServers": {"a": {"command": "x"}}}
    box.git_init()
    box.sh("git worktree add -q ../tree")
    box.write(".claude.json", json.dumps({"projects": {str(box.project): known, "/other": known}}))
    shown = box.output("cat $CLAUDE_CONFIG_DIR/.claude.json", CLAUDE, cwd=box.path("src/tree"))
    assert json.loads(shown)["projects"] == {str(box.project): known}


def test_claude_code_has_the_owners_setup_and_a_bot_has_not(user_box, tools):
    box = user_box
    server = box.write("servers/mine/server.py", SERVER)
    servers = {
        "mine": {"command": "python3", "args": [str(server)]},
        "paid": {"command": "true", "env": {"API_TOKEN": "k3Xq9vLm2Rt7Wz4b"}},
    }
    box.write(".claude.json", json.dumps({"mcpServers": servers}))
    box.write(".claude/CLAUDE.md", "owners-instructions @~/notes/style.md\n@docs/a.md\n")
    box.write("notes/style.md", "owners-style")
    box.write(".claude/docs/a.md", "owners-docs")
    box.write(".claude/skills/s/SKILL.md", "---\nname: s\ndescription: owners-skill\n---\n")
    box.write(f".claude/{bucket(box.project)}/memory/MEMORY.md", "owners-memory")
    market = {"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./p"}]}
    box.write("market/.claude-plugin/marketplace.json", json.dumps(market))
    box.write("market/p/.claude-plugin/plugin.json", '{"name": "p"}')
    box.write("market/p/skills/t/SKILL.md", "---\nname: t\ndescription: owners-plugin\n---\n")
    box.sh(f"{tools}/claude plugin marketplace add ~/market; {tools}/claude plugin install p@m")
    words = [
        "owners_tool",
        *(f"owners-{w}" for w in "instructions style docs skill memory plugin".split()),
    ]
    for name in "one", "two":
        sent = ask(box, tools, "claude", "a", box.command(None, ["--session", name]))
        assert [word for word in words if word in sent] == words
    assert "MCP servers that lack their secrets, and may fail for that.\\n  paid" in sent
    assert "k3Xq9" not in box.output("cat $CLAUDE_CONFIG_DIR/.claude.json", CLAUDE)
    sent = ask(box, tools, "claude", "a", box.command(BOT))
    assert [word for word in words if word in sent] == [] and "You are in a sandbox" in sent


@pytest.mark.parametrize(
    "cli, name, hidden",
    [
        ("claude-code", ".claude/settings.json", "~/.claude/settings.json"),
        ("claude-code", ".claude/{bucket}/memory/MEMORY.md", "~/.claude"),
        ("claude-code", f".claude/{{bucket}}/{uuid.UUID(int=1)}.jsonl", "~/.claude/projects"),
        ("gemini", ".gemini/settings.json", "~/.gemini/settings.json"),
        ("gemini", ".gemini/GEMINI.md", "~/.gemini/GEMINI.md"),
    ],
)
def test_the_state_gets_no_copy_of_what_the_policy_hides(user_box, cli, name, hidden):
    box = user_box
    box.write(name.format(bucket=bucket(box.project)), '{"model": "owners-word"}')
    search = "grep -Rhs owners-word ${CLAUDE_CONFIG_DIR:-~/.gemini} || true"
    assert box.output(search, {"cliId": cli, "sandboxHidePaths": [hidden]}) == ""
    assert "owners-word" in box.output(search, {"cliId": cli})


def test_codex_has_the_owners_setup_and_a_bot_has_not(user_box, tools):
    box = user_box
    server = box.write("servers/mine/server.py", SERVER)
    settings = f'[mcp_servers.mine]\ncommand = "python3"\nargs = ["{server}"]\nrequired = true\n'
    box.write(".codex/AGENTS.md", "owners-instructions")
    box.write(".codex/skills/s/SKILL.md", "---\nname: owners-skill\ndescription: d\n---\n")
    words = ["owners_tool", "owners-instructions", "owners-skill", "You are in a sandbox"]
    sent = ask(box, tools, "codex", "a", box.command({"name": "bot"}))
    assert [word for word in words if word in sent] == words[-1:]
    box.write(".codex/config.toml", settings)
    sent = ask(box, tools, "codex", "a", box.command())
    assert [word for word in words if word in sent] == words


def test_sessions_of_a_bot_share_nothing_unless_the_policy_says_so(box):
    leave = (
        "cd $CLAUDE_CONFIG_DIR; mkdir -p projects; echo x | tee CLAUDE.md history.jsonl projects/t"
    )
    look = "cd $CLAUDE_CONFIG_DIR; cat CLAUDE.md history.jsonl projects/t 2>/dev/null | wc -l"
    for state, seen in ("session", "0\n"), ("shared", "3\n"):
        policy = {**BOT, "sandboxCliState": state}
        box.output(leave, policy, ["--session", f"{state}1"])
        assert box.output(look, policy, ["--session", f"{state}1"]) == "3\n"
        assert box.output(look, policy, ["--session", f"{state}2"]) == seen
    assert box.path(".botmux/bots/bot/claude/projects/t").exists()


def test_runs_with_no_session_share_the_projects(box):
    box.output("echo x > $CLAUDE_CONFIG_DIR/kept", CLAUDE)
    assert "kept" in box.output("ls $CLAUDE_CONFIG_DIR", CLAUDE)
    assert "kept" not in box.output("ls $CLAUDE_CONFIG_DIR", CLAUDE, cwd=box.mkdir("src/other"))


def test_closing_keeps_both_ways_that_a_conversation_went_and_no_setting(user_box):
    box, name = user_box, f"{uuid.uuid4()}.jsonl"
    box.write(f".claude/{bucket(box.project)}/{name}", "start\n")
    enter = f"cd $CLAUDE_CONFIG_DIR/{bucket(box.project)}"
    for word in "one", "two":
        script = f"""{enter}; echo {word} >> {name}; mkdir memory; echo {word} > memory/MEMORY.md
            echo '{{"planted": 1}}' > ../../settings.json"""
        box.output(script, CLAUDE, ["--session", word])
    for word in "one", "two":
        assert box.launcher("close", "--session", word).returncode == 0
    shown = box.output(
        f"{enter}; cat *.jsonl memory/MEMORY.md* ../../settings.json", CLAUDE
    ).split()
    assert sorted(shown[:4]) == ["one", "start", "start", "two"]
    assert shown[4:] == ["two", "one", "{}"]


@pytest.mark.parametrize("closed", ["BUCKET/t.jsonl", "BUCKET", "projects", "."])
@pytest.mark.parametrize("mode", ["000", "400"])
def test_closing_does_not_drop_what_it_cannot_read(user_box, closed, mode):
    box, place = user_box, bucket(user_box.project)
    closed = closed.replace("BUCKET", place)
    script = f"cd $CLAUDE_CONFIG_DIR; mkdir -p {place}; echo said > {place}/t.jsonl"
    box.output(f"{script}; chmod {mode} {closed}", CLAUDE, ["--session", "s"])
    result = box.launcher("close", "--session", "s")
    if (closed[-1], mode) != ("l", "400"):
        assert result.returncode != 0 and "/cli/claude" in result.stderr
        assert "Permission denied" in result.stderr
        box.sh("chmod -R u+rwX ~/.botmux")
        result = box.launcher("close", "--session", "s")
    assert result.returncode == 0, result.stderr
    assert box.output(f"cat $CLAUDE_CONFIG_DIR/{place}/t.jsonl", CLAUDE) == "said\n"


def test_a_conversation_that_cannot_be_read_keeps_no_other_out(user_box):
    box, place = user_box, bucket(user_box.project)
    for moment, name in enumerate(["older", "closed", "newer"]):
        path = box.write(f".claude/{place}/{name}.jsonl", "x")
        os.utime(path, (moment, moment))
    path.with_name("closed.jsonl").chmod(0)
    result = box.execute([*box.command(CLAUDE), "sh", "-c", f"ls $CLAUDE_CONFIG_DIR/{place}"])
    assert result.stdout.split() == ["newer.jsonl", "older.jsonl"]
    assert "closed.jsonl: Permission denied" in result.stderr


def test_only_the_newest_come_unless_the_command_names_one(user_box):
    box, ids = user_box, [str(uuid.uuid4()) for _ in range(502)]
    for moment, id in enumerate(ids):
        path = box.write(f".claude/{bucket(box.project)}/{id}.jsonl", "x")
        os.utime(path, (moment, moment))
    script = f"ls $CLAUDE_CONFIG_DIR/{bucket(box.project)}"
    listed = box.execute([*box.command(CLAUDE), "sh", "-c", script, ids[0]]).stdout.split()
    assert listed == sorted(f"{id}.jsonl" for id in ids if id != ids[1])


@pytest.mark.parametrize("plant", ["ln -s $VICTIM", "ln -s $VICTIM/file", "mkfifo", "mkdir"])
@pytest.mark.parametrize(
    "name", ["settings.json", ".credentials.json", "rules", "skills", "projects", "BUCKET/t.jsonl"]
)
@pytest.mark.sweep
def test_nothing_that_a_sandbox_planted_is_followed(box, plant, name):
    victim = box.write("victim/file", "victims")
    box.write(".claude/.credentials.json", '{"claudeAiOauth": {"accessToken": "a"}}')
    box.write(".claude/skills/s/SKILL.md", "x")
    box.write(f".claude/{bucket(box.project)}/t.jsonl", "x")
    name = name.replace("BUCKET", bucket(box.project))
    script = f"VICTIM={victim.parent}; cd $CLAUDE_CONFIG_DIR; rm -r {name}; {plant} {name}"
    look = "cd $CLAUDE_CONFIG_DIR; cat settings.json .credentials.json skills/s/* projects/*/*"
    for options in ["--session", "s"], []:
        box.output(script, CLAUDE, options)
        box.write(".claude/settings.json", json.dumps({"model": options}))
        assert "victims" not in box.output(look, CLAUDE, options)
        box.output(script, CLAUDE, options)
    assert box.launcher("close", "--session", "s").returncode == 0
    assert "victims" not in box.output(look, CLAUDE)
    assert os.listdir(victim.parent) == ["file"] and victim.read_text() == "victims"
