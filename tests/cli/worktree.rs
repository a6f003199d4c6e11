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

#[test]
fn it_gets_the_submodules_as_they_are_and_the_ignored_files_that_it_needs() {
    let scratch = Scratch::new();
    scratch.sh(
        "git init -q ~/lib; git -C ~/lib commit -qm first --allow-empty
                git -c protocol.file.allow=always submodule -q add ~/lib; git commit -qm lib
                cd lib; echo 1 >unpushed; git add .; git commit -qm more; echo 2 >loose; cd ..
                git init -q tool; echo 3 >tool/new; printf '.env\nplans/\n' >>.gitignore
                echo 4 >.env; mkdir plans; echo 5 >plans/spec.md",
    );
    scratch.write("plans/tasks.md", "- [ ] Finish\n");
    scratch.user_settings("copy = ['.env', 'absent']");
    let new = [
        "new",
        "--tasks",
        "plans/tasks.md",
        "--check",
        "test -f done",
    ];
    scratch.loopui(&new).exits(0);
    scratch.role(
        "build",
        r#"touch done; reply '{"verify": ["test -f done"]}'"#,
    );
    scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
    let there =
        "cd '../a project-w'; cat lib/unpushed lib/loose tool/new .env plans/{spec,tasks}.md";
    assert_eq!(scratch.sh(there), "1\n2\n3\n4\n5\n- [x] Finish\n");
    let origin = |root| scratch.sh(&format!("git -C '{root}/lib' remote get-url origin"));
    assert_eq!(origin("../a project-w"), origin("."));
}

/// A virtualenv with an editable install of the folder that it is made in.
const EDITABLE: &str = r#"python3 -m venv --without-pip .venv
echo "$PWD/src" >"$(echo .venv/lib/python3*/site-packages)/bakery.pth""#;

/// The builder breaks the module that the check imports.
fn breaking_python() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("src/bakery.py", "");
    scratch.write("editable.sh", EDITABLE);
    scratch.sh("echo .venv >>.gitignore; sh editable.sh");
    scratch.contract(&["`python3 -B -c 'import bakery' && test -f done`"]);
    scratch.task("job", "C1").cap(0);
    scratch.role("build", "echo '(' >src/bakery.py; touch done");
    scratch
}

#[test]
fn it_is_never_judged_by_the_checkouts_python_code() {
    for (setup, code, said) in [
        ("", exit::USAGE, "imports the code in"),
        (
            "ln -s \"$LOOPUI_CHECKOUT/.venv\" .",
            exit::USAGE,
            "imports the code in",
        ),
        (
            "test -z \"$VIRTUAL_ENV\" && sh editable.sh",
            exit::CAP,
            "SyntaxError",
        ),
    ] {
        let mut scratch = breaking_python();
        let venv = format!("{}/.venv", scratch.root.display());
        scratch.env[0].1.insert_str(0, &format!("{venv}/bin:"));
        scratch.env.push(("VIRTUAL_ENV".into(), venv));
        scratch.user_settings(&format!("setup = '{setup}'"));
        let run = scratch.loopui(&["run", "--worktree", "w"]);
        run.exits(code).mentions(said);
    }
    let mut scratch = breaking_python();
    let path = format!("{}/src", scratch.root.display());
    scratch.env.push(("PYTHONPATH".into(), path));
    let run = scratch.loopui(&["run", "--worktree", "w"]);
    run.exits(exit::CAP).mentions("SyntaxError");
}

#[test]
fn node_modules_may_be_shared_unless_it_leads_to_the_checkouts_packages() {
    for (package, code) in [("../.store/lib", exit::MET), ("../../lib", exit::USAGE)] {
        let scratch = one_task();
        scratch.sh(&format!(
            "echo node_modules >>.gitignore; mkdir -p lib node_modules/{{@own,.store/lib}}
             ln -s {package} node_modules/@own/lib"
        ));
        scratch.user_settings(r#"setup = 'ln -s "$LOOPUI_CHECKOUT/node_modules" .'"#);
        scratch.loopui(&["run", "--worktree", "w"]).exits(code);
    }
}

#[test]
fn work_in_a_submodule_lands_with_its_commit_and_is_never_dropped() {
    for (is_committed, mine) in [(true, ""), (false, "touch lib/mine")] {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "git init -q ~/lib; git -C ~/lib commit -qm first --allow-empty
             git -c protocol.file.allow=always submodule -q add ~/lib; git commit -qm lib; {mine}"
        ));
        scratch.write(
            ".forge/config.json",
            format!(r#"{{"driveCommit": {is_committed}}}"#),
        );
        scratch.contract(&["`test -f lib/done`"]).task("job", "C1");
        scratch.role("build", "touch lib/done");
        scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
        let said = scratch.loopui(&["land", "w"]);
        if is_committed {
            said.exits(0);
            scratch.sh("git submodule -q update --no-fetch; test -f lib/done");
        } else {
            said.exits(1).mentions("nested repository");
        }
    }
}

#[test]
fn a_later_loop_begins_from_an_earlier_ones_work_in_a_submodule() {
    let scratch = Scratch::new();
    scratch.sh(
        "git init -q ~/lib; git -C ~/lib commit -qm first --allow-empty
                git -c protocol.file.allow=always submodule -q add ~/lib; git commit -qm lib",
    );
    let first = "cd lib; touch a; git add a; git commit -qm a; touch b";
    scratch.role(
        "build",
        &format!("if [ $N = 1 ]; then {first}; else touch c; fi"),
    );
    let new = |check, more: &[&str]| {
        let new = ["new", "Go on", "--check", check, "--worktree"];
        scratch.loopui(&[&new, more].concat()).exits(0);
    };
    new("ls lib/a", &["one"]);
    new("ls lib/a lib/b c", &["two", "--after", "one"]);
    scratch.loopui(&["run", "--all"]).exits(exit::MET);
}
