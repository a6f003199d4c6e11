//! Tests that live in a source file: Rust's `#[test]`, doctests, and vitest's in-source block.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::outline::extension;
use crate::base::text;
use crate::shell::among;

/// Deeper modules are taken as one item.
const MOST_DEPTH: usize = 8;

/// A stretch of a source file.
#[derive(Debug)]
struct Part {
    /// What it is known by in another version of the file.
    key: String,
    range: Range<usize>,
    /// It is there only for the tests, and is within no other such part.
    judges: bool,
    /// The key of the module that can take it back if it is gone; empty for the file itself.
    module: Option<String>,
}

#[derive(Debug, Default)]
pub struct Source<'a> {
    text: &'a str,
    parts: Vec<Part>,
    pub tests: Vec<SourceTest>,
    /// What else is there only for the tests, without its layout.
    pub helpers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceTest {
    /// Empty where the file's tests have none of their own.
    pub name: String,
    /// Without what a formatter may change.
    text: String,
}

pub fn may_hold_tests(path: &str) -> bool {
    among("rs py js mjs jsx ts mts tsx", extension(path))
}

impl<'a> Source<'a> {
    pub fn read(path: &str, text: &'a str) -> Self {
        let mut source = Self {
            text,
            ..Self::default()
        };
        match extension(path) {
            "rs" => {
                source.items(&Masked::of(text), 0..text.len(), "", false);
                source.doc_comments();
            }
            "py" => source.docstrings(),
            _ => source.vitest_block(),
        }
        source
    }

    pub fn is_for_tests(&self, offset: usize) -> bool {
        let mut parts = self.parts.iter();
        parts.any(|part| part.judges && part.range.contains(&offset))
    }

    /// This source with the tests of another version in place of its own.
    pub fn with_tests_of(&self, other: &Source<'_>) -> String {
        let own = |key: &str| self.parts.iter().find(|part| part.key == key);
        let place = |part: &Part| {
            let end = match (own(&part.key), part.module.as_deref()) {
                (Some(same), _) => return Some(same.range.clone()),
                (None, Some("")) => self.text.len(),
                (None, module) => own(module?)?.range.end - 1,
            };
            Some(end..end)
        };
        let theirs = other.parts.iter().filter(|part| part.judges);
        let edits = theirs
            .filter_map(|part| Some((place(part)?, &other.text[part.range.clone()])))
            .sorted_by_key(|(range, _)| range.start);
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in edits {
            if let Some(kept) = self.text.get(done..range.start) {
                text.extend([kept, if range.is_empty() { "\n" } else { "" }, new]);
                done = range.end;
            }
        }
        text + &self.text[done..]
    }

    fn add_test(&mut self, name: &str, text: String) {
        let name = name.to_owned();
        self.tests.push(SourceTest { name, text });
    }

    /// `inner`: they are within a module that is there only for the tests.
    fn items(&mut self, masked: &Masked, within: Range<usize>, module: &str, inner: bool) {
        static TEST: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"(?-u)#\[\s*(\w+::)*(\w*test\w*|quickcheck)\s*[\](]"));
        static FOR_TESTS: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"(?-u)#\[cfg\((all\()?test\b"));
        for range in masked.items(within) {
            let item = &masked.code[range.clone()];
            let head = item.split('{').next().unwrap_or(item);
            let (kind, name) = declared(head).unwrap_or(("", ""));
            let key = match name {
                "" => format!("{module}/{}", without_layout(head)),
                _ => format!("{module}/{kind} {name}"),
            };
            let is_test = kind == "fn" && TEST.is_match(head);
            let judges = is_test || FOR_TESTS.is_match(head);
            let own_text = || without_layout(&masked.uncommented[range.clone()]);
            let is_shallow = module.matches('/').count() < MOST_DEPTH;
            if kind == "mod" && item.ends_with('}') && is_shallow {
                let body = range.start + head.len() + 1..range.end - 1;
                self.items(masked, body, &key, inner || judges);
            } else if is_test {
                self.add_test(name, own_text());
            } else if judges || inner {
                self.helpers.push(own_text());
            }
            self.parts.push(Part {
                key,
                range,
                judges: judges && !inner,
                module: Some(module.to_owned()),
            });
        }
    }

    fn doc_comments(&mut self) {
        static COMMENT: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"(?m)(^[ \t]*//[/!].*\n)+"));
        let mut seen = BTreeMap::new();
        for comment in COMMENT.find_iter(self.text) {
            let mut after = self.text[comment.end()..].lines();
            let item = after.find(|line| !line.trim_start().starts_with('#'));
            let is_inner = comment.as_str().trim_start().starts_with("//!");
            let name = item.filter(|_| !is_inner).and_then(declared);
            let examples = comment.as_str().split("```").skip(1).step_by(2);
            let lines = examples.flat_map(str::lines).map(|line| {
                let code = line.trim_start().trim_start_matches(['/', '!']);
                code.split("//").next().unwrap_or(code)
            });
            let name = name.map_or("", |(_, name)| name);
            self.doctest(name, comment.range(), &lines.collect::<String>(), &mut seen);
        }
    }

    fn docstrings(&mut self) {
        static DOCSTRING: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r#"(?s)""".*?"""|'''.*?'''"#));
        let mut seen = BTreeMap::new();
        for docstring in DOCSTRING.find_iter(self.text) {
            let before = self.text[..docstring.start()].lines().rev();
            let name = before.take(40).find_map(|line| {
                let line = line.trim_start().trim_start_matches("async ");
                let rest = line.strip_prefix("def ").or(line.strip_prefix("class "))?;
                rest.split(['(', ':', '[']).next()
            });
            let mut in_example = false;
            let examples = docstring.as_str().lines().map(str::trim).filter(|line| {
                in_example = line.starts_with(">>>") || (in_example && !line.is_empty());
                in_example
            });
            let examples: String = examples.collect();
            let examples = examples.trim_end_matches(['"', '\'']);
            self.doctest(name.unwrap_or(""), docstring.range(), examples, &mut seen);
        }
    }

    fn doctest(
        &mut self,
        name: &'a str,
        range: Range<usize>,
        examples: &str,
        seen: &mut BTreeMap<&'a str, usize>,
    ) {
        let nth = seen.entry(name).or_default();
        *nth += 1;
        if !examples.is_empty() {
            self.add_test(name, without_layout(examples));
        }
        self.parts.push(Part {
            key: format!("doc {name} {nth}"),
            range,
            judges: !examples.is_empty(),
            module: None,
        });
    }

    fn vitest_block(&mut self) {
        let Some(start) = self.text.find("if (import.meta.vitest)") else {
            return;
        };
        let length = self.text[start..].find("\n}");
        let range = start..length.map_or(self.text.len(), |length| start + length + 2);
        let own_text = without_layout(&self.text[range.clone()]);
        self.add_test("", own_text);
        self.parts.push(Part {
            key: "vitest".to_owned(),
            range,
            judges: true,
            module: Some(String::new()),
        });
    }
}

/// The keyword and the name of the Rust item that this text declares.
fn declared(head: &str) -> Option<(&str, &str)> {
    let words = head.split(|c: char| !c.is_alphanumeric() && c != '_');
    let kinds = "fn mod struct enum trait type static macro_rules const";
    let mut pairs = words.filter(|it| !it.is_empty()).tuple_windows();
    pairs.find(|&(kind, name)| among(kinds, kind) && !among("fn unsafe async", name))
}

fn without_layout(code: &str) -> String {
    let mut text: String = code.split_whitespace().collect();
    for closer in [")", "]", "}"] {
        text = text.replace(&format!(",{closer}"), closer);
    }
    text
}

/// Rust source with parts blanked out, each byte in its place.
struct Masked {
    uncommented: String,
    /// Without literals either.
    code: String,
}

impl Masked {
    fn of(source: &str) -> Self {
        static OPENER: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r##"(?s)//[^\n]*|/\*.*?\*/|"(\\.|[^"\\])*"|'(\\[^']*.?|[^'\\])'|(?-u:\b)b?r#*""##,
            )
        });
        let (mut uncommented, mut code) = (String::new(), String::new());
        while let Some(found) = OPENER.find_at(source, code.len()) {
            let mut end = found.end();
            if let Some(fence) = found.as_str().trim_start_matches('b').strip_prefix('r') {
                let closer: String = fence.chars().rev().collect();
                end = source[end..]
                    .find(&closer)
                    .map_or(source.len(), |at| end + at + closer.len());
            }
            let before = &source[code.len()..found.start()];
            let token = &source[found.start()..end];
            let blank = " ".repeat(token.len());
            let is_comment = token.starts_with('/');
            uncommented.extend([before, if is_comment { &blank } else { token }]);
            code.extend([before, &blank]);
        }
        uncommented.push_str(&source[code.len()..]);
        code.push_str(&source[code.len()..]);
        Self { uncommented, code }
    }

    /// Each item with its attributes.
    fn items(&self, within: Range<usize>) -> Vec<Range<usize>> {
        let bytes = self.code.as_bytes();
        let (mut items, mut start, mut depth) = (Vec::new(), None, 0_usize);
        for at in within
            .clone()
            .filter(|&at| !bytes[at].is_ascii_whitespace())
        {
            let first = *start.get_or_insert(at);
            match bytes[at] {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            let goes_on = || self.code[at + 1..within.end].trim_start().starts_with(';');
            let ends = match bytes[at] {
                b';' => true,
                b'}' => depth == 0 && !goes_on(),
                b']' => self.code[first..].starts_with("#!"),
                _ => false,
            };
            if depth == 0 && ends {
                items.push(first..at + 1);
                start = None;
            }
        }
        items
    }
}
