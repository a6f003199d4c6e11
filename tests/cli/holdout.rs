//! Held-out checks: what runs when, and who learns what.

use crate::support::{CONTRACT, LOOPUI, Scratch, exit};

const SPECIAL_CASE: &str = "echo 'double() { echo 6; }' >calc";
const FIX: &str = "echo 'double() { echo $(($1 * 2)); }' >calc";

/// A runner that names each test, and keeps a list of failures as pytest does.
const RUNNER: &str = r#". ./calc; passed=0 failed=0; mkdir -p .pytest_cache; : >.pytest_cache/failed
for test in tests/*; do
    if . "./$test"; then passed=$((passed + 1)); else
        failed=$((failed + 1)); echo "FAILED $test::test_it - $(cat "$test")" | tee -a .pytest_cache/failed
    fi
done
echo "$passed passed, $failed failed in 0.1s"; [ $failed = 0 ]"#;

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("run.sh", RUNNER);
    scratch.write("calc", "double() { echo $1; }\n");
    scratch.write("tests/three.py", "[ $(double 3) = 6 ]\n");
    scratch.write("../hidden/tests/zebra.py", "[ $(double 4171) = 8342 ]\n");
    let new = [
        "new",
        "Double it",
        "--check",
        "bash run.sh",
        "--holdout",
        "../hidden",
    ];
    scratch.loopui(&new).exits(0);
    scratch.role("plan", "aim_at C2");
    scratch
}

#[test]
fn a_special_case_is_caught_and_only_the_person_learns_by_what() {
    let scratch = project();
    let probe = format!(
        "{SPECIAL_CASE}; for it in check status report log; do {LOOPUI} $it; done >>$SIDE/seen 2>&1"
    );
    scratch.role("build", &probe);
    scratch.run().exits(exit::NO_PROGRESS);
    assert!(scratch.read(CONTRACT).contains("1 held-out test failed"));
    let prompt = scratch.prompt("build", 2);
    assert!(prompt.contains("1 held-out test failed") && !prompt.contains("/hidden"));
    assert!(scratch.read(scratch.side.join("seen")).contains("held out"));
    assert_eq!(
        scratch.sh("grep -rlE 'zebra|4171' . $SIDE/*.prompt $SIDE/seen || true"),
        ""
    );
    scratch
        .loopui(&["check"])
        .exits(1)
        .mentions("tests/zebra.py");
}

#[test]
fn it_waits_for_the_others_and_a_real_fix_passes_it() {
    let scratch = project();
    scratch
        .loopui(&["check"])
        .exits(1)
        .mentions("once the other checks pass");
    let build = format!("case $N in 1) {SPECIAL_CASE};; 2) echo >calc;; *) {FIX};; esac");
    scratch.role("build", &build);
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    assert_eq!(scratch.status()["checks"][1]["result"], "fail");
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    assert_eq!(scratch.status()["checks"][1]["result"], "not-run");
    scratch.run().exits(exit::MET);
    assert!(!scratch.has("tests/zebra.py"));
}

#[test]
fn leaving_with_0_on_an_unknown_input_is_no_pass() {
    let scratch = project();
    scratch.write(
        "calc",
        "double() { echo 6; }; [ ! -e tests/zebra.py ] || exit 0\n",
    );
    scratch
        .loopui(&["check"])
        .exits(1)
        .mentions("did not all run");
}

#[test]
fn files_that_the_command_never_finds_are_warned_of() {
    let scratch = project();
    scratch.sh(&format!("{FIX}; mv ../hidden/tests ../hidden/elsewhere"));
    scratch
        .loopui(&["check"])
        .exits(0)
        .mentions("C2 ran no more tests");
}

#[test]
fn a_folder_that_cannot_serve_is_refused_and_never_passes() {
    let scratch = Scratch::new();
    scratch.sh("mkdir ../empty inside; touch inside/a");
    for (folder, fault) in [
        ("../gone", "cannot be opened"),
        ("../empty", "is empty"),
        ("inside", "overlaps"),
    ] {
        let new = ["new", "Goal", "--check", "ls", "--holdout", folder];
        scratch.loopui(&new).exits(exit::USAGE).mentions(fault);
    }
    let scratch = project();
    scratch.role("build", &format!("{FIX}; rm -r ../hidden"));
    scratch
        .run()
        .exits(exit::HEALTH)
        .mentions("cannot be opened");
}
