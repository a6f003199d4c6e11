use std::fs;
use std::sync::Arc;

use super::*;
use crate::base::Env;
use crate::check::{Binding, Check};
use crate::contract::{Contract, Entry, Severity, Standing, Terms};
use crate::engine::Cause;
use crate::status::{CheckRow, LoopState};
use crate::task::{self, Origin, Place, Plan, Run, Task, Verified};

const LIST: &str = "\u{feff}# Tasks\r\n- [P] means parallel\r\n\r\n## Setup\r\n- [X] T001 Done before\r\n\
    - [ ] **T002** [P] Zebra\r\n  with stripes\r\n  * [ ] Test it\r\n1. [ ] Test it | verify: make test\r\n\
    \r\n  ```\r\n  - [ ] an example\r\n  ```\r\n<!--\r\n- [ ] an idea\r\n-->\r\n- [x](a link)";

const CHARTER: &str = "# Loop: faster search — `perf/search`

Mission: make search answer
in 50 ms.

## State (rewrite each iteration)

- Branch `perf/search`.

## Decisions (append-only)

1. 2026-11-01 — Keep the index in memory.
   **ratified (human)**

## Verification floors

- `make test` → exit 0 (all suites)
- `make bench` → looks fast enough
- Try it in a browser (attended).
- Review gate — severity floor: **critical**; 3 rounds.

## Boundaries — NEVER

- Never push.

## Known pre-existing failures

- `flaky_dns`, see the log of 11-01.

## Terminal states & budget

- **budget:** hard cap **8 iterations**; used ~3.
";

struct Scratch {
    project: Project,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        for (name, text) in files {
            file::write(&root.join(name), text).unwrap();
        }
        let project = Project {
            forge: root.join(".forge"),
            state: root.join("state"),
            root,
            branch: None,
            archived: None,
        };
        Self {
            project,
            _folder: folder,
        }
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.project.root.join(name)).unwrap()
    }

    fn import(&self, name: &str) -> Result<Import> {
        read(&self.project, &Env::default(), name)
    }

    /// A loop over the list, with every task in the backlog.
    fn status(&self, list: &str) -> Status {
        let member = |(number, draft): (u32, task::Draft)| {
            let slug = create::list_slug(&draft.title, number, number, |_| false);
            let plan = Some(Arc::new(Plan::compose(
                &draft,
                &slug,
                number,
                Origin::Person,
                false,
            )));
            Task {
                slug,
                place: Place::Backlog,
                plan,
                run: None,
            }
        };
        let tasks = (1..)
            .zip(take_list(&self.project, list, true).unwrap().tasks)
            .map(member)
            .collect();
        let terms = Terms {
            task_list: Some(list.into()),
            ..Terms::new("g", vec![])
        };
        Status {
            terms: Some(terms),
            tasks,
            ..Status::default()
        }
    }

    /// Twice, since a second time must change nothing.
    fn mirror(&self, status: &Status) {
        mirror(&self.project, status).unwrap();
        mirror(&self.project, status).unwrap();
    }
}

fn seal(task: &mut Task) {
    task.place = Place::Sealed {
        id: "261225-101500".into(),
    };
    task.run = Some(Arc::new(Run {
        date: "2026-12-25".into(),
        summary: String::new(),
        verified: Verified::Yes("a | b".into()),
    }));
}

fn commands(terms: &Terms) -> Vec<Option<&str>> {
    terms
        .checks
        .iter()
        .map(|check| Some(check.probe()?.command.as_str()))
        .collect()
}

#[test]
fn read_flat_each_open_box_is_an_item_with_its_details() {
    let drafts = take_list(
        &Scratch::with(&[("tasks.md", LIST)]).project,
        "tasks.md",
        true,
    )
    .unwrap()
    .tasks;
    let keys: Vec<_> = drafts
        .iter()
        .map(|draft| draft.list_item.as_deref().unwrap())
        .collect();
    assert_eq!(keys, ["T002", "Test it", "Test it\n2"]);
    assert!(
        drafts[0]
            .goal
            .contains("Zebra\n  with stripes\n\nIt is listed under \"Setup\"")
    );
    assert_eq!(drafts[2].verify, ["`make test`"]);
}

#[test]
fn only_a_seal_ticks_a_box_and_no_other_byte_changes() {
    let scratch = Scratch::with(&[("tasks.md", LIST)]);
    let mut status = scratch.status("tasks.md");
    let meddled = LIST.replace("* [ ] Test it", "* [x] Test it — done");
    file::write(&scratch.project.root.join("tasks.md"), &meddled).unwrap();
    seal(&mut status.tasks[0]);
    scratch.mirror(&status);
    assert_eq!(
        scratch.text("tasks.md"),
        meddled
            .replace("[x] Test", "[ ] Test")
            .replace("[ ] **T002", "[x] **T002")
    );
    let audit = scratch.text("loop-audit.md");
    assert!(
        audit.ends_with(
            "--- |\n| 2026-12-25 | 001-t002-p-zebra | **T002** [P] Zebra | verified: a \\| b |\n"
        ),
        "{audit}"
    );
}

#[test]
fn a_list_grows_by_new_items_and_not_by_new_words() {
    let scratch = Scratch::with(&[("tasks.md", "- [ ] T001 One\n- [ ] Two\n")]);
    let status = scratch.status("tasks.md");
    file::write(
        &scratch.project.root.join("tasks.md"),
        "- [ ] Two more\n- [ ] T001 First\n- [ ] Two (soon)\n- [x] Old\n",
    )
    .unwrap();
    let (project, reading) = (&scratch.project, Default::default());
    let items = listing(project, "tasks.md", &reading, &status.tasks, &[])
        .unwrap()
        .items;
    let gained = items.into_iter().filter(|item| item.seen.task.is_none());
    let gained: Vec<_> = gained.map(|item| item.draft).collect();
    assert_eq!(
        gained.iter().map(|draft| &draft.title).collect::<Vec<_>>(),
        ["Two more"]
    );
}

#[test]
fn a_story_passes_by_one_word_of_its_file() {
    let prd = r#"{"passes": false, "userStories": [
        {"id": "US-1", "title": "passes", "notes": "\"passes\": false }", "x": {"passes": false}, "passes" : false},
        {"id": "US-2", "title": "Done", "passes": true},
        {"id": 3, "title": "Flagless", "acceptanceCriteria": ["It works"]}]}"#;
    let scratch = Scratch::with(&[("prd.json", prd)]);
    let mut status = scratch.status("prd.json");
    assert_eq!(status.tasks.len(), 2);
    status.tasks.iter_mut().for_each(seal);
    scratch.mirror(&status);
    assert_eq!(
        scratch.text("prd.json"),
        prd.replace(" : false", " : true")
            .replace("{\"id\": 3", "{\"passes\": true,\"id\": 3")
    );
}

#[test]
fn a_list_loses_nothing_to_the_way_that_it_was_typed() {
    let list = "- [~] Begun |\u{a0}Verify: make a\n- [-] Given up\n- [/] a | b|verify:make b\n";
    let prd = "\u{feff}{\"userStories\": [{\"title\": \"é\", \"acceptanceCriteria\": \"Fast\", \"passes\": false}]}";
    let scratch = Scratch::with(&[("tasks.md", list), ("prd.json", prd)]);
    let items = take_list(&scratch.project, "tasks.md", true).unwrap().tasks;
    let read = items
        .iter()
        .map(|it| format!("{} {}", it.title, it.verify[0]));
    assert_eq!(Vec::from_iter(read), ["Begun `make a`", "a | b `make b`"]);
    assert_eq!(
        take_list(&scratch.project, "prd.json", true).unwrap().tasks[0].steps,
        ["Fast"]
    );
    for name in ["tasks.md", "prd.json"] {
        let mut status = scratch.status(name);
        status.tasks.iter_mut().for_each(seal);
        scratch.mirror(&status);
    }
    assert_eq!(
        scratch.text("tasks.md"),
        list.replace("[~]", "[x]").replace("[/]", "[x]")
    );
    assert_eq!(scratch.text("prd.json"), prd.replace("false", "true"));
}

#[test]
fn a_blocker_is_written_beside_the_list_until_it_is_cleared() {
    for own in [None, Some("My own blocker\n")] {
        let mut files = vec![("specs/a/tasks.md", "- [ ] One\n")];
        files.extend(own.map(|text| ("specs/a/loop-blocked.md", text)));
        let scratch = Scratch::with(&files);
        let mut status = scratch.status("specs/a/tasks.md");
        status.wall =
            Some(Cause::PlanRefused("which\n<!-- loopui: end -->".into(), Vec::new()).into());
        scratch.mirror(&status);
        assert_eq!(
            scratch
                .text("specs/a/loop-blocked.md")
                .matches("- Wall: fork (which")
                .count(),
            1
        );
        assert_eq!(
            scratch
                .text("specs/a/loop-audit.md")
                .matches("fork after turn 0")
                .count(),
            1
        );
        status.wall = None;
        scratch.mirror(&status);
        assert_eq!(
            fs::read_to_string(scratch.project.root.join("specs/a/loop-blocked.md"))
                .ok()
                .as_deref(),
            own
        );
    }
}

#[test]
fn the_active_feature_is_the_branchs_else_the_states_else_the_newest() {
    let open = "- [ ] One\n";
    let mut scratch = Scratch::with(&[
        ("specs/001-a/tasks.md", open),
        ("specs/002-b/tasks.md", open),
        ("specs/003-c/tasks.md", open),
        ("specs/004-d/tasks.md", "- [x] One\n"),
    ]);
    assert_eq!(find_list(&scratch.project).unwrap(), "specs/003-c/tasks.md");
    file::write(
        &scratch.project.root.join("specforge/state.md"),
        "Active: 002-b, then 003-c",
    )
    .unwrap();
    assert_eq!(find_list(&scratch.project).unwrap(), "specs/002-b/tasks.md");
    scratch.project.branch = Some("feature/001-a".into());
    assert_eq!(find_list(&scratch.project).unwrap(), "specs/001-a/tasks.md");
}

#[test]
fn a_quickstart_offers_its_checks_and_not_its_setup() {
    let quickstart = "```bash\nnpm install vitest\ncd web\n$ npm test # all\nnpm run dev\n```\nThen `cargo clippy`.\n```js\nexpect test\n```";
    let scratch = Scratch::with(&[("a/quickstart.md", quickstart)]);
    assert_eq!(
        quickstart_checks(&scratch.project, "a/tasks.md"),
        ["`cd web && npm test`", "`cargo clippy`"]
    );
}

#[test]
fn criteria_keep_their_commands_exactly() {
    let criteria = "# note\r\nid\tdescription\tcommand\r\nAC1\t`x` — works\ttest `cat a` = 1\r\n\r\n\
                    2\t\tgrep -q 'a\tb' f\r\nAC1\tquoted\t\"grep -q \"\"a\"\" f\"";
    let import = Scratch::with(&[("any.txt", criteria)])
        .import("any.txt")
        .unwrap();
    assert_eq!(
        commands(&import.terms),
        [
            Some("test `cat a` = 1"),
            Some("grep -q 'a\tb' f"),
            Some("grep -q \"a\" f")
        ]
    );
    assert_eq!(
        import
            .terms
            .checks
            .iter()
            .map(|check| &check.id)
            .collect::<Vec<_>>(),
        ["AC1", "C2", "C3"]
    );
}

#[test]
fn an_oracle_gives_its_mandatory_stages_in_their_fixed_order() {
    let config = r#"{"oracle": {"build": "make", "lint": "make lint", "test": "make test",
        "mandatory": ["build", "typecheck", "test", "reviewall"]},
        "reviewall": {"severityFloor": "debt"}, "budget": {"maxIterations": 12, "usagePauseFloor": 90}}"#;
    let import = Scratch::with(&[("loop.json", config)])
        .import("loop.json")
        .unwrap();
    assert_eq!(commands(&import.terms), [Some("make test"), Some("make")]);
    assert_eq!(
        (import.terms.cap, import.terms.review),
        (12, Some(Severity::Minor))
    );
    insta::assert_snapshot!(import.left_out.join("\n"), @r"
    the stage lint: it is not mandatory
    the stage typecheck: it has no command
    budget.usagePauseFloor: set `pause_at` in .loopui.toml
    ");
}

#[test]
fn a_file_is_refused_for_what_it_is() {
    for (name, text, words) in [
        (
            ".loop/contract.md",
            "# Contract: pricing",
            "named like loop-eng's contract, but is another tool's file",
        ),
        (
            ".loop/contract.md",
            "# Loop Contract\nTask: x",
            "criteria.tsv",
        ),
        (
            ".claude/loop.json",
            r#"{"interval": 5}"#,
            "named like goal-loop's settings",
        ),
        (".claude/loop.json", "{\"oracle\": {},\n}", "loop.json:2"),
        (
            "LOOP.md",
            "# Main loop\nIt polls.",
            "named like a loop-brief charter",
        ),
        ("loop.json", "// mine\n{}", "loop.json:1"),
        ("LOOP.md", "\u{feff}\n", "is empty"),
        ("LOOP.md", "# Loop\n\x1b[1m- a", "LOOP.md:2"),
        ("criteria.tsv", "1,builds,make", "tabs"),
        (
            "criteria.tsv",
            "1\ta\tmake\tok\n2\tb\tls\tok",
            "last column",
        ),
        (
            "criteria.tsv",
            "id\tcommand\tnote\n1\tmake\ta",
            "last column",
        ),
        ("criteria.tsv", "make\tbuilds\tC1", "last column"),
        ("criteria.tsv", "1\ta\tmake\n2\tb\n", "criteria.tsv:2"),
        (
            "Makefile",
            "all:\n\tcc\ta.c\tb.c\n",
            "no contract that loopui recognises",
        ),
        ("tasks.md", "- [ ] One", "a task list"),
    ] {
        let error = Scratch::with(&[(name, text)]).import(name).err().unwrap();
        assert!(
            error.exit_code() == 2 && error.message.contains(words),
            "{name}: {error}"
        );
    }
}

#[test]
fn a_charter_is_taken_and_no_floor_is_guessed_at() {
    let Import { terms, mission, .. } = Scratch::with(&[("LOOP.md", CHARTER)])
        .import("LOOP.md")
        .unwrap();
    assert_eq!(
        (terms.goal.as_str(), mission.as_str()),
        ("faster search", "make search answer in 50 ms.")
    );
    assert_eq!(commands(&terms), [Some("make test"), None, None]);
    assert_eq!(terms.checks[2].binding, Binding::External);
    assert_eq!((terms.cap, terms.review), (8, Some(Severity::Critical)));
    assert_eq!(
        terms.decisions,
        ["2026-11-01 — Keep the index in memory. **ratified (human)**"]
    );
    assert!(terms.scope.notes[0] == "Never push." && terms.scope.notes[1].contains("flaky_dns"));
}

#[test]
fn a_campaign_resumes_from_its_charter_alone() {
    let scratch = Scratch::with(&[("LOOP.md", CHARTER)]);
    let mut terms = scratch.import("LOOP.md").unwrap().terms;
    terms.checks[1] = terms.checks[1].bound_to("`make bench` → ≤ 50");
    terms.scope.protect.push("bench/**".into());
    terms.decisions.push("Use a trie (provisional)".into());
    let row = |check: &Check| {
        let evidence = Some("~~~~ <!-- loopui: end -->".into());
        let entry = Entry {
            id: check.id.clone(),
            standing: Standing::Fail,
            evidence,
            ..Entry::default()
        };
        CheckRow {
            check: check.clone(),
            entry,
            history: vec![],
            duration: None,
            excerpt: String::new(),
            flaky: false,
            score: None,
            best: None,
            tests: Default::default(),
            held_out_output: String::new(),
        }
    };
    let checks = terms.checks.iter().map(row).collect();
    let mut status = Status {
        terms: Some(terms.clone()),
        round: 2,
        checks,
        ..Status::default()
    };
    scratch.mirror(&status);

    let text = scratch.text("LOOP.md");
    let mut written = text.lines();
    assert!(
        CHARTER.lines().all(|line| written.any(|own| own == line)),
        "{text}"
    );
    let resumed = scratch.import("LOOP.md").unwrap();
    assert_eq!(
        (&resumed.terms.checks, &resumed.terms.scope),
        (&terms.checks, &terms.scope)
    );
    assert_eq!(
        (resumed.progress.round, &resumed.progress.ledger[0]),
        (2, &status.checks[0].entry)
    );
    assert!(
        resumed.terms.decisions.len() == 2
            && resumed.terms.decisions[1].ends_with(" — Use a trie (provisional)")
    );
    assert!(Contract::parse(&Contract::compose(&resumed.terms)).is_ok());

    status.state = LoopState::Done;
    scratch.mirror(&status);
    assert!(scratch.text("LOOP.md").contains("Terminal: done"));
    assert_eq!(scratch.import("LOOP.md").unwrap().progress.round, 0);
}
