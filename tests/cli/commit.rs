//! `driveCommit`: one commit for each sealed task.

use crate::support::{Scratch, eventually, exit, is_alive};

fn committing() -> Scratch {
    let scratch = Scratch::new();
    let config = r#"{"driveCommit": true, "driveCommitMessage": "{slug}: {title}"}"#;
    scratch.write(".forge/config.json", config);
    scratch.contract(&["`test -f a -a -f b`"]);
    scratch.task("a", "`test -f a`").task("b", "`test -f b`");
    scratch.role("build", "echo work >$LOOPUI_TASK");
    scratch
}

fn hook(scratch: &Scratch, name: &str, script: &str) {
    scratch.write(format!(".git/hooks/{name}"), format!("#!/bin/sh\n{script}"));
    scratch.sh("chmod +x .git/hooks/*");
}

/// Waits as the scripted agent's `hold` does.
const HOLD: &str = r#"echo $$ >"$SIDE/held"; until [ -e "$SIDE/release" ]; do sleep 0.02; done"#;

#[test]
fn what_was_verified_is_committed_though_the_agent_staged_nothing() {
    let scratch = committing();
    scratch.sh("echo 1 >staged; git add staged; echo 2 >loose");
    scratch.run().exits(exit::MET);
    let log = scratch.sh("git log -2 --format=%s --name-only");
    assert_eq!(log, "b: Do b\n\nb\na: Do a\n\na\n");
    assert_eq!(scratch.sh("git status --short"), "A  staged\n?? loose\n");
}

#[test]
fn a_rejected_commit_is_no_success_and_loses_nothing() {
    let scratch = committing();
    hook(&scratch, "pre-commit", "echo the-hook-says-no; exit 1");
    scratch.run().exits(exit::FORK).mentions("the-hook-says-no");
    assert_eq!(scratch.sh("git status --short; cat a"), "?? a\nwork\n");

    scratch.sh("rm .git/hooks/pre-commit");
    scratch.loopui(&["resume"]).exits(exit::MET);
    assert_eq!(scratch.sh("git status --short"), "");
}

#[test]
fn a_hook_that_reformats_and_fails_once_needs_no_person() {
    let scratch = committing();
    hook(
        &scratch,
        "pre-commit",
        "grep -q tidy a || { echo tidy >a; exit 1; }",
    );
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.sh("git show HEAD~:a; git status -s"), "tidy\n");
}

#[test]
fn what_a_hook_adds_is_not_left_staged_as_a_removal() {
    let scratch = committing();
    hook(&scratch, "pre-commit", "ls >listing; git add listing");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.sh("git status -s"), "");
}

#[test]
fn a_halt_or_a_kill_around_a_commit_leaves_no_revert_staged() {
    for (name, killed) in [
        ("pre-commit", false),
        ("pre-commit", true),
        ("post-commit", false),
        ("post-commit", true),
    ] {
        let scratch = committing();
        hook(&scratch, name, HOLD);
        let drive = scratch.start(&["run"]);
        let held = scratch.held();
        if !killed {
            scratch.loopui(&["halt"]).exits(0);
            drive.exits(exit::HALTED);
        } else {
            drop(drive);
        }
        eventually("the hook ends", || (!is_alive(held)).then_some(()));
        let removals = "git diff --cached --name-only --diff-filter=D";
        assert_eq!(scratch.sh(removals), "", "{name}");

        scratch.release();
        scratch.loopui(&["resume"]).exits(exit::MET);
        let log = scratch.sh("git log --format=%s; git status -s");
        assert_eq!(log, "b: Do b\na: Do a\nstart\n", "{name}");
    }
}

#[test]
fn a_commit_waits_for_another_programs_index_lock() {
    let scratch = committing();
    // The lock goes once git has been refused for it.
    let git = which::which("git").unwrap();
    let wrapper = format!(
        "#!/bin/sh\n{} \"$@\" && exit\ncode=$?\n\
         case $* in *--index-info) rm .git/index.lock;; esac; exit $code",
        git.display()
    );
    scratch.sh("rm \"$SIDE/bin/git\"");
    scratch.write(scratch.side.join("bin/git"), wrapper);
    scratch.sh("chmod +x \"$SIDE/bin/git\"; touch .git/index.lock");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.sh("git status -s; git rev-list --count @"), "3\n");
}

#[test]
fn nothing_is_committed_during_a_cherry_pick() {
    // Git 2.45 and later can keep its references in a reftable.
    for migrate in [
        "",
        "rm -r .git/logs; git refs migrate --ref-format=reftable || true",
    ] {
        let scratch = committing();
        scratch.sh(&format!(
            "{migrate}
             git checkout -qb other; echo 1 >README.md; git commit -qam other
             git checkout -q main; echo 2 >README.md; git commit -qam main; ! git cherry-pick other"
        ));
        let said = scratch.run().exits(exit::FORK);
        said.mentions("a git cherry-pick is under way");
    }
}

#[test]
fn work_in_a_submodule_is_committed_there_and_recorded_here() {
    let scratch = committing();
    scratch.sh(
        "git init -q ~/lib; git -C ~/lib commit -qm first --allow-empty
                git -c protocol.file.allow=always submodule -q add ~/lib; git commit -qm lib
                git init -q tool; echo mine >lib/mine",
    );
    scratch.role("build", "touch {.,lib,tool}/$LOOPUI_TASK");
    scratch.run().exits(exit::MET);
    let last = |folder| scratch.sh(&format!("git -C {folder} show --format=%s --name-only"));
    assert_eq!(last("."), "b: Do b\n\nb\nlib\n");
    assert_eq!(last("lib"), "b: Do b\n\nb\n");
    assert_eq!(last("tool"), "b: Do b\n\nb\n");
    assert_eq!(scratch.sh("git -C lib status -s"), "?? mine\n");
    assert_eq!(
        scratch.sh("git rev-parse @:lib"),
        scratch.sh("git -C lib rev-parse @")
    );
}

/// `app` holds the numbers 1 to 20, and the task `a` adds a line to it.
fn editing_app(mine: &str) -> Scratch {
    let scratch = committing();
    scratch.sh(&format!(
        "seq 20 >app; git add app; git commit -qm app; {mine}"
    ));
    scratch.role("build", "touch $LOOPUI_TASK; [ -f b ] || echo task >>app");
    scratch
}

const CHANGED: &str = "grep '^[-+][a-z0-9]' | xargs";

#[test]
fn the_persons_edits_to_the_same_file_stay_theirs() {
    let scratch = editing_app("(echo staged; seq 20) >app; git add app; (echo loose; seq 20) >app");
    scratch.run().exits(exit::MET);
    let lines = |diff| scratch.sh(&format!("git diff {diff} | {CHANGED}"));
    assert_eq!(lines("HEAD~2 HEAD"), "+task\n");
    assert_eq!(lines("--cached"), "+staged\n");
    assert_eq!(lines(""), "-staged +loose\n");
}

#[test]
fn where_the_work_cannot_be_told_apart_the_person_is_asked() {
    for (remedy, committed) in [("commit", "+mine +task\n"), ("leave-out", "\n")] {
        let scratch = editing_app("echo mine >>app");
        let said = scratch.run().exits(exit::FORK);
        said.mentions("your changes are in app").mentions(remedy);
        assert_eq!(scratch.sh("git status -s"), " M app\n?? a\n");

        let wall = scratch.status()["wall"]["id"].clone();
        let answer = ["answer", wall.as_str().unwrap(), remedy];
        scratch.loopui(&answer).exits(exit::MET);
        assert_eq!(
            scratch.sh(&format!("git diff HEAD~2 HEAD | {CHANGED}")),
            committed
        );
        assert_eq!(scratch.sh("tail -2 app"), "mine\ntask\n");
    }
}

#[test]
fn what_the_checks_rewrite_between_two_builds_is_the_tasks() {
    let scratch = committing();
    scratch.edit(
        "`test -f a -a -f b`",
        "`! grep -qs 1 a || echo tidy >a; test -f b`",
    );
    scratch.write(".forge/backlog/a.md", "# Do a\n\n## Verify\n- `grep 2 a`\n");
    scratch.role("build", "echo $N >>$LOOPUI_TASK");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.sh("git show HEAD:a; git status -s"), "tidy\n2\n");
}

#[test]
fn committed_is_said_only_of_a_new_commit() {
    let scratch = committing();
    scratch.sh("touch a b; git add a b; git commit -qm both; git update-index --skip-worktree a b");
    let said = scratch.loopui(&["run", "--json"]).exits(exit::MET);
    assert!(!said.out.contains(r#""event":"committed""#), "{}", said.out);
    said.mentions("skip-worktree");
    assert_eq!(scratch.sh("git show HEAD:a HEAD:b"), "");
}
