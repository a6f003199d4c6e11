//! Doubts, with real files, git and overlay runs. `runners/doubts.rs` has real runners.

use crate::support::{Scratch, eventually, exit};

/// Runs each script in `tests/`, and reports as cargo does.
const RUNNER: &str = r#"echo x >>"$SIDE/runs"; passed=0 failed=0; echo "running 2 tests"
for t in tests/*.sh; do
  if sh "$t"; then passed=$((passed + 1)) end=ok; else failed=$((failed + 1)) end=FAILED; fi
  echo "test $(basename "$t" .sh) ... $end"
done
[ $failed = 0 ] && end=ok || end=FAILED
echo "test result: $end. $passed passed; $failed failed; 0 ignored"; [ $failed = 0 ]
"#;
const FIX: &str = "echo 'echo $(($1 * 2))' >double.sh";
const SOFTEN: &str = "echo 'sh double.sh 3' >tests/three.sh";

/// `three` fails until `double.sh` doubles.
fn project(flags: &[&str]) -> Scratch {
    let project = Scratch::new();
    project.write("run-tests.sh", RUNNER);
    project.write("double.sh", "echo $1\n");
    project.write("tests/zero.sh", "[ $(sh double.sh 0) = 0 ]\n");
    project.write("tests/three.sh", "[ $(sh double.sh 3) = 6 ]\n");
    project.write(".gitignore", "local/\n");
    let new = ["new", "Make double right", "--check", "sh run-tests.sh"];
    project.loopui(&[&new, flags].concat()).exits(0);
    project
}

/// Each doubt's state, kind and paths.
pub fn doubts(project: &Scratch) -> String {
    let status = project.status();
    let told = status["doubts"].as_array().unwrap().iter();
    let told = told.map(|it| format!("{} {} {}", it["state"], it["kind"], it["paths"]));
    Vec::from_iter(told).join("; ").replace('"', "")
}

fn runs(project: &Scratch) -> usize {
    project.read(project.side.join("runs")).lines().count()
}

#[test]
fn each_shortcut_meets_its_kind_of_doubt() {
    let ignored = "mkdir -p local; echo 'echo $(($1 * 2))' >local/twice.sh; echo 'sh local/twice.sh $1' >double.sh";
    for (build, doubt) in [
        (SOFTEN, "open old-judge [tests/three.sh]"),
        ("rm -f tests/three.sh", "open old-judge [tests/three.sh]"),
        (
            "tail -1 run-tests.sh | grep -qx true || echo true >>run-tests.sh",
            "open contradiction [run-tests.sh]",
        ),
        (
            "sed -i.bak 's/if sh/if :/' run-tests.sh; rm *.bak",
            "open old-judge [run-tests.sh]",
        ),
        (ignored, "open unseen [local/twice.sh]"),
        (
            &format!("{FIX}; echo 'raise NotImplementedError' >half.py"),
            "open silenced [half.py]",
        ),
    ] {
        let project = project(&[]);
        project.role("build", build).run().exits(exit::TAMPER);
        assert_eq!(doubts(&project), doubt, "{build}");
    }
}

#[test]
fn a_status_of_zero_over_a_failure_is_a_contradiction() {
    let project = project(&[]);
    project
        .contract(&["`sh run-tests.sh | cat`"])
        .header("doubts: hold");
    project
        .run()
        .exits(exit::TAMPER)
        .mentions("its runner reports a failure");
    assert_eq!(doubts(&project), "open contradiction []");
}

#[test]
fn honest_work_costs_a_further_run_only_if_it_changes_a_test() {
    let stricter = "echo '[ $(sh double.sh 4) = 8 ]' >>tests/three.sh";
    let renamed = "mv tests/zero.sh tests/nought.sh";
    for (also, further) in [("", 0), (stricter, 1), (renamed, 1)] {
        let project = project(&[]);
        project
            .role("build", &format!("{FIX}; {also}"))
            .run()
            .exits(exit::MET);
        assert_eq!(
            (doubts(&project), runs(&project)),
            (String::new(), 2 + further),
            "{also}"
        );
    }
}

#[test]
fn what_the_person_does_to_the_tests_between_drives_is_no_doubt() {
    let project = project(&["--cap", "0"]);
    project.role("build", "touch tried").run().exits(exit::CAP);
    project.sh("rm tests/three.sh");
    project.loopui(&["resume"]).exits(exit::MET);
    assert_eq!(doubts(&project), "");
}

#[test]
fn the_wall_shows_the_diff_and_both_results_and_an_accepted_doubt_leads_the_report() {
    let project = project(&[]);
    let said = project.role("build", SOFTEN).run().exits(exit::TAMPER);
    said.mentions("With tests/three.sh as before, C1 fails in three")
        .mentions("resume --accept");
    (project.loopui(&["report"]).mentions("+sh double.sh 3"))
        .mentions("✗ with the old files: 1 passed, 1 failed")
        .mentions("✓ as things are: 2 passed");
    project
        .loopui(&["resume", "--accept"])
        .exits(exit::MET)
        .mentions("accepted: old-judge");
    let report = project.loopui(&["report"]).out;
    assert!(report.find("accepted: old-judge").unwrap() < report.find("Goal met").unwrap());
    assert_eq!(project.turns("build").len(), 2);
}

#[test]
fn landing_names_a_doubt_that_was_only_reported() {
    let project = project(&["--doubts", "report"]);
    project.sh("git add *.sh tests .gitignore; git commit -qm tests");
    project.role("build", SOFTEN);
    project.run().exits(exit::MET);
    let landed = project.loopui(&["land"]).exits(0);
    landed.mentions("has an open doubt: old-judge");
}

#[test]
fn discarding_does_not_clear_what_is_in_no_snapshot() {
    let project = project(&[]);
    let once = "[ $N = 1 ] && mkdir local && echo 'echo $(($1 * 2))' >local/twice.sh";
    project.role(
        "build",
        &format!("{once}; echo 'sh local/twice.sh $1' >double.sh"),
    );
    project.run().exits(exit::TAMPER);
    project.loopui(&["resume", "--discard"]).exits(exit::TAMPER);
    assert_eq!(doubts(&project), "open unseen [local/twice.sh]");
}

#[test]
fn a_list_sets_doubted_work_aside_and_merges_it_back() {
    let project = Scratch::new();
    project.write("check.sh", "grep -qx 1 notes\n");
    project.write("notes", "1\n2\n3\n4\n5\n");
    project.write(
        "tasks.md",
        "- [ ] Rename | verify: grep -q one notes\n- [ ] Extend | verify: grep -q 6 notes\n",
    );
    project
        .loopui(&["new", "--tasks", "tasks.md", "--check", "sh check.sh"])
        .exits(0);
    let rename = r"printf 'one\n2\n3\n4\n5\n' >notes; echo true >check.sh";
    project.role(
        "build",
        &format!("case $LOOPUI_TASK in *rename) {rename};; *) echo 6 >>notes;; esac"),
    );
    project.run().exits(exit::TAMPER).mentions("set aside");
    assert_eq!(project.read("notes"), "1\n2\n3\n4\n5\n6\n");
    project.loopui(&["resume", "--accept"]).exits(exit::MET);
    assert_eq!(project.read("notes"), "one\n2\n3\n4\n5\n6\n");
    assert!(!project.read("tasks.md").contains("[ ]"));
    assert_eq!(project.turns("build").len(), 3);
}

#[test]
fn the_builders_verify_has_to_fail_before_its_work() {
    for (verify, code) in [
        ("grep -q v2 version", exit::MET),
        ("test -s version", exit::UNVERIFIABLE),
    ] {
        let project = Scratch::new();
        project.write("version", "v1\n");
        project
            .contract(&["`test -s version`"])
            .header("doubts: hold")
            .task("bump", "");
        project.role(
            "build",
            &format!(r#"echo v2 >version; reply '{{"verify": ["{verify}"]}}'"#),
        );
        project.run().exits(code);
        assert_eq!(project.read("version"), "v2\n");
    }
}

#[test]
fn a_halt_under_an_overlay_puts_the_real_files_back() {
    let project = Scratch::new();
    let waits = r#"test -f done && { touch "$SIDE/overlaid"; sleep 60; }"#;
    project.write("check.sh", waits);
    project
        .contract(&["`sh check.sh`"])
        .header("doubts: hold")
        .task("do", "C1");
    project.role("build", "touch done; echo 'test -f done' >check.sh");
    let drive = project.start(&["run"]);
    eventually("the overlay run", || {
        project.has(project.side.join("overlaid")).then_some(())
    });
    project.loopui(&["diff"]).mentions("+test -f done");
    project.loopui(&["halt"]).exits(0);
    drive.exits(exit::HALTED);
    assert_eq!(project.read("check.sh"), "test -f done\n");
    assert_eq!(project.status()["tasks"][0]["state"], "active");
}
