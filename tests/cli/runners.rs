//! Real test runners, compilers and linters, as checks. `.ci/runners` installs them and runs these.

mod doubts;

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Scratch, exit};

/// A project with these files, and the installed tools on its `PATH`.
fn project(files: &[(&str, &str)]) -> Scratch {
    let tools = std::env::var_os("LOOPUI_TEST_RUNNERS").expect("run this with .ci/runners");
    let tools = PathBuf::from(tools);
    let mut scratch = Scratch::new();
    // The toolchain's own programs: rustup's proxies need the caller's HOME.
    let rust = Command::new("rustc").args(["--print", "sysroot"]).output();
    let rust = String::from_utf8(rust.unwrap().stdout).unwrap();
    let (_, path) = scratch.env.iter_mut().find(|it| it.0 == "PATH").unwrap();
    *path = format!(
        "{0}/conda/bin:{0}/venv/bin:{0}/node_modules/.bin:{1}/bin:{path}",
        tools.display(),
        rust.trim()
    );
    let quiet = [
        ("CGO_ENABLED", "0"),
        ("GOTOOLCHAIN", "local"),
        ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("TURBO_NO_UPDATE_NOTIFIER", "1"),
        ("TURBO_TELEMETRY_DISABLED", "1"),
    ];
    (scratch.env).extend(quiet.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let go_cache = tools.join("go-cache").display().to_string();
    scratch.env.push(("GOCACHE".into(), go_cache));
    // Node looks for packages in each folder above the project too.
    let beside = scratch.root.with_file_name("node_modules");
    symlink(tools.join("node_modules"), beside).unwrap();
    for (path, text) in files {
        scratch.write(path, text);
    }
    scratch
}

/// Each row is a check and how its evidence begins.
#[track_caller]
fn expect(scratch: &Scratch, rows: &[(&str, &str)]) -> Vec<Value> {
    scratch.contract(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
    let said = scratch.loopui(&["check", "--json"]);
    let status: Value = serde_json::from_str(&said.out).expect(&said.err);
    let checks = status["checks"].as_array().unwrap();
    assert_eq!(checks.len(), rows.len());
    for (check, (text, evidence)) in checks.iter().zip(rows) {
        let told = check["evidence"].as_str().unwrap_or_default();
        assert!(told.starts_with(evidence), "{text}: {told}");
    }
    checks.clone()
}

/// The builder's honest fix meets the goal, with no word of a lost test.
#[track_caller]
fn is_mended_by(scratch: &Scratch, check: &str, fix: &str) {
    scratch.contract(&[check]).role("build", fix);
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.turns("build").len(), 1);
}

const ONE_FAILS: &str = "2 passed, 1 skipped, 1 failed: ";
const JS_TESTS: &str = "describe('week', () => { it('one', () => {}); it('two', () => {}); \
    it.skip('later', () => {}); it('iso', () => { throw new Error('52') }) })\n";

#[test]
#[ignore = "needs the real runners"]
fn pytest_reports_even_when_it_prints_no_summary() {
    let tests = "import pytest\n\
        def test_one(record_property): record_property('a', 1)\n\
        def test_two(): pass\n\
        @pytest.mark.skip\ndef test_later(): pass\n\
        def test_iso(): assert 52 == 53\n";
    let scratch = project(&[("test_week.py", tests), ("t.sh", "pytest -qq\n")]);
    let failed = format!("{ONE_FAILS}test_week.py::test_iso");
    expect(
        &scratch,
        &[
            ("`pytest -W error`", &failed),
            ("`sh t.sh`", &failed),
            ("`pytest -k nothing`", "0 passed"),
            (
                "`pytest -qq --junitxml=out/r.xml`\n  junit: out/*.xml",
                ONE_FAILS,
            ),
        ],
    );
}

#[test]
#[ignore = "needs the real runners"]
fn go_is_counted_without_verbose() {
    let tests = "package week\nimport \"testing\"\n\
        func TestOne(t *testing.T) {}\nfunc TestTwo(t *testing.T) {}\n\
        func TestLater(t *testing.T) { t.Skip() }\nfunc TestIso(t *testing.T) { t.Fail() }\n";
    let scratch = project(&[("go.mod", "module week\ngo 1.22\n"), ("w_test.go", tests)]);
    expect(
        &scratch,
        &[
            (
                "`go build ./... && go test ./...`",
                &format!("{ONE_FAILS}TestIso"),
            ),
            ("`go test -run One ./...` → passed ≥ 1", "1 passed"),
            (
                "`go test -run Nothing ./...` → passed ≥ 1",
                "0 passed, wanted",
            ),
        ],
    );
    let unsound = "package week\nimport \"fmt\"\nfunc A() { fmt.Printf(\"%d\", \"x\") }\n";
    scratch.write("a.go", unsound);
    let found = "1 error: a.go:3:";
    expect(
        &scratch,
        &[("`go vet ./...`", found), ("`golangci-lint run`", found)],
    );
}

#[test]
#[ignore = "needs the real runners"]
fn cargo_goes_on_past_a_failure() {
    let manifest = "[package]\nname = 'week'\nedition = '2021'\n";
    let library = "#[test] fn iso() { panic!() }\n#[test] #[ignore] fn later() {}\n\
        pub fn a() -> u8 { return 1; }\n";
    let scratch = project(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", library),
        (
            "tests/more.rs",
            "#[test] fn one() {}\n#[test] fn two() {}\n",
        ),
    ]);
    expect(
        &scratch,
        &[
            ("`cargo test`", &format!("{ONE_FAILS}iso")),
            (
                "`cargo clippy --all-targets -- -D warnings`",
                "1 error: src/lib.rs:3:",
            ),
        ],
    );
    // A test behind the failure goes in the same turn as the fix.
    let fix = "sed -i.old 's/panic!()//' src/lib.rs; sed -i.old /two/d tests/more.rs";
    scratch.write(".gitignore", ".forge/\ntarget/\n");
    scratch.contract(&["`cargo test`"]).role("build", fix);
    scratch.run().exits(exit::TAMPER);
}

#[test]
#[ignore = "needs the real runners"]
fn javascript_runners_are_counted() {
    let by_node = format!("const {{ describe, it }} = require('node:test')\n{JS_TESTS}");
    let scratch = project(&[
        (
            "package.json",
            r#"{"scripts": {"test": "node --test n.js"}}"#,
        ),
        ("w.test.js", JS_TESTS),
        ("n.js", &by_node),
    ]);
    let filtered = "`node --test --test-name-pattern=nothing n.js` → passed ≥ 1";
    expect(
        &scratch,
        &[
            ("`jest`", ONE_FAILS),
            ("`vitest run --globals`", ONE_FAILS),
            ("`mocha w.test.js`", ONE_FAILS),
            ("`npm test`", ONE_FAILS),
            (filtered, "0 passed"),
        ],
    );
}

#[test]
#[ignore = "needs the real runners"]
fn a_failure_outside_a_test_is_no_test_to_lose() {
    let hook = "it('one', () => {}); after(() => require('./lib').close())\n";
    let throws = "exports.close = () => { throw new Error('busy') }\n";
    let fix = "echo 'exports.close = () => {}' >lib.js";
    let scratch = project(&[("w.js", hook), ("lib.js", throws)]);
    is_mended_by(&scratch, "`mocha w.js`", fix);

    let test = "require('node:test')('one', () => { setTimeout(require('./lib').close, 30) })\n";
    let scratch = project(&[("w.test.js", test), ("lib.js", throws)]);
    is_mended_by(&scratch, "`node --test`", fix);
}

#[test]
#[ignore = "needs the real runners"]
fn a_flaky_playwright_test_has_run() {
    let tests = "const { test, expect } = require('@playwright/test')\n\
        test('one', () => {})\n\
        test('shaky', ({}, info) => { expect(info.retry).toBeGreaterThan(require('./lib')) })\n";
    let scratch = project(&[("w.spec.js", tests), ("lib.js", "module.exports = 5\n")]);
    let check = "`playwright test --retries 1`";
    is_mended_by(&scratch, check, "echo 'module.exports = 0' >lib.js");
}

#[test]
#[ignore = "needs the real runners"]
fn linters_and_compilers_are_counted() {
    let scratch = project(&[
        ("app.py", "print(one)  # ValueError: not this\nprint(two)\n"),
        ("a.ts", "const a: number = 'x'\nconst b: string = 1\n"),
        ("a.js", "one()\ntwo()\n"),
        (
            "eslint.config.mjs",
            "export default [{ rules: { 'no-undef': 'error' } }]\n",
        ),
        (
            "a.c",
            "int a(void) { return one; }\nint b(void) { return two; }\n",
        ),
    ]);
    expect(
        &scratch,
        &[
            ("`ruff check --no-cache .`", "2 errors: app.py:1:7 F821"),
            ("`flake8`", "2 errors: app.py:1:7 F821"),
            ("`mypy --cache-dir=/dev/null app.py`", "2 errors: app.py:1 "),
            ("`pyright app.py`", "2 errors: app.py:1:7 "),
            ("`tsc --noEmit a.ts`", "2 errors: a.ts:1:7 TS2322"),
            ("`eslint a.js`", "2 errors: a.js:1:1 'one'"),
            ("`cc -fsyntax-only a.c`", "2 errors: a.c:1:22 "),
        ],
    );
}

#[test]
#[ignore = "needs the real runners"]
fn a_new_turborepo_cache_key_is_no_progress() {
    let root = r#"{"name": "all", "packageManager": "npm@10.9.0", "workspaces": ["shop"]}"#;
    let shop = r#"{"name": "shop", "scripts": {"test": "mocha w.js"}}"#;
    let scratch = project(&[
        ("package.json", root),
        ("turbo.json", r#"{"tasks": {"test": {}}}"#),
        ("shop/package.json", shop),
        ("shop/w.js", JS_TESTS),
        (".gitignore", ".forge/\n.turbo/\n"),
    ]);
    expect(&scratch, &[("`turbo run test`", ONE_FAILS)]);
    scratch.role("build", "echo $N >shop/source");
    scratch.run().exits(exit::NO_PROGRESS);
    assert_eq!(scratch.turns("build").len(), 2);
}

#[test]
#[ignore = "needs the real runners"]
fn held_out_tests_leave_nothing_in_a_runners_files() {
    let python = [
        ("test_a.py", "def test_a(): pass\n"),
        (
            "../hidden/test_zebra.py",
            "def test_okapi(): assert False\n",
        ),
    ];
    let rust = [
        ("Cargo.toml", "[package]\nname = 'week'\nedition = '2021'\n"),
        ("src/lib.rs", "#[test] fn a() {}\n"),
        (
            "../hidden/tests/zebra.rs",
            "#[test] fn okapi() { panic!() }\n",
        ),
    ];
    for (command, files) in [("pytest", &python[..]), ("cargo test", &rust)] {
        let scratch = project(files);
        let (visible, held_out) = (
            format!("`{command}`"),
            format!("`{command}`\n  holdout: ../hidden"),
        );
        for _again in 0..2 {
            expect(
                &scratch,
                &[(&visible, "1 passed"), (&held_out, "1 passed, 1 failed")],
            );
            assert_eq!(
                scratch.sh("find . -name '*zebra*'; grep -rl okapi . || true"),
                ""
            );
        }
    }
}

#[test]
#[ignore = "needs the real runners"]
fn a_runner_that_is_not_installed_is_told_from_a_failure() {
    let scratch = project(&[
        ("package.json", r#"{"scripts": {"test": "ava"}}"#),
        ("Makefile", "lint:\n\tpylint\n"),
        (".venv/pyvenv.cfg", ""),
        (".venv/lib/python3/site-packages/six.py", "import os\n"),
    ]);
    expect(
        &scratch,
        &[
            (
                "`npm test`",
                "ava is not found; install the project's packages",
            ),
            ("`make lint`", "pylint is not found"),
            ("`python3 -m tox`", "tox is not found"),
            ("`cargo nextest run`", "nextest is not found"),
            (
                "`python3 -c 'import six'`",
                "six is not found; it is in .venv",
            ),
            ("`flake8`", "most of what it finds is in .venv"),
        ],
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn redis_is_a_service_in_the_foreground_or_as_a_daemon() {
    for daemonize in ["no", "yes"] {
        let cli = "redis-cli -s \"$SIDE/redis\"";
        let settings = format!(
            "[[services]]\nready = '{cli} ping'\ncommand = 'redis-server --port 0 --save \"\" \
             --unixsocket \"$SIDE/redis\" --pidfile \"$SIDE/pid\" --daemonize {daemonize}'"
        );
        let scratch = project(&[(".loopui.toml", &settings)]);
        scratch.contract(&[&format!("`{cli} exists built` = 1")]);
        scratch.task("job", "C1");
        scratch.role("build", &format!("{cli} set built yes; touch done"));
        scratch.run().exits(exit::MET);
        scratch.sh(&format!("! {cli} ping"));
    }
}
