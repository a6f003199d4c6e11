mod faults;
mod laws;

use std::time::Duration;

use super::*;

/// As forge's model writes them: prose, other keys, ranges, wrapped evidence, remarks.
const FOREIGN: &str = r#"# LOOP — 주간 날짜를 읽는다
started: 2026-10-02
replan-round: 1
replan-cap: 3
budget-tokens: none
budget-spent: 0 · since: 2026-10-02T00:00:00Z
closed: not yet,
      and this runs on
wall: none

Why: the old parser loses week 53.

## Stop-condition checks (ALL must pass)
Run everything from the root.
- [x] C1. Weeks — `cargo test week` → passed ≥ 3
- [ ] C2. `make lint`
      timeout: 10m
- [ ] C3. The chart looks right
      evidence: external
- [ ] C4. `make docs`

## Check progress (updated after EVERY run)
- C1: **fail** x4 · recheck 10-03: still red · last-evidence: "said \"no\" · twice
      and stopped" · tried: new regex (anchored, lazy) · fix-weeks
      reflection: "try ordinals"
      ⊕ a later thought
- C2–C3: not run (no make)
- (filled in by the loop)

## Authorized replan scope
- only fixes that trace
  to a failing check
  - never the UI
- paths: `src/**` (the code), tests/**
- always-halt action classes (default set): prod data mutation/deletion · deploy/release/publish ·
  outbound external comms (email · messaging) · irreversible VCS/file destruction · financial/payment ·
  secret/permission change · privacy-data exposure

## Tasks
- ~~first-try~~ (dropped)
- parse-weeks (task 7 — ran,
  and failed)
- fix-weeks

## Notes
Mine.
"#;

const WINDOWS: &str = "\u{feff}# Loop - Ship it\r\nReplan-Cap:  2 \r\n\r\n### stop-condition checks\r\n\r\n\
                       * [X] C1: `wc -l <f` -> 2\r\n* C2. `true`";

fn parsed(text: &str) -> Contract {
    Contract::parse(text).unwrap()
}

fn edited(text: &str, edit: impl FnOnce(&mut Terms, &mut Progress)) -> String {
    let contract = parsed(text);
    let (mut terms, mut progress) = (contract.terms().clone(), contract.progress().clone());
    edit(&mut terms, &mut progress);
    contract.rewritten(&terms, &progress)
}

fn with_scope(bullets: &str) -> String {
    format!(
        "# LOOP — g\n## Stop-condition checks\n- [ ] C1. `true`\n## Authorized replan scope\n{bullets}\n"
    )
}

#[test]
fn a_foreign_contract_is_read() {
    let contract = parsed(FOREIGN);
    let (terms, progress) = (contract.terms(), contract.progress());
    assert_eq!(terms.checks[1].text, "`make lint`\ntimeout: 10m");
    assert_eq!(terms.members(), ["parse-weeks", "fix-weeks"]);
    assert_eq!(terms.scope.paths, ["src/**", "tests/**"]);
    assert_eq!(
        terms.scope.notes,
        ["only fixes that trace to a failing check - never the UI"]
    );
    assert_eq!(terms.scope.safety, Policy::default());
    let first = Entry {
        id: "C1".into(),
        standing: Standing::Fail,
        stalls: 2,
        regressed: 0,
        evidence: Some("said \"no\" · twice and stopped".into()),
        tried: vec!["new regex (anchored, lazy)".into(), "fix-weeks".into()],
        reflection: Some("try ordinals".into()),
    };
    let not_run = |id: &str| Entry {
        id: id.into(),
        ..Entry::default()
    };
    assert_eq!(progress.ledger, [first, not_run("C2"), not_run("C3")]);
}

#[test]
fn one_value_changes_one_line() {
    let halted = edited(FOREIGN, |_, progress| {
        progress.wall = Some(WallLine::new(WallKind::Halted, "x"))
    });
    assert_eq!(halted, FOREIGN.replace("wall: none", "wall: halted (x)"));
    let ticked = edited(FOREIGN, |_, progress| {
        progress.ticked.extend(["C2".into()]);
    });
    assert_eq!(ticked, FOREIGN.replace("[ ] C2", "[x] C2"));
    let raised = edited(WINDOWS, |terms, _| terms.cap = 5);
    assert_eq!(raised, WINDOWS.replace("Cap:  2 ", "Cap:  5"));
}

#[test]
fn an_entry_keeps_what_is_not_ours() {
    let text = edited(FOREIGN, |_, progress| {
        progress.ledger[0].evidence = Some("2 failed".into());
        progress.ledger[0].stalls = 0;
    });
    let entry = "- C1: fail ×0 · regressed: ×0 · last-evidence: \"2 failed\" · recheck 10-03: still red \
                 · tried: new regex (anchored, lazy) · fix-weeks\n      reflection: \"try ordinals\"\n      \
                 ⊕ a later thought\n- C2–C3: not run (no make)\n- (filled in by the loop)\n";
    assert!(text.contains(entry), "{text}");
}

#[test]
fn a_kept_remark_cannot_become_a_fence() {
    let text = FOREIGN.replace("      reflection:", "``` reflection: `a`");
    let text = edited(&text, |_, progress| progress.ledger[0].reflection = None);
    assert_eq!(parsed(&text).terms().members().len(), 2);
}

#[test]
fn what_is_missing_is_added_in_the_files_own_form() {
    let text = edited(WINDOWS, |terms, progress| {
        terms.tasks = Some(vec!["a".into()]);
        progress.round = 1;
        progress.ticked.insert("C2".into());
        progress.ledger.push(Entry {
            id: "a".into(),
            ..Entry::default()
        });
    });
    let expected = "\u{feff}# Loop - Ship it\nreplan-round: 1\nReplan-Cap:  2 \n\n### stop-condition checks\n\n\
                    * [X] C1: `wc -l <f` -> 2\n* [x] C2. `true`\n\n### Check progress\n\
                    - a: not-run · regressed: ×0\n\n### Tasks\n- a";
    assert_eq!(text, expected.replace('\n', "\r\n"));
}

#[test]
fn a_new_contract_reads_well() {
    let mut terms = Terms::new("Parse weeks", vec![Check::typed("C1", "cargo test")]);
    terms.started = Some("2026-12-25".into());
    terms.budget.time = Some(Duration::from_mins(90));
    terms.scope.notes.push("fixes only".into());
    terms.scope.protect = vec!["tests/**".into(), "my file".into()];
    terms.tasks = Some(vec!["parse-weeks".into()]);
    insta::assert_snapshot!(Contract::compose(&terms), @r"
    # LOOP — Parse weeks
    started: 2026-12-25
    replan-round: 0
    replan-cap: 3
    budget-time: 1h 30m
    wall: none

    ## Stop-condition checks (ALL must pass)
    - [ ] C1. `cargo test`

    ## Check progress

    ## Authorized replan scope
    - fixes only
    - protect: tests/**, `my file`
    - always-halt action classes: prod-data · deploy · outbound · destructive-vcs · payment · secrets · privacy

    ## Tasks
    - parse-weeks
    ");
}

#[test]
fn paths_are_read_as_people_list_them() {
    for bullets in [
        "- protect: a/**, b.{js,ts}",
        "* **Protect:** `a/**` and `b.{js,ts}`.",
        "- protect: a/** b.{js,ts}  # for now",
        "- protect: “a/**”; 'b.{js,ts}' (generated)",
        "- protect:\n  - a\\**\n  - b.{js,ts}",
        "- protect: a/**,\n  b.{js,ts}",
        "- a note\n  - protect: a/**\nprotect: b.{js,ts}",
    ] {
        assert_eq!(
            parsed(&with_scope(bullets)).terms().scope.protect,
            ["a/**", "b.{js,ts}"],
            "{bullets}"
        );
    }
}

#[test]
fn classes_narrow_only_when_every_item_is_understood() {
    let classes = |list: &str| {
        let text = with_scope(&format!("- always-halt action classes: {list}"));
        parsed(&text).terms().scope.safety.classes.clone()
    };
    assert_eq!(
        classes("Deploy, 금융/결제 · `db reset`"),
        ["deploy", "payment", "db reset"]
    );
    assert!(classes("none").is_empty());
    for doubtful in ["", "the usual", "deplyo · secrets", "deploy (but · secrets"] {
        assert!(
            classes(doubtful).starts_with(&Policy::default().classes),
            "{doubtful}"
        );
    }
}

#[test]
fn amounts_are_read_as_people_type_them() {
    let header = "# LOOP — g\n**budget-tokens:** 1,500,000\nBudget USD: $7.50 (for now)\nbudget_time = 2 hours\n";
    let budget = parsed(&format!("{header}## Checks\n- C1. `true`"))
        .terms()
        .budget;
    let time = Some(Duration::from_hours(2));
    assert_eq!(
        budget,
        Budget {
            tokens: Some(1_500_000),
            usd: Some(7.5),
            time,
            turns: None
        }
    );
    assert_eq!(amount::tokens("1.5M"), Some(1_500_000));
    assert_eq!(
        [
            amount::dollars("7,50"),
            amount::dollars("NaN"),
            amount::dollars("-1")
        ],
        [None; 3]
    );
}

#[test]
fn a_wrapped_expectation_stays_with_its_check() {
    let contract = parsed(
        "# LOOP — g\n## Checks\n- [ ] C1. `cargo test`\n→ passed ≥ 3\n<!-- - [ ] C2. `false` -->\n",
    );
    let texts: Vec<_> = contract
        .terms()
        .checks
        .iter()
        .map(|check| &check.text)
        .collect();
    assert_eq!(texts, ["`cargo test`\n→ passed ≥ 3"]);
}

#[test]
fn a_raced_edit_is_handed_back_and_a_link_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.md"), folder.path().join("loop.md"));
    assert_eq!(replace(&real, "", "one").unwrap(), None);
    std::os::unix::fs::symlink(&real, &link).unwrap();
    assert_eq!(replace(&link, "one", "two").unwrap(), None);
    assert_eq!(
        replace(&link, "one", "three").unwrap().as_deref(),
        Some("two")
    );
    assert_eq!(std::fs::read_to_string(&real).unwrap(), "two");
    assert!(link.is_symlink());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
