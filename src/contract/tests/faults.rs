//! Whatever would silently drop a check or a limit is refused, with its line.

use super::*;

const GOOD: &str = "# LOOP — g\nreplan-cap: 3\nwall: none\n\n## Stop-condition checks\n- [ ] C1. `true`\n\n\
                    ## Authorized replan scope\n- a note\n\n## Tasks\n- a\n";

#[test]
fn a_fault_names_its_line_and_its_cause() {
    for (old, new, line, words) in [
        ("# LOOP — g", "LOOP", 1, "no title"),
        ("— g", "—", 1, "no goal"),
        ("cap: 3", "cap: three", 2, "whole number"),
        ("cap: 3", "cap: 3.5", 2, "whole number"),
        ("replan-cap: 3", "replan-cpa: 3", 2, "`replan-cap`"),
        ("replan-cap: 3", "budget-token: 500", 2, "`budget-tokens`"),
        ("replan-cap: 3", "time budget: 2h", 2, "`budget-time`"),
        ("replan-cap: 3", "budget-time: 90", 2, "with its unit"),
        ("replan-cap: 3", "wal: halted", 2, "`wall`"),
        ("replan-cap: 3", "wall: halted", 3, "already set on line 2"),
        (
            "replan-cap: 3",
            "protect: tests/**",
            2,
            "Authorized replan scope",
        ),
        ("wall: none", "<<<<<<< HEAD", 3, "conflict"),
        ("wall: none", "\x1b[1mwall: halted", 3, "colour code"),
        ("## Stop", "  ## Stop", 5, "is indented"),
        ("## Stop", "Stop", 5, "does not begin with `##`"),
        (
            "## Stop-condition checks",
            "```\n## Checks\n```",
            6,
            "inside a code fence",
        ),
        ("wall: none", "```", 3, "never closed"),
        ("- [ ] C1. `true`", "", 5, "no checks"),
        ("C1. `true`", "`true`", 6, "no id"),
        (
            "`true`",
            "`true`\n- [ ] c1. `false`",
            7,
            "already used on line 6",
        ),
        ("a note", "path: src/**", 9, "`paths:`"),
        ("a note", "protected: tests/**", 9, "`protect:`"),
        ("a note", "protect tests/**", 9, "`protect:`"),
        ("a note", "protect: src tests", 9, "one path or several"),
        ("- a\n", "- ../../etc/passwd\n", 12, "no task's slug"),
        ("- a\n", "- a, b\n", 12, "one plan a line"),
        ("- a\n", "- [ ] C2. `false`\n", 12, "outside its section"),
        ("- a\n", "budget-usd: 5\n", 12, "below the header"),
    ] {
        let fault = Contract::parse(&GOOD.replacen(old, new, 1)).unwrap_err();
        let said = format!("{} {}", fault.message, fault.hint);
        assert!(
            fault.line == line && said.contains(words),
            "{new}: {fault:?}"
        );
    }
}

#[test]
fn prose_that_only_resembles_a_key_is_welcome() {
    let header =
        "Call: the team first\nchapter: the second\nreviewer: anyone\nretro: skip\nwall: none";
    let text = GOOD
        .replace("wall: none", header)
        .replace("a note", "project: the web app\n- protect the users' data");
    assert_eq!(parsed(&text).terms().scope.notes.len(), 2);
}

#[test]
fn the_limits_hold_and_are_reachable() {
    let lines = |count, line: fn(usize) -> String| (1..=count).map(line).collect::<String>();
    let sized = |checks, tasks| {
        let checks = lines(checks, |n| format!("- [ ] C{n}. `true`\n"));
        Contract::parse(&format!(
            "# g\n## Checks\n{checks}## Tasks\n{}",
            lines(tasks, |n| format!("- task-{n}\n"))
        ))
    };
    assert_eq!(
        sized(limits::CHECKS, limits::TASKS)
            .unwrap()
            .terms()
            .members()
            .len(),
        limits::TASKS
    );
    assert!(
        sized(limits::CHECKS + 1, 0)
            .unwrap_err()
            .message
            .contains("500 checks")
    );
    assert!(
        sized(1, limits::TASKS + 1)
            .unwrap_err()
            .message
            .contains("5000 tasks")
    );
}
