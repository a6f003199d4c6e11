//! The list of loops, and past ones read again.

use serde_json::Value;

use crate::support::{Scratch, exit};

impl Scratch {
    pub fn listed(&self, flags: &[&str]) -> Vec<Value> {
        let said = self.loopui(&[&["list", "--json"], flags].concat());
        serde_json::from_str(&said.exits(0).out).unwrap()
    }

    /// Each loop as "name state".
    pub fn states(&self, flags: &[&str]) -> Vec<String> {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let state = |it: &Value| format!("{} {}", word(&it["name"]), word(&it["state"]));
        self.listed(flags).iter().map(state).collect()
    }
}

fn finish(scratch: &Scratch, file: &str) {
    let (goal, check) = (format!("Write {file}"), format!("test -s deep/{file}"));
    scratch.loopui(&["new", &goal, "--check", &check]).exits(0);
    scratch.role("build", &format!("mkdir -p deep; echo {file} >deep/{file}"));
    scratch.run().exits(exit::MET);
}

#[test]
fn a_past_loop_keeps_its_id_report_diff_and_log() {
    let scratch = Scratch::new();
    finish(&scratch, "apple");
    let id = scratch.listed(&[])[0]["id"].as_str().unwrap().to_owned();
    let before = ["diff", "log"].map(|command| scratch.loopui(&[command]).out);
    scratch.sh("rm -r deep");
    finish(&scratch, "berry");

    assert_eq!(scratch.listed(&[]).len(), 1);
    let past = scratch.listed(&["--past"]);
    assert_eq!(past.len(), 2);
    assert_eq!(
        (&past[0]["id"], &past[0]["past"]),
        (&(*id).into(), &true.into())
    );
    let again = |command| scratch.loopui(&[command, "--loop", &id]);
    assert_eq!(["diff", "log"].map(|it| again(it).exits(0).out), before);
    let report = again("report").exits(0);
    report
        .mentions("Goal met")
        .mentions("added deep/apple (+1 -0)");
    again("check").exits(1).mentions("deep/apple");
    let last = scratch.loopui(&["diff", "--loop", "last"]);
    last.exits(0).mentions("+berry");
    let unknown = scratch.loopui(&["report", "--loop", "nonesuch"]);
    unknown.exits(exit::USAGE).mentions("list --past");
}

#[test]
fn a_finished_worktree_is_never_hidden() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", "touch done");
    scratch.loopui(&["run", "--worktree", "w"]).exits(exit::MET);
    assert_eq!(scratch.states(&[]), ["a project ready", "w done"]);
    let status = scratch.loopui(&["status"]);
    status.mentions("In a worktree: Make it work (done)");
    let all = scratch.loopui(&["report", "--all"]).exits(0);
    all.mentions("No turn has run yet").mentions("══ w ══");
    scratch.loopui(&["diff", "--loop", "w"]).mentions("b/done");
}

#[test]
fn a_loop_that_cannot_be_read_is_listed_with_the_reason() {
    let scratch = Scratch::new();
    scratch.write(".forge/loop.md", "# LOOP — No checks\n");
    let list = scratch.loopui(&["list"]).exits(0);
    list.mentions("broken");
    assert!(scratch.listed(&[])[0]["error"].is_string());
}

#[test]
fn a_verdict_goes_stale_and_one_file_can_be_taken_back() {
    let scratch = Scratch::new();
    scratch.contract(&["`test -s src/apple`"]).task("job", "C1");
    scratch.role("build", "mkdir src; echo 1 >src/apple; echo 2 >junk");
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.status()["stale"], false);
    let stat = scratch.loopui(&["diff", "--stat"]).out;
    assert_eq!(
        stat,
        "    +1     -0  junk\n    +1     -0  src/apple\n    +2     -0  in 2 files\n"
    );
    let part = scratch.loopui(&["-C", "src", "diff", "--name-only", "--", "."]);
    assert_eq!(part.out, "src/apple\n");
    let untouched = scratch.loopui(&["undo", "--", "README.md"]);
    untouched
        .exits(exit::USAGE)
        .mentions("no turn changed README.md");

    scratch
        .loopui(&["-C", "src", "undo", "--", "../junk"])
        .exits(0);
    assert!(scratch.has("src/apple") && !scratch.has("junk"));
    assert_eq!(scratch.status()["stale"], true);
    assert_eq!(scratch.loopui(&["diff", "--name-only"]).out, "src/apple\n");
    let report = scratch.loopui(&["report"]).mentions("verdict is stale");
    assert!(!report.mentions("removed junk").out.contains("added junk"));
    scratch.write("junk", "2\n");
    assert_eq!(scratch.status()["stale"], false);
    scratch.write("src/apple", "3\n");
    scratch
        .loopui(&["status"])
        .mentions("stale: src/apple changed");
}

#[test]
fn abandoning_clears_the_loops_files_and_keeps_its_work_and_its_diff() {
    let scratch = Scratch::new();
    scratch
        .contract(&["`false`"])
        .task("a", "C1")
        .task("b", "C1");
    scratch.role("build", "echo half >work");
    scratch.loopui(&["run", "--once"]).exits(exit::WORK_LEFT);
    scratch.loopui(&["abandon"]).exits(0);
    assert_eq!(scratch.sh("find .forge -type f ! -path '*/dropped/*'"), "");
    assert_eq!(scratch.states(&["--past"]), ["a project abandoned"]);
    scratch.sh("rm work");
    scratch
        .loopui(&["diff", "--loop", "last"])
        .mentions("+half");
    scratch
        .loopui(&["report", "--loop", "last"])
        .mentions("Abandoned");
    scratch.loopui(&["abandon"]).exits(exit::USAGE);
    finish(&scratch, "apple");
}
