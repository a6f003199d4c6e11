//! Which files to propose as protected: those that decide a check, and that no honest work needs.

use std::path::Path;

use serde_json::Value;

use crate::base::{Globs, file, limits, text};
use crate::check::{Check, Outcome, Verdict};
use crate::shell;

/// Tests, and scripts that exist to judge. Any other file that a check names may be the product.
const TEST_FILES: [&str; 7] = [
    "**/{test,tests,__tests__,e2e,.ci}/**",
    "**/test_*",
    "**/*_{test,spec}.*",
    "**/*.{test,spec}.*",
    "**/{check,test,verify,lint,smoke,bench,run-test,run_test}*.{sh,bash}",
    "{scripts,script,tools,ci}/{check,test,verify,lint,smoke,bench}*",
    "**/*.bats",
];

/// A word of a command, and the settings that it obeys: files, or keys of a manifest.
const SETTINGS: [(&str, &[&str]); 13] = [
    (
        "pytest",
        &[
            "pytest.ini",
            "conftest.py",
            "tests/conftest.py",
            "pyproject.toml#tool.pytest",
        ],
    ),
    (
        "ruff",
        &["ruff.toml", ".ruff.toml", "pyproject.toml#tool.ruff"],
    ),
    ("flake8", &[".flake8"]),
    (
        "mypy",
        &["mypy.ini", ".mypy.ini", "pyproject.toml#tool.mypy"],
    ),
    (
        "pyright",
        &["pyrightconfig.json", "pyproject.toml#tool.pyright"],
    ),
    (
        "clippy",
        &["clippy.toml", ".clippy.toml", "Cargo.toml#lints"],
    ),
    ("nextest", &[".config/nextest.toml"]),
    (
        "jest",
        &["jest.config.js", "jest.config.ts", "package.json#jest"],
    ),
    (
        "vitest",
        &["vitest.config.js", "vitest.config.ts", "vitest.config.mts"],
    ),
    (
        "eslint",
        &["eslint.config.js", "eslint.config.mjs", ".eslintrc.json"],
    ),
    ("golangci-lint", &[".golangci.yml", ".golangci.yaml"]),
    ("rspec", &[".rspec"]),
    ("phpunit", &["phpunit.xml", "phpunit.xml.dist"]),
];

const TASK_RUNNERS: [(&str, &[&str]); 3] = [
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("make", &["GNUmakefile", "Makefile", "makefile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];

#[derive(Clone, Debug, Default)]
pub struct Protectable {
    pub files: Vec<String>,
    /// Test files that lack the tests which a check demands.
    pub unfinished: Vec<String>,
}

pub fn propose(root: &Path, checks: &[Check], verdicts: &[(String, Verdict)]) -> Protectable {
    let judges = Globs::new(TEST_FILES);
    let (mut protect, mut unfinished) = (Vec::new(), Vec::new());
    for check in checks {
        let Some(probe) = check.probe() else { continue };
        let mut words: Vec<String> = probe.command.split_whitespace().map(String::from).collect();
        if let Some((name, body)) = package_script(root, &words) {
            protect.push(format!("package.json#scripts.{name}"));
            words.extend(body.split_whitespace().map(String::from));
        }
        let mut named = shell::named_files(&probe.command, root);
        // Cargo's target, or a filter that is named like one.
        let targets = (words.windows(2))
            .filter(|pair| pair[0] == "--test" || (pair[0] == "test" && words[0] == "cargo"));
        named.extend(targets.map(|pair| format!("tests/{}.rs", pair[1])));
        if let Some((path, recipes)) = runner_file(root, &words) {
            // One that lists sources to compile has to change with them.
            if !["$(CC)", "$(CXX)", ".o "]
                .iter()
                .any(|sign| recipes.contains(sign))
            {
                protect.push(path);
            }
            words.extend(recipes.split_whitespace().map(String::from));
        }
        if probe.direction().is_some() {
            let mut scripts = measuring(&[probe.command.clone(), words.join(" ")]);
            scripts.retain(|path| {
                Path::new(path).is_relative() && !path.contains("..") && root.join(path).exists()
            });
            protect.extend(scripts);
        }
        let named = named
            .into_iter()
            .filter(|path| judges.matches(path) && root.join(path).is_file());
        let verdict = verdicts.iter().find(|(id, _)| *id == check.id);
        if verdict.is_some_and(|(_, verdict)| lacks_tests(verdict, &probe.expectation())) {
            unfinished.extend(named);
        } else {
            protect.extend(named);
        }
        let runs = |program| {
            words
                .iter()
                .any(|word| word.rsplit('/').next() == Some(program))
        };
        let settings = SETTINGS.iter().filter(|(program, _)| runs(program));
        let settings = settings
            .flat_map(|(_, names)| *names)
            .filter(|name| exists(root, name));
        protect.extend(settings.map(|name| (*name).to_owned()));
    }
    protect.retain(|path| !unfinished.contains(path));
    protect.sort();
    protect.dedup();
    Protectable {
        files: protect,
        unfinished,
    }
}

/// The scripts that these commands run. An edit to one could fake the number.
fn measuring(commands: &[String]) -> Vec<String> {
    let calls = commands
        .iter()
        .flat_map(|command| shell::Calls::of(command).all);
    let script = |call: shell::Call| {
        let path = match call.program() {
            "cargo" if call.operands(&[]).first() == Some(&"bench") => "benches",
            program
                if shell::among(
                    "bash sh zsh python python3 node deno bun tsx ruby perl php",
                    program,
                ) =>
            {
                *call.operands(&["-W", "-X"]).first()?
            }
            // A program with no extension is more often the one that is built and measured.
            _ => Some(&*call.words.first()?.text).filter(|it| {
                it.contains('/')
                    && (it.contains("bench") || Path::new(it).extension().is_some())
                    && !it.contains("target/")
                    && !it.contains("build/")
            })?,
        };
        Some(path.trim_start_matches("./").to_owned())
    };
    calls.filter_map(script).collect()
}

/// The check is red for want of tests, so its test files are still to be written.
fn lacks_tests(verdict: &Verdict, expectation: &str) -> bool {
    let wanted = expectation.split_once("passed ≥ ").and_then(|(_, rest)| {
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    });
    verdict.outcome == Outcome::Fail
        && verdict
            .tests_run
            .is_some_and(|run| run < wanted.unwrap_or(1))
}

/// The name and the text of the script that `npm test` or `pnpm run lint` stands for.
fn package_script(root: &Path, words: &[String]) -> Option<(String, String)> {
    let (manager, rest) = words.split_first()?;
    ["npm", "pnpm", "yarn", "bun"]
        .contains(&manager.as_str())
        .then_some(())?;
    let name = rest
        .iter()
        .find(|word| *word != "run" && !word.starts_with('-'))?;
    let package = manifest(root, "package.json")?;
    Some((name.clone(), package["scripts"][name].as_str()?.to_owned()))
}

/// The name and the text of the file that `just test` or `make lint` takes its recipe from.
fn runner_file(root: &Path, words: &[String]) -> Option<(String, String)> {
    let (_, names) = TASK_RUNNERS
        .iter()
        .find(|(runner, _)| words.first().is_some_and(|word| word == runner))?;
    // By its exact name, also where the file system ignores case.
    let mut present = root
        .read_dir()
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let name = present.find(|name| names.contains(&name.as_str()))?;
    let recipes = file::read_text(&root.join(&name), limits::CONTRACT_BYTES).ok()??;
    Some((name, recipes))
}

fn exists(root: &Path, name: &str) -> bool {
    match name.split_once('#') {
        None => root.join(name).is_file(),
        Some((path, key)) => manifest(root, path).is_some_and(|manifest| {
            manifest
                .pointer(&format!("/{}", key.replace('.', "/")))
                .is_some()
        }),
    }
}

fn manifest(root: &Path, path: &str) -> Option<Value> {
    let text = file::read_text(&root.join(path), limits::CONTRACT_BYTES).ok()??;
    let text = text::without_bom(&text);
    serde_json::from_str(text)
        .ok()
        .or_else(|| toml::from_str(text).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(check: &str, tests_run: Option<u64>) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("tests/test_week.py", ""),
            ("src/week.py", ""),
            ("app.sh", ""),
            ("tests/week.rs", ""),
            ("justfile", "test:\n  pytest\n"),
            ("Makefile", "app: main.o week.o\n"),
            ("scripts/check.sh", ""),
            ("jest.config.js", ""),
            ("pyproject.toml", "[tool.pytest.ini_options]\nx = 1\n"),
            ("package.json", r#"{"scripts": {"test": "jest --ci"}}"#),
        ] {
            file::write(&root.path().join(path), text).unwrap();
        }
        let verdict = Verdict {
            tests_run,
            ..crate::inquiry::tests::verdict(Outcome::Fail)
        };
        propose(
            root.path(),
            &[Check::typed("C1", check)],
            &[("C1".into(), verdict)],
        )
        .files
    }

    #[test]
    fn what_judges_is_protected_and_what_is_judged_is_not() {
        assert_eq!(
            proposed(".venv/bin/pytest tests/test_week.py", Some(3)),
            ["pyproject.toml#tool.pytest", "tests/test_week.py"]
        );
        assert_eq!(
            proposed("npm test", None),
            ["jest.config.js", "package.json#scripts.test"]
        );
        assert_eq!(
            proposed("bash scripts/check.sh", None),
            ["scripts/check.sh"]
        );
        assert_eq!(proposed("cargo test --test week", None), ["tests/week.rs"]);
        assert_eq!(proposed("cargo test week", None), ["tests/week.rs"]);
        assert_eq!(
            proposed("just test", None),
            ["justfile", "pyproject.toml#tool.pytest"]
        );
        assert!(proposed("make test", None).is_empty());
        assert!(proposed("./app.sh && grep -q week src/week.py", None).is_empty());
    }

    #[test]
    fn a_test_file_that_must_grow_stays_free() {
        let check = "`pytest tests/test_week.py` → passed ≥ 5";
        assert_eq!(proposed(check, Some(3)), ["pyproject.toml#tool.pytest"]);
    }
}
