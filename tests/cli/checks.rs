//! Checks as `loopui check` runs them.

use serde_json::Value;

use crate::support::{CONTRACT, Scratch, is_alive};

fn checked(scratch: &Scratch) -> Vec<Value> {
    let said = scratch.loopui(&["check", "--json"]);
    let status: Value = serde_json::from_str(&said.out).expect(&said.err);
    status["checks"].as_array().unwrap().clone()
}

/// Each row is a check, its result, and a part of its evidence.
#[track_caller]
fn expect(scratch: &Scratch, rows: &[(&str, &str, &str)]) {
    scratch.contract(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
    let checks = checked(scratch);
    assert_eq!(checks.len(), rows.len());
    for (check, (text, result, evidence)) in checks.iter().zip(rows) {
        let told = check["evidence"].as_str().unwrap_or_default();
        assert!(
            check["result"] == *result && told.contains(evidence),
            "{text}: {check}"
        );
    }
}

#[test]
fn a_check_runs_in_the_root_with_no_input_and_its_streams_apart() {
    let scratch = Scratch::new();
    scratch.write("f", "x\nx\n");
    expect(
        &scratch,
        &[
            ("`grep -c y f` = 0", "pass", "0"),
            ("`grep -c x f` = 0", "fail", "got 2, wanted = 0"),
            ("`grep -c y gone` = 0", "fail", "gone"),
            ("`echo warning >&2; echo 3` = 3", "pass", "3"),
            (
                "`echo warning >&2` → empty, contains \"warning\"",
                "pass",
                "",
            ),
            ("`cat` → empty", "pass", ""),
            (
                "`test \"$LOOPUI_INSIDE\" = \"$PWD\" && test -z \"${BASH_ENV:-}\"`",
                "pass",
                "",
            ),
            ("`kill -9 $$` → exit 137", "pass", ""),
            ("`if then`", "fail", "syntax error"),
        ],
    );
}

#[test]
fn what_could_not_run_never_passes() {
    let scratch = Scratch::new();
    scratch.write("plain.sh", "exit 1\n");
    expect(
        &scratch,
        &[
            ("`! no-such-tool`", "fail", "no-such-tool is not on PATH"),
            (
                "`no-such-tool 2>/dev/null | wc -l` = 0",
                "fail",
                "not on PATH",
            ),
            (
                "`echo a | xargs no-such-tool || true`",
                "fail",
                "not on PATH",
            ),
            (
                "`test -z \"$(bash -c no-such-tool)\"`",
                "fail",
                "not on PATH",
            ),
            ("`if no-such-tool; then false; fi`", "fail", "not on PATH"),
            ("`false && no-such-tool`", "fail", "not on PATH"),
            (
                "`echo 'a.c:3:1: error: y' && false && ./a.out` → fails",
                "fail",
                "1 error: a.c:3:1 y",
            ),
            ("`! ./not-yet.sh`", "fail", "./not-yet.sh does not exist"),
            ("`bash not-yet.sh` → fails", "fail", "could not run"),
            ("`./plain.sh` → fails", "fail", "could not run"),
            (
                "`sleep 60` → fails\n  timeout: 200ms",
                "fail",
                "timed out after 200ms",
            ),
        ],
    );
    scratch.contract(&["`touch ran; grep -c x $NOT_SET` = 0", "See `touch ran`"]);
    assert!(
        checked(&scratch)
            .iter()
            .all(|check| check["result"] != "pass")
    );
    assert!(!scratch.has("ran"));
}

#[test]
fn a_program_that_is_optional_or_provided_is_not_missing() {
    let scratch = Scratch::new();
    scratch.write("bin/own-tool", "#!/bin/sh\n");
    scratch.write("activate", "PATH=$PWD/bin:$PATH\n");
    scratch.write("tries.sh", "no-such-tool || true\n");
    scratch.sh("chmod +x bin/own-tool");
    let checks = [
        "`command -v no-such-tool && no-such-tool; true`",
        "`if false; then no-such-tool; fi`",
        "`helper() { true; }; helper`",
        "`PATH=bin:$PATH own-tool`",
        "`. ./activate && own-tool`",
        "`cp bin/own-tool \"$SIDE/bin/copied\" && copied`",
        "`cd bin && ./own-tool`",
        "`bash tries.sh`",
    ];
    expect(&scratch, &checks.map(|check| (check, "pass", "")));
}

#[test]
fn a_command_runs_once_for_all_that_share_it_and_as_often_as_one_repeats() {
    let scratch = Scratch::new();
    let count = "`echo >>runs; wc -l <runs`";
    expect(
        &scratch,
        &[
            (&format!("{count} = 1"), "pass", ""),
            (&format!("{count} ≤ 3\n  repeat: 2"), "pass", ""),
            (
                &format!("{count} ≤ 2\n  repeat: 9"),
                "fail",
                "got 3, wanted ≤ 2 (run 3 of 9)",
            ),
            (&format!("{count} = 2"), "fail", "got 1"),
        ],
    );
    assert_eq!(scratch.read("runs"), "\n\n\n");
}

#[test]
fn a_check_ends_with_its_shell_and_leaves_nothing_running() {
    let scratch = Scratch::new();
    expect(&scratch, &[("`sleep 600 & echo $! >pid`", "pass", "")]);
    assert!(!is_alive(scratch.read("pid").trim().parse().unwrap()));
}

#[test]
fn expectations_see_all_of_a_flood() {
    let lines = "yes | head -c 20000000";
    let line = "head -c 20000000 /dev/zero";
    expect(
        &Scratch::new(),
        &[
            (
                &format!("`{lines}; echo '3 passed in 1s'; {lines}` → passed ≥ 3"),
                "pass",
                "3 passed",
            ),
            (
                &format!("`{line}; printf needle; {line}` → contains \"needle\""),
                "pass",
                "",
            ),
            (
                &format!("`{lines}; echo 'error: lost'; {lines}; false`"),
                "fail",
                "error: lost",
            ),
            ("`yes`\n  timeout: 200ms", "fail", "timed out"),
        ],
    );
}

#[test]
fn a_typed_command_comes_back_from_the_contract() {
    let scratch = Scratch::new();
    let commands = [
        "test `echo 1` = 1 # → exit 3 (x)",
        "echo '``  <!-- x' | grep -c '  '",
        "cat <<E | grep -q Tasks\n## Tasks\n\n\t- [x] C9. \\`true\\`\nE",
    ];
    let checks = commands.iter().flat_map(|command| ["--check", command]);
    scratch
        .loopui(
            &["new", "Goal"]
                .into_iter()
                .chain(checks)
                .collect::<Vec<_>>(),
        )
        .exits(0);
    let checks = checked(&scratch);
    let read: Vec<_> = checks.iter().map(|check| &check["command"]).collect();
    assert_eq!(read, commands, "{}", scratch.read(CONTRACT));
    assert!(checks.iter().all(|check| check["result"] == "pass"));
}

#[test]
fn the_tests_that_an_attempt_traded_are_named() {
    let scratch = Scratch::new();
    let runner = "if [ \"$(cat mode)\" = $1 ]; then echo \"--- PASS: Test$1 (0s)\"; \
                  else echo \"--- FAIL: Test$1 (0s)\"; false; fi";
    scratch.write("t.sh", runner);
    scratch.write("mode", "Old");
    scratch.contract(&["`bash t.sh New`", "`bash t.sh Old`"]);
    scratch.role("build", "echo New >mode");
    scratch.loopui(&["run", "--once"]);
    let report = scratch.loopui(&["report"]);
    report.mentions("fixed TestNew").mentions("broke TestOld");
}
