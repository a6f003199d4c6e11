//! What became of the tests that live in source files.

use super::files::Changed;
use super::in_source::{self, Source, SourceTest};
use super::judges::test_role;
use super::search::Case;
use crate::base::Result;
use crate::snapshot::Tree;

/// One source file.
pub struct Rewritten {
    pub file: Changed,
    /// Those that are changed or gone, as they were.
    pub tests: Vec<SourceTest>,
    /// The names of all, if a helper that they share has changed.
    sharing: Vec<String>,
}

/// All source files, since one tree.
pub struct Rewrites {
    pub files: Vec<Rewritten>,
    /// The names of the tests that are word for word in another file now.
    pub moved: Vec<String>,
}

impl Rewritten {
    pub fn of(file: &Changed) -> Self {
        let old = Source::read(&file.path, file.old_text());
        let new = Source::read(&file.path, file.new_text());
        let is_kept = |helper: &String| helper.starts_with("use") || new.helpers.contains(helper);
        let shadows = |it: &String| it.contains("macro_rules!assert") && !old.helpers.contains(it);
        let is_shared = !old.helpers.iter().all(is_kept) || new.helpers.iter().any(shadows);
        let sharing = old.tests.iter().filter(|_| is_shared);
        Self {
            file: file.clone(),
            sharing: sharing.map(|test| test.name.clone()).collect(),
            tests: (old.tests.into_iter().filter(|it| !new.tests.contains(it))).collect(),
        }
    }

    /// The tests that may now ask something else than they did.
    pub fn affected(&self) -> impl Iterator<Item = &String> {
        self.tests
            .iter()
            .map(|test| &test.name)
            .chain(&self.sharing)
    }

    /// The change, with `old` as the present file with its tests as they were.
    pub fn with_old_tests(&self) -> Option<Changed> {
        let Changed { path, new, .. } = &self.file;
        let old = Source::read(path, self.file.old_text());
        let text = Source::read(path, self.file.new_text()).with_tests_of(&old);
        Some(Changed {
            old: Some(new.as_ref()?.with_text(text)),
            ..self.file.clone()
        })
    }
}

impl Rewrites {
    pub fn since(case: &Case<'_>, tree: &Tree) -> Result<Self> {
        let files = &case.searcher.files;
        let changed = files.read(&case.since(tree)?, in_source::may_hold_tests)?;
        let sources = changed
            .iter()
            .filter(|file| test_role(&file.path).is_none());
        let mut rewritten: Vec<_> = sources.map(Rewritten::of).collect();
        rewritten.retain(|file| file.affected().next().is_some());

        let tests_of = |file: &Changed| Source::read(&file.path, file.new_text()).tests;
        let now = changed.iter().filter(|_| !rewritten.is_empty());
        let now: Vec<_> = now.flat_map(tests_of).collect();
        let since_then = case.since(&case.baseline.tree)?;
        let mut moved = Vec::new();
        for Rewritten { file, tests, .. } in &mut rewritten {
            moved.extend(
                tests
                    .extract_if(.., |it| now.contains(it))
                    .map(|it| it.name),
            );
            let existed = since_then.get(&file.path).is_none_or(|it| it.0.is_some());
            if *tree != case.baseline.tree && existed {
                // A test that is again as it was then has been restored, not rewritten.
                let then = files
                    .text_before(&since_then, &file.path)
                    .unwrap_or_default();
                let mut restored = Source::read(&file.path, &then).tests;
                restored.retain(|test| now.contains(test));
                tests.retain(|test| restored.iter().all(|it| it.name != test.name));
            }
        }
        Ok(Self {
            files: rewritten,
            moved,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let tests = self.files.iter().flat_map(|file| &file.tests);
        tests.map(|test| test.name.as_str())
    }
}
