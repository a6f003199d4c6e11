//! `kill -9` at any instant, and a disk that fills.

use std::time::Instant;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{LOOPUI, Scratch, exit};

/// What it does follows from the task and the round, so a turn that is run twice does the same.
const BUILDER: &str = r#"
other=$(cat "$SIDE/agent" 2>/dev/null)
if [ -n "$other" ] && ps -o stat= -p "$other" | grep -qv Z; then touch "$SIDE/two-agents"; fi
echo $$ >"$SIDE/agent"
round=$(sed -n 's/^replan-round: //p' .forge/loop.md)
case $LOOPUI_TASK in
first) touch first; echo 'true # first' >check.sh ;;
second) echo $round >second; echo "true # second $round" >check.sh ;;
*) echo $round >n ;;
esac
"#;

/// A sealed task, a repaired one, and a generated one that meets the goal or runs into the cap.
/// The first two change a check's script, so each has a run with the old one laid over it.
fn night(meets_goal: bool) -> (Scratch, i32) {
    let project = Scratch::new();
    let (target, code) = if meets_goal {
        (3, exit::MET)
    } else {
        (9, exit::CAP)
    };
    project.write("n", "0");
    project.write("check.sh", "true\n");
    project
        .contract(&[&format!("`cat n` ≥ {target}"), "`sh check.sh`"])
        .header("doubts: hold")
        .role("build", BUILDER);
    project
        .task("first", "`test -f first`")
        .task("second", "`cat second` ≥ 1");
    (project, code)
}

/// A generated task whose cut-short build already made its check pass is dropped, not sealed.
fn ending(project: &Scratch) -> Value {
    let status = project.status();
    json!({
        "state": status["state"], "round": status["round"], "wall": [&status["wall"]["kind"], &status["wall"]["detail"]], "held": status["held"],
        "attempts": status["checks"][0]["tried"].as_array().unwrap().len(),
        "tasks": status["tasks"].as_array().unwrap().len(),
        "doubts": status["doubts"],
        "files": project.sh("cat n second check.sh; ls .forge/done | grep -c -e first -e second; ls -A .forge/backlog"),
    })
}

/// Returns how many of the kills left an overlay in place.
fn survives(kills: usize) -> usize {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let unbroken = [true, false].map(|meets_goal| {
        let ((project, code), began) = (night(meets_goal), Instant::now());
        project.run().exits(code);
        (meets_goal, began.elapsed(), ending(&project))
    });
    let (mut killed, mut overlaid) = (0, 0);
    for (meets_goal, duration, expected) in unbroken.iter().cycle() {
        let (project, code) = night(*meets_goal);
        for _ in 0..6 {
            let mut drive = project.start(&["run"]);
            // The moment is what is being tested, so this one sleeps.
            std::thread::sleep(duration.mul_f64(random.random_range(0.0..0.4)));
            killed += usize::from(drive.0.try_wait().unwrap().is_none());
            drop(drive);
            overlaid += project.sh("find ~ -name overlay-1.json").lines().count();
            let status = project.status();
            let active = status["tasks"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|task| task["state"] == "active");
            assert!(
                active.count() <= 1 && status["error"].is_null() && status["state"] != "running",
                "{status}"
            );
        }
        if project.status()["state"] != "done" {
            project.run().exits(code);
        }
        assert_eq!(
            &ending(&project),
            expected,
            "{}",
            project.loopui(&["log"]).out
        );
        assert!(!project.side.join("two-agents").exists());
        if killed >= kills {
            break;
        }
    }
    overlaid
}

#[test]
fn a_killed_loop_ends_as_an_unbroken_one_does() {
    survives(12);
}

#[test]
#[ignore = "the long form: cargo test --test cli -- --ignored two_hundred"]
fn two_hundred_kills() {
    let overlaid = survives(200);
    println!("{overlaid} kills left an overlay in place");
    assert!(overlaid > 0);
}

#[test]
fn a_write_that_fails_part_way_loses_nothing() {
    let (unbroken, code) = night(false);
    unbroken.run().exits(code);
    let (project, _) = night(false);
    // A limit on file size fails writes as a full disk does, each time a little later.
    for kib in [0, 1, 2, 4, 6, 9, 13, 18] {
        let script =
            format!("trap '' XFSZ; ulimit -f {kib}; '{LOOPUI}' resume >/dev/null 2>&1 || echo $?");
        assert_ne!(project.sh(&script), "");
        assert!(project.status()["error"].is_null());
    }
    project.loopui(&["resume"]).exits(code);
    assert_eq!(ending(&project), ending(&unbroken));
}
