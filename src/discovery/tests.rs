use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// The commands found among these files, with these programs on `PATH`.
fn found(files: &[(&str, &str)], programs: &[&str]) -> Vec<String> {
    let [root, bin] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for (path, text) in files {
        file::write(&root.path().join(path), text).unwrap();
    }
    for program in programs {
        let path = bin.path().join(program);
        fs::write(&path, "").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let offers = commands(root.path(), &Env::default().with("PATH", bin.path()));
    offers.into_iter().map(|offer| offer.command).collect()
}

#[test]
fn a_task_runner_wins_stage_by_stage_if_it_is_installed() {
    let files = [
        (
            "justfile",
            "build := 'x'\nlint target:\n  x\n@test *args: lint\n  x\n",
        ),
        (
            "Makefile",
            "build:=1\r\n.PHONY: typecheck\r\nfmt lint: deps\r\ntest:\r\n",
        ),
        ("Cargo.toml", "[workspace]\n"),
    ];
    let cargo = ["cargo check --workspace", "cargo build --workspace"];
    assert_eq!(
        found(&files, &["just", "make"]),
        ["make lint", "just test", cargo[0], cargo[1]]
    );
    assert_eq!(
        found(&files, &[]),
        ["cargo test --workspace", cargo[0], cargo[1]]
    );
}

#[test]
fn only_a_taskfiles_own_tasks_count() {
    let file =
        "vars:\n  lint: x\ntasks:\n  # all\n  test:\n    vars:\n      build: y\n  lint:go:\n";
    assert_eq!(found(&[("Taskfile.yml", file)], &["task"]), ["task test"]);
}

#[test]
fn package_scripts_run_through_the_projects_manager() {
    let package = (
        "package.json",
        "\u{feff}{\"scripts\": {\"test\": \"x\", \"type-check\": \"y\"}}",
    );
    assert_eq!(found(&[package], &[]), ["npm test", "npm run type-check"]);
    assert_eq!(
        found(&[package, ("bun.lock", "")], &[]),
        ["bun run test", "bun run type-check"]
    );
    let fresh = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert!(found(&[("package.json", fresh)], &[]).is_empty());
}

#[test]
fn python_runs_in_the_projects_environment() {
    let project = ("pyproject.toml", "dev = ['pytest', 'ruff']");
    assert_eq!(
        found(&[project, (".venv/bin/pytest", "")], &["pytest", "mypy"]),
        [".venv/bin/pytest"]
    );
    assert_eq!(
        found(&[project, ("uv.lock", "")], &["uv"]),
        ["uv run ruff check .", "uv run pytest"]
    );
    assert_eq!(
        found(&[project, ("tests/test_a.py", "")], &[]),
        ["python3 -m unittest discover -s tests"]
    );
    assert_eq!(
        found(&[project, (".venv/bin/flake8", "")], &[]),
        [".venv/bin/flake8 --extend-exclude=.venv"]
    );
    assert_eq!(found(&[("test_a.py", "")], &[]), ["python3 -m unittest"]);
}

#[test]
fn each_other_language_has_its_test_command() {
    for (file, text, command) in [
        ("go.mod", "", "go test ./..."),
        ("pom.xml", "", "mvn -B test"),
        ("build.gradle.kts", "", "gradle test"),
        ("App.csproj", "", "dotnet test"),
        ("Gemfile", "gem 'rspec'", "bundle exec rspec"),
        ("composer.json", "{}", "vendor/bin/phpunit"),
    ] {
        assert_eq!(found(&[(file, text)], &[])[0], command);
    }
    assert!(found(&[("README.md", "")], &["make", "pytest"]).is_empty());
}

#[test]
fn a_package_has_its_own_commands_and_the_workspaces_tools() {
    let root = tempfile::tempdir().unwrap();
    let (root, env) = (root.path(), Env::default());
    for (path, text) in [
        ("package.json", r#"{"scripts": {"lint": "all"}}"#),
        ("pnpm-lock.yaml", ""),
        ("node_modules/.bin/tsc", ""),
        (
            "apps/my shop/package.json",
            r#"{"scripts": {"test": "own"}}"#,
        ),
        ("apps/my shop/tsconfig.json", ""),
        ("apps/my shop/uv.lock", ""),
    ] {
        file::write(&root.join(path), text).unwrap();
    }
    assert_eq!(package(root, "apps"), None);
    let shop = package(root, "apps/my shop/src");
    let offers = package_commands(root, shop.as_deref(), &env);
    assert_eq!(
        Vec::from_iter(offers.iter().map(|it| &it.command)),
        [
            "cd 'apps/my shop' && pnpm test",
            "cd 'apps/my shop' && ../../node_modules/.bin/tsc --noEmit"
        ]
    );
    assert_eq!(
        setup_command(root, shop.as_deref()),
        "pnpm install --frozen-lockfile && cd 'apps/my shop' && uv sync --locked"
    );
}
