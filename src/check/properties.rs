//! Arbitrary text and bytes, fed to everything that reads a check, a command or an output.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::evidence::{Scan, Source};
use super::verdict::End;
use super::*;
use crate::base::limits::LOG_BYTES;
use crate::shell::safety::Policy;

const SYNTAX: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "`",
    "``",
    "'",
    "\"",
    "\\",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{ ",
    "}",
    "[[ ",
    "<",
    ">",
    "<<",
    "<(",
    "|",
    "&&",
    "||",
    ";",
    ";;",
    "#",
    "=",
    "!",
    "if ",
    "case ",
    "for ",
    "bash -c ",
    "eval ",
    "sudo ",
    "cd ",
    "git ",
    "curl -d ",
    "dd of=/dev/",
    "rm -r ",
    "grep -q ",
    "cargo test ",
    "true",
    "echo $?",
    "-",
    "a",
    "한",
    "1",
    "/",
    ".",
    ",",
    ":",
    "*",
    " — ",
    " → ",
    " ≥ ",
    "contains ",
    "matches /",
    "passed",
    "run: ",
    "repeat: ",
    "evidence: external",
    "“",
];
const OUTPUT: &[&str] = &[
    "\n",
    "\n",
    "\r",
    " ",
    "\x1b[",
    "\x1b]",
    "m",
    "한",
    "1",
    "18446744073709551615",
    " passed",
    " failed",
    " in 1s",
    "test result: ok. ",
    "Ran ",
    " tests in ",
    "FAILED (failures=",
    ", skipped=",
    "--- FAIL: ",
    "error: ",
    "# pass ",
    "/tmp/",
    "a.rs:",
];

/// Pieces that mean something to the reader, mixed with any characters.
fn text(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        9 => prop::sample::select(pieces).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_can_be_read(input in text(SYNTAX)) {
        let read = Check::parse("C1", &input);
        let checks = [read.bound_to(&input), Check::typed("C2", &input), read];
        prop_assert!(checks.iter().all(|check| !check.label.contains(char::is_control)));
        let context = lint::Context { root: Path::new("/project"), verdicts: &[], guard: Some("make") };
        prop_assert!(lint(&checks, &context).len() <= 3 * checks.len() + 1);
        crate::shell::written_files(&input);
        Calls::of(&input).needed_programs();
        Calls::of(&input).free_variables();
        for danger in [Policy::default().command(&input), Policy::default().prose(&input)] {
            prop_assert!(danger.is_none_or(|danger| !danger.action.contains('\n')));
        }
    }

    #[test]
    fn a_quoted_command_is_that_command_or_is_refused(command in text(SYNTAX)) {
        let check = Check::typed("C1", &grammar::quote(&command));
        prop_assert_eq!(check.text.lines().count(), 1);
        match check.binding {
            Binding::Bound(probe) => prop_assert_eq!((probe.command, probe.expect), (command, vec![])),
            refused => prop_assert!(
                command.trim().is_empty() || command.contains('\0') || placeholder::find(&command).is_some(),
                "{:?}", refused
            ),
        }
    }

    #[test]
    fn any_output_gives_bounded_plain_evidence(words in text(OUTPUT), bytes in any::<Vec<u8>>(), times in 1..40_usize) {
        let mut scan = Scan::new(&[], Path::new("/project"));
        scan.feed(Source::Stdout, words.repeat(times).as_bytes());
        scan.feed(Source::Stderr, &bytes.repeat(times));
        let evidence = scan.finish("x", |_| Default::default());
        let verdict = Verdict::of(Check::parse("C1", "`x`").probe().unwrap(), &End::Status(1), &evidence, Duration::ZERO);
        prop_assert!(evidence.log.len() <= LOG_BYTES && verdict.excerpt.len() <= 4096);
        prop_assert!(!verdict.headline.is_empty() && !verdict.headline.contains(char::is_control));
        prop_assert!(!verdict.excerpt.contains(['\x1b', '\r']));
    }
}
