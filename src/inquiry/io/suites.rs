//! The tests that a project has before any work.

use std::path::Path;

use crate::base::Globs;

/// Where each language keeps its tests. Of two that hold the same files, the first is taken.
const PATTERNS: [&str; 9] = [
    "tests/**",
    "test/**",
    "spec/**",
    "src/test/**",
    "**/__tests__/**",
    "**/*_test.go",
    "**/test_*.py",
    "**/*.test.*",
    "**/*.spec.*",
];
const MOST_ENTRIES: usize = 200_000;

#[derive(Clone, Debug)]
pub struct Suite {
    pub pattern: String,
    pub files: Vec<String>,
}

impl Suite {
    pub fn find(root: &Path, package: Option<&str>) -> Vec<Self> {
        let prefix = package.map(|it| format!("{it}/")).unwrap_or_default();
        let entries = ignore::WalkBuilder::new(root.join(&prefix))
            .require_git(false)
            .build();
        let files = entries.flatten().take(MOST_ENTRIES).filter_map(|entry| {
            let path = entry.path().strip_prefix(root).ok()?.to_str()?;
            let is_installed = path.split('/').any(|part| part == "node_modules");
            (entry.file_type()?.is_file() && !is_installed).then(|| path.to_owned())
        });
        let mut files: Vec<_> = files.collect();
        let suites = PATTERNS.iter().filter_map(|pattern| {
            let pattern = format!("{prefix}{pattern}");
            let globs = Globs::new([&pattern]);
            let files: Vec<_> = files.extract_if(.., |path| globs.matches(path)).collect();
            // `spec/` often holds prose.
            let has_code = files.iter().any(|path| !path.ends_with(".md"));
            has_code.then_some(Self { pattern, files })
        });
        suites.collect()
    }

    /// Whether one of these paths, folders or globs takes in a test that exists.
    pub fn is_touched_by(&self, paths: &Globs) -> bool {
        self.files.iter().any(|file| paths.matches(file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::file;

    #[test]
    fn tests_are_found_in_their_folders_and_beside_the_source() {
        let root = tempfile::tempdir().unwrap();
        file::write(&root.path().join(".gitignore"), "dist\n").unwrap();
        let paths = "tests/test_a.py pkg/a_test.go pkg/a.go spec/idea.md dist/a.test.js node_modules/x/a.spec.js";
        for path in paths.split(' ') {
            file::write(&root.path().join(path), "").unwrap();
        }
        let found = Suite::find(root.path(), None);
        let patterns = Vec::from_iter(found.iter().map(|suite| &suite.pattern));
        assert_eq!(patterns, ["tests/**", "**/*_test.go"]);
    }
}
