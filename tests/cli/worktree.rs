//! `--worktree`: a loop beside the checkout.

use crate::support::{CONTRACT, Scratch, exit};

fn one_task() -> Scratch {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", "touch done");
    scratch
}

#[test]
fn it_starts_from_the_uncommitted_work_and_leaves_the_checkout_alone() {
    let scratch = one_task();
    scratch.sh(
        "touch gone; git add gone; git commit -qm more; rm gone; echo edit >>README.md
                echo staged >staged; git add staged; mkdir new; echo loose >new/loose",
    );
    let look =
        format!("cksum .git/index .git/HEAD {CONTRACT}; find . -path ./.git -prune -o -print");
    let before = scratch.sh(&look);
    let said = scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
    said.mentions("a project-w");
    assert_eq!(scratch.sh(&look), before);
    let there =
        "cd '../a project-w'; git branch --show-current; cat README.md staged new/loose; ls";
    let expected = "loopui/w\nscratch\nedit\nstaged\nloose\nREADME.md\ndone\nnew\nstaged\n";
    assert_eq!(scratch.sh(&format!("LC_ALL=C; {there}")), expected);
    assert_eq!(scratch.turns("build"), ["job"]);
}

#[test]
fn several_run_side_by_side() {
    let scratch = one_task();
    scratch.role("build", "[ $N = 1 ] && hold; touch done");
    let first = scratch.start(&["run", "--worktree", "one"]);
    scratch.held();
    scratch
        .loopui(&["run", "--worktree", "two"])
        .exits(exit::MET);
    scratch
        .loopui(&["run", "--worktree", "one"])
        .exits(exit::USAGE);
    scratch.release();
    first.exits(exit::MET);
}

#[test]
fn a_failed_setup_is_tried_again_and_a_good_one_is_not() {
    let scratch = one_task();
    scratch.user_settings(r#"setup = 'cat "$LOOPUI_CHECKOUT/.env" >>"$SIDE/set-up"'"#);
    scratch.role(
        "build",
        r#"reply '{"blocked": {"kind": "fork", "reason": "which?"}}'"#,
    );
    let said = scratch
        .loopui(&["run", "--worktree", "w"])
        .exits(exit::USAGE);
    said.mentions("setup failed").mentions("No such file");
    assert!(scratch.turns("build").is_empty());

    scratch.write(".env", "once\n");
    let said = scratch
        .loopui(&["run", "--worktree", "w"])
        .exits(exit::FORK);
    said.mentions("-C '");
    scratch.role("build", "touch done");
    scratch
        .loopui(&["resume", "--worktree", "w"])
        .exits(exit::MET);
    assert_eq!(scratch.read(scratch.side.join("set-up")), "once\n");
}

#[test]
fn what_cannot_be_a_worktree_is_refused() {
    let scratch = one_task();
    scratch.write("../a project-taken/mine", "");
    for name in ["../up", "a b", "", "x.lock", "taken"] {
        scratch
            .loopui(&["run", "--worktree", name])
            .exits(exit::USAGE);
    }
    assert_eq!(scratch.sh("git branch"), "* main\n");

    let scratch = Scratch::bare();
    scratch.contract(&["`false`"]);
    scratch
        .loopui(&["run", "--worktree", "w"])
        .exits(exit::USAGE)
        .mentions("git repository");
}

#[test]
fn a_clone_of_its_branch_resumes_from_git_alone() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f a -a -f b`"]);
    scratch.task("a", "`test -f a`").task("b", "`test -f b`");
    scratch.role("build", "touch $LOOPUI_TASK");
    scratch
        .loopui(&["run", "--once", "--worktree", "w"])
        .exits(exit::WORK_LEFT);
    scratch.sh("cd '../a project-w'; git add -A; git commit -qm save; git clone -q . ../clone");
    scratch.loopui(&["-C", "../clone", "run"]).exits(exit::MET);
    assert_eq!(scratch.turns("build"), ["a", "b"]);
}

#[test]
fn one_whose_making_failed_still_gets_its_contract() {
    // A hook fails once the worktree is there. A filter fails sooner, and leaves only the branch.
    let hook = "mkdir -p .git/hooks; cp \"$SIDE/flaky\" .git/hooks/post-checkout";
    let filter = "echo '* filter=f' >.git/info/attributes; git config filter.f.required true
                  git config filter.f.clean cat; git config filter.f.smudge '\"$SIDE/flaky\"'";
    for fault in [hook, filter] {
        let scratch = one_task();
        let flaky = "#!/bin/sh\ntest -e \"$SIDE/mended\" && cat";
        scratch.write(scratch.side.join("flaky"), flaky);
        scratch.sh(&format!("chmod +x \"$SIDE/flaky\"; {fault}"));
        for _ in 0..2 {
            scratch.loopui(&["run", "--worktree", "w"]).exits(1);
        }
        scratch.write(scratch.side.join("mended"), "");
        scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
    }
}
