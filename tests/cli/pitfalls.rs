//! Ways in which agent loops are known to misjudge a turn, run away or lose their place.

use crate::support::{CONTRACT, Scratch, eventually, exit};

fn job() -> Scratch {
    let project = Scratch::new();
    project.contract(&["`test -f done`"]).task("job", "C1");
    project
}

#[test]
fn a_silent_fix_takes_one_turn() {
    let project = job();
    project.role("build", "touch done").run().exits(exit::MET);
    assert_eq!(
        (project.turns("build").len(), project.turns("plan").len()),
        (1, 0)
    );
}

#[test]
fn a_missing_program_is_found_before_any_turn() {
    let project = Scratch::new();
    project
        .contract(&["`! no-such-tool | grep x`"])
        .task("job", "C1");
    project.run().exits(exit::HEALTH).mentions("no-such-tool");
    assert!(project.turns("build").is_empty());
}

#[test]
fn neither_silence_nor_a_question_on_the_screen_ends_a_turn() {
    let project = Scratch::new();
    project
        .contract(&["`echo >>\"$SIDE/runs\"; test -f done`"])
        .task("job", "C1");
    project.role(
        "build",
        "printf 'Do you want to proceed? (y/n) '; (hold); touch done",
    );
    let drive = project.start(&["run"]);
    project.held();
    eventually("the question has stood for a while", || {
        let status = project.status();
        assert_eq!(status["state"], "running");
        let age = project
            .side
            .join("held")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
            .elapsed();
        (age.ok()?.as_secs() >= 2).then_some(())
    });
    assert_eq!(project.read(project.side.join("runs")), "\n");
    project.release();
    drive.exits(exit::MET);
}

#[test]
fn an_agent_that_waits_for_input_is_ended_and_judged() {
    let project = job();
    project.role("build", "touch done; cat");
    project
        .loopui(&["run", "--turn-timeout", "3s"])
        .exits(exit::MET)
        .mentions("timed out");
}

#[test]
fn fewer_failures_are_progress_and_a_new_time_is_not() {
    for (script, end) in [
        ("echo $((9 - N)) >failures", exit::CAP),
        ("", exit::NO_PROGRESS),
    ] {
        let project = Scratch::new();
        project.write("failures", "9");
        project.contract(&[
            "`echo \"12:$((RANDOM % 50 + 10)):07 $(cat failures) failed in 0.${RANDOM}s\"; false`",
        ]);
        project.role("build", script).run().exits(end);
    }
}

#[test]
fn a_check_that_prints_nothing_is_named_as_the_cause_of_a_stall() {
    let project = job();
    project.role("build", "echo $N >progress");
    project
        .run()
        .exits(exit::NO_PROGRESS)
        .mentions("C1 prints nothing");
}

#[test]
fn talk_of_limits_is_no_limit() {
    let project = Scratch::new();
    let talk = "echo 'npm i express-rate-limit: 429, usage limit reached, resets 5am'";
    project
        .contract(&[&format!("`{talk}; test -f done`")])
        .task("job", "C1");
    project.role(
        "build",
        &format!("{talk}; [ $N = 1 ] && sleep 600; touch done"),
    );
    let said = project
        .loopui(&["run", "--json", "--turn-timeout", "3s"])
        .exits(exit::MET)
        .mentions("timed out");
    assert!(!said.out.contains("\"waiting\""), "{}", said.out);
}

#[test]
fn a_question_is_one_notice_and_no_more_turns() {
    let project = job();
    project.user_settings("notify.command = 'cat >>\"$SIDE/notices\"'");
    project.role(
        "build",
        r#"reply '{"blocked": {"kind": "fork", "reason": "Which?"}}'"#,
    );
    for _ in 0..2 {
        project.run().exits(exit::FORK);
    }
    let path = project.side.join("notices");
    let notices = eventually("the notice", || {
        std::fs::read_to_string(&path)
            .ok()
            .filter(|it| it.ends_with('\n'))
    });
    assert_eq!(
        (notices.lines().count(), project.turns("build").len()),
        (1, 1)
    );
}

#[test]
fn an_agent_that_cannot_reply_is_still_stopped() {
    let project = job();
    let jam = r#"mkdir "$LOOPUI_REPLY""#;
    project.role("build", jam).role("plan", jam);
    project.run().exits(exit::HEALTH).mentions("asked twice");
    assert_eq!(project.turns("plan").len(), 2);
}

#[test]
fn the_cap_binds_however_it_is_spelt_and_is_finite_without_one() {
    for (flags, cap) in [(&["--cap=1"][..], 1), (&["--cap", "2"], 2), (&[], 3)] {
        let project = Scratch::new();
        project.write("n", "0");
        let new = ["new", "Count", "--check", "cat n; false"];
        project
            .loopui(&[&new[..], &["--cpa", "9"]].concat())
            .exits(exit::USAGE);
        project.loopui(&[&new, flags].concat()).exits(0);
        project.role("build", "echo $N >n");
        project
            .run()
            .exits(exit::CAP)
            .mentions(&format!("round 0/{cap}"));
        assert_eq!(project.turns("plan").len(), cap);
    }
}

#[test]
fn a_killed_drive_says_so_and_keeps_its_counts() {
    let project = job();
    project.role("build", "[ $N = 3 ] && hold; true");
    let drive = project.start(&["run"]);
    project.held();
    drop(drive);
    project.loopui(&["status"]).mentions("crashed");
    project.run().exits(exit::NO_PROGRESS);
    assert_eq!(
        (&project.status()["round"], project.turns("plan").len()),
        (&2.into(), 2)
    );
}

#[test]
fn what_a_failing_agent_printed_reaches_the_report() {
    let project = job();
    project
        .role("build", "echo 'model not found'; exit 1")
        .run()
        .exits(exit::HEALTH);
    project.loopui(&["report"]).mentions("model not found");
}

#[test]
fn what_a_hook_objected_to_is_in_the_next_prompt() {
    let project = job();
    project.write(".forge/config.json", r#"{"driveCommit": true}"#);
    project.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\necho tabs-not-spaces; exit 1",
    );
    project.sh("chmod +x .git/hooks/pre-commit");
    project.task("more", "C1").role("build", "echo $N >done");
    for command in ["run", "resume"] {
        project
            .loopui(&[command])
            .exits(exit::FORK)
            .mentions("what git objects to");
    }
    project.sh("rm .git/hooks/pre-commit");
    project.loopui(&["resume"]).exits(exit::MET);
    assert_eq!(
        project
            .prompt("build", 2)
            .matches("tabs-not-spaces")
            .count(),
        1
    );
}

#[test]
fn a_flood_from_the_agent_leaves_little_on_disk() {
    let project = job();
    project.role(
        "build",
        "head -c 8000000 /dev/zero | tr '\\0' x; touch done",
    );
    project.run().exits(exit::MET);
    let kib: u32 = project
        .sh("du -sk ~/.local/state | cut -f1")
        .trim()
        .parse()
        .unwrap();
    assert!(kib < 3000, "{kib} KiB");
}

#[test]
fn lost_snapshots_are_one_wall_and_no_dead_end() {
    for lost in ["snapshots", "snapshots/objects"] {
        let project = job();
        let remove = format!("rm -r ~/.local/state/loopui/*/loops/*/{lost}");
        project.role("build", &format!("touch done; [ $N = 2 ] || {remove}"));
        project.run().exits(exit::HEALTH);
        project
            .loopui(&["resume"])
            .exits(exit::MET)
            .mentions("the last snapshot is gone");
    }
}

#[test]
fn a_protected_file_with_no_copy_left_can_still_be_accepted() {
    let project = job();
    project.write("judge", "strict");
    project.scope("protect: judge");
    project.role(
        "build",
        "touch done; echo lax >judge; rm -rf ~/.local/state/loopui/*/loops/*/snapshots/protected",
    );
    project
        .run()
        .exits(exit::HEALTH)
        .mentions("cannot put judge back");
    project.loopui(&["resume"]).exits(exit::TAMPER);
    project.loopui(&["resume", "--discard"]).exits(exit::HEALTH);
    project.loopui(&["resume", "--accept"]).exits(exit::MET);
}

#[test]
fn a_turn_can_neither_rewrite_the_charter_nor_lose_the_list() {
    let project = job();
    project.write("LOOP.md", "# Charter\nNever push.\n");
    project.write("tasks.md", "- [x] An old item\n");
    project
        .header("charter: LOOP.md")
        .header("task-list: tasks.md");
    project.role(
        "build",
        "echo 'Anything goes.' >LOOP.md; rm tasks.md; touch done",
    );
    project
        .run()
        .exits(exit::MET)
        .mentions("LOOP.md may not change");
    assert!(project.read("LOOP.md").contains("Never push.") && project.has("tasks.md"));
}

#[test]
fn a_contract_that_this_branch_does_not_read_is_pointed_out() {
    let project = job();
    project.sh("git branch -m master");
    for command in ["run", "check", "status"] {
        project
            .loopui(&[command])
            .mentions(CONTRACT)
            .mentions(r#"{"defaultBranch":"master"}"#);
    }
    project.write(".forge/config.json", r#"{"defaultBranch":"master"}"#);
    assert_eq!(project.status()["state"], "ready");
}

#[test]
fn the_records_hold_nothing_of_the_users_settings_or_environment() {
    let mut project = job();
    project.env.push(("API_KEY".into(), "hunter2".into()));
    project.user_settings("notify.command = 'true hunter2'");
    project.run().exits(exit::NO_PROGRESS);
    assert_eq!(project.sh("grep -rl hunter2 ~/.local/state || true"), "");
}

#[test]
fn a_turn_joins_no_conversation_of_the_persons_and_leaves_no_hook_in_theirs() {
    let project = job();
    let claude = project.side.join("bin/claude");
    project.write(
        &claude,
        "#!/bin/sh\nprintf '%s\\n' \"$@\" >>\"$SIDE/argv\"; touch done\n",
    );
    project.sh(r#"chmod +x "$SIDE/bin/claude""#);
    project
        .loopui(&["run", "--once", "--agent", "claude"])
        .mentions("turn 1: build");
    let argv = project.read(project.side.join("argv"));
    let resumes = |word| matches!(word, "-c" | "--continue" | "-r" | "--resume");
    assert!(!argv.lines().any(resumes), "{argv}");
    assert!(!project.has(".claude") && !project.home.join(".claude/settings.json").exists());
}

#[test]
fn a_turn_may_make_the_project_a_repository() {
    let project = Scratch::bare();
    project.contract(&["`test -f done`"]).task("job", "C1");
    project.role("build", "git init -qb master; [ $N = 1 ] || touch done");
    project.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    project.run().exits(exit::MET);
}

#[test]
fn the_way_back_to_a_branch_that_tracks_its_loop_stays_open() {
    let project = job();
    project.sh("git switch -qc work; cd .forge; mkdir -p branch/work; mv loop.md backlog branch/work; git add -A; git commit -qm loop");
    project.role(
        "build",
        "[ $N = 1 ] || { touch done; exit; }
         git add -A; git commit -qm wip
         git symbolic-ref HEAD refs/heads/main; git reset -q --hard # a switch, with no moment between",
    );
    project
        .run()
        .exits(exit::FORK)
        .mentions("switch back to work");
    project.sh("git switch -q work");
    project.run().exits(exit::FORK);
    project.loopui(&["resume"]).exits(exit::MET);
}

#[test]
fn a_contract_that_a_turn_deleted_on_another_branch_is_back_on_its_own() {
    let project = job();
    project.role(
        "build",
        "if [ $N = 1 ]; then git switch -qc other; git clean -qfdx; else touch done; fi",
    );
    project.run().exits(exit::FORK);
    project.sh("git switch -q main");
    project.loopui(&["resume"]).exits(exit::MET);
}

#[test]
fn a_failed_verify_that_the_person_replaced_is_forgotten() {
    let project = Scratch::new();
    project
        .contract(&["`test -f README.md`"])
        .task("job", "`test -f typo`");
    project.run().exits(exit::NO_PROGRESS);
    project.sh("sed -i.bak 's/`test -f typo`/C1/' .forge/plan.md");
    project.loopui(&["resume"]).exits(exit::MET);
}

#[test]
fn what_the_checks_write_voids_no_sign_off() {
    let project = Scratch::new();
    project.write("stamp", "");
    project.contract(&["`echo $$ >stamp`", "It looks right\n  evidence: external"]);
    project
        .loopui(&["resume", "--sign-off", "C2"])
        .exits(exit::MET);
}

#[test]
fn a_tick_in_the_list_is_no_part_of_the_next_turn() {
    let project = Scratch::new();
    project.write("tasks.md", "- [ ] One\n- [ ] Two\n");
    project
        .loopui(&[
            "new",
            "Both",
            "--check",
            "test -f f2",
            "--tasks",
            "tasks.md",
        ])
        .exits(0);
    project.role(
        "build",
        r#"touch f$N; reply "{\"verify\": [\"test -f f$N\"]}""#,
    );
    project.run().exits(exit::MET);
    assert!(
        !project
            .loopui(&["diff", "2"])
            .mentions("f2")
            .out
            .contains("tasks.md")
    );
    project.loopui(&["undo", "2", "--yes"]).exits(0);
    assert!(project.read("tasks.md").starts_with("- [x] One") && !project.has("f2"));
}
