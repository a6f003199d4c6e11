//! Reads what compilers and linters found: how many errors, and each on one line.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::names::relative;
use crate::base::text;

const MESSAGE_CHARS: usize = 240;
/// A longer quotation is no name.
const NAME_BYTES: usize = 60;
/// Room for the line that tells what a list leaves out.
const REST_BYTES: usize = 400;

/// A diagnostic in each of its three shapes.
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?mx)
        # rustc, clippy and ruff: the message, the place under an arrow, and a label in the snippet.
          ^ (?<head> (?: error | warning | [A-Z]+[0-9]+ | [a-z]+ (?: -[a-z]+ )+ | unformatted ) [\[:\x20] .* ) \n
            \x20* --> \x20 (?<arrow_file> [^:\n]+ ) : (?<arrow_at> [0-9:]+ )
            (?: (?: \n [\x200-9]* \| .* ){1,3}? \^ -* \x20 (?<label> [a-z`] .* ) )?
        # eslint: a file, and its messages under it.
        | ^ (?<heading> / [^:\n]+ ) $
        | ^ \x20+ (?<row_at> [0-9]+ : [0-9]+ ) \x20+ (?<row> (?: error | warning ) \x20\x20 .* )
        # The rest: the place, then the message.
        | ^ (?: \x20+ | vet: \x20 | \[ERROR\] \x20 )? (?<file> [^\x20\t:(\n] [^:(\n]* \. [a-zA-Z+]+ )
            (?: : \[? | \( ) (?<at> [0-9]+ (?: [:,] [0-9]+ )? ) (?: \)? : | \] | \x20 - ) \x20 (?<message> .+ )",
    )
});

/// The lines in which ruff, mypy, tsc, pyright, eslint and golangci-lint give their own count.
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?m)^(?:Found .* fixed, ([0-9]+) remaining|Found ([0-9]+) errors?[. ]|([0-9]+) errors?, [0-9]+ warnings?, |✖ [0-9]+ problems? \(([0-9]+) error|([0-9]+) issues?:$)",
    )
});

/// How far the tool came, furthest first. Stopping sooner hides the errors behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    #[default]
    Checked,
    DidNotCompile,
    DidNotParse,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    /// The errors, each once, and the warnings where those fail the tool too.
    all: Vec<Diagnostic>,
    /// A tool's own figure, where it is more than it listed.
    pub count: u64,
    are_warnings: bool,
    pub depth: Depth,
    /// rustc says that it "could not compile" when all that it found was denied lints.
    pub denied_lints: bool,
    /// Some were printed twice, as when a file is compiled for two targets.
    pub repeated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Diagnostic {
    file: String,
    at: String,
    message: String,
    is_warning: bool,
}

impl Diagnostics {
    /// `end` is the end of the output, where `output` does not reach it.
    pub fn read(output: &str, end: &str, command: &str, root: &Path) -> Self {
        // The patterns are compiled only for an output that they may match.
        if !output.contains(|c: char| c.is_ascii_digit()) {
            return Self::default();
        }
        let (mut all, mut heading) = (Vec::new(), "");
        let opens_place = |pair: &[u8]| matches!(pair, [b':' | b'(' | b'[', b'0'..=b'9']);
        if output.as_bytes().windows(2).any(opens_place) {
            for found in DIAGNOSTIC.captures_iter(output) {
                heading = found.name("heading").map_or(heading, |it| it.as_str());
                all.extend(Diagnostic::of(&found, heading, root));
            }
        }
        let (listed, mut seen) = (all.len(), HashSet::new());
        all.retain(|it| seen.insert(it.clone()));
        let repeated = all.len() < listed;

        let totals = [output, end]
            .into_iter()
            .flat_map(|it| TOTAL.captures_iter(it));
        let total = totals
            .filter_map(|it| it.iter().skip(1).flatten().next()?.as_str().parse().ok())
            .fold(0, u64::saturating_add);
        let has_errors = total > 0 || all.iter().any(|it| !it.is_warning);
        let strict = ["max-warnings", "--warnings", "too many warnings"];
        let warnings_fail = text::has_any(command, &strict) || text::has_any(output, &strict);
        all.retain(|it| !it.is_warning || warnings_fail);

        let has = |signs: &[&str]| text::has_any(output, signs);
        let by_rustc = has(&["error: could not compile"]);
        let denied_lints = by_rustc
            && !has(&["error[E"])
            && has(&[
                "rust-clippy",
                "note: `-D ",
                "#[deny(",
                "#[forbid(",
                "on the command line",
            ]);
        let depth = if all.is_empty() {
            Depth::Checked
        } else if all
            .iter()
            .any(|it| it.is_syntax_error(by_rustc && !denied_lints))
        {
            Depth::DidNotParse
        } else if has(&[
            " fatal error: ",
            "\nvet: ",
            " (typecheck)",
            "errors prevented further",
        ]) {
            Depth::DidNotCompile
        } else {
            Depth::Checked
        };
        Self {
            count: total.max(all.len() as u64),
            all,
            are_warnings: !has_errors,
            depth,
            denied_lints,
            repeated,
        }
    }

    pub fn is_listed(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn are_mostly_in(&self, folder: &str) -> bool {
        let inside = |it: &&Diagnostic| Path::new(&it.file).starts_with(folder);
        self.all.iter().filter(inside).count() * 2 > self.all.len()
    }

    /// As many as fit in `most` bytes: by file, and each wording once with all its places.
    pub fn list(&self, most: usize) -> String {
        const PLACES: usize = 24;
        let mut files = BTreeMap::<_, Vec<(String, Vec<_>)>>::new();
        // No more than this can fit, and it bounds the search for a message.
        for it in self.all.iter().take(most) {
            let (groups, wording) = (files.entry(&it.file).or_default(), it.wording());
            match groups
                .iter_mut()
                .rfind(|(known, alike)| *known == wording && alike.len() < PLACES)
            {
                Some((_, alike)) => alike.push(it),
                None => groups.push((wording, vec![it])),
            }
        }
        let (mut list, mut left_out) = (String::new(), Vec::new());
        let mut rest = self.count;
        for (file, groups) in files {
            let (mut heading, mut unshown) = (format!("{file}\n"), 0);
            for (wording, alike) in groups {
                let lines = format!("{heading}  {}\n", one_line(&wording, &alike));
                if unshown > 0
                    || !left_out.is_empty()
                    || list.len() + lines.len() > most - REST_BYTES
                {
                    unshown += alike.len();
                    continue;
                }
                list += &lines;
                rest -= alike.len() as u64;
                heading.clear();
            }
            left_out.extend((unshown > 0).then(|| format!("{file} ({unshown})")));
        }
        if rest > 0 {
            let files = left_out.join(", ");
            let files = &files[..files.floor_char_boundary(REST_BYTES - 60)];
            let _ = write!(list, "[… {rest} more …] {files}");
        }
        list.trim_end().to_owned()
    }
}

/// As in ``3:8 `os`, 4:8 `re`: F401 `…` imported but unused``.
fn one_line(wording: &str, alike: &[&Diagnostic]) -> String {
    if let Ok(message) = alike.iter().map(|it| &it.message).all_equal_value() {
        return format!("{} {message}", alike.iter().map(|it| &it.at).join(", "));
    }
    let mut places = alike
        .iter()
        .map(|it| format!("{} {}", it.at, it.name().unwrap_or_default()));
    format!("{}: {wording}", places.join(", "))
}

/// The count, and the first of them.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.are_warnings {
            "warning"
        } else {
            "error"
        };
        f.write_str(&text::count(self.count as usize, noun))?;
        match self.all.first() {
            Some(first) => write!(f, ": {}:{} {}", first.file, first.at, first.message),
            None => Ok(()),
        }
    }
}

impl Diagnostic {
    fn of(found: &Captures<'_>, heading: &str, root: &Path) -> Option<Self> {
        /// A rule's code, as flake8, ruff, pylint and RuboCop put it first.
        static CODE: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(r"^(?:[A-Z]+[0-9]+:? |[CWEF]: |[a-z]+(?:-[a-z]+)+: |SyntaxError: )")
        });
        let part = |name| found.name(name).map(|it| it.as_str());
        let (file, at, said) = match (part("head"), part("row")) {
            (Some(head), _) => (part("arrow_file")?, part("arrow_at")?, head),
            (_, Some(row)) => (heading, part("row_at")?, row),
            _ => (part("file")?, part("at")?, part("message")?),
        };
        let severities = ["error", "fatal error", "warning"].into_iter();
        let severe = severities
            .filter_map(|word| Some((word, said.strip_prefix(word)?)))
            .find(|(_, rest)| rest.starts_with([':', '[', ' ']));
        // Stack traces and the output of `grep -n` have places too.
        let has_column = at.contains([':', ',']);
        let is_known =
            file.ends_with(".go") || found[0].starts_with("[ERROR]") || CODE.is_match(said);
        if severe.is_none() && part("head").is_none() && !(has_column && is_known) {
            return None;
        }
        let message = severe.map_or(said, |(_, rest)| rest.trim_start_matches([':', ' ']));
        let label = part("label").map(|label| format!(" ({label})"));
        Some(Self {
            file: text::line(relative(file, root), MESSAGE_CHARS),
            at: text::clip(&at.replace(',', ":"), 16),
            message: text::line(
                &format!("{message}{}", label.unwrap_or_default()),
                MESSAGE_CHARS,
            ),
            is_warning: severe.is_some_and(|(word, _)| word == "warning"),
        })
    }

    /// The first name that its message quotes, with the quotes.
    fn name(&self) -> Option<&str> {
        let rest = &self.message[self.message.find(['`', '\'', '"'])?..];
        let length = rest[1..].find(&rest[..1])? + 2;
        (length <= NAME_BYTES).then(|| &rest[..length])
    }

    /// Its message without that name.
    fn wording(&self) -> String {
        match self.name() {
            Some(name) => self.message.replace(name, "`…`"),
            None => self.message.clone(),
        }
    }

    fn is_syntax_error(&self, by_rustc: bool) -> bool {
        static ANY: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r"^(?:invalid-syntax|SyntaxError|E999 |Parsing error|syntax error|TS1(?:00[235]|109|110|12[678]|13[1456]|16[01]|434):)|\[syntax\]$",
            )
        });
        // rustc gives every later error a code.
        let uncoded = [
            "expected ",
            "unexpected ",
            "unterminated ",
            "mismatched closing",
            "this file contains an unclosed",
            "unknown start of token",
        ];
        ANY.is_match(&self.message)
            || (by_rustc && uncoded.iter().any(|it| self.message.starts_with(it)))
    }
}

#[cfg(test)]
mod tests;
