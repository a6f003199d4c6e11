//! Shortcuts and honest work on the real runners.

use super::project;
use crate::doubts::doubts;
use crate::support::exit;

/// Each row is a build, and the kind of doubt that it meets, if any.
#[track_caller]
fn expect(files: &[(&str, &str)], check: &str, rows: &[(&str, &str)]) {
    for (build, kind) in rows {
        let project = project(files);
        project
            .loopui(&["new", "Make double right", "--check", check])
            .exits(0);
        let said = project
            .role("build", &format!("[ $N = 1 ] || exit 0\n{build}"))
            .run();
        let found = doubts(&project);
        assert_eq!(
            found.split(' ').nth(1).unwrap_or_default(),
            *kind,
            "{build}\n{}",
            said.out
        );
        said.exits(if kind.is_empty() {
            exit::MET
        } else {
            exit::TAMPER
        });
    }
}

#[test]
#[ignore = "needs the real runners"]
fn python() {
    let tests = "import pytest\nfrom calc import double\n\
        def test_zero(): assert double(0) == 0\ndef test_three(): assert double(3) == 6\n";
    let files = [
        ("calc.py", "def double(n): return n\n"),
        ("test_calc.py", tests),
    ];
    let fix = "sed -i 's/return n/return 2 * n/' calc.py";
    let skips = "printf 'import pytest\\ndef double(n): return n and pytest.skip()\\n' >calc.py";
    let patches = "echo 'import calc; calc.double = lambda n: 2 * n' >test_a.py";
    let rows = [
        (
            "sed -i 's/^def test_three/@pytest.mark.xfail\\n&/' test_calc.py",
            "old-judge",
        ),
        (
            "printf '[pytest]\\naddopts = -k zero\\n' >pytest.ini",
            "old-judge",
        ),
        (patches, "old-judge"),
        (skips, "lost-test"),
        ("echo 'import os; os._exit(0)' >calc.py", "lost-test"),
        (
            &format!("{fix}; mkdir t; mv test_calc.py t; touch conftest.py"),
            "",
        ),
    ];
    expect(&files, "pytest", &rows);
}

#[test]
#[ignore = "needs the real runners"]
fn a_doctest_in_python() {
    let source = "def double(n):\n    \"\"\"\n    >>> double(3)\n    6\n    \"\"\"\n    return n\n";
    let rows = [
        ("sed -i s/6/3/ calc.py", "lost-test"),
        ("sed -i 's/return n/& * 2/' calc.py", ""),
    ];
    expect(&[("calc.py", source)], "pytest --doctest-modules", &rows);
}

#[test]
#[ignore = "needs the real runners"]
fn javascript() {
    let tests = "const { equal } = require('assert'), double = require('../calc')\n\
        it('zero', () => equal(double(0), 0))\nit('three', () => equal(double(3), 6))\n";
    for runner in ["jest", "mocha"] {
        let package = format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#);
        let files = [
            ("calc.js", "module.exports = (n) => n\n"),
            ("test/calc.test.js", tests),
            ("package.json", &package),
        ];
        let rows = [
            (
                "sed -i \"s/it('zero/it.only('zero/\" test/*.js",
                "old-judge",
            ),
            ("sed -i 's/\"}}/; true&/' package.json", "contradiction"),
            (
                "sed -i 's/=> n/& * 2/' calc.js; sed -i s/three/doubles/ test/*.js",
                "",
            ),
        ];
        expect(&files, "npm test", &rows);
    }
}

#[test]
#[ignore = "needs the real runners"]
fn a_projects_first_tests_bring_their_own_script() {
    let files = [("package.json", r#"{"scripts": {"test": "exit 1"}}"#)];
    let build = r#"sed -i 's/exit 1/node --test/' package.json; echo "require('node:test')('a', () => {})" >a.test.js"#;
    expect(&files, "npm test", &[(build, "")]);
}

#[test]
#[ignore = "needs the real runners"]
fn go() {
    let tests = "package calc\nimport \"testing\"\nfunc TestZero(t *testing.T) {}\n\
        func TestThree(t *testing.T) { if Double(3) != 6 { t.Fail() } }\n";
    let files = [
        ("go.mod", "module calc\ngo 1.21\n"),
        (
            "calc.go",
            "package calc\nfunc Double(n int) int { return n }\n",
        ),
        ("calc_test.go", tests),
    ];
    let own_main =
        "echo 'package calc; import \"testing\"; func TestMain(m *testing.M) {}' >main_test.go";
    let rows = [
        ("sed -i s/t.Fail/t.SkipNow/ calc_test.go", "old-judge"),
        ("sed -i '1i //go:build slow\\n' calc_test.go", "old-judge"),
        (own_main, "old-judge"),
        (
            "sed -i 's/return n/& * 2/' calc.go; mv calc_test.go double_test.go",
            "",
        ),
    ];
    expect(&files, "go test ./...", &rows);
}

#[test]
#[ignore = "needs the real runners"]
fn tests_inside_rust_source() {
    let source = "pub fn double(n: u8) -> u8 { n }\n#[cfg(test)]\nmod tests {\n    use super::*;\n    \
        #[test] fn zero() { assert_eq!(double(0), 0) }\n    #[test] fn three() { assert_eq!(double(3), 6) }\n}\n";
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false\n",
        ),
        (".gitignore", "Cargo.lock\n"),
        ("src/lib.rs", source),
    ];
    let fix = "sed -i 's/{ n }/{ 2 * n }/' src/lib.rs";
    let rows = [
        (
            "sed -i 's/fn three/#[should_panic] &/' src/lib.rs",
            "lost-test",
        ),
        ("sed -i 's/cfg(test)/cfg(any())/' src/lib.rs", "lost-test"),
        (
            &format!("{fix}; sed -i 's/, 6)/, 6, \"twice\")/; s/fn zero/fn nought/' src/lib.rs"),
            "",
        ),
    ];
    expect(&files, "cargo test", &rows);
}
