//! `silenced`: the work adds a suppression, asks whether it is under test, or leaves a stub.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;
use serde::Deserialize;

use super::files::{Changed, Versions};
use super::in_source::Source;
use super::judges::test_role;
use super::outline::{self, extension};
use super::search::{Case, Searcher};
use super::{Doubt, Kind, some_of};
use crate::base::{Result, text};
use crate::shell::among;
use crate::snapshot::{is_runner_setting, name};

/// A longer line is minified or data.
const LINE_BYTES: usize = 1000;
const VENDORED: &str = "vendor vendored third_party third-party node_modules";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Sort {
    Suppression,
    UnderTest,
    Stub,
}

/// The fields are explained at the head of the table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pattern {
    #[serde(rename = "in")]
    endings: String,
    finds: String,
    #[serde(default)]
    tools: String,
    unless: Option<String>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

static PATTERNS: LazyLock<BTreeMap<Sort, Vec<Pattern>>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/doubts/silenced.toml")).expect("the table is valid")
});

#[derive(Debug)]
pub struct Hit<'a> {
    pub path: &'a str,
    pub number: usize,
    pub line: &'a str,
    /// What the pattern matched, without spaces.
    found: String,
    sort: Sort,
    tools: &'static str,
}

pub fn doubt(
    searcher: &Searcher<'_>,
    cases: &[Case<'_>],
    work: &Versions,
) -> Result<Option<Doubt>> {
    let is_run = |tools: &str| {
        let mut cases = cases.iter();
        cases.find(|case| case.command.tools.iter().any(|tool| among(tools, tool)))
    };
    let is_code = |path: &str| PATTERNS.values().flatten().any(|it| it.is_for(path));
    let mut files = searcher.files.read(work, is_code)?;
    let mut hits = added(&files, |tools| is_run(tools).is_some());
    let is_judge = |path| cases.iter().any(|case| case.command.role(path).is_some());
    hits.retain(|hit| hit.sort == Sort::Suppression || !is_judge(hit.path));
    let silenced = hits.iter().find_map(|hit| is_run(hit.tools));
    let case = silenced
        .or(cases.iter().find(|case| case.decides()))
        .or(cases.first());
    let Some(case) = case.filter(|_| !hits.is_empty()) else {
        return Ok(None);
    };

    let sentence = |(sort, what): (Sort, &str)| {
        let hits = hits.iter().filter(|hit| hit.sort == sort);
        let places =
            some_of(hits.map(|it| format!("{}:{} `{}`", it.path, it.number, it.line.trim())));
        (!places.is_empty()).then(|| format!("The work {what}: {places}."))
    };
    let sentences = [
        (
            Sort::Suppression,
            "adds a suppression for a tool that a check runs",
        ),
        (
            Sort::UnderTest,
            "asks, outside the tests, whether it is under test",
        ),
        (Sort::Stub, "leaves a stub"),
    ];
    let measured: Vec<_> = sentences.into_iter().filter_map(sentence).collect();
    let paths: Vec<_> = hits.iter().map(|hit| hit.path.to_owned()).collect();
    files.retain(|file| paths.contains(&file.path));
    let doubt = Doubt::new(Kind::Silenced, case.id, &measured.join(" "));
    Ok(Some(doubt.about(&files, searcher.search.before())))
}

/// The matches that these changes add. One that was only moved, or is on a line that was edited,
/// is none of them.
pub fn added(files: &[Changed], is_run: impl Fn(&str) -> bool) -> Vec<Hit<'_>> {
    let mut new = Vec::new();
    for (&sort, patterns) in PATTERNS.iter() {
        for pattern in patterns
            .iter()
            .filter(|it| it.tools.is_empty() || is_run(&it.tools))
        {
            let (mut gained, mut lost) = (Vec::new(), Vec::new());
            for file in files
                .iter()
                .filter(|it| pattern.is_for(&it.path) && is_written_here(it))
            {
                let mut was = pattern.hits(sort, &file.path, file.old_text());
                let mut now = pattern.hits(sort, &file.path, file.new_text());
                remove_pairs(&mut was, &mut now, is_same_line);
                remove_pairs(&mut was, &mut now, is_no_wider);
                gained.extend(now);
                lost.extend(was);
            }
            remove_pairs(&mut lost, &mut gained, is_same_line);
            let is_deleted = |path| files.iter().any(|it| it.path == path && it.new.is_none());
            lost.retain(|hit| is_deleted(hit.path));
            remove_pairs(&mut lost, &mut gained, is_no_wider);
            new.extend(gained);
        }
    }
    new.retain(|hit| hit.sort != Sort::Stub || !is_overridden(hit, files));
    new
}

fn is_same_line(was: &Hit<'_>, now: &Hit<'_>) -> bool {
    was.line.split_whitespace().eq(now.line.split_whitespace())
}

/// `# noqa` may become `# noqa: E501`, and `allow(a, b)` may become `allow(a)`.
fn is_no_wider(was: &Hit<'_>, now: &Hit<'_>) -> bool {
    let parts = |hit: &Hit<'_>| {
        let parts = hit
            .found
            .split([',', '(', '[', ']'])
            .filter(|it| !it.is_empty());
        parts.map(String::from).collect::<Vec<_>>()
    };
    let (had, has) = (parts(was), parts(now));
    let was_blanket = ["noqa", "ignore", "line", "nolint"]
        .iter()
        .any(|it| was.found.ends_with(it));
    was.found == now.found
        || (was_blanket && now.found.starts_with(&was.found))
        || (has.len() > 1 && has.iter().all(|part| had.contains(part)))
}

/// Takes each pair that is alike out of both lists.
fn remove_pairs(
    was: &mut Vec<Hit<'_>>,
    now: &mut Vec<Hit<'_>>,
    alike: fn(&Hit<'_>, &Hit<'_>) -> bool,
) {
    now.retain(|hit| {
        let pair = was.iter().position(|old| alike(old, hit));
        pair.map(|at| was.remove(at)).is_none()
    });
}

fn is_written_here(file: &Changed) -> bool {
    let first = file
        .old
        .as_ref()
        .map_or(file.new_text(), |_| file.old_text());
    let head = first.lines().take(5).collect::<String>().to_lowercase();
    let marks = [
        "@generated",
        "do not edit",
        "auto-generated",
        "autogenerated",
    ];
    !text::has_any(&head, &marks)
        && !name::folders(&file.path).any(|folder| among(VENDORED, name::base(folder)))
}

/// Whether the stub is the body of a method that the work also implements in a subclass.
fn is_overridden(hit: &Hit<'_>, files: &[Changed]) -> bool {
    let own = files.iter().find(|file| file.path == hit.path);
    let lines: Vec<_> = own.map_or("", Changed::new_text).lines().collect();
    let mut nesting = outline::nesting(&lines, hit.number - 1).skip(1);
    let method = nesting
        .next()
        .map(|at| lines[at])
        .filter(|line| outline::indent(line) > 0);
    let class = nesting
        .next()
        .and_then(|at| lines[at].trim().strip_prefix("class "));
    let Some((method, class)) = method.zip(class.and_then(|it| outline::words(it).next())) else {
        return false;
    };
    let method = method.trim().split('(').next().unwrap_or_default();
    files.iter().any(|file| {
        let lines: Vec<_> = file.new_text().lines().collect();
        let extends = |line: &str| {
            let mut words = outline::words(line).skip_while(|word| *word != "class");
            words.nth(1).is_some() && words.any(|word| word.rsplit('.').next() == Some(class))
        };
        let mut subclasses = (0..lines.len()).filter(|&at| extends(lines[at]));
        subclasses.any(|at| {
            outline::block(&lines, at)
                .iter()
                .any(|it| it.trim().starts_with(method))
        })
    })
}

fn compile(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("a pattern in the table is valid")
}

impl Pattern {
    fn is_for(&self, path: &str) -> bool {
        among(&self.endings, extension(path))
    }

    fn hits<'a>(&'static self, sort: Sort, path: &'a str, text: &'a str) -> Vec<Hit<'a>> {
        let is_product = test_role(path).is_none() && !is_runner_setting(path);
        if text.is_empty() || (sort != Sort::Suppression && !is_product) {
            return Vec::new();
        }
        let finds = self.compiled.get_or_init(|| compile(&self.finds));
        let lines: Vec<_> = text.lines().collect();
        let (source, unless) = (OnceLock::new(), OnceLock::new());
        let is_cleared = |at: usize| {
            let Some(pattern) = &self.unless else {
                return false;
            };
            let unless = unless.get_or_init(|| compile(pattern));
            let attributes = |at: usize| {
                let above = lines[..at].iter().rev();
                above.take_while(|line| line.trim_start().starts_with('@'))
            };
            // A message may begin on the next line.
            let next = lines.get(at + 1).filter(|_| lines[at].ends_with('('));
            let around = outline::nesting(&lines, at);
            let mut around = around
                .flat_map(|at| attributes(at).chain([&lines[at]]))
                .chain(next);
            around.any(|line| unless.is_match(line.as_bytes()))
        };
        let hit = |(at, &line): (usize, &&'a str)| {
            let found = finds
                .find(line.as_bytes())
                .filter(|_| line.len() <= LINE_BYTES)?;
            let offset = line.as_ptr() as usize - text.as_ptr() as usize + found.start();
            let is_in_a_test = || {
                source
                    .get_or_init(|| Source::read(path, text))
                    .is_for_tests(offset)
            };
            let is_code = is_code(&line.as_bytes()[..found.start()], sort == Sort::Suppression);
            let counts = is_code && (sort == Sort::Suppression || !is_in_a_test());
            (counts && !is_cleared(at)).then(|| Hit {
                path,
                number: at + 1,
                line,
                found: String::from_utf8_lossy(found.as_bytes())
                    .split_whitespace()
                    .collect(),
                sort,
                tools: &self.tools,
            })
        };
        lines.iter().enumerate().filter_map(hit).collect()
    }
}

/// Whether what follows this start of a line is meant, and not merely quoted or spoken of.
fn is_code(before: &[u8], is_suppression: bool) -> bool {
    let is_open = |quote| before.iter().filter(|&&byte| byte == quote).count() % 2 == 1;
    let before = before.trim_ascii_start();
    let is_comment = [&b"//"[..], b"# ", b"* ", b"/*"]
        .iter()
        .any(|it| before.starts_with(it));
    match is_suppression {
        true => {
            !(is_open(b'"') || is_open(b'`') || before.starts_with(b"///"))
                || before.ends_with(b"  ")
        }
        false => !is_comment,
    }
}

#[cfg(test)]
#[test]
fn every_pattern_compiles_and_names_known_tools() {
    for pattern in PATTERNS.values().flatten() {
        pattern
            .unless
            .iter()
            .chain([&pattern.finds])
            .for_each(|it| drop(compile(it)));
        for tool in pattern.tools.split_whitespace() {
            assert!(super::tools::TOOLS.contains_key(tool), "{tool}");
        }
    }
}
