//! What a commit would hold. Making it needs a keeper, so that is tested from outside.

use super::*;
use crate::snapshot::tests::Bench;

/// Commits `app`, which holds the numbers 1 to 20.
const START: &str =
    "seq 20 >app; printf '.env\nsecrets/\n' >.gitignore; git add -A; git commit -qm start";

/// Runs the person's script and the agent's in turn. Returns the changed lines of the commit and
/// of the index after it, or the files to ask about.
fn planned(scripts: &[&str]) -> String {
    let mut bench = Bench::new(START, &[]);
    let mut work = TaskWork::default();
    for (at, script) in scripts.iter().enumerate() {
        let before = bench.last.tree.clone();
        // A file system's clock moves in steps, and the person's files must be the older ones.
        bench.turn(&format!(
            "{script}\ntouch ~/a; until touch ~/b; [ ~/b -nt ~/a ]; do :; done"
        ));
        if at == 0 {
            bench.store = Store::open(&bench.project, &bench.env).unwrap();
            bench.turn("");
        } else if at % 2 == 1 {
            work.spans.push((before, bench.last.tree.clone()));
            work.paths
                .extend(bench.last.changes.iter().map(|it| it.path.clone()));
        }
    }
    let target = bench.store.targets(&bench.env, &work).unwrap().remove(0);
    let plan = Plan::new(&bench.store, &target).unwrap();
    if !plan.mixed.is_empty() {
        return format!("ask {}", plan.mixed.join(" "));
    }
    stage(&target.git, &plan.index_after, &Cancel::default()).unwrap();
    plan.git
        .run(&["commit", "-qm", "task", "--allow-empty"])
        .unwrap();
    let lines = |diff: &str| {
        let changed = "grep -E '^([-+][^-+]|new mode)' | xargs";
        bench
            .sh(&format!(
                "git {diff} --no-renames | tr -d '\\r' | {changed}"
            ))
            .trim()
            .to_owned()
    };
    format!("{} | {}", lines("show --format="), lines("diff --cached"))
}

#[test]
fn the_persons_edits_stay_out_and_their_staged_version_stays() {
    let mine = "echo staged >>app; git add app; echo loose >>app";
    let task = "(echo task; cat app) >new; mv new app";
    assert_eq!(planned(&[mine, task]), "+task | +staged");
    assert_eq!(
        planned(&["echo loose >>app", &format!("{task}; git add -A")]),
        "+task | "
    );
    assert_eq!(
        planned(&["echo staged >>app; git add app; seq 20 >app", task]),
        "+task | +staged"
    );
    assert_eq!(
        planned(&["echo a >Cargo.lock", "echo b >>Cargo.lock"]),
        "+a +b | "
    );
    assert_eq!(planned(&["chmod +x app", "echo task >>app"]), "+task | ");
    assert_eq!(
        planned(&["echo mine >>app", "chmod +x app"]),
        "new mode 100755 | "
    );
}

#[test]
fn an_edit_between_two_turns_is_the_persons() {
    let between = "(echo mine; cat app) >new; mv new app";
    assert_eq!(
        planned(&["", "echo one >>app", between, "echo two >>app"]),
        "+one +two | "
    );
    assert_eq!(
        planned(&["", "echo one >>app", between, "echo two >b"]),
        "+one +two | "
    );
}

#[test]
fn the_agents_own_commits_and_staging_raise_no_question() {
    let task = "echo draft | tee -a app new; git add -A; git commit -qm part
                seq 20 >app; echo staged >>app; git add app; seq 21 >app; echo final >new";
    assert_eq!(planned(&["", task]), "-draft +21 -draft +final | ");
}

#[test]
fn converted_line_endings_are_no_edit() {
    let crlf = "git config core.autocrlf true; rm app; git checkout -q app";
    assert_eq!(planned(&[crlf, r"printf 'task\r\n' >>app"]), "+task | ");
    let mine = format!(r"{crlf}; (printf 'mine\r\n'; cat app) >new; mv new app");
    assert_eq!(planned(&[&mine, r"printf 'task\r\n' >>app"]), "+task | ");
}

#[test]
fn a_file_that_git_is_told_to_pass_over_is_left_out() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let mine = format!("git update-index {flag} app; echo mine >>app");
        assert_eq!(planned(&[&mine, "echo task | tee -a app new"]), "+task | ");
    }
}

#[test]
fn what_cannot_be_told_apart_is_asked_about() {
    for (mine, task, asked) in [
        ("echo mine >>app", "echo task >>app", "app"),
        ("echo mine >>app", "rm app", "app"),
        ("echo mine >draft", "echo task >>draft", "draft"),
        ("echo mine >draft", "cp draft copy", "copy"),
        ("echo key >.env", "mv .env moved", "moved"),
        ("echo key >.env", "cp .env copy", "copy"),
        (
            "mkdir secrets; echo key >secrets/a",
            "cp secrets/a copy",
            "copy",
        ),
    ] {
        assert_eq!(planned(&[mine, task]), format!("ask {asked}"), "{task}");
    }
}

#[test]
fn the_tasks_own_moves_and_copies_raise_no_question() {
    for task in [
        "mv app moved",
        "mv app moved; echo more >>moved",
        "cp app copy; touch empty",
        "echo key >example; cp example .env",
        "rm app; mkdir app; touch app/:a",
    ] {
        assert!(
            !planned(&["touch blank", task]).starts_with("ask"),
            "{task}"
        );
    }
}

#[test]
fn an_ignored_file_stays_out_and_an_odd_name_goes_in() {
    let task = "echo key >.env; echo odd >:a; rm .gitignore; echo .env >.git/info/exclude";
    assert_eq!(planned(&["", task]), "-.env -secrets/ +odd | ");
}

#[test]
fn a_folder_may_become_a_link() {
    let folder = "mkdir d; echo old >d/a; git add d; git commit -qm d";
    assert_eq!(planned(&[folder, "rm -r d; ln -s app d"]), "+app -old | ");
}
