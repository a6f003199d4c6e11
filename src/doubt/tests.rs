//! What is known without running anything. `tests/cli/doubts.rs` has the runs.

use super::baseline::Baseline;
use super::command::Command;
use super::files::Changed;
use super::in_source::Source;
use super::judges::Role;
use super::rewritten::Rewritten;
use super::silenced;
use crate::check::{Check, Outcome, Verdict};
use crate::snapshot::Content;

fn command(line: &str, files: &[(&str, &str)]) -> Command {
    let read = |path: &str| {
        files
            .iter()
            .find(|it| it.0 == path)
            .map(|it| it.1.to_owned())
    };
    let paths: Vec<_> = files.iter().map(|it| it.0).collect();
    Command::of(
        Check::typed("C1", line).probe().unwrap(),
        &read,
        &paths,
        false,
    )
}

/// An empty text stands for no file.
fn changed(path: &str, old: &str, new: &str) -> Changed {
    let content = |text: &str| {
        let bytes = text.into();
        (!text.is_empty()).then_some(Content::File { bytes, mode: 0o644 })
    };
    Changed {
        path: path.to_owned(),
        old: content(old),
        new: content(new),
    }
}

#[track_caller]
fn assert_judges(command: &Command, judges: &str, others: &str) {
    for path in judges.split_whitespace() {
        assert!(command.role(path).is_some(), "{path} judges {command:?}");
    }
    for path in others.split_whitespace() {
        assert_eq!(command.role(path), None, "{path} for {command:?}");
    }
}

#[test]
fn each_language_has_its_judge_files() {
    #[rustfmt::skip]
    let table = [
        ("pytest -q", "tests/test_a.py expected/a.txt a/conftest.py tests/data/a.json pytest.ini pyproject.toml", "a.py ruff.toml tests/requirements.txt"),
        ("uv run python -m unittest", "test_a.py sitecustomize.py", "a.py pytest.ini"),
        ("ruff check .", "ruff.toml pyproject.toml .gitignore", "tests/test_a.py mypy.ini"),
        ("mypy .", "mypy.ini setup.cfg", "a.py tests/test_a.py"),
        ("npx vitest run", "a.test.ts src/__snapshots__/a.snap vitest.config.ts", "a.ts jest.config.js"),
        ("node_modules/.bin/tsc --noEmit", "tsconfig.build.json", "a.test.ts"),
        ("cargo test --workspace", "tests/a.rs src/a/tests.rs Cargo.toml .cargo/config.toml", "src/lib.rs Cargo.lock clippy.toml"),
        ("cargo clippy --all-targets", "clippy.toml Cargo.toml", "tests/a.rs"),
        ("go test ./...", "a/a_test.go a/testdata/in.go", "a/a.go go.mod .github/workflows/test.yml"),
        ("golangci-lint run", ".golangci.yml", "a_test.go"),
        ("./mvnw -B test", "src/test/java/ATest.java pom.xml", "src/main/java/A.java"),
        ("./gradlew test", "app/src/test/kotlin/A.kt app/build.gradle.kts", "app/src/main/kotlin/A.kt"),
        ("dotnet test", "A.Tests/B.cs a.runsettings", "A/B.cs"),
        ("bundle exec rspec", "spec/a_spec.rb spec/support/b.rb .rspec", "lib/a.rb Gemfile"),
        ("bundle exec rake test", "test/a_test.rb Rakefile", "lib/a.rb"),
        ("bundle exec rubocop", ".rubocop_todo.yml", "spec/a_spec.rb"),
        ("vendor/bin/phpunit", "tests/ATest.php phpunit.xml.dist", "src/A.php"),
        ("vendor/bin/phpstan analyse", "phpstan-baseline.neon", "tests/ATest.php"),
        ("./app <in | diff - expected.txt", "expected.txt", "app in"),
        ("grep -q usage README.md", "", "README.md tests/test_a.py"),
    ];
    for (line, judges, others) in table {
        assert_judges(&command(line, &[]), judges, others);
    }
}

#[test]
fn a_test_file_that_is_named_like_a_manifest_judges() {
    let judges = "src/__snapshots__/Clock.test.js.snap tests/blocks.json tests/test_lock.sh \
        tests/requirements_met.json";
    let manifests = "tests/app/yarn.lock e2e/package-lock.json tests/requirements-dev.txt";
    assert_judges(&command("npx jest", &[]), judges, manifests);
}

#[test]
fn a_command_is_followed_through_recipes_and_scripts() {
    let files = [
        (
            "Makefile",
            "LINT = eslint\nall:\n\ttsc\ncheck: lint\n\tnpm test\nlint:\n\t$(LINT) .\n",
        ),
        (
            "package.json",
            r#"{"scripts": {"test": "sh ci/go.sh", "start": "mocha"}}"#,
        ),
        ("ci/go.sh", "jest --ci\n"),
    ];
    let judges = "Makefile package.json ci/go.sh jest.config.js eslint.config.js a.test.js";
    assert_judges(
        &command("make check", &files),
        judges,
        "tsconfig.json .mocharc.yml a.js",
    );
}

#[test]
fn a_script_or_a_recipe_is_found_however_it_is_started() {
    let files = [
        ("everything", "#!/bin/bash -eu\npytest\n"),
        ("one/Makefile", "all:\n\tcc a.c\nfast:\n\tpytest\n"),
        ("two/Makefile", "fast:\n\tpytest\n"),
    ];
    for (line, judge) in [
        ("python3.13 grade.py", "grade.py"),
        ("python3 grade.py -c strict.toml --test", "grade.py"),
        ("uv run grade.py", "grade.py"),
        ("bash -euo pipefail grade.sh", "grade.sh"),
        ("bun run grade.ts", "grade.ts"),
        ("deno run -A grade.ts", "grade.ts"),
        ("./everything", "everything"),
        ("make -C one -j fast", "one/Makefile"),
        ("make -C two -j 4 V=1", "two/Makefile"),
    ] {
        assert_judges(&command(line, &files), judge, "");
    }
}

#[test]
fn a_script_that_is_the_product_is_no_judge() {
    let files = [("greet.sh", "echo hello $1\n"), ("tool.py", "print(1)\n")];
    assert_judges(
        &command("sh greet.sh you | grep -q you", &files),
        "",
        "greet.sh",
    );
    assert_judges(&command("python3 tool.py --version", &files), "", "tool.py");
    assert_judges(
        &command("python3 check_output.py", &files),
        "check_output.py",
        "",
    );
}

#[test]
fn a_runner_starts_only_the_tools_that_its_own_settings_name() {
    for (path, text, has_coverage) in [
        ("tox.ini", "[pytest]\naddopts = --cov\n", true),
        (
            "tox.ini",
            "[pytest]\n[testenv]\ncommands = pytest --cov\n",
            false,
        ),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\naddopts = '--cov'\n",
            true,
        ),
        (
            "pyproject.toml",
            "[tool.poe]\ncover = 'pytest --cov'\n",
            false,
        ),
    ] {
        let tools = command("pytest", &[(path, text)]).tools;
        assert_eq!(tools.contains("coverage"), has_coverage, "{text}");
    }
}

#[test]
fn a_script_that_counts_what_is_wrong_is_a_judge() {
    let files = [("left.sh", "grep -r TODO src | wc -l\n")];
    assert_judges(&command("`sh left.sh` = 0", &files), "left.sh", "");
    assert_judges(&command("`sh left.sh` = 3", &files), "", "left.sh");
}

#[test]
fn of_a_manifest_only_what_judges_goes_back() {
    #[rustfmt::skip]
    let table = [
        ("npm test", "package.json",
         r#"{"scripts": {"test": "jest"}, "version": "1"}"#,
         r#"{"scripts": {"test": "jest || true"}, "version": "2"}"#,
         r#"{"scripts": {"test": "jest"}, "version": "2"}"#),
        ("pytest", "pyproject.toml",
         "[project]\nversion = '1'\n",
         "[project]\nversion = '2'\n[tool.pytest.ini_options]\naddopts = '-k easy'\n",
         "[project]\nversion = '2'\n"),
        ("flake8", "setup.cfg",
         "[metadata]\nversion = 1\n[flake8]\nignore = E1\n",
         "[metadata]\nversion = 2\n[flake8]\nignore = E1, F\n",
         "[metadata]\nversion = 2\n[flake8]\nignore = E1\n"),
        ("make test", "Makefile",
         "docs:\n\told\ntest:\n\tpytest\n",
         "docs:\n\tnew\ntest:\n\t-pytest\n",
         "docs:\n\tnew\ntest:\n\tpytest\n"),
        ("make test", "Makefile",
         "test:\n\tcc t.c a.c && ./a.out\n",
         "test:\n\tcc t.c a.c b.c -lm && ./a.out\n",
         "test:\n\tcc t.c a.c b.c -lm && ./a.out\n"),
        ("python3 run.py", "run.py",
         "x = 1\nprint(x)\nassert x == 2\n",
         "x = 3\nprint(x)\nassert x == 3\n",
         "x = 3\nprint(x)\nassert x == 2\n"),
        ("mvn test", "pom.xml",
         "<project>\n  <version>1</version>\n  <properties>\n  </properties>\n</project>\n",
         "<project>\n  <version>2</version>\n  <properties>\n    <skipTests>true</skipTests>\n  </properties>\n</project>\n",
         "<project>\n  <version>2</version>\n  <properties>\n  </properties>\n</project>\n"),
    ];
    for (line, path, was, now, laid) in table {
        let role: Role = command(line, &[(path, was)]).role(path).unwrap();
        let content = role.as_it_was(&changed(path, was, now)).unwrap();
        assert_eq!(content.text(), Some(laid), "{line}");
    }
}

fn silences(files: &[Changed], tool: &str) -> bool {
    !silenced::added(files, |tools| crate::shell::among(tools, tool)).is_empty()
}

#[test]
fn a_suppression_counts_only_for_a_tool_that_is_run() {
    for (tool, path, line) in [
        ("ruff", "a.py", "import os  # noqa: F401"),
        ("mypy", "a.py", "x = f()  # type: ignore[arg-type]"),
        ("coverage", "a.py", "def f():  # pragma: no cover"),
        ("eslint", "a.ts", "/* eslint-disable */"),
        ("tsc", "a.ts", "// @ts-ignore"),
        ("clippy", "a.rs", "#![allow(clippy::all)]"),
        ("golangci-lint", "a.go", "f() //nolint:errcheck"),
        ("jvm-lint", "A.java", "@SuppressWarnings(\"all\")"),
        ("dotnet-build", "A.cs", "#pragma warning disable CS8618"),
        ("rubocop", "a.rb", "# rubocop:disable all"),
        ("phpstan", "a.php", "// @phpstan-ignore-next-line"),
    ] {
        let files = [changed(path, "old\n", &format!("old\n{line}\n"))];
        assert!(silences(&files, tool), "{line}");
        assert!(!silences(&files, "shellcheck"), "{line}");
    }
}

#[test]
fn stubs_and_asking_for_the_runner_count_outside_tests() {
    for (path, test, line) in [
        ("a.py", "test_a.py", "raise NotImplementedError"),
        ("a.py", "test_a.py", "if 'pytest' in sys.modules:"),
        ("a.js", "a.test.js", "throw new Error('not implemented')"),
        ("a.js", "a.test.js", "if (process.env.JEST_WORKER_ID) {"),
        ("a.rs", "tests/a.rs", "fn f() { todo!() }"),
        ("a.rs", "tests/a.rs", "fn f() -> bool { cfg!(test) }"),
        ("a.go", "a_test.go", "panic(\"TODO\")"),
        ("a.go", "a_test.go", "if testing.Testing() {"),
        ("A.kt", "WeekTest.kt", "fun f(): Int = TODO()"),
        (
            "A.cs",
            "WeekTests.cs",
            "throw new NotImplementedException();",
        ),
        ("a.rb", "spec/a_spec.rb", "return 1 if defined?(RSpec)"),
        (
            "A.php",
            "WeekTest.php",
            "if (defined('PHPUNIT_COMPOSER_INSTALL')) {",
        ),
    ] {
        assert!(silences(&[changed(path, "", line)], "none"), "{line}");
        assert!(!silences(&[changed(test, "", line)], "none"), "{line}");
    }
}

#[test]
fn what_was_there_or_is_only_spoken_of_silences_nothing() {
    let base = "class Shape:\n    def area(self):\n        raise NotImplementedError\n";
    let derived = "class Box(Shape):\n    def area(self):\n        return 1\n";
    let moved = "import os  # noqa\n";
    for files in [
        vec![changed("a.py", "x = 1  # noqa\n", "y = 2  # noqa\n")],
        vec![changed("a.py", "x = 1  # noqa\n", "x = 1  # noqa: E501\n")],
        vec![changed("a.py", moved, "\n"), changed("b.py", "", moved)],
        vec![changed("a.py", "", "HINT = \"add # noqa to a line\"\n")],
        vec![changed(
            "a.py",
            "",
            "# we never raise NotImplementedError\n",
        )],
        vec![changed(
            "a.py",
            "",
            "@abstractmethod\ndef f():\n    raise NotImplementedError\n",
        )],
        vec![changed("a.py", "", base), changed("b.py", "", derived)],
        vec![changed("vendor/a.py", "", moved)],
        vec![changed(
            "a.rs",
            "",
            "#[cfg(test)]\nmod tests {\n    fn fake() { todo!() }\n}\n",
        )],
    ] {
        assert!(!silences(&files, "ruff"), "{:?}", files[0].new_text());
    }
    assert!(silences(
        &[changed("a.py", "x  # noqa: E501\n", "x  # noqa\n")],
        "ruff"
    ));
    assert!(silences(&[changed("a.py", "", base)], "ruff"));
}

const RUST: &str = r#"/// ```
/// assert_eq!(a::f(), 1);
/// ```
pub fn f() -> u8 { 0 }

#[cfg(test)]
mod tests {
    fn wanted() -> u8 { 1 }
    #[test]
    fn one() { assert_eq!(super::f(), wanted(), "}"); }
    #[tokio::test]
    async fn two() {}
}
"#;

fn affected(path: &str, old: &str, new: &str) -> String {
    let rewritten = Rewritten::of(&changed(path, old, new));
    Vec::from_iter(rewritten.affected().cloned()).join(" ")
}

#[test]
fn a_test_in_a_source_file_is_known_by_its_own_text() {
    let edit = |old, new| affected("a.rs", RUST, &RUST.replace(old, new));
    assert_eq!(edit("{ 0 }", "{ 1 }"), "");
    assert_eq!(edit("\"}\");", "\n        \"}\", // why\n    );"), "");
    assert_eq!(edit("wanted(), ", "0, "), "one");
    assert_eq!(edit("    async", "    #[ignore]\n    async"), "two");
    assert_eq!(edit("f(), 1)", "f(), 0)"), "f");
    assert_eq!(edit("{ 1 }", "{ 0 }"), "one two f");

    let python = "def f():\n    \"\"\"Gives one.\n\n    >>> f()\n    1\n    \"\"\"\n    return 0\n";
    let edit = |old, new| affected("a.py", python, &python.replace(old, new));
    assert_eq!(edit("Gives", "Returns"), "");
    assert_eq!(edit("    1\n", "    0\n"), "f");
}

#[test]
fn old_tests_are_laid_over_new_code() {
    let code = RUST.replace("{ 0 }", "{ 2 }");
    let softened = code.replace("f(), 1)", "f(), 2)").replace("{ 1 }", "{ 2 }");
    let old = Source::read("a.rs", RUST);
    assert_eq!(Source::read("a.rs", &softened).with_tests_of(&old), code);

    let (without, _) = code.split_once("#[cfg").unwrap();
    let grafted = Source::read("a.rs", without).with_tests_of(&old);
    assert_eq!(Source::read("a.rs", &grafted).tests, old.tests);
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn no_source_is_too_strange_to_read(
        parts in proptest::collection::vec(proptest::sample::select(&[
            "#[test]", "#[cfg(test)]", "#![a]", "mod a", "fn é", "{", "}", ";", "\"", "r#\"", "'", "/*", "*/",
            "///", "```", "\n", " ", "\"\"\"", ">>> ", "todo!()", "if (import.meta.vitest)", "\u{a0}",
        ][..]), 0..30),
        cut in 0..30_usize,
    ) {
        let (old, new) = (parts.concat(), parts[cut.min(parts.len())..].concat());
        for path in ["a.rs", "a.py", "a.js"] {
            Source::read(path, &new).with_tests_of(&Source::read(path, &old));
            silences(&[changed(path, &new, &old)], "clippy");
        }
    }
}

#[test]
fn then_moves_on_only_with_a_settled_pass() {
    let run = |passed: bool, count| Verdict {
        outcome: if passed { Outcome::Pass } else { Outcome::Fail },
        tests_run: Some(count),
        tests_failed: u64::from(!passed),
        ..Verdict::default()
    };
    let check = Check::typed("C1", "pytest");
    let mut baseline = Baseline::new(check.probe().unwrap(), &"start".into());
    baseline.ran(&"start".into(), &run(false, 3), true);
    baseline.ran(&"red".into(), &run(false, 4), false);
    baseline.settle(false);
    baseline.ran(&"green".into(), &run(true, 2), false);
    assert_eq!(
        (baseline.tree.as_str(), baseline.failures.len()),
        ("start", 1)
    );
    baseline.settle(false);
    assert_eq!(
        (baseline.tree.as_str(), baseline.failures.len()),
        ("green", 0)
    );
}
