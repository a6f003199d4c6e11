use crate::check::Score;
use crate::check::evidence::tests::{judge, sample};

fn ruff(errors: usize, message: impl Fn(usize) -> String) -> String {
    let snippet = "  |\n3 |     \"\"\"Raises ValueError: not this.\"\"\"\n  |     ^^^\n  |\n\n";
    let error = |n| format!("F821 {}\n --> f{}.py:{n}:5\n{snippet}", message(n), n / 100);
    (0..errors).map(error).collect::<String>() + &format!("Found {errors} errors.\n")
}

#[test]
fn an_excerpt_has_a_line_for_each_of_many_diagnostics() {
    let verdict = judge("", 1, &ruff(218, |n| format!("Undefined name x{n}")), "");
    assert_eq!(
        verdict.headline,
        "218 errors: f0.py:0:5 F821 Undefined name x0"
    );
    let excerpt = verdict.excerpt;
    assert!(excerpt.starts_with("f0.py\n  0:5 F821 Undefined name x0\n  1:5 F821"));
    let shown = excerpt.matches("F821").count();
    assert!(shown > 90 && excerpt.len() <= 4096, "{excerpt}");
    assert!(
        excerpt.contains(&format!("[… {} more …] ", 218 - shown))
            && excerpt.ends_with("f2.py (18)")
    );
}

#[test]
fn diagnostics_that_differ_only_in_a_name_share_a_line() {
    let excerpt = judge("", 1, &ruff(218, |n| format!("Undefined name `x{n}`")), "").excerpt;
    assert!(
        excerpt.starts_with("f0.py\n  0:5 `x0`, 1:5 `x1`, "),
        "{excerpt}"
    );
    assert!(excerpt.ends_with(", 217:5 `x217`: F821 Undefined name `…`"));
    assert!((0..218).all(|n| excerpt.contains(&format!(" {n}:5 `x{n}`"))));
}

#[test]
fn nothing_is_told_twice() {
    let excerpt = judge("", 1, &ruff(60, |_| "Same".into()), "").excerpt;
    assert!(excerpt.contains("  0:5, 1:5, 2:5, ") && excerpt.ends_with("59:5 F821 Same"));

    let twice = judge("", 1, &sample("clippy").repeat(2), "");
    assert_eq!(twice.score, Some(Score::errors(3)));
    assert_eq!(twice.excerpt.matches("length comparison").count(), 1);
}

#[test]
fn a_few_diagnostics_keep_their_snippets() {
    assert!(
        judge("", 1, &sample("rustc"), "")
            .excerpt
            .contains("pub fn b() -> bool { 1 }")
    );
}

#[test]
fn a_flood_is_counted_by_the_tools_own_figure() {
    let output = ruff(100_000, |n| format!("Undefined name `x{n}`"));
    assert_eq!(
        judge("", 1, &output, "").score,
        Some(Score::errors(100_000))
    );
}

#[test]
fn a_place_alone_is_no_diagnostic() {
    for output in [
        "src/a.py:3:    # TODO",
        "tests/test_a.py:6: AssertionError",
        "    w_test.go:6: got 52",
        "    at run (/app/a.js:3:7)",
        "a.c:2:19: warning: unused variable",
        "src/a.py:3:    error = None",
    ] {
        assert_eq!(judge("", 1, output, "").score, None, "{output}");
    }
}
