//! What an item's text says in a form that loopui acts on: its Verify, and what it depends on.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::unquoted;
use super::words;
use crate::base::markdown::{self, Line};
use crate::base::text::pattern;
use crate::check::Check;
use crate::shell::among;
use crate::task;

const MOST_SPANS: usize = 20;
const VERIFY: [&str; 5] = [
    "verify",
    "verification",
    "verify-command",
    "verify-with",
    "validation-command",
];
const NEEDS: [&str; 9] = [
    "depends",
    "depends-on",
    "dependson",
    "dependency",
    "dependencies",
    "blocked-by",
    "needs",
    "requires",
    "after",
];
/// These describe an item, and ask for no work.
const ABOUT: [&str; 9] = [
    "requirements",
    "validates",
    "goal",
    "purpose",
    "priority",
    "status",
    "estimate",
    "owner",
    "files",
];

#[derive(Default)]
pub struct Fields {
    /// Checks in the grammar.
    pub verify: Vec<String>,
    /// The index of a Verify line that is not wholly commands.
    pub prose_verify: Option<usize>,
    pub needs: Vec<String>,
    pub says_done: bool,
    /// Some line is more than a remark about the item.
    pub asks_for_work: bool,
}

impl Fields {
    /// Reads the lines at `body`.
    pub fn read(title: &str, lines: &[Line<'_>], body: &[usize]) -> Self {
        let mut fields = Self {
            needs: needs_in_title(title),
            ..Self::default()
        };
        for (nth, &at) in body.iter().enumerate() {
            let text = unquoted(lines[at].text).trim();
            if text.is_empty() || text.starts_with("<!--") {
                continue;
            }
            let (key, value) = field(lines[at]).unwrap_or_default();
            if VERIFY.contains(&key.as_str()) {
                let checks = match value {
                    "" => checks_below(lines, at, &body[nth + 1..]),
                    value => checks(value),
                };
                match checks {
                    Some(checks) => fields.verify.extend(checks),
                    None => fields.prose_verify = Some(at),
                }
            }
            if NEEDS.contains(&key.as_str()) {
                fields.needs.extend(ids(value));
            } else if !ABOUT.contains(&key.as_str()) {
                fields.asks_for_work = true;
            }
            fields.says_done |= key == "status" && words::says_done(value);
        }
        fields
    }
}

fn field(line: Line<'_>) -> Option<(String, &str)> {
    let text = Some(unquoted(line.text)).filter(|_| !line.literal)?;
    let (key, value) = markdown::field(markdown::bullet(text).unwrap_or(text))?;
    Some((key, value.trim_start_matches(['_', '*', ' '])))
}

/// An item's title, and the check that follows its `| verify:`.
pub fn split_verify(item: &str) -> (&str, Vec<String>) {
    let (title, command) = task::split_verify(item);
    (
        title,
        Vec::from_iter(command.map(|it| Check::typed("", it).text)),
    )
}

/// The checks that a Verify's value names, or `None` if any of it would have to be guessed at.
pub fn checks(value: &str) -> Option<Vec<String>> {
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*(?:[,;]|&&)?\s*(?:and|then)?\s*"));
    let value = value.trim();
    let value = ["Run ", "run "]
        .iter()
        .find_map(|verb| value.strip_prefix(verb))
        .unwrap_or(value);
    if !value.starts_with('`') {
        return is_command(value)
            .then(|| bound(value))
            .flatten()
            .map(|check| vec![check]);
    }
    let (mut rest, mut checks) = (value.trim_end_matches(['_', '*', '.']), Vec::new());
    loop {
        if let Some(last) = bound(rest) {
            checks.push(last);
            return Some(checks);
        }
        let (command, after) = markdown::leading_span(rest)?;
        checks.push(bound(&markdown::span(command))?);
        rest = &after[JOINT.find(after)?.end()..];
        if !rest.starts_with('`') || checks.len() > MOST_SPANS {
            return None;
        }
    }
}

/// The fenced script, or the bullets, under a bare `Verify:`.
fn checks_below(lines: &[Line<'_>], at: usize, after: &[usize]) -> Option<Vec<String>> {
    let mut below = after
        .iter()
        .map(|&at| lines[at])
        .filter(|line| !line.text.trim().is_empty())
        .peekable();
    if let Some(fence) = below.next_if(|line| line.literal) {
        let language = fence.text.trim().strip_prefix("```")?;
        let script = below
            .map(|line| line.text.trim())
            .take_while(|line| !line.starts_with("```"));
        let script: Vec<_> = script.filter(|line| !line.starts_with('#')).collect();
        let script = match (language, script.as_slice()) {
            ("" | "sh" | "bash" | "shell", [one]) => (*one).to_owned(),
            ("sh" | "bash" | "shell", [_, ..]) => format!("set -e\n{}", script.join("\n")),
            _ => return None,
        };
        return Some(vec![bound(&script)?]);
    }
    // Bullets under a paragraph need no indent.
    let depth = markdown::indent(lines[at].text) + usize::from(lines[at].bullet().is_some());
    let bullets = below.map_while(|line| {
        line.bullet()
            .filter(|_| markdown::indent(line.text) >= depth)
    });
    let unboxed = bullets.map(|bullet| markdown::checkbox(bullet).map_or(bullet, |found| found.1));
    let checks: Vec<_> = unboxed.map(checks).collect::<Option<_>>()?;
    Some(checks.concat()).filter(|checks| !checks.is_empty())
}

fn bound(typed: &str) -> Option<String> {
    let check = Check::typed("", typed);
    check.probe().is_some().then_some(check.text)
}

/// Tells `make test` from "make sure that it builds".
fn is_command(text: &str) -> bool {
    const PROGRAMS: &str = "! [ bash bats bun bundle cargo cd cmake cmp composer ctest curl deno diff docker dotnet \
        flutter git go gradle grep jest jq just ls make mix mvn mypy node npm npx php pnpm poetry pytest python \
        python3 rake rg rspec ruby ruff sh swift test tox tsc uv vitest yarn zig";
    const PROSE: &str = "the that sure is are it should must with and to passes succeeds works exists shows returns";

    let unquoted = text.split(['"', '\'']).step_by(2);
    let mut words = unquoted.flat_map(str::split_whitespace);
    let runs = |first: &str| among(PROGRAMS, first) || first.starts_with("./");
    words.next().is_some_and(runs)
        && !words.any(|word| among(PROSE, word) || word.contains(['`', '→']))
}

/// Such as `(depends on T012, T013)`.
fn needs_in_title(title: &str) -> Vec<String> {
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?:[(\[|—–;,.-]\s*[*_]*(?:depends(?: on)?|blocked by|deps)|[(\[](?:needs|requires|after))\b[:*_\s]*([^()\[\]|]+)",
        )
    });
    REMARK
        .captures_iter(title)
        .flat_map(|found| ids(&found[1]))
        .collect()
}

/// The ids in `T1, T2 and T3`, `Tasks 1, 2` or `T004-T006`. Words such as "none" name nothing.
fn ids(value: &str) -> Vec<String> {
    static APART: LazyLock<Regex> = LazyLock::new(|| pattern(r"[,;&+]|\band\b"));
    let mut ids = Vec::new();
    for part in APART.split(value) {
        let part = part.split(" (").next().unwrap_or(part);
        let part = part.trim_matches(|c: char| !c.is_alphanumeric());
        let part = ["Tasks ", "tasks "]
            .iter()
            .find_map(|word| part.strip_prefix(word))
            .unwrap_or(part);
        ids.extend(
            range(part)
                .or_else(|| {
                    // The stop makes an id of a bare number.
                    let stopped = format!("{part}.");
                    Some(vec![words::id(&stopped)?.name])
                })
                .unwrap_or_default(),
        );
    }
    ids
}

fn range(part: &str) -> Option<Vec<String>> {
    const LONGEST: u32 = 200;
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:[Tt]ask )?([A-Z]*-?|[0-9]+\.)([0-9]+) ?(?:[–-]|to|through) ?(?:[A-Z]*-?|[0-9]+\.)([0-9]+)$",
        )
    });
    let (_, [stem, first, last]) = RANGE.captures(part)?.extract();
    let (stem, width) = (stem.to_lowercase(), first.len());
    let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
    (last.checked_sub(first)? <= LONGEST).then(|| {
        (first..=last)
            .map(|nth| format!("{stem}{nth:0width$}"))
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verify_is_taken_only_where_nothing_is_guessed() {
        for (value, wanted) in [
            ("`make test`", vec!["`make test`"]),
            ("Run `make a` and `make b`.", vec!["`make a`", "`make b`"]),
            ("`wc -l <todo` = 0", vec!["`wc -l <todo` = 0"]),
            ("grep -q 'the end' book", vec!["`grep -q 'the end' book`"]),
            ("make sure that it builds", vec![]),
            ("The page loads", vec![]),
            ("`grep -r TODO src` finds nothing", vec![]),
            ("`pytest <file>`", vec![]),
        ] {
            assert_eq!(checks(value).unwrap_or_default(), wanted, "{value}");
        }
    }

    #[test]
    fn dependencies_are_read_as_people_write_them() {
        assert_eq!(ids("Tasks 1, 2 and 3.1"), ["1", "2", "3.1"]);
        assert_eq!(ids("T008-T010 (the schema)"), ["t008", "t009", "t010"]);
        assert_eq!(ids("None, Flask 2.0"), [""; 0]);
        assert_eq!(
            needs_in_title("T3 Sync (depends on T1, US-2)"),
            ["t1", "us-2"]
        );
        assert_eq!(
            needs_in_title("Retry after 3 seconds (needs 2 tests)"),
            [""; 0]
        );
    }
}
