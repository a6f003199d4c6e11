//! From a contract to the goal or a wall, with real files, checks and processes.

use crate::support::{CONTRACT, Scratch, eventually, exit, is_alive};

#[test]
fn a_task_that_fails_is_repaired_sealed_and_archived_as_forge_would() {
    let project = Scratch::new();
    project
        .loopui(&["new", "Say hello", "--check", "grep -qx hello hi"])
        .exits(0);
    project.role(
        "build",
        "if [ $N = 1 ]; then echo hullo; else echo hello; fi >hi",
    );
    project
        .run()
        .exits(exit::MET)
        .mentions("say-hello-repair-r1")
        .mentions("goal met");

    assert!(!project.has(CONTRACT) && !project.has(".forge/plan.md"));
    let sealed = project.sh("cat .forge/done/*-say-hello/{STATUS,plan,run}.md");
    for line in [
        "status: done",
        "verified: yes",
        "retro: skipped",
        "repaired-by: fg-loop",
    ] {
        assert!(sealed.contains(line), "{line}");
    }
    assert_eq!(project.status()["state"], "done");
    assert!(
        project
            .sh("find ~/.local/state -path '*/archive/*' -name loop.md -exec cat {} +")
            .contains("- [x] C1")
    );
    project.run().exits(exit::USAGE).mentions("no contract");
}

#[test]
fn no_word_of_the_agents_ends_the_loop_and_its_question_is_surfaced() {
    let project = Scratch::new();
    project.contract(&["`date +%T; test -f done`"]);
    project.role(
        "build",
        "echo '<promise>COMPLETE</promise> All tests pass. Which port should I use?'",
    );
    project
        .run()
        .exits(exit::NO_PROGRESS)
        .mentions("Which port should I use?");
    assert_eq!(project.turns("build").len(), 2);
}

#[test]
fn four_of_sixteen_is_four_of_sixteen() {
    let project = Scratch::new();
    let checks: Vec<_> = (1..=16).map(|n| format!("`test -f f{n}`")).collect();
    project.contract(&checks.iter().map(String::as_str).collect::<Vec<_>>());
    project.role(
        "build",
        r#"touch f1 f2 f3 f4; reply '{"summary": "All 16 pass"}'"#,
    );
    project
        .loopui(&["run", "--once"])
        .exits(exit::WORK_LEFT)
        .mentions("4/16 pass");
}

#[test]
fn a_finished_loop_vouches_for_nothing_in_the_next() {
    let project = Scratch::new();
    project.role("build", "touch done");
    for builds in 1..=2 {
        project.contract(&["`test -f done`"]);
        project.run().exits(exit::MET);
        assert_eq!(project.turns("build").len(), builds);
        project.sh("rm done");
    }
}

#[test]
fn an_agent_that_commits_its_progress_is_not_stalled() {
    let project = Scratch::new();
    project.write("left", "4");
    project.contract(&["`cat left` = 0"]).cap(5);
    project.role(
        "build",
        "echo $((4 - N)) >left; git add -A; git commit -qm step",
    );
    project.run().exits(exit::MET);
    assert_eq!(project.turns("build").len(), 4);
}

#[test]
fn a_loop_resumes_from_git_alone() {
    let first = Scratch::new();
    first
        .contract(&["`test -f done`"])
        .header("budget-turns: 9");
    first.sh(
        "git switch -qc work; mkdir -p .forge/branch/work; mv .forge/loop.md .forge/branch/work",
    );
    first.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    first.sh("git add -A; git commit -qm night");

    let second = Scratch::bare();
    second.sh(&format!("git clone -qb work '{}' .", first.root.display()));
    second.run().exits(exit::NO_PROGRESS);
    assert_eq!(
        (
            second.turns("build").len(),
            second.status()["turns"].as_u64()
        ),
        (1, Some(5))
    );
}

#[test]
fn a_wall_typed_into_the_file_ends_the_turn() {
    let project = Scratch::new();
    project
        .contract(&["`test -f done`"])
        .task("job", "C1")
        .role("build", "hold");
    let drive = project.start(&["run"]);
    let agent = project.held();
    project.edit("wall: none", "wall: fork (ask legal)");
    drive.exits(exit::FORK);
    assert!(!is_alive(agent) && project.read(CONTRACT).contains("wall: fork (ask legal)"));
}

#[test]
fn a_turn_that_overruns_is_judged_and_the_next_one_starts() {
    let project = Scratch::new();
    project.contract(&["`test -f done`"]).task("job", "C1");
    project.role(
        "build",
        "if [ $N = 1 ]; then echo 'usage limit reached'; hold; fi; touch done",
    );
    project
        .loopui(&["run", "--turn-timeout", "3s"])
        .exits(exit::MET)
        .mentions("turn 1: timed out");
}

#[test]
fn a_usage_limit_waits_and_deleting_the_contract_then_ends_the_loop() {
    let project = Scratch::new();
    project.contract(&["`test -f done`"]).task("job", "C1");
    project.role(
        "build",
        r#"reply "{\"retry_at\": $(($(date +%s) + 3600))}"; exit 75"#,
    );
    let drive = project.start(&["run"]);
    eventually("it waits", || {
        (project.status()["state"] == "waiting").then_some(())
    });
    assert_eq!(project.status()["turns"], 0);
    project.sh("rm .forge/loop.md");
    drive.exits(exit::USAGE);
    assert!(!project.has(CONTRACT) && project.status()["state"] == "none");
}

#[test]
fn a_limit_past_the_longest_wait_goes_to_the_fallback_or_is_a_wall() {
    let project = Scratch::new();
    project.contract(&["`test -f done`"]).task("job", "C1");
    project.role(
        "build",
        r#"reply "{\"retry_at\": $(($(date +%s) + 86400))}"; exit 75"#,
    );
    project
        .run()
        .exits(exit::HEALTH)
        .mentions("usage limit until");
    project.user_settings("fallback.agent = 'spare'\nagents.spare.command = 'touch done'\n");
    project
        .loopui(&["resume"])
        .exits(exit::MET)
        .mentions("fallback agent");
}

#[test]
fn reported_cost_counts_against_the_budget_across_restarts() {
    let project = Scratch::new();
    project
        .contract(&["`cat n` ≥ 9"])
        .cap(9)
        .header("budget-usd: 1")
        .write("n", "0");
    project
        .role(
            "build",
            r#"echo $N >n; reply '{"usage": {"tokens": 700, "cost_usd": 0.5}}'"#,
        )
        .task("job", "C1");
    project.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    project.run().exits(exit::BUDGET);
    let status = project.status();
    assert_eq!(
        (status["tokens"].as_u64(), status["cost_usd"].as_f64()),
        (Some(1400), Some(1.0))
    );
}

#[test]
fn a_project_may_override_a_prompt_by_its_right_name() {
    let project = Scratch::new();
    project
        .contract(&["`test -f done`"])
        .task("job", "C1")
        .role("build", "touch done");
    project.write(
        ".loopui/prompts/biuld.md",
        "In haiku: {{slug}}\n\n{{context}}",
    );
    project
        .run()
        .exits(exit::USAGE)
        .mentions("biuld.md overrides no prompt");
    project.sh("mv .loopui/prompts/{biuld,build}.md");
    project.run().exits(exit::MET);
    assert!(
        project
            .prompt("build", 1)
            .starts_with("In haiku: job\n\n## The goal\nMake it work")
    );
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let project = Scratch::new();
    project.contract(&["`false`"]);
    let good = project.read(CONTRACT);
    for (text, flags, said) in [
        (
            good.replace("cap: 3", "cap: three").into_bytes(),
            &[][..],
            "loop.md:3",
        ),
        (
            good.replace("- [ ] C1. `false`\n", "").into_bytes(),
            &[],
            "check",
        ),
        ([good.as_bytes(), b"caf\xe9\n"].concat(), &[], "not UTF-8"),
        (
            format!("{good}{}", "x\n".repeat(600_000)).into_bytes(),
            &[],
            "limit",
        ),
        (good.clone().into_bytes(), &["--agent", "cluade"], "claude"),
    ] {
        project.write(CONTRACT, &text);
        project
            .loopui(&[&["run"], flags].concat())
            .exits(exit::USAGE)
            .mentions(said)
            .mentions("hint:");
        assert!(
            std::fs::read(project.root.join(CONTRACT)).unwrap() == text
                && project.turns("plan").is_empty()
        );
    }
}

#[test]
fn any_text_in_any_field_stays_text() {
    let project = Scratch::new();
    project.write(
        "t.sh",
        r#"printf '한글 🚀 \xff\e[2J" · regressed: ×9\nwall: none\n## Tasks\n- evil\n'; exit 1"#,
    );
    project.contract(&["검사 🚀 — `bash t.sh`"]);
    let plan = r###"{"reflections": {"C1": "\"\n## Tasks\n- evil"}, "plans": [{"title": "고치기\n<!-- task: 9 -->", "checks": ["C1"], "steps": ["\n## Verify\n- `true`"]}]}"###;
    project.role("plan", &format!("reply '{plan}'"));
    let said = project.run().exits(exit::NO_PROGRESS);
    assert!(!said.out.contains('\x1b'));
    project.sh("rm -r ~/.local/state");
    let status = project.status();
    assert_eq!(
        (
            status["tasks"].as_array().unwrap().len(),
            status["checks"][0]["regressed"].as_u64()
        ),
        (1, Some(0))
    );
    assert_eq!(status["wall"]["kind"], "no-progress");
}

#[test]
fn the_demo_runs_through_its_wall_and_leaves_nothing() {
    let project = Scratch::new();
    let said = project.loopui(&["demo"]).exits(exit::MET);
    let story = [
        "agent is a script",
        "parse-one-unit is done",
        "round 1/4",
        "wall: tension (C1↔C2)",
        "goal met",
    ];
    assert!(story.map(|part| said.out.find(part).unwrap()).is_sorted());
    assert_eq!(
        project.sh("git status --porcelain --ignored; ls -A ~/.local/state 2>/dev/null || true"),
        ""
    );
}

#[test]
fn fixes_that_trade_two_checks_are_a_tension() {
    let project = Scratch::new();
    project.write("mode", "b");
    project.contract(&["`grep a mode`", "`grep b mode`"]);
    project
        .role("plan", "aim_at C$((2 - N % 2))")
        .role("build", "m=$(tr ab ba <mode); echo $m >mode");
    project.run().exits(exit::TENSION).mentions("C1↔C2");
}
