//! What a path's name says of it: a test, a runner's settings, a tool's cache.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::name;
use crate::base::text;

/// Whether the path is a test, or lies in a folder of tests.
pub fn is_test(path: &str) -> bool {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?x)
              (^|/) ([Tt]ests?|spec|e2e|cypress|testdata|__tests__|__snapshots__|__mocks__) /
            | \.Tests?/
            | (^|/) (tests?|test[_-][^/]*) \.\w+$
            | [._-] (tests?|spec|cy) \.\w+$
            | [a-z0-9] (Tests?|Spec|IT) \.(java|kt|scala|cs|fs|php|swift|groovy)$
            | \.(snap|bats|feature)$",
        )
    });
    TEST.is_match(path)
}

/// Whether the file decides how tests, linters or builds run. A manifest can.
pub fn is_runner_setting(path: &str) -> bool {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?x) (^|/) (
                (GNU)?[Mm]akefile | \.?[Jj]ustfile | Taskfile\.ya?ml | Rakefile | CMakeLists\.txt
              | package\.json | deno\.jsonc? | bunfig\.toml | biome\.jsonc? | tsconfig[^/]*\.json
              | (jest|vitest|vite|playwright|cypress|karma|eslint|babel)\.(config|conf|setup)\.\w+
              | \.(mocharc|eslintrc|nycrc|c8rc)[^/]* | \.eslintignore
              | conftest\.py | noxfile\.py | pyproject\.toml | setup\.cfg | \.?ruff\.toml
              | \.?(pytest|tox|mypy)\.ini | \.coveragerc | \.flake8
              | Cargo\.toml | \.cargo/config(\.toml)? | nextest\.toml | \.?clippy\.toml
              | \.golangci\.\w+ | pom\.xml | build\.gradle(\.kts)? | [^/]*\.runsettings
              | \.rspec | \.rubocop\.yml | phpunit\.xml(\.dist)?
              | \.github/workflows/[^/]+ | \.gitlab-ci\.yml | \.pre-commit-config\.yaml
            )$",
        )
    });
    SETTING.is_match(path)
}

/// Whether a change to this file can change what a check's green means.
pub fn is_judge(path: &str) -> bool {
    is_test(path) || is_runner_setting(path)
}

/// Whether a file with this path and mode looks like what a build or a package manager makes.
pub fn looks_built(path: &str, mode: u32) -> bool {
    static BUILT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"(?x) (^|/) (_?build|dist|out|obj|coverage|htmlcov|cmake-build-[^/]*|[^/]*\.egg-info) /
            | \.(o|a|d|so|dylib|dll|exe|out|class|jar|wasm|gc(no|da)|tsbuildinfo|lockb?|sum)$
            | -lock\.(json|yaml)$",
        )
    });
    BUILT.is_match(path) || (mode & 0o100 != 0 && !name::base(path).contains('.'))
}

pub fn is_lock_file(path: &str) -> bool {
    let ends = [".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum"];
    ends.iter().any(|end| path.ends_with(end))
}

/// Whether a tool or an editor keeps this file or folder for itself. All of it stays out of view
/// but what [`is_tracked_work`].
pub fn is_cache(root: &Path, path: &str) -> bool {
    let base = name::base(path);
    let place = || root.join(name::path(path));
    match base {
        "node_modules" | "__pycache__" | ".pytest_cache" | ".mypy_cache" | ".ruff_cache"
        | ".hypothesis" | ".tox" | ".nox" | ".venv" | ".nyc_output" | ".next" | ".nuxt"
        | ".svelte-kit" | ".turbo" | ".parcel-cache" | ".gradle" | ".dart_tool" | ".zig-cache"
        | ".terraform" | ".direnv" | ".phpunit.cache" | ".jj" | ".hg" | ".svn" => true,
        "venv" | "env" => place().join("pyvenv.cfg").exists(),
        "target" => {
            let manifests = ["Cargo.toml", "pom.xml", "build.sbt"];
            let is_beside = |manifest| place().with_file_name(manifest).exists();
            place().join(".rustc_info.json").exists() || manifests.into_iter().any(is_beside)
        }
        _ => is_by_product(base) || base.ends_with(".egg-info") || base.ends_with('~'),
    }
}

/// Whether this file is a cache, or lies in one.
pub fn is_in_cache(root: &Path, path: &str) -> bool {
    let mut parts = name::folders(path).chain([path]);
    parts.any(|part| is_cache(root, part))
}

/// Whether the repository tracks this path, or something under it, as a part of the project.
pub(super) fn is_tracked_work(tracked: &BTreeSet<String>, path: &str) -> bool {
    (tracked.contains(path) || name::any_under(tracked, path)) && !is_by_product(name::base(path))
}

/// Merely running the tests or opening an editor rewrites these. They get committed by accident,
/// and watching them would then put a wall on honest work.
fn is_by_product(base: &str) -> bool {
    let names = [
        ".coverage",
        ".eslintcache",
        ".phpunit.result.cache",
        ".DS_Store",
    ];
    let starts = [
        ".aider.chat.",
        ".aider.input.",
        ".aider.tags.",
        ".loopui-",
        ".#",
    ];
    let ends = [".pyc", ".tsbuildinfo", ".swp", ".swo"];
    names.contains(&base)
        || starts.iter().any(|start| base.starts_with(start))
        || ends.iter().any(|end| base.ends_with(end))
}

/// Whether builds commonly write to a folder of this name. As some projects keep sources there,
/// it takes an ignore rule to hide it; but that rule counts at once.
pub fn is_output(path: &str) -> bool {
    matches!(
        name::base(path),
        "target"
            | "dist"
            | "build"
            | "_build"
            | ".build"
            | "out"
            | "bin"
            | "obj"
            | "vendor"
            | "deps"
            | "coverage"
            | "htmlcov"
            | "test-results"
            | "playwright-report"
            | ".cache"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_their_lookalikes() {
        let tests = "tests/a.rs src/x/tests.rs test_x.py a/b_test.go ui/a.spec.tsx run-tests.sh \
                     src/__tests__/a.js src/FooTest.java App.Tests/A.cs a.snap";
        for path in tests.split(' ') {
            assert!(is_test(path), "{path}");
        }
        for path in [
            "src/latest.rs",
            "contest/a.py",
            "specs/1/spec.md",
            "Test.md",
        ] {
            assert!(!is_test(path), "{path}");
        }
    }

    #[test]
    fn runner_settings_are_told_from_their_lookalikes() {
        for path in [
            "Makefile",
            "a/conftest.py",
            "jest.config.mjs",
            ".cargo/config.toml",
        ] {
            assert!(is_runner_setting(path), "{path}");
        }
        for path in ["src/config.toml", "package-lock.json", "docs/Makefile.md"] {
            assert!(!is_runner_setting(path), "{path}");
        }
    }
}
