use crate::check::evidence::Reports;
use crate::check::evidence::tests::{judge, judge_check, sample};
use crate::check::{Listing, TestOutcome, Tests};

fn names(tests: &Tests) -> Vec<String> {
    tests.iter().map(|test| test.id.to_string()).collect()
}

#[test]
fn cargo_binaries_keep_their_tests_however_the_streams_arrive() {
    let output = sample("cargo-all");
    let is_stderr =
        |line: &&str| line.starts_with("     Running") || line.starts_with("   Doc-tests");
    let (stderr, stdout): (Vec<_>, Vec<_>) = output.lines().partition(is_stderr);
    let apart = judge("", 1, &stdout.join("\n"), &(stderr.join("\n") + "\n")).tests;
    assert_eq!(apart, judge("", 1, &output, "").tests);

    let own_harness = "     Running tests/ui.rs (target/debug/deps/ui-0eae5d09650bb826)\nfine\n";
    assert_eq!(
        apart,
        judge("", 1, &format!("{own_harness}{output}"), "").tests
    );
}

#[test]
fn a_doctest_keeps_its_name_when_its_line_moves() {
    let output = sample("cargo-all");
    let moved = output
        .replace("(line 4)", "(line 14)")
        .replace("(line 1)", "(line 11)");
    assert_eq!(
        names(&judge("", 1, &moved, "").tests),
        names(&judge("", 1, &output, "").tests)
    );
}

#[test]
fn what_mocha_tests_print_is_no_title() {
    let output = sample("mocha-nested");
    let noisy = output.replace(
        "noise\n",
        "{\n  a: 1,\n  b: [\n    2\n  ]\n}\n  stray\n    at f (a.js:1:1)\n",
    );
    assert_eq!(
        judge("", 1, &noisy, "").tests,
        judge("", 1, &output, "").tests
    );
}

#[test]
fn a_report_and_the_output_give_a_test_one_name() {
    let pytest = Reports {
        pytest: vec![sample("pytest-junit")],
        ..Reports::default()
    };
    let node = Reports {
        node: vec![sample("node20-junit")],
        ..Reports::default()
    };
    for (reports, quiet, listed) in [
        (pytest, "pytest-run", "pytest-v"),
        (node, "node20-tap", "node24"),
    ] {
        let reported = judge_check("`x`", 1, [&sample(quiet), ""], reports).tests;
        assert_eq!(reported.listing(), Listing::Complete);
        assert_eq!(
            names(&reported),
            names(&judge("", 1, &sample(listed), "").tests)
        );
    }
}

#[test]
fn a_report_is_read_up_to_where_it_breaks_off() {
    let xml = "\u{feff}<testsuite name='s'><testcase name='a &lt; b'><flakyFailure/></testcase><testcase name='c'><fail";
    let reports = Reports {
        declared: vec![xml.into(), "not XML".into()],
        ..Reports::default()
    };
    let tests = judge_check("`x`", 1, ["", ""], reports).tests;
    assert_eq!(names(&tests), ["s › a < b"]);
    assert!(tests.iter().all(|test| test.outcome == TestOutcome::Flaky));
}

#[test]
fn a_stored_verdict_has_no_list() {
    let stored = serde_json::to_string(&judge("", 1, &sample("cargo-all"), "")).unwrap();
    assert!(!stored.contains("tests::panics"), "{stored}");
}
