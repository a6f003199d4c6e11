//! Picks out the part of an output that explains a failure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::noise::CHATTER;
use super::{Evidence, log, pattern};
use crate::base::text;
use crate::check::Test;

const EXCERPT_BYTES: usize = 4000;
const END_BYTES: usize = 1200;
/// For the names of the failing tests that a long excerpt leaves out.
const NAMES_BYTES: usize = 700;

/// A line that names a failed test.
static FAILED_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^ (?: test \x20 ([^\n]+) \x20 \.\.\. \x20 FAILED | (\S+) \x20 --- \x20 FAILED | ---- \x20 ([^\n]+) \x20 stdout \x20 ----
            | \x20* (?: FAIL | TIMEOUT | SIG[A-Z]+ ) \x20 \[ [^\]\n]* \] (?: \x20 \( [^)\n]* \) )? \x20 ([^\n]+)
            | (?: FAILED | ERROR | SUBFAILED \S* ) \x20 ( \S+ \.py [^\n]* )
            | (?: FAIL | ERROR ) : \x20 (\w+) \x20 \(
            | \x20+ ● \x20 ([^\n]+) \n\n \x20{4} (?: [^c\s] | c[^o] ) | \x20 FAIL \x20\x20 ( [^\n]+ \x20 > \x20 [^\n]+ )
            | (?: \{"Time" [^\n]* "Output":" )? \x20* --- \x20 FAIL: \x20 (\S+)
            | \x20* not \x20 ok \x20 \d+ \x20 (?: - \x20 )? ([^\n]+) | \x20* (?: ✖ | \(fail\) ) \x20 ([^\n]+) \x20 [(\[] [\d.]+ ms
            | \x20+ 1 \) \x20 ([^\n]+) )"#,
    )
});

/// A line that states an error, as compilers and interpreters do.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b (?: error | fatal | panic | ERROR | FATAL ) (?: \[ \w+ \] | \x20 TS\d+ )? : \x20 | (?: Error | Exception ) (?: \x20 \[ \w+ \] )? : \x20
        | ^ E \x20{3} | ^ \x20+ \d+ : \d+ \x20+ error \x20 | ^ \S+ \. \w+ : \d+ : \d+ : \x20 [^wn] | \b FAIL (?: ED )? \b",
    )
});

/// Where the account of a failure begins.
static FAILURE_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ (?: ---- \x20 \S | =+ \x20 (?: FAILURES | ERRORS ) | (?: FAIL | ERROR ) : \x20 | Traceback \x20 | panic: \x20
            | \x20* (?: ● \x20 | not \x20 ok \x20 | --- \x20 FAIL | FAIL \x20+ \S | ✖ \x20 failing ) | (?: ⎯ )+ \x20 Failed
            | error (?: \[ \w+ \] )? : \x20 [^t] )",
    )
});

/// The first error in a long output, with the lines after it, since the log may leave it out.
#[derive(Default)]
pub struct FirstFault(Vec<u8>);

impl FirstFault {
    pub fn feed(&mut self, batch: &[u8]) {
        if self.0.is_empty()
            && let Some(start) = failure_start(batch)
        {
            log::fill(&mut self.0, &batch[start..], EXCERPT_BYTES);
        }
    }

    pub fn text(&self) -> String {
        log::readable(&self.0)
    }
}

impl Evidence {
    /// The first that the output tells of, else any that is known by name.
    pub fn failed_test(&self) -> Option<String> {
        let told = self.texts().find_map(|text| {
            let found = FAILED_TEST.captures(text.as_bytes())?;
            let name = found.iter().skip(1).flatten().next()?;
            let name = String::from_utf8_lossy(name.as_bytes());
            Some(name.trim_end_matches(['─', ' ']).to_owned())
        });
        // A runner's line may name only the group, or a file that is no test.
        let mut failing = self.tests.failing().peekable();
        let first = failing.peek().map(|test| test.id.to_string());
        told.filter(|told| first.is_none() || failing.any(|test| tells_of(told, test)))
            .or(first)
    }

    /// The first line that states an error.
    pub fn error(&self) -> Option<&str> {
        self.line(&ERROR)
    }

    /// The line that says most about a failure: an error, else a complaint, else the last.
    pub fn main_line(&self) -> Option<&str> {
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i) \b (?: errors? | fail\w* | panicked | expected | missing | cannot | denied | not \x20 found | no \x20 such | diff \x20 in ) \b",
            )
        });
        self.error()
            .or_else(|| self.line(&COMPLAINT))
            .or_else(|| self.last_line())
    }

    /// A line such as `2 failed`, from a runner whose summary is not known.
    pub fn line_with_failures(&self) -> Option<&str> {
        static FAILURES: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i) (?: ^ | [\x20,(] ) [1-9] \d* \x20 (?: tests? \x20 )? fail (?: ed | ing | ures? ) \b (?: [^:=] | $ ) | \b fail (?: ed | ures ) \x20? [:=] \x20* [1-9] \d* (?: [,.;)] | \s* $ )",
            )
        });
        self.line(&FAILURES)
    }

    pub fn last_line(&self) -> Option<&str> {
        self.log
            .lines()
            .rfind(|line| line.contains(char::is_alphanumeric) && !line.starts_with("[… "))
    }

    /// The output if it is short; else a line for each diagnostic; else the account of its first
    /// failure, and its end.
    pub fn excerpt(&self) -> String {
        let is_long = self.diagnostics.repeated || self.log.len() > EXCERPT_BYTES;
        match is_long && self.is_about_diagnostics() && self.diagnostics.is_listed() {
            true => self.diagnostics.list(EXCERPT_BYTES),
            false => self.account_of_failure(),
        }
    }

    fn account_of_failure(&self) -> String {
        static NEEDLESS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^ (?: test \x20 [^\n]* \x20 ok | \x20* (?: ✓ | ✔ | PASS | --- \x20 PASS: | === \x20 RUN ) \x20 [^\n]*
                    | \x20+ (?: at \x20 )? [^\n]* \b node: (?: internal | async_hooks ) [^\n]* ) \n",
            )
        });
        let log = without_preamble(&self.log);
        if log.len() <= END_BYTES {
            return log.trim_matches('\n').to_owned();
        }
        let brief = CHATTER.replace_all(log.as_bytes(), b"");
        let brief = NEEDLESS.replace_all(&brief, b"");
        let brief = String::from_utf8_lossy(&brief);
        let brief = brief.trim_matches('\n');
        let from = match failure_start(brief.as_bytes()) {
            _ if brief.len() <= EXCERPT_BYTES => return brief.to_owned(),
            _ if !self.fault.is_empty() => &self.fault,
            Some(start) => &brief[brief.floor_char_boundary(start)..],
            None => return text::ends(brief, EXCERPT_BYTES),
        };
        if self.fault.is_empty() && from.len() <= EXCERPT_BYTES {
            return from.to_owned();
        }
        let names = if self.tests.failing().nth(1).is_some() {
            NAMES_BYTES
        } else {
            0
        };
        let start = &from[..from.floor_char_boundary(EXCERPT_BYTES - END_BYTES - names)];
        let end = &brief[brief.ceil_char_boundary(brief.len() - END_BYTES)..];
        let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
        let end = end.split_once('\n').map_or(end, |(_, lines)| lines);
        let is_told = |test| tells_of(start, test) || tells_of(end, test);
        let untold = self.tests.failing().filter(|test| !is_told(test));
        let untold = untold.take(NAMES_BYTES).map(|test| &test.id).join("; ");
        match &untold[..untold.floor_char_boundary(names)] {
            "" => format!("{start}\n[…]\n{end}"),
            untold => format!("{start}\n[… also failing: {untold} …]\n{end}"),
        }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        [self.fault.as_str(), self.log.as_str()]
            .into_iter()
            .filter(|text| !text.is_empty())
    }

    fn line(&self, regex: &Regex) -> Option<&str> {
        self.texts().find_map(|text| {
            let start = line_start(text.as_bytes(), regex.find(text.as_bytes())?.start());
            text[text.floor_char_boundary(start)..].lines().next()
        })
    }
}

/// Runners join a test's groups in many ways, so this looks for its own name alone.
fn tells_of(text: &str, test: &Test) -> bool {
    let own = test.id.name.rsplit([':', '›']).next().unwrap_or_default();
    text.contains(own.trim())
}

/// These runners tell each failure in full under a heading, so what comes before adds nothing.
fn without_preamble(log: &str) -> &str {
    let recaps = ["✖ failing tests:\n", "Summary of all failing tests\n"];
    // node tells of an error outside a test only where it happens.
    let recap = recaps.iter().find_map(|heading| log.find(heading));
    if let Some(at) = recap.filter(|&at| !log[at..].contains("'test failed'")) {
        return &log[at..];
    }
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\A (?: ---- \x20 [^\n]+ \x20 stdout \x20 | =+ \x20 (?: FAILURES | ERRORS ) )")
    });
    let first = FAILURE_START
        .find(log.as_bytes())
        .and_then(|found| log.get(found.start()..));
    first
        .filter(|rest| HEADING.is_match(rest.as_bytes()))
        .unwrap_or(log)
}

fn failure_start(bytes: &[u8]) -> Option<usize> {
    let found = FAILURE_START.find(bytes).or_else(|| ERROR.find(bytes))?;
    Some(line_start(bytes, found.start()))
}

/// In a very long line, a little before `at`.
fn line_start(bytes: &[u8], at: usize) -> usize {
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
    start.max(at.saturating_sub(120))
}
