//! `new --worktree` and `run --all`.

use crate::support::{Scratch, eventually, exit};

/// Each task writes the file that it is named for, but for `stuck`.
pub const WORK: &str = "f=${LOOPUI_TASK#write-}; [ $f = stuck ] || echo $f >$f";

impl Scratch {
    /// Queues a loop whose goal is a file of its name.
    pub fn queue(&self, name: &str, flags: &[&str]) -> &Self {
        let (goal, check) = (format!("Write {name}"), format!("test -s {name}"));
        let new = ["new", &goal, "--check", &check, "--worktree", name];
        self.loopui(&[&new, flags].concat()).exits(0);
        self
    }
}

pub fn queued(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.role("build", WORK);
    for name in names {
        scratch.queue(name, &[]);
    }
    scratch
}

#[test]
fn a_wall_stops_only_its_own_loop_and_those_after_it() {
    let scratch = queued(&["stuck"]);
    scratch
        .queue("later", &["--after", "stuck"])
        .queue("apple", &[]);
    assert_eq!(scratch.sh("ls -A"), ".git\n.gitignore\nREADME.md\n");
    let night = scratch.loopui(&["run", "--all"]).exits(exit::NO_PROGRESS);
    night.mentions("after stuck");
    assert_eq!(
        scratch.states(&[]),
        ["stuck walled", "later ready", "apple done"]
    );
    let early = scratch.loopui(&["run", "--worktree", "later"]);
    early.exits(exit::USAGE).mentions("the result of stuck");
    let refused = scratch.loopui(&["abandon", "stuck"]);
    refused.exits(exit::USAGE).mentions("abandon later first");

    let turns = scratch.turns("build").len();
    scratch.loopui(&["run", "--all"]).exits(exit::NO_PROGRESS);
    scratch.write("../a project-stuck/stuck", "by hand\n");
    scratch
        .loopui(&["resume", "--worktree", "stuck"])
        .exits(exit::MET);
    scratch.loopui(&["run", "--all"]).exits(exit::MET);
    assert_eq!(scratch.turns("build")[turns..], ["write-later"]);
    assert_eq!(scratch.read("../a project-later/stuck"), "by hand\n");
}

#[test]
fn a_later_loop_is_set_up_once_it_has_the_earlier_ones_files() {
    let scratch = queued(&[]);
    scratch.user_settings(r#"setup = 'echo * >>"$SIDE/set-up"'"#);
    scratch.contract(&["`true`"]);
    scratch
        .queue("apple", &[])
        .queue("berry", &["--after", "apple"]);
    let events = scratch.loopui(&["run", "--all", "--jobs", "2", "--json"]);
    let events = events.exits(exit::MET).mentions(r#""loop":"berry""#);
    assert!(events.out.lines().all(|line| line.starts_with('{')));
    let seen = scratch.read(scratch.side.join("set-up"));
    assert_eq!(seen.to_lowercase().replace("readme.md", "").trim(), "apple");
    assert_eq!(seen.lines().count(), 2);
}

#[test]
fn eight_loops_side_by_side_end_as_they_do_one_by_one() {
    let names = ["a", "b", "c", "stuck", "e", "f", "g", "h"];
    let meet = r#"touch "$SIDE/in-${PWD##*-}"
                  until [ $(ls "$SIDE"/in-* | wc -l) = 8 ]; do sleep 0.05; done"#;
    let night = |jobs, first: &str| {
        let scratch = queued(&names);
        scratch.role("build", &format!("{first}\n{WORK}"));
        scratch
            .loopui(&["run", "--all", "--jobs", jobs])
            .exits(exit::NO_PROGRESS);
        let ending = |it: serde_json::Value| {
            let diff = scratch.loopui(&["diff", "--loop", it["name"].as_str().unwrap()]);
            (
                ["state", "turns", "round", "tasks"].map(|field| it[field].clone()),
                diff.out,
            )
        };
        Vec::from_iter(scratch.listed(&[]).into_iter().map(ending))
    };
    assert_eq!(night("8", meet), night("1", ""));
}

#[test]
fn a_detached_queue_can_be_ended_and_goes_on_where_it_was() {
    let scratch = queued(&["apple", "berry", "cherry"]);
    scratch.role("build", &format!("[ $N = 2 ] && hold; {WORK}"));
    scratch.loopui(&["run", "--all", "--detach"]).exits(0);
    scratch.held();
    let second = scratch.loopui(&["run", "--all"]);
    second.exits(exit::USAGE).mentions("already being driven");
    scratch.loopui(&["halt", "--all"]).exits(0);
    assert_eq!(
        scratch.states(&[]),
        ["apple done", "berry ready", "cherry ready"]
    );
    scratch.loopui(&["run", "--all"]).exits(exit::MET);
    let built = ["write-apple", "write-berry", "write-berry", "write-cherry"];
    assert_eq!(scratch.turns("build"), built);
}

#[test]
fn nothing_starts_before_its_time() {
    let scratch = queued(&["apple"]);
    let soon = jiff::Timestamp::now() + std::time::Duration::from_secs(2);
    scratch.role(
        "build",
        &format!(
            "[ $(date +%s) -ge {} ] && touch \"$SIDE/late\"; {WORK}",
            soon.as_second()
        ),
    );
    scratch
        .loopui(&["run", "--all", "--at", &soon.to_string()])
        .exits(exit::MET);
    assert!(scratch.side.join("late").exists());
    scratch
        .loopui(&["run", "--all", "--at", "teatime"])
        .exits(exit::USAGE);
}

fn limited_for(seconds: u32) -> String {
    format!(r#"reply "{{\"retry_at\": $(($(date +%s) + {seconds}))}}"; exit 75"#)
}

#[test]
fn a_usage_limit_holds_every_loop_that_shares_the_agent() {
    let scratch = queued(&["apple"]);
    scratch.role("build", &limited_for(3600));
    scratch
        .loopui(&["run", "--all", "--jobs", "2", "--detach"])
        .exits(0);
    let are = |states: &[&str]| {
        eventually("they wait", || {
            (scratch.states(&[]) == states).then_some(())
        })
    };
    are(&["apple waiting"]);
    scratch.queue("berry", &[]);
    are(&["apple waiting", "berry waiting"]);
    scratch.loopui(&["halt", "--all"]).exits(0);
    assert_eq!(scratch.turns("build"), ["write-apple"]);
}

#[test]
fn a_limit_too_long_to_wait_for_leaves_the_others_ready() {
    let scratch = queued(&["apple", "berry"]);
    scratch.role("build", &limited_for(500_000));
    scratch.loopui(&["run", "--all"]).exits(exit::HEALTH);
    assert_eq!(scratch.states(&[]), ["apple walled", "berry ready"]);
}
