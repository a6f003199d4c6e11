//! Which files the contract lets a turn change.

use crate::base::Globs;
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};

/// Each lock file, with the manifests that a tool writes it from.
const LOCKS: [(&str, &[&str]); 19] = [
    ("Cargo.lock", &["Cargo.toml"]),
    ("package-lock.json", &["package.json"]),
    ("npm-shrinkwrap.json", &["package.json"]),
    ("yarn.lock", &["package.json"]),
    ("pnpm-lock.yaml", &["package.json"]),
    ("bun.lock", &["package.json"]),
    ("bun.lockb", &["package.json"]),
    ("deno.lock", &["deno.json", "deno.jsonc", "package.json"]),
    ("uv.lock", &["pyproject.toml"]),
    ("poetry.lock", &["pyproject.toml"]),
    ("pdm.lock", &["pyproject.toml"]),
    ("Pipfile.lock", &["Pipfile"]),
    ("go.sum", &["go.mod"]),
    ("Gemfile.lock", &["Gemfile"]),
    ("composer.lock", &["composer.json"]),
    ("mix.lock", &["mix.exs"]),
    ("pubspec.lock", &["pubspec.yaml"]),
    ("gradle.lockfile", &["build.gradle", "build.gradle.kts"]),
    ("Package.resolved", &["Package.swift"]),
];

/// The `paths:` of a contract.
pub struct Paths<'a> {
    patterns: &'a [String],
    globs: Globs,
}

impl<'a> Paths<'a> {
    pub fn new(patterns: &'a [String]) -> Self {
        Self {
            patterns,
            globs: Globs::new(patterns),
        }
    }

    /// `beside`: the paths that change with it, among which a workspace's manifest may be.
    pub fn allow(&self, path: &str, beside: &[&str]) -> bool {
        self.patterns.is_empty() || self.globs.matches(path) || self.is_lock_in_scope(path, beside)
    }

    /// As `allow`, for a plan, which may name a folder.
    pub fn allow_planned(&self, path: &str, beside: &[&str]) -> bool {
        self.allow(path, beside) || self.globs.matches(&format!("{path}/file"))
    }

    fn is_lock_in_scope(&self, path: &str, beside: &[&str]) -> bool {
        let (folder, name) = split(path);
        let mut manifests = LOCKS
            .iter()
            .filter(|(lock, _)| *lock == name)
            .flat_map(|(_, manifests)| *manifests);
        manifests.any(|manifest| {
            let member = |other: &&str| {
                other.starts_with(folder)
                    && split(other).1 == *manifest
                    && self.globs.matches(other)
            };
            self.globs.matches(&format!("{folder}{manifest}")) || beside.iter().any(member)
        })
    }
}

/// The folder with its last slash, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Whether one of the `protect:` patterns forbids even creating this file, by spelling out its
/// name, as `**/conftest.py` does and `tests/**` does not.
pub fn is_named(patterns: &[String], path: &str) -> bool {
    let names = |pattern: &&String| split(pattern).1 == split(path).1;
    is_setting(path) || Globs::new(patterns.iter().filter(names)).matches(path)
}

pub fn is_setting(path: &str) -> bool {
    path == PROJECT_FILE
        || path
            .strip_prefix(PROMPTS_FOLDER)
            .is_some_and(|rest| rest.starts_with('/'))
}

/// A path as an agent wrote it, from the project's root. `None` if it leads outside the project.
pub fn normalise(path: &str, root: &str) -> Option<String> {
    let path = path.trim().trim_matches('`');
    let inside = path
        .strip_prefix(root)
        .and_then(|rest| rest.strip_prefix('/'))
        .filter(|_| !root.is_empty());
    let path = inside.or(Some(path).filter(|path| !path.starts_with(['/', '~'])))?;
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_follows_its_manifest() {
        let patterns = ["crates/a/**".to_owned(), "web/package.json".to_owned()];
        let paths = Paths::new(&patterns);
        assert!(paths.allow("web/yarn.lock", &[]));
        assert!(paths.allow("Cargo.lock", &["crates/a/Cargo.toml"]));
        assert!(!paths.allow("Cargo.lock", &["crates/a/src/lib.rs"]));
    }

    #[test]
    fn only_a_spelt_out_name_forbids_a_new_file() {
        let patterns = ["tests/**".to_owned(), "**/conftest.py".to_owned()];
        assert!(
            is_named(&patterns, "tests/conftest.py")
                && is_named(&patterns, ".loopui/prompts/build.md")
        );
        assert!(!is_named(&patterns, "tests/test_new.py"));
    }

    #[test]
    fn an_agents_path_cannot_climb_out() {
        assert_eq!(
            normalise("/p/./src//a.rs", "/p").as_deref(),
            Some("src/a.rs")
        );
        assert_eq!(normalise("src/../docs/x", "/p").as_deref(), Some("docs/x"));
        for outside in ["../x", "/etc/hosts", "/pq/x", "~/x"] {
            assert_eq!(normalise(outside, "/p"), None);
        }
    }
}
