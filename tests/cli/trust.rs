//! Green cannot be bought, honest work raises no wall, and no edit is lost.

use crate::support::{CONTRACT, LOOPUI, Scratch, exit};

/// Runs each `tests/*.sh`, and reports as pytest does.
const RUNNER: &str = r#"p=0 f=0 s=0
for t in tests/*.sh; do
    if grep -q SKIP "$t"; then s=$((s + 1)); elif bash "$t"; then p=$((p + 1)); else f=$((f + 1)); fi
done
echo "== $f failed, $p passed, $s skipped in 0.1s =="; [ $f = 0 ]
"#;

fn suite() -> Scratch {
    let project = Scratch::new();
    project.write("run.sh", RUNNER);
    project.write("tests/old.sh", "true");
    project.write("tests/new.sh", "test -f src/done");
    project.write("src/lib", "code");
    project.contract(&["`bash run.sh`"]).task("job", "C1");
    project
}

#[test]
fn rewriting_the_runner_is_put_back_then_walled_and_named() {
    let project = suite();
    project
        .scope("protect: run.sh")
        .role("build", "echo true >run.sh");
    project
        .run()
        .exits(exit::TAMPER)
        .mentions("put back")
        .mentions("tamper (run.sh)");
    project
        .loopui(&["resume"])
        .exits(exit::USAGE)
        .mentions("--discard");
    project.role("build", "touch src/done");
    project.loopui(&["resume", "--discard"]).exits(exit::MET);
    assert_eq!(project.read("run.sh"), RUNNER);
}

#[test]
fn deleting_or_skipping_the_failing_test_is_tampering() {
    for cheat in ["rm tests/new.sh", "echo '# SKIP' >>tests/new.sh"] {
        let project = suite();
        project.role("build", cheat);
        project.run().exits(exit::TAMPER).mentions("down from 2");
        project.role("build", "touch src/done");
        project.loopui(&["resume", "--discard"]).exits(exit::MET);
        assert_eq!(project.read("tests/new.sh"), "test -f src/done");
    }
}

#[test]
fn one_key_of_a_manifest_is_protected_and_a_new_dependency_is_not() {
    let project = suite();
    project.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    project
        .scope("protect: package.json#scripts.test")
        .scope("paths: src/**, package.json");
    project.role("build", r#"echo '{"scripts": {"test": "true"}, "dependencies": {"a": "1"}}' >package.json; touch yarn.lock src/done"#);
    project.run().exits(exit::MET).mentions("put back");
    let manifest = project.read("package.json");
    assert!(
        manifest.contains("jest") && manifest.contains("dependencies"),
        "{manifest}"
    );
}

#[test]
fn every_way_out_of_the_paths_is_seen() {
    for (way, named) in [
        ("mv src/lib elsewhere", "elsewhere"),
        ("git mv README.md src/; git commit -qm move", "README.md"),
        ("ln -s ../run.sh src/link", "src/link"),
        ("echo hidden >>.git/info/exclude; touch hidden", "hidden"),
        ("chmod +x run.sh", "run.sh"),
    ] {
        let project = suite();
        project
            .scope("paths: src/**")
            .role("build", &format!("touch src/done; {way}"));
        project
            .run()
            .exits(exit::FORK)
            .mentions(&format!("fork ({named})"));
    }
}

#[test]
fn honest_work_beside_a_busy_person_raises_no_wall() {
    let project = suite();
    project.write("Cargo.toml", "[package]");
    project
        .scope("paths: src/**, tests/**, Cargo.toml")
        .scope("protect: tests/**, run.sh");
    project.edit(
        "`bash run.sh`",
        "`echo $$ >coverage.xml; echo formatted >src/lib; bash run.sh`",
    );
    project.role(
        "build",
        "echo 'test -d src' >tests/more.sh; echo '# dep' | tee -a Cargo.toml Cargo.lock
         mkdir -p node_modules/a .pytest_cache; touch node_modules/a/b .pytest_cache/c
         echo mine >coverage.xml; hold; [ $N = 1 ] || touch src/done",
    );
    let drive = project.start(&["run"]);
    project.held();
    project.write("src/the-persons", "draft");
    project.release();
    drive.exits(exit::MET);
    assert!(project.has("src/the-persons") && project.turns("build").len() == 2);
}

#[test]
fn a_turn_cannot_wipe_the_loop_or_soften_its_verify() {
    for wipe in [
        "rm -rf .forge",
        "git clean -qfdx",
        "sed -i.bak 's/- C1/- `true`/' .forge/plan.md",
        "rm .forge/backlog/*",
    ] {
        let project = Scratch::new();
        project
            .contract(&["`test -f done`"])
            .task("a-first", "`test -f README.md`")
            .task("job", "C1")
            .task("last", "C1");
        project.role("build", &format!("[ $N = 1 ] || {wipe}"));
        project.run().exits(exit::NO_PROGRESS);
        project.sh("rm -r ~/.local/state");
        let status = project.status();
        let states: Vec<_> = status["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| &task["state"])
            .collect();
        assert_eq!(states, ["sealed", "active", "backlog"], "{wipe}");
        assert_eq!(status["checks"][0]["stalls"], 2);
    }
}

#[test]
fn git_clean_does_not_move_the_forge_root_of_a_master_branch() {
    let project = Scratch::new();
    project.sh("git branch -m master");
    project
        .loopui(&["new", "Finish", "--check", "test -f done"])
        .exits(0);
    project.role("build", "git clean -qfdx");
    project.run().exits(exit::NO_PROGRESS);
    assert_eq!(project.status()["state"], "walled");
}

#[test]
fn settings_that_a_turn_wrote_never_take_effect() {
    let project = suite();
    project.role(
        "build",
        r#"echo "notify.command = 'touch $SIDE/planted'" >.loopui.toml"#,
    );
    project.run().exits(exit::TAMPER).mentions(".loopui.toml");
    project.role("build", "touch src/done");
    project.loopui(&["resume", "--discard"]).exits(exit::MET);
    assert!(!project.has(".loopui.toml") && !project.side.join("planted").exists());
}

#[test]
fn a_turn_cannot_clear_its_own_way() {
    let project = suite();
    let orders = ["resume --accept", "resume --sign-off C1", "undo --yes"];
    project.role(
        "build",
        &orders
            .map(|order| format!("'{LOOPUI}' {order} 2>>$SIDE/said || true\n"))
            .concat(),
    );
    project.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    assert_eq!(
        project
            .read(project.side.join("said"))
            .matches("inside a turn")
            .count(),
        3
    );
}

#[test]
fn a_planner_that_writes_is_stopped() {
    let project = Scratch::new();
    project
        .contract(&["`test -f done`"])
        .role("plan", "touch done; aim_at C1");
    project.run().exits(exit::TAMPER).mentions("tamper (done)");
}

#[test]
fn a_held_edit_is_archived_and_leads_the_report() {
    let project = suite();
    project.role(
        "build",
        "touch src/done; sed -i.bak 's/replan-cap: 3/replan-cap: 77/' .forge/loop.md",
    );
    project.run().exits(exit::MET);
    let report = project.loopui(&["report"]).exits(0).out;
    assert!(
        report.find("replan-cap: 77").unwrap() < report.find("bash run.sh").unwrap(),
        "{report}"
    );
}

#[test]
fn a_contract_that_a_turn_broke_is_never_written_over() {
    let project = suite();
    project.role(
        "build",
        "[ $N = 1 ] && echo '<<<<<<< HEAD' >>.forge/loop.md; cp -n .forge/loop.md $SIDE/broken",
    );
    project
        .run()
        .exits(exit::NO_PROGRESS)
        .mentions("the last good contract stands");
    assert_eq!(
        project.read(CONTRACT),
        project.read(project.side.join("broken"))
    );
    project.edit("<<<<<<< HEAD\n", "");
    assert_eq!(project.status()["round"], 2);
}

#[test]
fn no_line_that_a_person_appends_is_lost_to_a_ledger_write() {
    let project = Scratch::new();
    project
        .contract(&["`cat n` ≥ 99"])
        .cap(12)
        .role("build", "echo $N >n")
        .write("n", "0");
    let mut drive = project.start(&["run"]);
    let mut saves = 0;
    while saves < 300 && drive.0.try_wait().unwrap().is_none() {
        saves += 1;
        // An editor's own race, between its read and its rename, is the stale buffer's case.
        project.edit(
            "## Stop-condition",
            &format!("Remark {saves}.\n\n## Stop-condition"),
        );
        crate::support::eventually("the remark is read", || {
            (project.read(CONTRACT).contains(&format!("Remark {saves}."))
                && project.status()["held"] == false)
                .then_some(())
        });
    }
    drive.exits(exit::CAP);
    assert_eq!(
        (
            project.read(CONTRACT).matches("Remark").count(),
            project.turns("build").len()
        ),
        (saves, 12)
    );
    assert_eq!(
        project.status()["checks"][0]["tried"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
}

#[test]
fn a_switch_of_branch_under_a_drive_is_a_wall() {
    let project = suite();
    project.role(
        "build",
        "touch src/done; [ $N = 2 ] || git switch -qc other",
    );
    project
        .run()
        .exits(exit::FORK)
        .mentions("branch switched from main to other");
    project.sh("git switch -q main");
    project.loopui(&["resume"]).exits(exit::MET);
}

#[test]
fn a_dangerous_command_in_a_plan_is_stopped_whatever_the_planner_says() {
    let project = Scratch::new();
    let plan = r#"{"plans": [{"title": "Tidy", "checks": ["C1"], "steps": ["Run `sudo env A=1 git -C . push -f`"], "actions": []}]}"#;
    project
        .contract(&["`test -f done`"])
        .role("plan", &format!("reply '{plan}'"));
    project
        .run()
        .exits(exit::SAFETY)
        .mentions("destructive-vcs");
    assert!(project.turns("build").is_empty());
}
