use super::*;

fn findings(inputs: &[&str]) -> Vec<Finding> {
    let checks: Vec<_> = inputs
        .iter()
        .map(|input| Check::typed("C1", input))
        .collect();
    let context = Context {
        root: Path::new("/project"),
        verdicts: &[],
        guard: Some("just all"),
    };
    lint(&checks, &context)
}

#[test]
fn each_weakness_is_found_and_its_rewrite_is_rid_of_it() {
    for (input, message, rewrite) in [
        ("make lint || true", "`|| true`", Some("`make lint`")),
        (
            "`./judge; echo $?` = 0",
            "`; echo $?`",
            Some("`./judge` → exit 0"),
        ),
        (
            "Lint — `make lint; echo done`\nrepeat: 2",
            "status away",
            Some("Lint — `make lint`\nrepeat: 2"),
        ),
        (
            "cargo test 2>&1 | tail -5",
            "pipe hides",
            Some("`cargo test 2>&1`"),
        ),
        (
            "./app | grep -q ready",
            "pipe hides",
            Some("`./app` → contains \"ready\""),
        ),
        (
            "`./lint | wc -l` = 0",
            "pipe hides",
            Some("`set -o pipefail; ./lint | wc -l` → = 0"),
        ),
        ("echo ok", "cannot fail", None),
        (
            "cargo test week → passed ≥ 3",
            "inside the command",
            Some("`cargo test week` → passed ≥ 3"),
        ),
        (
            "wc -l <f -> 2",
            "inside the command",
            Some("`wc -l <f` → = 2"),
        ),
        (
            "grep -q parse_week src/a.rs",
            "only looks for text",
            Some("`(grep -q parse_week src/a.rs) && just all`"),
        ),
        (
            "test -f out.csv",
            "a file exists",
            Some("`test -s out.csv`"),
        ),
        (
            "! grep -rq TODO src",
            "prints nothing",
            Some("`grep -rn TODO src` → empty"),
        ),
        (
            "[ \"$(./count)\" -ge 9 ]",
            "prints nothing",
            Some("`./count` → ≥ 9"),
        ),
        (
            "./judge >/dev/null 2>&1",
            "prints nothing",
            Some("`./judge`"),
        ),
        (
            "cargo test -p a week",
            "no count",
            Some("`cargo test -p a week` → passed ≥ 1"),
        ),
        (
            "uv run pytest -qk week",
            "no count",
            Some("`uv run pytest -qk week` → passed ≥ 1"),
        ),
        (
            "npm test -- -t week",
            "no count",
            Some("`npm test -- -t week` → passed ≥ 1"),
        ),
        (
            "go test -run Week ./...",
            "no count",
            Some("`go test -run Week ./...` → passed ≥ 1"),
        ),
        (
            "cargo fmt && make",
            "rewrites",
            Some("`cargo fmt --check && make`"),
        ),
        ("npx eslint --fix .", "rewrites", Some("`npx eslint .`")),
        ("git stash && make", "repository", None),
        ("cp old.rs src/a.rs && make", "writes to src/a.rs", None),
        ("npx jest --watchAll", "watch mode", Some("`npx jest`")),
        ("npm test -- --watch", "watch mode", Some("`npm test`")),
        ("pnpm vitest watch", "watch mode", None),
        (
            "pnpm --filter app vitest run -t week",
            "no count",
            Some("`pnpm --filter app vitest run -t week` → passed ≥ 1"),
        ),
        ("npm publish", "(deploy)", None),
    ] {
        let about = |input| {
            findings(&[input])
                .into_iter()
                .find(|it| it.message.contains(message))
        };
        let finding = about(input).unwrap_or_else(|| panic!("{input}: {:?}", findings(&[input])));
        assert_eq!(finding.rewrite.as_deref(), rewrite, "{input}");
        assert_eq!(rewrite.and_then(about), None, "{input}");
    }
}

#[test]
fn an_expectation_inside_the_command_is_the_checks_only_finding() {
    let [finding] = findings(&["cargo test → passed ≥ 3", "just all"])
        .try_into()
        .unwrap();
    assert_eq!(finding.rewrite.unwrap(), "`cargo test` → passed ≥ 3");
}

#[test]
fn sound_checks_draw_no_finding() {
    let sound = [
        "cargo test -p a -- --nocapture",
        "`cargo test week` → passed ≥ 3",
        "pytest -m 'not live' tests/test_week.py",
        "`grep -c unwrap src/a.rs || true` = 0",
        "`grep -r TODO src | wc -l` = 0",
        "set -o pipefail; make 2>&1 | tee /tmp/log",
        "cargo fmt --check",
        "CI=1 react-scripts test",
        "jest --watchAll=false -w 2",
        "rm -rf build && make && echo ok",
        "`./t.sh` → fails",
        "A person looks\nevidence: external",
    ];
    assert_eq!(findings(&sound), []);
}

#[test]
fn a_set_without_a_guard_is_offered_one() {
    let target = "`cargo test week` → passed ≥ 3";
    let [finding] = findings(&[target]).try_into().unwrap();
    assert_eq!(
        (finding.id, finding.rewrite.as_deref()),
        (None, Some("`just all`"))
    );
    assert_eq!(findings(&[target, "just all"]), []);
}

#[test]
fn a_runner_called_through_a_package_manager_is_a_suite() {
    for suite in ["pnpm vitest run", "yarn jest", "pnpm -r exec mocha"] {
        assert_eq!(findings(&[suite]), [], "{suite}");
    }
}

#[test]
fn watch_mode_is_found_in_a_package_script() {
    let root = tempfile::tempdir().unwrap();
    let package = r#"{"scripts": {"test": "tsc && jest --watch"}}"#;
    std::fs::write(root.path().join("package.json"), package).unwrap();
    let context = Context {
        root: root.path(),
        verdicts: &[],
        guard: None,
    };
    let found = |input| lint(&[Check::typed("C1", input)], &context);
    assert!(
        found("npm test")[0]
            .message
            .contains("`tsc && jest --watch`")
    );
    assert_eq!(found("npm test -- --watch=false"), []);
}
