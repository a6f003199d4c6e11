//! `driveCommit`: one commit for each sealed task.

use crate::support::{Scratch, exit};

fn committing() -> Scratch {
    let scratch = Scratch::new();
    let config = r#"{"driveCommit": true, "driveCommitMessage": "{slug}: {title}"}"#;
    scratch.write(".forge/config.json", config);
    scratch.contract(&["`test -f a -a -f b`"]);
    scratch.task("a", "`test -f a`").task("b", "`test -f b`");
    scratch.role("build", "echo work >$LOOPUI_TASK");
    scratch
}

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
    scratch.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\necho the-hook-says-no; exit 1",
    );
    scratch.sh("chmod +x .git/hooks/pre-commit");
    scratch.run().exits(exit::FORK).mentions("the-hook-says-no");
    assert_eq!(scratch.sh("git status --short; cat a"), "?? a\nwork\n");

    scratch.sh("rm .git/hooks/pre-commit");
    scratch.loopui(&["resume"]).exits(exit::MET);
    assert_eq!(scratch.sh("git status --short"), "");
}
