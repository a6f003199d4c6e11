use super::*;

fn read(text: &str) -> Result<(String, String), String> {
    match Check::parse("C1", text).binding {
        Binding::Bound(probe) => Ok((probe.command.clone(), probe.expectation())),
        Binding::Unbound(reason) => Err(reason),
        Binding::External => Err("external".into()),
    }
}

#[test]
fn expectations_are_read_in_every_spelling() {
    for (tail, expected) in [
        ("", "exit 0"),
        (".", "exit 0"),
        (" (unlike `a )` (or b))", "exit 0"),
        (" → Exit Code 3", "exit 3"),
        (" 종료 코드 0 (회귀 방지)", "exit 0"),
        (" 종료코드 0", "exit 0"),
        (" 통과", "exit 0"),
        (" 통과 ≥ 1, 실패 0", "passed ≥ 1, 0 failed"),
        (
            " → 종료 0, `passed` ≥ 150, `failed`/`error` 0",
            "exit 0, passed ≥ 150, 0 failed",
        ),
        (" -> passed>=3.", "passed ≥ 3"),
        (
            " → fails, contains \"a, (b)\"",
            "fails, contains \"a, (b)\"",
        ),
        (" -> 2 (two)", "= 2"),
        (" → -2", "= -2"),
        (" == 0", "= 0"),
        (" > 0.5, <= 9", "> 0.5, ≤ 9"),
        (" → empty", "empty"),
        (" contains “all \"good\"”", r#"contains "all \"good\"""#),
        (r#" contains "a\"b\\c\d""#, r#"contains "a\"b\\c\\d""#),
        (" contains `x`", "contains \"x\""),
        (r" → matches /^a/b\/, \d+/ (why)", r"matches /^a/b\/, \d+/"),
        (" matches /ok/i, exit 1", "matches /(?i)ok/, exit 1"),
    ] {
        let wanted = Ok(("make x".to_owned(), expected.to_owned()));
        assert_eq!(read(&format!("`make x`{tail}")), wanted, "{tail}");
        assert_eq!(
            read(&format!("`make x` → {expected}")),
            wanted,
            "{expected}"
        );
    }
}

#[test]
fn labels_and_wrapped_lines_are_read() {
    for (text, label) in [
        ("`make x` = 1", "make x"),
        ("Builds — `make x` = 1", "Builds"),
        ("Builds - `make x` = 1", "Builds"),
        ("**Builds:** `make x` = 1", "Builds"),
        ("Timeout: `make x` = 1", "Timeout"),
        ("`parse` is quick — `make x` = 1", "`parse` is quick"),
        (
            "It all\n  builds —\n  `make\n  x`\n  = 1 (a\n  remark)",
            "It all builds",
        ),
        ("`make \\\n  x` = 1", "make x"),
        (
            "See `a` and `b`\n  Run: `make x`\n  → 1\n  as agreed",
            "See `a` and `b` as agreed",
        ),
    ] {
        assert_eq!(read(text), Ok(("make x".into(), "= 1".into())), "{text}");
        assert_eq!(Check::parse("C1", text).label, label);
    }
}

#[test]
fn nothing_is_guessed_and_the_reason_says_why() {
    for (text, reason) in [
        ("The page looks right", "names no command"),
        ("See `ls`", "prose around code"),
        ("`a` and `b`", "more than one command"),
        ("`pytest` passes — `ruff`", "no expectation"),
        ("Both hold:\n- `a`\n- `b`", "more than one command"),
        ("`a` → 0 ERRORS", "\"ERRORS\" is no expectation"),
        ("`a` ≥ 1,000", "\"000\" is no expectation"),
        ("`a` → exit 0 (x) and more", "no expectation"),
        ("`a` →", "missing"),
        ("`a` emptyish", "no expectation"),
        ("`a` exit 0, fails", "both"),
        ("`a` exit 300", "0 to 255"),
        ("`a` contains \"\"", "any output"),
        ("`a` matches /(/", "unclosed group"),
        ("`a", "never closed"),
        ("` `", "empty"),
        ("`a`\n  and it is fast", "prose under it"),
        ("Builds:\n```sh\nmake\n```", "fenced"),
        ("`pytest <test file>`", "<test file>"),
        ("`vitest -t \"<필터>\"`", "<필터>"),
        ("`… | wc -l` = 0", "placeholder"),
        ("`curl {{url}}`", "{{url}}"),
        ("`! grep -r\u{a0}TODO src`", "no-break space"),
        ("x\nrun: make", "between backticks"),
        ("x\nrun: `a`\n→ roughly 3", "no expectation"),
        ("x\nrun: `a`\nrun: `b`", "two `run:`"),
        ("x\nrun: `a`\nevidence: external", "keep one"),
        ("`a`\nholdout:", "names no folder"),
        ("`a`\njunit: ../r.xml", "no path in the project"),
        ("`a`\nrepeat: 0", "no count"),
        ("`a`\ntimeout: 10", "no time limit"),
        ("It looks `right`\n  Evidence: External", "external"),
    ] {
        let found = read(text).unwrap_err();
        assert!(found.contains(reason), "{text}: {found}");
    }
}

#[test]
fn what_is_past_a_limit_is_unbound() {
    let many: Vec<_> = (0..10_000).map(|number| format!("≥ {number}")).collect();
    let reason = read(&format!("`a` {}", many.join(", "))).unwrap_err();
    assert!(reason.contains("more than 32"), "{reason}");
    let reason = read(&format!("`{}`", "a".repeat(limits::COMMAND_BYTES + 1))).unwrap_err();
    assert!(reason.contains("64 KiB"), "{reason}");
}

#[test]
fn a_typed_command_stays_that_command() {
    for command in [
        "test `cat n` = 3",
        "cat - `ls`",
        "npm test -- `ls`",
        "echo a: `date`",
        "echo '``' → exit 3 (x)",
        "grep -q '<div>' a.html && sort <in >out 2>err",
        "wc -l <f 2>/dev/null",
        "go test ./...",
        "docker inspect -f {{.Id}} x",
        "cat <<E\n  <a>\n\n\t\"b\" \\\nE",
        "echo a\\ ",
    ] {
        let check = Check::typed("C1", command);
        assert!(!check.text.contains('\n'));
        assert_eq!(read(&check.text), Ok((command.into(), "exit 0".into())));
    }
    for input in [
        "`a` = 1",
        "Lint: `a` = 1",
        "Lint - `a` = 1",
        "it's `x` — `a` = 1",
    ] {
        assert_eq!(Check::typed("C1", input).text, input);
    }
}

#[test]
fn binding_keeps_the_prose_and_the_limits() {
    let old = Check::parse(
        "C1",
        "Looks right\nrun: `a`\n= 1\nto me\nrepeat: 3\ntimeout: 90s",
    );
    let new = old.bound_to("Label — `b` → empty\ntimeout: 2m");
    assert_eq!(
        new.text,
        "Looks right\nto me\nrun: `b` → empty\ntimeout: 2m\nrepeat: 3"
    );
    let probe = new.probe().unwrap();
    assert_eq!(
        (probe.repeat, probe.timeout),
        (3, Some(Duration::from_secs(120)))
    );

    let judged = Check::parse("C1", "Looks right\nevidence: external");
    assert_eq!(judged.bound_to("a\nb").probe().unwrap().command, "a\nb");
    assert_eq!(
        old.bound_to("evidence: external").binding,
        Binding::External
    );
}

#[test]
fn a_held_out_copy_runs_the_same() {
    for input in ["`a` → passed ≥ 3\nrepeat: 2\njunit: r.xml", "a\nb"] {
        let check = Check::typed("C1", input);
        let copy = check.held_out("C2", "/my tests").unwrap();
        assert!(copy.is_held_out() && read(&copy.text) == read(&check.text));
        assert_eq!(check.held_out("C2", "/a\n- [x] C9. `true`"), None);
    }
}
