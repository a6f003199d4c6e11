//! `land` and `abandon`.

use std::fs;

use crate::queue::{WORK, queued};
use crate::support::{LOOPUI, Scratch, eventually, exit, is_alive};

const TEN_LINES: &str = "seq 10 >lines; git add lines; git commit -qm lines";

impl Scratch {
    /// All that a landing may change in the checkout.
    fn checkout(&self) -> String {
        self.sh("git log --format='%s %T'; git status --porcelain; git diff; git diff --cached")
    }

    fn night(&self) -> &Self {
        self.loopui(&["run", "--all"]).exits(exit::MET);
        self
    }

    /// The text of each saved file of this name.
    fn rescued(&self, name: &str) -> String {
        self.sh(&format!(
            "find ~/.local/state -path '*/rescued/*' -name {name} -exec cat {{}} +"
        ))
    }

    fn last_commit(&self) -> String {
        self.sh("git show --format=%s --name-only")
    }
}

#[test]
fn only_the_loops_work_lands_and_its_worktree_goes() {
    let scratch = queued(&[]);
    scratch.sh("echo edit >>README.md; echo staged >staged; git add staged; echo loose >loose");
    scratch
        .queue("apple", &[])
        .write("../a project-apple/by-hand", "1\n");
    scratch.role("build", &format!("{WORK}; git add .forge apple; git commit -qm own; mkdir __pycache__; touch __pycache__/x"));
    let mine = scratch.night().sh("git status --porcelain");
    scratch.loopui(&["land", "apple"]).exits(0).mentions("✓ C1");
    assert_eq!(scratch.last_commit(), "Write apple\n\napple\nby-hand\n");
    assert_eq!(scratch.sh("git status --porcelain"), mine);
    assert_eq!(
        scratch.sh("git branch; ls ..; ls ~/.local/state/loopui | wc -l | tr -d ' '"),
        "* main\na project\nhome\nside\n1\n"
    );
    assert!(scratch.states(&[]).is_empty());
    scratch
        .loopui(&["diff", "--loop", "apple"])
        .mentions("+apple");
    scratch
        .loopui(&["report", "--loop", "last"])
        .mentions("Landed: commit");
    scratch
        .loopui(&["land", "apple"])
        .exits(0)
        .mentions("already");
}

#[test]
fn what_is_red_once_merged_changes_nothing_and_can_be_mended() {
    let scratch = queued(&["berry"]);
    scratch
        .queue("apple", &["--check", "test ! -e berry -o -e peace"])
        .night();
    scratch.loopui(&["land", "berry"]).exits(0);
    let before = scratch.checkout();
    let refused = scratch.loopui(&["land", "apple"]).exits(1);
    refused.mentions("✗ C2").mentions("--mend");
    assert_eq!(scratch.checkout(), before);
    assert_eq!(scratch.listed(&[])[0]["stale"], false);

    scratch.loopui(&["land", "apple", "--mend"]).exits(1);
    scratch.role("build", "touch peace").night();
    scratch.loopui(&["land", "apple"]).exits(0);
    assert_eq!(scratch.last_commit(), "Write apple\n\napple\npeace\n");
}

#[test]
fn a_conflict_changes_nothing_and_can_be_mended() {
    let scratch = queued(&["apple"]);
    scratch
        .night()
        .sh("echo pear >apple; git add apple; git commit -qm pear");
    let before = scratch.checkout();
    let refused = scratch.loopui(&["land", "apple", "--mend"]).exits(1);
    refused.mentions("conflicts with main in apple");
    assert_eq!(scratch.checkout(), before);
    scratch.loopui(&["check", "--loop", "apple"]).exits(1);
    scratch.role("build", "echo both >apple").night();
    scratch.loopui(&["land", "apple"]).exits(0);
    assert_eq!(scratch.read("apple"), "both\n");
}

#[test]
fn the_persons_edit_of_the_same_file_is_neither_landed_nor_overwritten() {
    let scratch = queued(&[]);
    scratch.sh(&format!("{TEN_LINES}; echo mine >>lines"));
    scratch.role(
        "build",
        &format!("{WORK}; echo first | cat - lines >new; mv new lines"),
    );
    let before = scratch.queue("apple", &[]).night().checkout();
    let refused = scratch.loopui(&["land", "apple"]).exits(1);
    refused.mentions("uncommitted changes to lines");
    assert_eq!(scratch.checkout(), before);
    scratch.sh("git stash -q");
    scratch.loopui(&["land", "apple"]).exits(0);
    assert_eq!(scratch.sh("head -1 lines; tail -1 lines"), "first\n10\n");
}

#[test]
fn a_loop_lands_after_the_one_that_it_builds_on() {
    let scratch = queued(&["apple"]);
    scratch.queue("berry", &["--after", "apple"]);
    scratch
        .role("build", &format!("{WORK}; echo more >>apple"))
        .night();
    scratch.queue("cherry", &["--after", "berry"]);
    scratch.loopui(&["land", "berry"]).exits(0);
    scratch.night().loopui(&["land", "cherry"]).exits(0);
    let log = "Write cherry\nWrite berry\nWrite apple\nstart\n";
    assert_eq!(scratch.sh("git log --format=%s"), log);
    assert_eq!(scratch.read("apple"), "apple\nmore\nmore\nmore\n");
}

#[test]
fn a_later_loop_keeps_the_commits_and_edits_that_its_worktree_has() {
    let scratch = queued(&[]);
    scratch.sh(TEN_LINES);
    scratch.queue("apple", &[]);
    scratch.sh("sed -i.bak s/5/five/ lines; rm lines.bak; git commit -qam five");
    scratch.queue("berry", &["--after", "apple"]);
    scratch.sh("cd ../*-berry; echo by hand >>lines; echo mine >apple");
    let first = "[ $f = berry ] || { echo first | cat - lines >new; mv new lines; }";
    scratch.role("build", &format!("{WORK}; {first}"));
    scratch.loopui(&["run", "--worktree", "apple"]).exits(0);
    let later = scratch.loopui(&["run", "--worktree", "berry"]).exits(0);
    later.mentions("apple conflicts with the result of apple");
    let lines = "first\n1\n2\n3\n4\nfive\n6\n7\n8\n9\n10\nby hand\n";
    assert_eq!(scratch.read("../a project-berry/lines"), lines);

    scratch.loopui(&["land", "berry"]).exits(0);
    assert_eq!(scratch.read("lines"), lines);
    assert_eq!(scratch.rescued("apple"), "mine\n");
}

#[test]
fn what_a_loop_removed_of_uncommitted_work_stays_removed_in_later_ones() {
    let scratch = queued(&[]);
    scratch.sh(&format!("{TEN_LINES}; echo DEBUG >>lines; touch draft"));
    scratch.queue("apple", &[]);
    scratch.queue("berry", &["--after", "apple"]);
    scratch.queue("cherry", &["--after", "berry"]);
    let tidy = "[ $f != apple ] || { seq 0 10 >lines; rm draft; }";
    scratch.role("build", &format!("{WORK}; {tidy}")).night();
    for later in ["berry", "cherry"] {
        scratch.sh(&format!(
            "cd ../*-{later} && seq 0 10 | cmp - lines && test ! -e draft"
        ));
    }
}

#[test]
fn uncommitted_work_that_only_the_worktree_still_has_is_saved() {
    for mend in [false, true] {
        let scratch = queued(&[]);
        scratch.sh("echo draft >draft");
        scratch.queue("apple", &[]).night().sh("rm draft");
        if mend {
            scratch.sh("echo pear >apple; git add apple; git commit -qm pear");
            let refused = scratch.loopui(&["land", "apple", "--mend"]).exits(1);
            refused.mentions("What the merge replaced");
            scratch.role("build", "echo both >apple").night();
        }
        scratch.loopui(&["land", "apple"]).exits(0);
        assert_eq!(scratch.rescued("draft"), "draft\n");
    }
}

#[test]
fn nothing_lands_while_git_applies_patches() {
    let scratch = queued(&["apple"]);
    scratch.night().sh(&format!(
        "{TEN_LINES}; git format-patch -1 --stdout | git am || true"
    ));
    let refused = scratch.loopui(&["land", "apple"]).exits(1);
    refused.mentions("under way");
}

#[test]
fn the_checkouts_own_loop_is_committed_without_the_persons_work() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{TEN_LINES}; echo mine >>lines; touch staged helper; git add staged"
    ));
    scratch.sh("echo packages >>.git/info/exclude; mkdir packages; touch packages/a");
    scratch
        .contract(&["`test -f apple -a -f packages/a -a -f helper`"])
        .task("job", "C1");
    scratch.role(
        "build",
        "touch apple; echo first | cat - lines >new; mv new lines",
    );
    scratch.run().exits(exit::MET);
    let before = scratch.checkout();
    scratch.loopui(&["land"]).exits(1).mentions("✗ C1");
    assert_eq!(scratch.checkout(), before);

    scratch.sh("git add helper; git commit -qm helper helper");
    scratch.loopui(&["land", "-m", "feat: apples"]).exits(0);
    assert_eq!(scratch.last_commit(), "feat: apples\n\napple\nlines\n");
    assert_eq!(
        scratch.sh("git status --porcelain"),
        " M lines\nA  staged\n"
    );
    assert!(scratch.sh("git diff").ends_with(" 10\n+mine\n"));
    scratch.loopui(&["land"]).exits(0).mentions("already");
}

#[test]
fn a_follow_up_lands_with_the_loop_before_it() {
    let scratch = queued(&[]);
    for goal in ["Write apple", "Write berry"] {
        scratch
            .loopui(&["new", goal, "--check", "test -s apple"])
            .exits(0);
        scratch.run().exits(exit::MET);
    }
    scratch.loopui(&["land"]).exits(0);
    assert_eq!(scratch.last_commit(), "Write berry\n\napple\nberry\n");
    let message = scratch.sh("git log -1 --format=%b");
    assert!(message.starts_with("- Write apple\n\n"), "{message}");
}

#[test]
fn a_lists_audit_stays_out_when_another_loop_follows_it_up() {
    let scratch = queued(&[]);
    scratch.write("tasks.md", "- [ ] Write apple | verify: test -s apple\n");
    scratch.role("build", "echo apple >apple");
    scratch.queue("apple", &["--tasks", "tasks.md"]).night();
    scratch.sh("echo pear >apple; git add apple; git commit -qm pear");
    scratch.loopui(&["land", "apple", "--mend"]).exits(1);
    scratch.night().loopui(&["land", "apple"]).exits(0);
    assert_eq!(scratch.last_commit(), "Write apple\n\napple\n");
}

#[test]
fn hooks_have_their_say_and_line_endings_are_gits() {
    let scratch = queued(&[]);
    scratch.sh("echo '* text eol=crlf' >.gitattributes; git add -A; git commit -qm crlf
                mkdir -p .git/hooks; printf '#!/bin/sh\\ngrep -q ^feat \"$1\"' >.git/hooks/commit-msg
                chmod +x .git/hooks/commit-msg");
    scratch
        .role("build", r"printf 'a\r\n' >apple")
        .queue("apple", &[])
        .night();
    scratch
        .loopui(&["land", "apple"])
        .exits(1)
        .mentions("commit-msg");
    scratch
        .loopui(&["land", "apple", "-m", "feat: a", "--keep"])
        .exits(0);
    assert_eq!(scratch.sh("git show HEAD:apple; cat apple"), "a\na\r\n");
    scratch.loopui(&["abandon", "apple"]).exits(0);
}

#[test]
fn work_that_has_not_landed_is_abandoned_only_on_request() {
    let scratch = queued(&["apple"]);
    scratch.night().queue("berry", &[]);
    scratch
        .loopui(&["land", "berry"])
        .exits(exit::USAGE)
        .mentions("it is ready");
    scratch.loopui(&["abandon", "berry"]).exits(0);
    let refused = scratch.loopui(&["abandon", "apple"]).exits(exit::USAGE);
    refused.mentions("apple has not landed");
    scratch.loopui(&["abandon", "apple", "--yes"]).exits(0);
    assert_eq!(
        scratch.sh("git branch; git worktree list | wc -l | tr -d ' '"),
        "* main\n1\n"
    );
    assert_eq!(
        scratch.states(&["--past"]),
        ["apple done", "berry abandoned"]
    );
    scratch
        .loopui(&["diff", "--loop", "apple"])
        .mentions("+apple");
}

#[test]
fn a_turn_can_neither_land_nor_abandon_another_loop() {
    let scratch = queued(&["apple"]);
    scratch.night().queue("berry", &[]);
    let tries = format!(
        "for how in land 'abandon -y'; do '{LOOPUI}' $how apple; echo $? >>\"$SIDE/codes\"; done"
    );
    scratch.role("build", &format!("{tries}; {WORK}")).night();
    assert_eq!(scratch.read(scratch.side.join("codes")), "2\n2\n");
}

/// Kills the landing as it starts its `$KILL_AT`th step: a check, a hook, or one of the git
/// commands around the moments at which it writes.
const KILLER: &str = r#"#!/bin/bash
case "$* " in *' status '* | *' --version '* | *' hook '* | *' clone '* | *' merge '* | *' merge-tree '* | \
    *' alias.'* | *' diff '* | *' pack-objects '*)
    echo >>"$SIDE/steps"
    if [ $(wc -l <"$SIDE/steps") = "$KILL_AT" ]; then echo $$ >"$SIDE/killer"; kill -9 $LANDING; fi
esac
exec -a git "$SIDE/real-git" "$@"
"#;

fn kill_at_every_step(scratch: &Scratch, name: &str) {
    let git = scratch.side.join("bin/git");
    fs::rename(&git, scratch.side.join("real-git")).unwrap();
    fs::write(&git, KILLER).unwrap();
    scratch.sh("chmod +x \"$SIDE/bin/git\"; git commit -qm other other; echo mine >>README.md");
    let mut states = vec![scratch.checkout()];
    let (mut step, mut kills) = (1, 0);
    loop {
        scratch.sh(&format!(
            "rm -f \"$SIDE/steps\" \"$SIDE/killer\"
             KILL_AT={step} bash -c 'LANDING=$$ exec \"$0\" land {name}' '{LOOPUI}' || [ -e \"$SIDE/killer\" ]"
        ));
        let killer = fs::read_to_string(scratch.side.join("killer"));
        let pid = killer.map(|pid| pid.trim().parse().unwrap());
        eventually("git ends", || {
            (!pid.as_ref().is_ok_and(|&pid| is_alive(pid))).then_some(())
        });
        // Once it has landed, the same command has other steps: those of cleaning up.
        let now = scratch.checkout();
        step += 1;
        if states.last() != Some(&now) {
            states.push(now);
            step = 1;
        }
        match pid {
            Ok(_) => kills += 1,
            Err(_) => break,
        }
    }
    assert!(kills > 7, "only {kills} kills");
    assert_eq!(states.len(), 2, "{states:#?}");
    assert_eq!(scratch.last_commit(), "Write apple\n\napple\n");
    assert_eq!(scratch.sh("git status --porcelain"), " M README.md\n");
}

#[test]
fn a_kill_at_any_step_leaves_the_checkout_as_it_was_or_as_landed() {
    let scratch = queued(&[]);
    scratch
        .queue("apple", &["--check", "git --version"])
        .night();
    scratch.sh("echo 1 >other; git add other");
    kill_at_every_step(&scratch, "apple");
    scratch
        .loopui(&["diff", "--loop", "apple"])
        .mentions("+apple");
}

#[test]
fn so_does_a_kill_as_the_checkouts_own_loop_lands() {
    let scratch = queued(&[]);
    scratch
        .loopui(&[
            "new",
            "Write apple",
            "--check",
            "git --version && test -s apple",
        ])
        .exits(0);
    scratch.night().sh("echo 1 >other; git add other");
    kill_at_every_step(&scratch, "");
}

#[test]
fn a_held_out_check_runs_on_the_merged_tree_too() {
    let scratch = queued(&[]);
    scratch.write(scratch.side.join("hidden/t/hidden.sh"), "test ! -e berry");
    scratch.write("t/open.sh", "test -s apple");
    scratch.sh("git add t; git commit -qm tests");
    let (check, hidden) = ("for t in t/*.sh; do sh $t || exit; done", "../side/hidden");
    let new = [
        "new",
        "Write apple",
        "--check",
        check,
        "--holdout",
        hidden,
        "--worktree",
        "apple",
    ];
    scratch.loopui(&new).exits(0);
    scratch
        .night()
        .sh("touch berry; git add berry; git commit -qm berry");
    scratch
        .loopui(&["land", "apple"])
        .exits(1)
        .mentions("✓ C1")
        .mentions("✗ C2");
    assert_eq!(scratch.listed(&[])[0]["stale"], false);
}
