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
