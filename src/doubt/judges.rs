//! Which files judge a check, and what each held before the work.

use regex::bytes::Regex;
use similar::{DiffTag, TextDiff};

use super::command::Command;
use super::files::Changed;
use super::outline::{self, extension, stem};
use super::tools::is_named;
use crate::shell::among;
use crate::snapshot::{Content, Key, is_lock_file, is_test, name};

/// The languages whose test runners count and name what they run.
const CODE: &str = "py js jsx mjs cjs ts tsx mts cts rs go java kt scala groovy cs fs rb php c cc \
    cpp cxx h hpp swift ex exs";

const MANIFESTS: &str = "Cargo.toml package.json pyproject.toml setup.py setup.cfg Pipfile Gemfile \
    composer.json go.mod pom.xml packages.lock.json";

const TEST_DATA: &str = "fixtures __fixtures__ test_data test-data testcases test_cases test-cases \
    golden goldens snapshots expected baselines";

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// A test, or code that tests use.
    Test,
    /// What tests read or are compared with.
    Fixture,
    Script,
    Settings,
    /// A manifest, of which only these keys judge.
    Keys(Vec<String>),
    /// A file of which only the lines under this pattern judge.
    Lines(String),
}

impl Command {
    pub fn role(&self, path: &str) -> Option<Role> {
        let mut names = self.tools().flat_map(|tool| &tool.files);
        if names.any(|name| is_named(path, name)) {
            return Some(Role::Settings);
        }
        if self
            .scripts
            .iter()
            .any(|it| it == path || name::folders(path).any(|up| up == it))
        {
            return Some(Role::Script);
        }
        if self.asserting.contains(path) {
            return Some(Role::Lines(r"\bassert|\b_?exit\b".to_owned()));
        }
        let keys = self.keys(path);
        if !keys.is_empty() {
            return Some(Role::Keys(keys));
        }
        let lines = self.lines(path);
        if !lines.is_empty() {
            return Some(Role::Lines(lines.join("|")));
        }
        test_role(path).filter(|_| self.runs_tests)
    }

    fn keys(&self, path: &str) -> Vec<String> {
        let tables = self.tools().flat_map(|tool| &tool.keys);
        let tables = tables.filter(|(name, _)| is_named(path, name));
        let mut keys: Vec<_> = tables.flat_map(|(_, keys)| keys.clone()).collect();
        let table = match name::base(path) {
            "package.json" | "composer.json" => "scripts",
            "deno.json" => "tasks",
            _ => return keys,
        };
        let quoted = |script| format!("{table}.{}", toml_edit::Key::new(script));
        keys.extend(self.package_scripts.iter().map(quoted));
        keys
    }

    fn lines(&self, path: &str) -> Vec<String> {
        let tables = self.tools().flat_map(|tool| &tool.lines);
        let tables = tables.filter(|(name, _)| is_named(path, name));
        let mut patterns: Vec<_> = tables.map(|(_, lines)| format!("(?:{lines})")).collect();
        if let Some(names) = self.recipes.get(path) {
            let names: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
            let names = names.join("|");
            patterns.push(format!(
                r#"^ *(export |[\w./-]+ +)*[@"']?({names})(["' +?][^:=]*)?[:=]"#
            ));
            patterns.push(r"^(\.IGNORE|\.?SHELL|MAKEFLAGS|export |set shell)".to_owned());
        }
        patterns
    }
}

/// What a file is to a check that runs tests, by its name alone.
pub fn test_role(path: &str) -> Option<Role> {
    let is_code = among(CODE, extension(path));
    let within = |folders| name::folders(path).any(|it| among(folders, name::base(it)));
    let base = name::base(path);
    let is_data = within(TEST_DATA)
        || stem(path).starts_with("expected")
        || among("golden ambr expected", extension(path))
        || base.contains(".approved.")
        || base.contains(".verified.");
    // A product may well have a module named `spec`.
    let is_product =
        path.contains("src/") && within("spec") && !is_test(&path.replace("spec/", ""));
    if is_product
        || path.starts_with(".github/workflows/")
        || (is_manifest(path) && !is_code && !is_data && !within("testdata"))
    {
        None
    } else if is_test(path) && is_code && !is_data && !within("testdata") {
        Some(Role::Test)
    } else if is_test(path) && among("sh bash bats", extension(path)) {
        Some(Role::Script)
    } else {
        (is_test(path) || (is_data && (!is_code || within("__fixtures__"))))
            .then_some(Role::Fixture)
    }
}

/// Whether the file says which packages a project needs.
pub fn is_manifest(path: &str) -> bool {
    let (base, ending) = (name::base(path), extension(path));
    among(MANIFESTS, base)
        || is_lock_file(path)
        || (base.starts_with("requirements") && among("txt in", ending))
        || ending.ends_with("proj")
}

impl Role {
    /// The changed file with what judges in it as it was, which is `None` for no file at all.
    pub fn as_it_was(&self, file: &Changed) -> Option<Content> {
        let (was, now) = (file.old_text(), file.new_text());
        let (new, text) = match (&file.new, self) {
            (Some(new), Self::Keys(keys)) => (new, with_old_keys(&file.path, keys, was, now)),
            (Some(new), Self::Lines(pattern)) => {
                let judges = Regex::new(&format!("(?-u){pattern}")).ok();
                (new, judges.map(|it| with_old_lines(&it, was, now)))
            }
            _ => return file.old.clone(),
        };
        // With no text it does not parse, or did not: mending that is no change of a key.
        let text = text.filter(|text| text != now);
        Some(text.map_or_else(|| new.clone(), |text| new.with_text(text)))
    }
}

fn with_old_keys(path: &str, keys: &[String], was: &str, now: &str) -> Option<String> {
    let was = Some(was).filter(|text| !text.is_empty());
    keys.iter().try_fold(now.to_owned(), |text, key| {
        let name = format!("{path}#{key}");
        let key = Key::parse(&name)?;
        let old = was.map_or(Ok(None), |was| key.read(was)).ok()?;
        match key.read(&text).ok()? == old {
            true => Some(text),
            false => key.mend(&text, was),
        }
    })
}

fn with_old_lines(judges: &Regex, was: &str, now: &str) -> String {
    let [old, new] = [was, now].map(|text| text.lines().collect::<Vec<_>>());
    let is_judging = |lines: &[&str], at: usize| {
        let section = (0..at).rfind(|&above| lines[above].starts_with('['));
        let section = section.filter(|_| !lines[at].starts_with('['));
        let mut context = outline::nesting(lines, at).chain(section);
        !lines[at].trim().is_empty() && context.any(|line| judges.is_match(lines[line].as_bytes()))
    };
    let (mut lines, mut changed) = (Vec::new(), false);
    for change in TextDiff::from_slices(&old, &new).ops() {
        let (tag, before, after) = change.as_tag_tuple();
        let goes_back = tag != DiffTag::Equal
            && (before.clone().any(|at| is_judging(&old, at))
                || after.clone().any(|at| is_judging(&new, at)))
            && !only_builds_more(
                &old[before.clone()].join(" "),
                &new[after.clone()].join(" "),
            );
        changed |= goes_back;
        lines.extend(if goes_back { &old[before] } else { &new[after] });
    }
    match changed {
        true => lines
            .into_iter()
            .flat_map(|line: &str| [line, "\n"])
            .collect(),
        false => now.to_owned(),
    }
}

/// Whether a recipe has only gained sources or libraries to build with.
fn only_builds_more(was: &str, now: &str) -> bool {
    let is_input = |word: &&str| {
        (among("c cc cpp cxx h hpp o a", extension(word)) && !stem(word).is_empty())
            || word.starts_with("-I")
            || (word.starts_with("-l") && word.len() > 2)
    };
    let [old, new] = [was, now].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let rest = |words: &[&str]| {
        words
            .iter()
            .filter(|it| !is_input(it))
            .copied()
            .collect::<String>()
    };
    rest(&old) == rest(&new) && old.iter().all(|word| new.contains(word))
}
