use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::task::{Origin, Place, Plan};

const READING: ListReading = ListReading::Structured;

fn drafts(text: &str) -> Vec<Draft> {
    let list = read("list", text, &READING).unwrap();
    let order = Sorted::of("list", &list).unwrap();
    let work = order
        .sequence
        .iter()
        .filter(|&&at| list.items[at].is_open_work());
    work.map(|&at| draft("list", &list, &order, at)).collect()
}

fn titles(text: &str) -> Vec<String> {
    drafts(text).into_iter().map(|draft| draft.title).collect()
}

fn account(text: &str) -> String {
    let list = read("list", text, &READING).unwrap();
    account::of("list", &list, &Sorted::of("list", &list).unwrap()).join("\n")
}

/// The list's tasks, the first `sealed` of them sealed.
fn tasks(text: &str, sealed: usize) -> Vec<Task> {
    let task = |(nth, draft): (usize, &Draft)| Task {
        slug: format!("t{nth}"),
        place: match nth < sealed {
            true => Place::Sealed { id: "1".into() },
            false => Place::Backlog,
        },
        plan: Some(Arc::new(Plan::compose(
            draft,
            "t",
            1,
            Origin::Person,
            false,
        ))),
        run: None,
    };
    drafts(text).iter().enumerate().map(task).collect()
}

fn after_sealing(text: &str, sealed: usize) -> String {
    ticked(text, &READING, &tasks(text, sealed), &[])
}

/// The task of each item of `edited`, or `-`.
fn matches(text: &str, sealed: usize, edited: &str) -> String {
    let (tasks, list) = (tasks(text, sealed), read("list", edited, &READING).unwrap());
    let matched = tasks_of_items(&list.items, &tasks, &[]);
    let slugs = matched
        .iter()
        .map(|task| task.map_or("-", |task| &task.slug));
    slugs.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_box_is_open_work_however_it_is_marked_or_dressed() {
    let list = "- [-] Begun\n- [!] Flagged\n* [>] Moved\n- **[ ] Bold**\n**- [ ] Bolder**\n> - [ ] Quoted\n[] Bare\n\
        - [P] a legend\n- [x](a-link)\n> ```\n> - [ ] code\n> ```\n\n## [ ] Heading\n\n## Trailing [ ]\n";
    let wanted = [
        "Begun", "Flagged", "Moved", "Bold", "Bolder", "Quoted", "Bare", "Heading", "Trailing",
    ];
    assert_eq!(titles(list), wanted);
    assert_eq!(titles(&after_sealing(list, 9)), [""; 0]);
    assert!(after_sealing(list, 9).contains("- [ ] code"));
}

#[test]
fn a_group_has_no_turn_and_is_ticked_after_its_parts() {
    let list = "- [ ] 1. Storage\n  - _Requirements: 4_\n  - [ ] 1.1 Table\n  - [ ]* 1.2 Fuzz it\n  - [ ] 1.3 Queries\n";
    assert_eq!(titles(list), ["1.1 Table", "1.3 Queries"]);
    let one = list.replace("[ ] 1.1", "[x] 1.1");
    assert_eq!(after_sealing(list, 1), one);
    assert_eq!(after_sealing(list, 2), list.replace("[ ] ", "[x] "));
    let meddled = one.replace("[ ] 1. ", "[x] 1. ");
    assert_eq!(ticked(&meddled, &READING, &tasks(list, 1), &[]), one);
}

#[test]
fn a_parent_that_asks_for_more_is_built_after_its_parts() {
    let list =
        "- [ ] Storage\n  - Write the migration\n  - [ ] Table\n- [ ] Cache\n  - [ ]* Fuzz it\n";
    assert_eq!(titles(list), ["Table", "Storage", "Cache"]);
    let drafts = drafts(list);
    assert!(drafts[0].goal.contains("Write the migration"));
    assert_eq!(drafts[1].needs, ["Table"]);
}

#[test]
fn the_steps_under_a_task_heading_are_one_task() {
    let list = "# Plan\nKeep it small.\n\n## Summary\n- [ ] Task 2: Use\n\n### Task 1: Limits\n- [x] Read\n- [ ] **Step 2: Add**\n\n\
        Call it MAX.\n\n```py\n# - [ ] no box\nMAX = 4\n```\n#### Step 3\n- [ ] Test\n\n### Task 2: Use\nAll of it.\n\n### Task 3: Old ✅\n";
    assert_eq!(titles(list), ["Task 2: Use", "Task 1: Limits"]);
    let drafts = drafts(list);
    assert!(
        drafts[0].goal.contains("All of it.")
            && drafts[1]
                .goal
                .contains("Call it MAX.\n\n```py\n# - [ ] no box\nMAX = 4")
    );
    assert_eq!(after_sealing(list, 2), list.replace("\n- [ ]", "\n- [x]"));
    let meddled = list.replace("\n- [ ]", "\n- [x]");
    assert_eq!(ticked(&meddled, &READING, &tasks(list, 0), &[]), list);
    assert_eq!(
        read("list", list, &READING).unwrap().opening,
        "# Plan\nKeep it small."
    );
}

#[test]
fn what_is_no_required_work_is_left_out_and_named() {
    let list = "# Future\n## Work\n- [ ] Export\n  - Acceptance criteria:\n    - [ ] It is fast\n- [ ]* Fuzz\n- [ ] ~~Fax~~\n- ~~[ ] Telex~~\n\n\
        **Success criteria:**\n- [ ] Support likes it\n\nAnd then\n- [ ] Import\n\n| [ ] | In a table |\n\n\
        Out of scope\n---\n### Devices\n- [ ] Watches\n";
    assert_eq!(titles(list), ["Export", "Import"]);
    assert!(drafts(list)[0].goal.contains("It is fast"));
    insta::assert_snapshot!(account(list));
}

#[test]
fn a_plan_of_headings_is_not_taken_for_its_checklist() {
    let phases = "### Phase 1: Grid\nOne buffer.\n\n### Phase 2: Text\nAn atlas.\n#### Success criteria\n- [ ] Legible\n\n";
    let list = format!("{phases}## Smoke test\n- [ ] It opens\n");
    assert_eq!(titles(&list), ["Phase 1: Grid", "Phase 2: Text"]);
    assert!(account(&list).contains("under \"Smoke test\""));
    assert_eq!(
        titles("## 1. Grid\nx\n## 2. Text\ny\n## Checklist\n- [ ] It opens\n"),
        ["1. Grid", "2. Text"]
    );
    // Here the phases only describe the work.
    assert_eq!(titles(&format!("{phases}## Tasks\n- [ ] Draw\n")), ["Draw"]);
    let mixed = "## Phase 1: Setup\nNone needed.\n## Phase 2: Verification\n- [ ] T1 Run\n## Phase 3: Core\n- [ ] T2 Draw\n";
    assert_eq!(titles(mixed), ["T1 Run", "T2 Draw"]);
    assert!(account(mixed).contains("\"Phase 1: Setup\" (line 1)"));
}

#[test]
fn the_authors_verify_is_the_tasks() {
    let list = "- [ ] A\n  - **Verify**: `test -s a`\n- [ ] B\n\nVerify:\n```sh\nmake b\n```\n- [ ] C\n  - Verify:\n    - `make c`\n    - `make d`\n  - Commit: `c`\n\
        - [ ] D\n  1. `gh pr create --body \"$(cat <<'EOF'\n## Plan\n- [ ] quoted\nEOF\n)\"`\n  - **Verify:** it looks right\n";
    let verify: Vec<_> = drafts(list).iter().map(|it| it.verify.join(" ")).collect();
    assert_eq!(verify, ["`test -s a`", "`make b`", "`make c` `make d`", ""]);
    assert!(account(list).contains("list:20: its Verify is not wholly a command"));
}

#[test]
fn an_item_comes_after_what_it_needs() {
    let list = "- [ ] 1. Sync (depends on 3)\n- [ ] 2. Help\n  - Depends on: 9\n- [ ] 3. Store\n  - [ ] 3.1 Table\n  - [ ] 3.2 Index\n- [ ] 4. Ship\n";
    assert_eq!(
        titles(list),
        [
            "2. Help",
            "3.1 Table",
            "3.2 Index",
            "1. Sync (depends on 3)",
            "4. Ship"
        ]
    );
    assert_eq!(drafts(list)[3].needs, ["3.1 Table", "3.2 Index"]);
    assert!(account(list).contains("list:2: it depends on 9, which the list does not have"));
}

#[test]
fn a_cycle_is_named() {
    let story = |id, needs| {
        format!(r#"{{"id": "{id}", "title": "x", "dependsOn": ["{needs}"], "passes": false}}"#)
    };
    let prd = format!(
        r#"{{"userStories": [{},{},{}]}}"#,
        story("A", "B"),
        story("B", "C"),
        story("C", "B")
    );
    let order = |reading| Sorted::of("prd", &read("prd", &prd, &reading).unwrap());
    let message = order(READING).err().unwrap().message;
    assert!(
        message.ends_with(r#"cycle: "B x" needs "C x" needs "B x""#),
        "{message}"
    );
    assert!(order(ListReading::Flat).is_ok());
}

#[test]
fn taskmasters_subtasks_are_the_work_and_its_statuses_are_written() {
    let list = r#"{"old": {"tasks": [{"id": 1, "title": "Other", "status": "pending"}]}, "master": {"tasks": [
        {"id": 1, "title": "Ship", "status": "review", "dependencies": [2], "subtasks": []},
        {"id": 2, "title": "Store", "details": "In SQLite.", "status": "pending", "subtasks": [
            {"id": 1, "title": "Index", "status": "pending", "dependencies": [2]},
            {"id": 2, "title": "Table", "status": "in-progress"},
            {"id": 3, "title": "Shard", "status": "deferred"}]}]}}"#;
    assert_eq!(titles(list), ["2.2 Table", "2.1 Index", "1 Ship"]);
    assert!(drafts(list)[0].goal.contains("In SQLite."));
    let (other, master) = list.split_once('\n').unwrap();
    let done = master
        .replace("pending", "done")
        .replace("in-progress", "done");
    assert_eq!(after_sealing(list, 2), format!("{other}\n{done}"));
    let tagged = read("list", list, &ListReading::Tag("old".into())).unwrap();
    assert_eq!(tagged.items[0].draft.title, "1 Other");
}

#[test]
fn a_feature_list_needs_no_ids_or_titles() {
    let list = r#"[{"description": "A chat opens", "steps": ["Click"], "passes": false}, {"name": "Old", "passes": true}]"#;
    assert_eq!(
        (titles(list), &drafts(list)[0].steps),
        (vec!["A chat opens".into()], &vec!["Click".into()])
    );
    assert_eq!(after_sealing(list, 1), list.replace("false", "true"));
}

#[test]
fn beads_run_by_priority_and_are_never_written() {
    let list = r#"{"id":"b-1","title":"Epic","status":"open","issue_type":"epic"}
{"id":"b-2","title":"Low","status":"open","priority":3,"dependencies":[{"depends_on_id":"b-1","type":"parent-child"}]}
{"id":"b-3","title":"Blocked","status":"blocked","priority":0,"dependencies":[{"depends_on_id":"b-2","type":"blocks"}]}
{"id":"b-4","title":"High","status":"in_progress","priority":1,"dependencies":[{"depends_on_id":"b-2","type":"related"}]}
{"id":"b-5","title":"Closed","status":"closed"}
{"id":"b-6","title":"Deleted","status":"tombstone"}
"#;
    assert_eq!(titles(list), ["b-4 High", "b-2 Low", "b-3 Blocked"]);
    assert_eq!(after_sealing(list, 3), list);
    let array = format!("[{}]", list.trim_end().replace('\n', ",\n"));
    assert_eq!(titles(&array), titles(&list.replace(":1,", ":\"P1\",")));
    assert_eq!(titles(&array), titles(list));
    let broken = read("list", &format!("{list}<<<<<<< ours\n"), &READING);
    assert!(broken.err().unwrap().message.starts_with("list:7:"));
}

#[test]
fn an_item_keeps_its_task_through_an_edit() {
    let numbered = "- [ ] 1. Add cache\n- [ ] 2. Write docs\n";
    assert_eq!(
        matches(numbered, 0, "- [ ] 1. Memoise it\n- [ ] 2. Write docs\n"),
        "t0 t1"
    );
    assert_eq!(
        matches(
            numbered,
            0,
            "- [ ] 1. New\n- [ ] 2. Add cache\n- [ ] 3. Write docs\n"
        ),
        "- t0 t1"
    );
    let plain = "- [ ] Add the login form\n- [ ] Drop the table\n";
    assert_eq!(
        matches(plain, 0, "- [ ] Add a login form\n- [ ] Write the help\n"),
        "t0 -"
    );
    assert_eq!(matches("- [ ] Test\n- [ ] Test\n", 1, "- [ ] Test\n"), "t1");
}

#[test]
fn new_work_is_never_taken_for_a_sealed_task() {
    assert_eq!(
        matches("- [ ] 1. Add cache\n", 1, "- [ ] 1. Add queue\n"),
        "-"
    );
    assert_eq!(
        matches(
            "- [ ] Add the login form\n",
            1,
            "- [ ] Add the logout form\n"
        ),
        "-"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn sealing_every_task_leaves_no_box_to_do(
        lines in prop::collection::vec((prop::sample::select(&[
            "- [ ] ", "  - [ ] ", "    - [-] ", "- [x] ", "  - [ ]* ", "> - [ ] ", "1. [ ] ", "## Task 1: ", "### Task 2: ",
            "## Phase 1 ", "## [ ] ", "## Future (", "  - Done when: (", "**Label** ", "  - ", "", "- [ ] Task 2 ", "é",
        ][..]), 0..1000_u32), 0..14),
    ) {
        let text: String = lines.iter().map(|(start, nth)| format!("{start}w{nth}\n")).collect();
        let tasks = tasks(&text, usize::MAX);
        let done = ticked(&text, &READING, &tasks, &[]);
        let list = read("list", &done, &READING).unwrap();
        prop_assert!(list.items.iter().all(|it| !it.is_open_work() || it.marks.is_empty()), "{done}");
        prop_assert_eq!(done.len(), text.len());
        prop_assert_eq!(ticked(&done, &READING, &tasks, &[]), done);
    }
}
