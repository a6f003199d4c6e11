//! `loopui new`, and where its files go.

use crate::support::{CONTRACT, Scratch, exit};

const NEW: [&str; 4] = ["new", "Make it work", "--check", "test -f done"];

#[test]
fn a_goal_and_its_checks_become_a_loop_that_runs() {
    let scratch = Scratch::new();
    let limits = [
        "--cap",
        "2",
        "--paths",
        "done, src/**",
        "--budget-time",
        "90m",
    ];
    let odd = "test `echo a` = a &&\n  test -f README.md";
    scratch
        .loopui(&[&NEW[..], &limits, &["--check", odd]].concat())
        .exits(0);
    let (contract, status) = (scratch.read(CONTRACT), scratch.status());
    assert!(
        contract.contains("- paths: done, src/**\n") && contract.contains("budget-time: 1h 30m\n")
    );
    assert_eq!(
        (&status["cap"], &status["checks"][1]["command"]),
        (&2.into(), &odd.into())
    );
    assert!(
        scratch
            .read(".forge/backlog/make-it-work.md")
            .ends_with("## Verify\n- C1\n- C2\n")
    );
    scratch.role("build", "touch done").run().exits(exit::MET);

    scratch.loopui(&NEW).exits(0);
    let status = scratch.status();
    assert_eq!(
        (&status["state"], &status["tasks"][0]["slug"]),
        (&"ready".into(), &"make-it-work-2".into())
    );
}

#[test]
fn a_goal_too_long_for_a_title_is_kept_whole() {
    let scratch = Scratch::new();
    let goal = format!("{}## Tasks and the end", "word ".repeat(100));
    scratch.loopui(&["new", &goal, "--check", "false"]).exits(0);
    assert!(
        scratch
            .read(CONTRACT)
            .contains("word ## Tasks and the end\n")
    );
}

#[test]
fn a_contract_is_never_overwritten() {
    let scratch = Scratch::new();
    scratch.write(CONTRACT, "half a thought");
    scratch
        .loopui(&NEW)
        .exits(exit::USAGE)
        .mentions("already exists");
    assert_eq!(scratch.read(CONTRACT), "half a thought");
    assert!(!scratch.has(".forge/backlog"));
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let scratch = Scratch::new();
    scratch.write("done.md", "- [x] One\n");
    for (args, words) in [
        (&["new", "Goal"][..], "no check"),
        (&["new", " ", "--check", "true"], "goal is empty"),
        (&["new", "Goal", "--check", ""], "check is empty"),
        (
            &["new", "Goal", "--check", "true", "--budget-usd", "7,50"],
            "7.50",
        ),
        (
            &["new", "Goal", "--check", "true", "--tasks", "gone.md"],
            "gone.md",
        ),
        (
            &["new", "Goal", "--check", "true", "--tasks", "README.md"],
            "holds no tasks",
        ),
        (
            &["new", "Goal", "--check", "true", "--tasks", "done.md"],
            "already done",
        ),
        (
            &["new", "Goal", "--check", "true", "--tasks"],
            "--tasks FILE",
        ),
        (&["new", "--from", "README.md"], "criteria.tsv"),
    ] {
        scratch.loopui(args).exits(exit::USAGE).mentions(words);
        assert!(!scratch.has(".forge"), "{args:?}");
    }
}

#[test]
fn a_weak_check_and_a_slip_in_protect_are_warned_of() {
    let args = [
        "new",
        "Goal",
        "--check",
        "make test || true",
        "--protect",
        "Makefil",
    ];
    Scratch::new()
        .loopui(&args)
        .exits(0)
        .mentions("warning: C1")
        .mentions("no such file");
}

#[test]
fn the_real_default_branch_is_recorded_and_its_state_kept_out_of_git() {
    let scratch = Scratch::new();
    scratch.sh("git branch -m master && git rm -q .gitignore && git commit -qm bare");
    scratch.loopui(&NEW).exits(0);
    assert!(scratch.has(CONTRACT));
    assert_eq!(
        scratch.sh("git status --porcelain -uall"),
        "?? .forge/config.json\n"
    );

    scratch.sh("git checkout -qb fix/weeks");
    scratch.loopui(&NEW).exits(0);
    assert!(
        scratch
            .sh("git status --porcelain -uall")
            .contains(".forge/branch/fix/weeks/loop.md")
    );
    scratch.sh("git checkout -q --detach && rm .forge/loop.md");
    assert_eq!(scratch.status()["state"], "none");
}

#[test]
fn a_forge_folder_that_exists_is_left_as_it_is() {
    let scratch = Scratch::new();
    scratch.sh("git branch -m master && mkdir .forge");
    scratch.loopui(&NEW).exits(0);
    assert!(scratch.has(".forge/branch/master/loop.md") && !scratch.has(".forge/config.json"));
}

#[test]
fn a_worktree_is_a_project_of_its_own() {
    let scratch = Scratch::new();
    scratch.sh("git worktree add -qb side ../tree && mkdir ../tree/src");
    scratch
        .loopui(&[&["-C", "../tree/src"], &NEW[..]].concat())
        .exits(0);
    assert!(scratch.has("../tree/.forge/branch/side/loop.md") && !scratch.has(".forge"));
}

#[test]
fn a_spec_reaches_every_turn_as_written() {
    let scratch = Scratch::new();
    let spec = "# Totals are wrong\n\nwall: halted\n## Tasks\n- other\n\n```py\ndef f():\n\treturn {{goal}}  \n```";
    scratch.write(
        "spec.md",
        format!("\u{feff}{}\r\n", spec.replace('\n', "\r\n")),
    );
    let loopui = crate::support::LOOPUI;
    scratch.sh(&format!(
        "'{loopui}' new --spec - --check 'test -f done' <spec.md"
    ));
    scratch.role("build", "[ $N = 1 ] || touch done");
    scratch.run().exits(0);
    assert_eq!(scratch.status()["goal"], "Totals are wrong");
    for (role, turn) in [("build", 1), ("plan", 1), ("build", 2)] {
        assert!(scratch.prompt(role, turn).contains(spec), "{role} {turn}");
    }

    scratch.write("empty.md", "\n");
    scratch.write("large.md", "word\n".repeat(60_000));
    for (file, why) in [
        ("empty.md", "title"),
        ("large.md", "256 KiB"),
        ("none.md", "no file"),
    ] {
        let refused = scratch.loopui(&["new", "--spec", file, "--check", "true"]);
        refused.exits(2).mentions(why);
    }
}
