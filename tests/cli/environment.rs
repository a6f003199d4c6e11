//! A check that fails for want of its environment is not the agent's failure.

use crate::support::{Scratch, exit};

/// Drives with a builder that does nothing of use, and returns the wall and the number of builds.
fn driven(scratch: &Scratch, script: &str) -> (String, usize) {
    scratch.write("t.sh", script);
    scratch
        .contract(&["`sh t.sh`"])
        .role("build", "echo $N >work");
    scratch.run();
    let wall = &scratch.status()["wall"];
    let wall = format!(
        "{} {}",
        wall["kind"].as_str().unwrap(),
        wall["detail"].as_str().unwrap()
    );
    (wall, scratch.turns("build").len())
}

#[test]
fn a_known_runner_that_is_still_missing_is_a_health_wall() {
    for (script, runner) in [
        ("vitest run", "vitest"),
        (
            "echo '/usr/bin/python3: No module named pytest' >&2; exit 1",
            "pytest",
        ),
        (
            "echo 'make: ruff: No such file or directory'; echo 'make: *** [lint] Error 127'; exit 2",
            "ruff",
        ),
        (
            "echo 'error: no such command: `nextest`' >&2; exit 101",
            "nextest",
        ),
    ] {
        assert_eq!(
            driven(&Scratch::new(), script),
            (format!("blocked-health {runner}"), 1)
        );
    }
}

#[test]
fn what_lies_in_an_idle_virtualenv_is_named_with_its_place() {
    let scratch = Scratch::new();
    scratch.write(
        ".venv/lib/python3.11/site-packages/requests/__init__.py",
        "",
    );
    let script = "echo \"ModuleNotFoundError: No module named 'requests'\"; exit 1";
    assert_eq!(
        driven(&scratch, script),
        ("blocked-health requests".into(), 1)
    );
    scratch
        .loopui(&["report"])
        .mentions(".venv, which is not active");
}

#[test]
fn what_the_work_may_yet_provide_is_an_ordinary_failure() {
    for script in [
        "echo \"ModuleNotFoundError: No module named 'weeks'\"; exit 1",
        "my-own-tool",
        "vitest; test -f done",
    ] {
        assert_eq!(
            driven(&Scratch::new(), script).0,
            "no-progress C1",
            "{script}"
        );
    }
}

#[test]
fn a_later_task_may_install_the_runner() {
    let scratch = Scratch::new();
    scratch.write("t.sh", "vitest run");
    scratch.contract(&["`sh t.sh`"]);
    scratch
        .task("a-docs", "`test -f docs`")
        .task("b-install", "C1");
    let install = "printf '#!/bin/sh\\n' >$SIDE/bin/vitest; chmod +x $SIDE/bin/vitest; touch lock";
    scratch.role(
        "build",
        &format!("touch docs; [ $N = 1 ] || {{ {install}; }}"),
    );
    scratch.run().exits(exit::MET);
}

#[test]
fn a_runner_that_never_started_has_shown_no_test_to_fail() {
    let scratch = Scratch::new();
    scratch.write("t.sh", "echo 'python3: No module named pytest' >&2; exit 1");
    scratch.contract(&["`sh t.sh` → fails"]);
    scratch
        .loopui(&["check"])
        .exits(1)
        .mentions("pytest is not found");
}

#[test]
fn a_test_check_with_no_count_is_pointed_out_at_the_start() {
    let scratch = Scratch::new();
    scratch.write(scratch.side.join("bin/just"), "#!/bin/sh\ntest -f done\n");
    scratch.sh("chmod +x $SIDE/bin/just");
    scratch
        .contract(&["`just test`"])
        .role("build", "touch done");
    scratch
        .run()
        .exits(exit::MET)
        .mentions("C1: it gives no test count");
}
