use std::time::Duration;

use super::*;
use crate::check::verdict::End;
use crate::check::{Check, Outcome, Score, Verdict};

pub fn judge(expectation: &str, status: i32, stdout: &str, stderr: &str) -> Verdict {
    let check = format!("`x` {expectation}");
    judge_check(&check, status, [stdout, stderr], Reports::default())
}

/// `output` is standard output, then standard error. The samples were recorded in `/tmp/project`.
pub fn judge_check(check: &str, status: i32, output: [&str; 2], reports: Reports) -> Verdict {
    let [stdout, stderr] = output;
    let check = Check::parse("C1", check);
    let probe = check.probe().unwrap();
    let expects = &probe.expect;
    let mut scan = Scan::new(
        &expects.iter().collect::<Vec<_>>(),
        Path::new("/tmp/project"),
    );
    scan.feed(Source::Stderr, stderr.as_bytes());
    for chunk in stdout.as_bytes().chunks(50_000) {
        scan.feed(Source::Stdout, chunk);
    }
    Verdict::of(
        probe,
        &End::Status(status),
        &scan.finish(&probe.command, |_| reports),
        Duration::ZERO,
    )
}

pub fn sample(name: &str) -> String {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/src/check/evidence/samples");
    std::fs::read_to_string(format!("{samples}/{name}.txt")).unwrap()
}

#[test]
fn expectations_decide_and_the_headline_says_why() {
    for (expectation, status, stdout, stderr, passes, headline) in [
        ("", 0, "x", "", true, "exit 0"),
        ("", 1, "", "", false, "exit 1, no output"),
        ("", 2, "a\nb\n\n", "", false, "exit 2: b"),
        (
            "",
            1,
            "a\nx.c:3:1: error: y\nb\n",
            "",
            false,
            "1 error: x.c:3:1 y",
        ),
        (
            "0 failed",
            0,
            "5 passed, 1 failed in 2s",
            "",
            false,
            "5 passed, 1 failed, wanted 0 failed",
        ),
        ("0 failed", 0, "5 passed in 2s", "", true, "5 passed"),
        (
            "0 failed",
            1,
            "5 passed in 2s",
            "",
            false,
            "5 passed: exit 1",
        ),
        (
            "0 failed",
            0,
            "done: 2 failures",
            "",
            false,
            "got done: 2 failures, wanted 0 failed",
        ),
        ("0 failed", 0, "Passed: 3 Failed: 0", "", true, "exit 0"),
        ("exit 3", 3, "", "", true, "exit 3"),
        ("exit 3", 0, "", "", false, "got exit 0, wanted exit 3"),
        ("= 0", 1, "0\n", "", true, "0"),
        ("= 0", 1, "0\n", "oops", false, "exit 1: oops0"),
        ("= 0", 0, "  2\n", "", false, "got 2, wanted = 0"),
        ("= 0", 0, "", "", false, "got no output, wanted = 0"),
        (
            "= 0",
            0,
            "0\n0\n",
            "",
            false,
            "got \"0 0\", which is not one number, wanted = 0",
        ),
        ("= 0, exit 0", 1, "0", "", false, "exit 1: 0"),
        ("≥ 85.5", 0, "\x1b[1m90\x1b[0m\r\n", "", true, "90"),
        (
            "< 1",
            0,
            "-inf",
            "",
            false,
            "got \"-inf\", which is not one number, wanted < 1",
        ),
        ("empty", 1, "", "", true, "empty"),
        ("empty", 0, "a\nb", "", false, "wanted no output, got a"),
        (
            "empty",
            2,
            "",
            "no such file",
            false,
            "exit 2: no such file",
        ),
        ("fails", 1, "", "", true, "exit 1, no output"),
        ("fails", 0, "", "", false, "exit 0, wanted a failure"),
        (
            "fails",
            127,
            "",
            "t.sh: gone",
            false,
            "could not run (exit 127): t.sh: gone",
        ),
        (
            "fails, contains \"a b\"",
            1,
            "",
            "a \x1b[31mb",
            true,
            "exit 1: a b",
        ),
        ("contains \"a\"", 1, "a", "", false, "exit 1: a"),
        ("matches /^b$/", 0, "a\r\nb\r\n", "", true, "matches /^b$/"),
        (
            "matches /^b$/",
            0,
            "ab",
            "",
            false,
            "wanted output that matches /^b$/, got ab",
        ),
        (
            "passed ≥ 1",
            0,
            "fine",
            "",
            false,
            "got no test count, wanted passed ≥ 1: fine",
        ),
        (
            "passed ≥ 5",
            0,
            "== 4 passed in 0.1s ==",
            "",
            false,
            "4 passed, wanted passed ≥ 5",
        ),
    ] {
        let verdict = judge(expectation, status, stdout, stderr);
        let found = (verdict.outcome == Outcome::Pass, verdict.headline.as_str());
        assert_eq!(found, (passes, headline), "{expectation} on {stdout:?}");
    }
}

#[test]
fn expectations_see_the_middle_and_the_seams_of_a_long_output() {
    let passes =
        |expectation, output: &str| judge(expectation, 0, output, "").outcome == Outcome::Pass;
    let line = format!(
        "{}needle{}",
        "y".repeat(BATCH_BYTES - 3),
        "y".repeat(2 * BATCH_BYTES)
    );
    assert!(passes("contains \"needle\"", &line));
    assert!(!passes("matches /nee$/", &line));
    assert!(!passes(
        "matches /^y+z/",
        &format!("x{}z", "y".repeat(BATCH_BYTES))
    ));
    assert!(!passes(
        "= 1",
        &format!("1{}x", " ".repeat(2 * VALUE_BYTES))
    ));

    let flood = "y\n".repeat(BATCH_BYTES * 2);
    assert!(passes(
        "passed ≥ 2",
        &format!("{flood}2 passed in 1s\n{flood}")
    ));
    let failing = |error| {
        judge(
            "",
            1,
            &format!("{flood}error: {error}\n{flood}the end\n"),
            "",
        )
    };
    let verdict = failing("lost");
    assert_eq!(verdict.headline, "error: lost");
    assert!(verdict.excerpt.starts_with("error: lost") && verdict.excerpt.ends_with("the end"));
    assert!(verdict.excerpt.len() <= 4096);
    assert_ne!(verdict.signature, failing("found").signature);
}

/// Each sample is a real runner's output for two tests that pass, one that fails and one skipped.
#[test]
fn real_runners_are_counted() {
    for (output, failed) in [
        (include_str!("samples/cargo.txt"), "week_53"),
        (include_str!("samples/nextest.txt"), "week week_53"),
        (
            include_str!("samples/pytest.txt"),
            "test_w.py::test_week_53",
        ),
        (include_str!("samples/unittest.txt"), "test_week_53"),
        (include_str!("samples/jest.txt"), "week 53"),
        (include_str!("samples/vitest.txt"), "w.test.js > week 53"),
        (include_str!("samples/mocha.txt"), "week 53"),
        (include_str!("samples/node-tap.txt"), "week 53"),
        (include_str!("samples/node-spec.txt"), "week 53"),
        (include_str!("samples/go.txt"), "TestWeek53"),
        (include_str!("samples/go-json.txt"), "TestWeek53"),
    ] {
        let verdict = judge("", 1, output, "");
        let headline = format!("2 passed, 1 skipped, 1 failed: {failed}");
        assert!(verdict.headline.starts_with(&headline), "{verdict:#?}");
        assert_eq!(verdict.tests_run, Some(3), "{output}");
        assert!(verdict.excerpt.contains("53"), "{output}");
    }
}

#[test]
fn an_excerpt_opens_with_the_failure_and_not_the_banner() {
    for output in [
        include_str!("samples/cargo.txt"),
        include_str!("samples/pytest.txt"),
    ] {
        let excerpt = judge("", 1, output, "").excerpt;
        assert!(
            excerpt.lines().take(2).any(|line| line.contains("week_53")),
            "{excerpt}"
        );
    }
}

#[test]
fn a_failing_run_never_counts_more_tests_than_there_are() {
    let nextest = "Starting 2 tests across 1 binary\ntest result: FAILED. 0 passed; 1 failed;\n\
        Summary [ 1s] 1/2 tests run: 0 passed, 1 failed, 0 skipped\n";
    for (output, run) in [
        (include_str!("samples/pytest-subtests.txt"), Some(3)),
        (nextest, Some(1)),
        ("== 1 passed, 1 error in 0.1s ==", Some(1)),
        ("== no tests ran in 0.1s ==", Some(0)),
        (
            "Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)",
            Some(1),
        ),
        (
            "test result: ok. 1 passed;\nerror: could not compile `a`",
            None,
        ),
        (
            "!!! Interrupted: 1 error during collection !!!\n== 1 error in 0.1s ==",
            None,
        ),
        (
            "ERROR: a (unittest.loader._FailedTest.a)\nRan 1 test in 0s\nFAILED (errors=1)",
            None,
        ),
        (
            "  ● Test suite failed to run\nTests:       2 passed, 2 total",
            None,
        ),
        ("--- PASS: TestA (0s)\nFAIL\tweek/b [build failed]", None),
        ("--- FAIL: TestA (0s)\nFAIL", None),
        ("3 checks passed in review", None),
    ] {
        assert_eq!(judge("", 1, output, "").tests_run, run, "{output}");
    }
}

/// The samples are real tools' output on small projects. A `-junit` one is a report.
#[test]
fn each_sample_is_read() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/check/evidence/samples");
    let mut files: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    files.sort();
    let mut lines = Vec::new();
    for name in files
        .iter()
        .map(|it| it.file_stem().unwrap().to_str().unwrap())
    {
        let (mut output, mut reports) = (sample(name), Reports::default());
        if name.ends_with("-junit") {
            match name {
                _ if name.starts_with("pytest") => &mut reports.pytest,
                _ if name.starts_with("node") => &mut reports.node,
                _ => &mut reports.declared,
            }
            .push(std::mem::take(&mut output));
        }
        let it = judge_check("`x`", 1, [&output, ""], reports);
        let score = it
            .score
            .map_or("no score".to_owned(), |score| score.to_string());
        lines.push(format!("{name}: {}", it.headline));
        lines.push(format!(
            "  {:?}, {:?}, ran {:?}, {score}",
            it.extent,
            it.tests.listing(),
            it.tests_run
        ));
        lines.extend(
            it.tests
                .iter()
                .map(|test| format!("    {:?} {}", test.outcome, test.id)),
        );
    }
    insta::assert_snapshot!(lines.join("\n"));
}

/// These are written after the runners' formats, not recorded.
#[test]
fn dotnet_and_pest_are_counted() {
    for output in [
        "  Failed Week.Iso [3 ms]\nFailed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - Week.dll (net8.0)",
        "Test summary: total: 4, failed: 1, succeeded: 2, skipped: 1, duration: 0.8s",
        "Test run summary: Failed! - Week.dll (net9.0|x64)\n  total: 4\n  failed: 1\n  succeeded: 2\n  skipped: 1\n  duration: 9ms",
        "Total tests: 4\n     Passed: 2\n     Failed: 1\n    Skipped: 1\n Total time: 1.2 Seconds",
        "  Tests:    1 failed, 1 risky, 1 skipped, 1 passed (3 assertions)",
    ] {
        let headline = judge("", 1, output, "").headline;
        assert!(
            headline.starts_with("2 passed, 1 skipped, 1 failed"),
            "{output}: {headline}"
        );
    }
}

#[test]
fn a_number_is_scored_before_tests_and_tests_before_errors() {
    let (red, lint) = ("2 passed, 3 failed in 1s\n", "a.py:1:1: F401 unused\n");
    for (expectation, status, output, score) in [
        ("= 0", 0, "218", Some(Score::distance(218.0))),
        ("≥ 0.3", 0, "0.1", Some(Score::distance(0.2))),
        ("> 1, < 5", 0, "9", Some(Score::distance(4.0))),
        ("≥ 3", 1, "0", Some(Score::distance(3.0))),
        ("≤ 5", 0, "4", None),
        ("≤ 5", 2, "6", Some(Score::DID_NOT_FINISH)),
        ("≤ 5", 0, "", Some(Score::DID_NOT_FINISH)),
        ("", 1, red, Some(Score::failing_tests(3))),
        (
            "",
            1,
            &format!("{lint}{red}"),
            Some(Score::failing_tests(3)),
        ),
        ("passed ≥ 9", 1, red, Some(Score::failing_tests(7))),
        ("", 1, lint, Some(Score::errors(1))),
        (
            "",
            1,
            &format!("2 passed in 1s\n{lint}"),
            Some(Score::errors_after_tests(1)),
        ),
        ("", 137, red, Some(Score::DID_NOT_FINISH)),
        ("exit 2", 1, red, None),
        ("", 1, "no", None),
    ] {
        assert_eq!(
            judge(expectation, status, output, "").score,
            score,
            "{expectation} on {output}"
        );
    }
}

#[test]
fn compile_errors_are_the_measure_only_of_a_command_that_compiles() {
    let score = |check| judge_check(check, 101, [&sample("rustc"), ""], Reports::default()).score;
    assert_eq!(score("`cargo check`"), Some(Score::errors(2)));
    assert_eq!(score("`cargo clippy`"), Some(Score::did_not_load(2)));
}

#[test]
fn a_status_of_0_is_held_against_the_summary() {
    for (name, contradicted) in [
        ("node-tap", true),
        ("go-plain", true),
        ("mocha-hook", true),
        ("phpunit-ok", false),
        ("ruff", false),
    ] {
        assert_eq!(
            judge("", 0, &sample(name), "").contradicted,
            contradicted,
            "{name}"
        );
        assert!(!judge("", 1, &sample(name), "").contradicted);
    }
    let cut_short = judge("", 0, "=== test session starts ===\n", "");
    assert_eq!(
        (cut_short.outcome, cut_short.extent),
        (Outcome::Pass, Extent::DidNotFinish)
    );
}

#[test]
fn an_excerpt_tells_a_failure_once_and_names_those_that_do_not_fit() {
    let excerpt = judge("", 1, &sample("node-spec"), "").excerpt;
    assert_eq!(excerpt.matches("✖ week 53").count(), 1, "{excerpt}");

    let failure = |n| format!("--- FAIL: TestNo{n}x (0.00s)\n{}", "    wrong\n".repeat(50));
    let excerpt = judge("", 1, &(0..30).map(failure).collect::<String>(), "").excerpt;
    assert!(
        (0..30).all(|n| excerpt.contains(&format!("TestNo{n}x"))),
        "{excerpt}"
    );
    assert!(excerpt.len() <= 4096);
}

#[test]
fn what_passing_go_tests_print_is_no_evidence() {
    let run = |noise| {
        let passing =
            format!("=== RUN   TestA\n    a_test.go:3: {noise}\n--- PASS: TestA (0.00s)\n");
        judge("", 1, &(passing + &sample("go-packages")), "")
    };
    assert_eq!(run("one").signature, run("other").signature);
    let failure = "--- FAIL: TestWeek53 (0.00s)\n    w_test.go:6: got 52, want 53\n";
    assert!(run("one").excerpt.contains(failure) && !run("one").excerpt.contains("one"));
}
