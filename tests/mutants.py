"""Checks the confinement suite: switches each protection off in turn, and wants a test to fail.

Each mutant is a copy of the source with a few words changed. Where the launcher would itself
notice and refuse, that check goes too, so that it is the suite that must notice.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
LOWER, ROOT = "platform/linux/lower.c", "platform/linux/root.c"
LAUNCH, FILTERS = "platform/linux/launch.c", "platform/linux/seccomp_compile.c"
BASELINE, MOUNTS = "policy/rules/baseline.c", "policy/rules/mounts.c"
INSTALL, STORES = "policy/rules/install.c", "policy/rules/stores.c"
HOSTS, KEPT = "policy/gateway/hosts.c", "policy/gateway/credentials.c"
HAPROXY = "netns/gateway/haproxy.c"
GUARD = "platform/linux/guard/guard.c"
UNVERIFIED = [(LAUNCH, r"permitted & ~privileges->capabilities", "0")]


def unfiltered(call):
    return [(FILTERS, rf'\{{FILTER_\w+, "{call}".*\n', "")]


def without_step(step):
    return [("policy/rules/phases.c", rf"\b{step}\b", "NULL")]


# A name, the tests that should notice, and the changes: a file, a pattern and its replacement.
# The tests are a promise of the confinement suite, FOLDER/WORD, or FILE::TEST.
MUTANTS = [
    (
        "the empty home",
        "keys",
        [
            (BASELINE, r"host->home,\s+ACCESS_FRESH", "host->home, ACCESS_READ_ONLY"),
            ("policy/rules/secrets.c", r'keys_hide\(builder, ".ssh"\);', ""),
        ],
    ),
    (
        "hidden by default",
        "keys",
        [
            (BASELINE, r"\.cargo/credentials\.toml", ""),
            (STORES, r"credentials\* ", ""),
            ("policy/withhold/suspects.c", r"trees_add\(builder\);", ";"),
        ],
    ),
    ("copies of settings", "withheld", without_step("files_withhold")),
    ("the project's secrets", "withheld", without_step("project_search")),
    (
        "secret variables",
        "withheld",
        [("policy/withhold/variables.c", r"if \(!found.kind\)", "if (1)")],
    ),
    (
        "a planted index entry",
        "secrets/test_copies.py::test_a_secret_that_git_lacks_is_withheld_from_a_tracked_file",
        [("policy/withhold/tracked.c", r" && blob_has_secrets\([^;]*;", ";")],
    ),
    (
        "moved secrets",
        "secrets/test_copies.py::test_a_secret_that_was_moved_among_the_packages_is_found_again",
        [("policy/withhold/record.c", r"if \(recalling.lost.count\)", "if (0)")],
    ),
    ("a prefix's parts", "keys", [(INSTALL, r'"bin" : PREFIX_PARTS', '"bin" : "."')]),
    ("another checkout", "keys", [(INSTALL, r"is_in_checkout && !is_command", "0")]),
    (
        "planted links",
        "oncall/test_paths.py::test_a_link_planted_by_an_earlier_run_grants_nothing",
        without_step("links_distrust"),
    ),
    (
        "another sandbox's links",
        "machine/test_found_tools.py::test_what_another_sandbox_planted_opens_nothing",
        [("policy/rules/tools.c", r"if \(top && !path_below", "if (0 && !path_below")],
    ),
    (
        "a prefix's linked parts",
        "machine/test_found_tools.py::test_what_another_sandbox_planted_opens_nothing",
        [(INSTALL, r"!resolved.links.count \|\|", "1 ||")],
    ),
    ("ssh's keys", "keys", [("policy/rules/grants.c", r'!strstr\(text, "PRIVATE KEY"\)', "1")]),
    (
        "the stores' layer",
        "writes",
        [(MOUNTS, r"mount.kind = MOUNT_THROWAWAY", "mount.kind = MOUNT_BIND")],
    ),
    (
        "the placeholder",
        "credentials",
        [
            (KEPT, r"variable_put\(&builder->plan->environment, entry->variable[^;]*;", ""),
            (KEPT, r"\*variable = secrets_replace[^;]*;", ";"),
        ],
    ),
    ("values in profiles", "credentials", without_step("gateway_seal")),
    (
        "unlisted hosts",
        "network",
        [
            (HOSTS, r"\.answer = gateway->otherwise", ".answer = ANSWER_ALLOW"),
            (HOSTS, r"return !is_exact &&", "return 0 &&"),
        ],
    ),
    (
        "private addresses",
        "gateway/exact_name",
        [(HOSTS, r"if \(is_exact && !rule->is_answer\)", "if (1)")],
    ),
    (
        "the name inside",
        "gateway/name_inside",
        [("netns/gateway/connection.c", r"return differs &&", "return 0 &&")],
    ),
    (
        "servers' certificates",
        "gateway/bad_certificate",
        [(HAPROXY, "verify required", "verify none")],
    ),
    ("servers' names", "gateway/bad_certificate", [(HAPROXY, r"sni var\(txn.name\)", "")]),
    ("a credential's paths", "gateway/nowhere_else", [(HAPROXY, r"route->paths.count \?", "0 ?")]),
    ("climbing paths", "gateway/nowhere_else", [(HAPROXY, " !climbs", "")]),
    (
        "a mismatched Host",
        "gateway/nowhere_else",
        [(HAPROXY, r"\{ ssl_fc_sni,lower,strcmp\(txn.name\) eq 0 \}", "")],
    ),
    ("another's login", "gateway/anothers_login", [(HAPROXY, r"str\(foreign\)", "str(https)")]),
    (
        "an earlier login",
        "gateway/earlier_copy",
        [
            (
                "policy/rules/gateway.c",
                r"RULE\(plan->account_dir, ACCESS_HIDDEN",
                "RULE(plan->account_dir, ACCESS_READ_ONLY",
            ),
            ("policy/rules/gateway.c", '"claude codex"', '""'),
        ],
    ),
    ("HAProxy's jail", "gateway/jailed", [("platform/linux/jail.c", r"CLONE_NEWNET \|", "")]),
    ("root's secrets", "keys", [(BASELINE, r'"/etc/shadow ', '"')]),
    ("botmux's secrets", "secrets", without_step("secrets_seal")),
    (
        "the overlays' masks",
        "secrets",
        [("platform/linux/overlay/masks.c", r"masks_fill\(plan, &masks\)", "0")],
    ),
    (
        "masking mounts",
        "hidden",
        [
            (MOUNTS, r"return covers_something\(rule\)", "return 0"),
            ("policy/rules/mounts_lasting.c", r"\thidden_keep\(&lasting\);", ""),
        ],
    ),
    (
        "the cleaned environment",
        "environment",
        [("policy/config/variables.c", r'"LARK_APP_SECRET",', "")],
    ),
    ("read-only mounts", "writes", [(ROOT, r"read_only \? MOUNT_ATTR_RDONLY : 0", "0")]),
    (
        "review's copy",
        "held",
        [
            (
                "platform/linux/overlay/overlay.c",
                r"copy_view\(overlays->plan, mount->path\)",
                "mount->path",
            )
        ],
    ),
    (
        "the overlays",
        "held",
        [
            (
                "platform/linux/overlay/overlay.c",
                r"path_join\(overlay_view\(overlays, layer\),",
                "path_join(layer->path,",
            )
        ],
    ),
    ("git's files", "git", without_step("git_guard")),
    ("unrenamable parents", "git", [(MOUNTS, r"if \(parents_add\(", "if (0 && parents_add(")]),
    (
        "the pid namespaces",
        "processes",
        [
            (LOWER, r'"--unshare-pid", "--as-pid-1", ', ""),
            (LAUNCH, r" \| CLONE_NEWPID", ""),
            (ROOT, r'mount\("proc", "/proc".*== 0', "1"),
        ],
    ),
    ("the IPC namespace", "processes", [(LOWER, r', "--unshare-ipc"', "")]),
    ("the closed first process", "processes", [(LAUNCH, r"DUMPABLE, 0", "DUMPABLE, 1")]),
    (
        "closed descriptors",
        "descriptors",
        [("base/child.c", r"void child_close_from\(int lowest\)\n\{", r"\g<0> return;")],
    ),
    ("dropped capabilities", "privilege", [(LOWER, r'"--cap-drop", "ALL"', '"--cap-add", "ALL"')]),
    (
        "root's setuid files",
        "promises/test_confinement.py::test_root_leaves_no_setuid_file",
        [(LOWER, r"= writes_as_root && !is_shared", "= 0")],
    ),
    ("the keyring filter", "kernel", unfiltered("keyctl")),
    ("the bpf filter", "kernel", unfiltered("bpf")),
    ("the io_uring filter", "kernel", unfiltered("io_uring_setup")),
    ("the cgroup filter", "cgroups", unfiltered("unshare")),
    ("read-only /proc/sys", "kernel", [(LOWER, r"if \(plan->host_uid == 0", "if (0")]),
    (
        "read-only /sys",
        "kernel",
        [(BASELINE, r'"/sys",\s+ACCESS_READ_ONLY', '"/sys", ACCESS_READ_WRITE')],
    ),
    (
        "the few devices",
        "devices",
        [(BASELINE, r'ACCESS_DEVICES(, "the sandbox)', r"ACCESS_READ_WRITE\1")],
    ),
    ("read-only device nodes", "devices", [(MOUNTS, r"plan->host_uid == 0", "0")]),
    ("the terminal filter", "terminal", unfiltered("ioctl")),
    (
        "scoped abstract sockets",
        "sockets",
        [("platform/linux/privileges.c", r"abstract_sockets_scope\(\) < 0", "0")],
    ),
    ("hidden sockets", "sockets", without_step("secrets_seal_sockets")),
    ("the loopback namespace", "network", [(LOWER, r"kind == NETWORK_LOOPBACK", "kind > 9")]),
    (
        "the filtered namespace",
        "network",
        [(LAUNCH, r"setns\(sandbox->netns.fd, CLONE_NEWNET\) < 0", "0")],
    ),
    ("the zones' rules", "network", [("netns/ruleset.c", r"\breject\b[^\\\"]*", "accept")]),
    ("the vsock filter", "network", unfiltered("socket")),
    (
        "the daemon's other files",
        "daemon/test_daemon_grants.py::test_each_row_is_granted_and_no_others",
        [
            (
                "policy/rules/daemon.c",
                r"\tbot_directory_add\(builder\);",
                'builder_add(builder, "/", RULE(builder->data_dir, ACCESS_READ_ONLY, RANK_POLICY,'
                ' "a mutant"), ALWAYS); bot_directory_add(builder);',
            )
        ],
    ),
    (
        "matches at the launch",
        "secrets/test_patterns.py::test_matches_are_hidden",
        without_step("matches_hide"),
    ),
    (
        "later matches",
        "secrets/test_patterns.py::test_later_matches_are_hidden_too",
        [(GUARD, r"plan->patterns.count > 0", "0")],
    ),
    (
        "matches that never land",
        "secrets/test_patterns.py::test_a_match_is_never_copied_in_and_never_lands",
        [("launcher/review/ignore.c", r"match_withhold\(review, change\);", ";")],
    ),
    (
        "masks out of commits",
        "secrets/test_patterns.py::test_no_commit_records_a_mask",
        without_step("git_keep_masks"),
    ),
    (
        "renewed guards",
        "secrets/test_guards.py::test_a_guard_comes_back_with_an_event_and_leaves_no_placeholder",
        [(GUARD, r"guard_renew\(watching->guard, mount\)", "0")],
    ),
    (
        "what git must not obey",
        "secrets/test_guards.py::test_what_git_must_not_obey_goes_at_once",
        [(GUARD, r"forbidden_remove\(path\)", "NULL")],
    ),
    (
        "exact read-only grants",
        "secrets/test_guards.py::test_the_rest_of_a_read_only_grant_stays_live",
        [("policy/rules/mounts_lasting.c", r"if \(wants_entries\(", "if (0 && wants_entries(")],
    ),
]


def mutate(tree, changes):
    originals = {}
    for name, pattern, replacement in changes:
        text = (tree / name).read_text()
        originals.setdefault(name, text)
        changed, count = re.subn(pattern, replacement, text)
        assert count, f"{name} no longer has {pattern}"
        (tree / name).write_text(changed)
    return originals


def suite_fails(tree, tests):
    subprocess.run(
        ["ninja", "-C", tree / "build", "botmux-launch"], check=True, stdout=subprocess.DEVNULL
    )
    folder, _, words = tests.rpartition("/")
    suite = [tests] if "::" in tests else [folder or "promises/test_confinement.py", "-k", words]
    result = subprocess.run(
        [SOURCE / "tests/world.py", sys.executable, "-m", "pytest", "-x", "-q", *suite],
        cwd=SOURCE / "tests/integration",
        env={**os.environ, "LAUNCHER": str(tree / "build/botmux-launch")},
        capture_output=True,
        text=True,
    )
    assert result.returncode in (0, 1), result.stdout
    # A mutant that does not start at all shows nothing about the suite.
    assert "startswith" not in result.stdout.partition("\n>")[2].partition("\n")[0], result.stdout
    return result.returncode == 1


def main(names):
    with tempfile.TemporaryDirectory() as directory:
        tree = Path(directory) / "source"
        shutil.copytree(SOURCE, tree, ignore=shutil.ignore_patterns("build", "build-*", ".git"))
        setup = ["meson", "setup", "-Dwerror=false", "-Dwarning_level=0", tree / "build", tree]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL)
        mutate(tree, UNVERIFIED)
        assert not suite_fails(tree, "test"), "the suite fails with every protection on"
        unnoticed = 0
        for name, tests, changes in MUTANTS:
            if names and name not in names:
                continue
            assert "::" not in tests or not suite_fails(tree, tests), f"{tests} fails as it is"
            originals = mutate(tree, changes)
            noticed = suite_fails(tree, tests)
            print(f"{name:<28}{'noticed' if noticed else 'NOT NOTICED'}", flush=True)
            unnoticed += not noticed
            for file, text in originals.items():
                (tree / file).write_text(text)
    return unnoticed > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
