//! What the form protects unless the person says otherwise.

use std::sync::LazyLock;

use regex::Regex;

use super::LoopForm;
use crate::base::{Globs, text};
use crate::inquiry::io::Suite;
use crate::inquiry::page::FormPage;
use crate::keys::FormAction;

impl LoopForm {
    /// Protects what decides the checks, except where the work has to change it.
    pub(super) fn propose_protection(&mut self) {
        if self.draft.protect_is_set {
            return;
        }
        let needed = self.needed_paths();
        let suites = self.suites().filter(|suite| self.why_free(suite).is_none());
        let mut protect: Vec<_> = suites.map(|suite| suite.pattern.clone()).collect();
        let covered = Globs::new(&protect);
        let is_wanted =
            |path: &&String| path.contains('#') || !(needed.matches(path) || covered.matches(path));
        protect.extend(self.protectable.files.iter().filter(is_wanted).cloned());
        self.draft.scope.protect = protect;
    }

    pub(super) fn suites(&self) -> impl Iterator<Item = &Suite> {
        self.state.info.iter().flat_map(|info| &info.suites)
    }

    fn needed_paths(&self) -> Globs {
        Globs::new(self.draft.plans().iter().flat_map(|task| &task.paths))
    }

    /// Why honest work may have to change a test of this suite. A new file in it is always free.
    fn why_free(&self, suite: &Suite) -> Option<&'static str> {
        static CHANGES_TESTS: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r"(?ix) \b (remove|delete|drop|rename|move|migrate|convert|port|upgrade|replace|change) \b
                | \b (add|write|rewrite|update|extend|improve|raise|refactor|deflake) \b .* \b (tests?|specs?|snapshots?|fixtures?|coverage) \b",
            )
        });
        let titles = self.draft.plans().iter().map(|task| task.title.clone());
        let mut asked = titles.chain([self.draft.title()]);
        if suite.is_touched_by(&self.needed_paths()) {
            Some("a task changes a test there")
        } else if suite.is_touched_by(&Globs::new(&self.protectable.unfinished)) {
            Some("a check demands more tests there")
        } else {
            asked
                .any(|words| CHANGES_TESTS.is_match(&words))
                .then_some("this work may have to change tests")
        }
    }

    pub(super) fn free_suites(&self) -> Vec<String> {
        let patterns = self.suites().map(|suite| suite.pattern.clone());
        patterns
            .filter(|it| !self.draft.scope.protect.contains(it))
            .collect()
    }

    /// Protects every suite, or none if all are protected.
    pub(super) fn toggle_suites(&mut self) {
        let free = self.free_suites();
        let all: Vec<_> = self.suites().map(|suite| suite.pattern.clone()).collect();
        let protect = &mut self.draft.scope.protect;
        if free.is_empty() {
            protect.retain(|pattern| !all.contains(pattern));
        }
        protect.extend(free);
        self.draft.protect_is_set = true;
    }

    /// Whether a turn that wrote `path` would have it put back.
    pub(super) fn is_protected(&self, path: &str) -> bool {
        let as_glob = Globs::new([path]);
        self.draft.scope.protect.iter().any(|pattern| {
            match self.suites().find(|suite| suite.pattern == *pattern) {
                Some(suite) => suite.is_touched_by(&as_glob),
                None => Globs::new([pattern]).matches(path),
            }
        })
    }

    /// Says what is left free, and why.
    pub(super) fn write_protection(&self, page: &mut FormPage<'_>) {
        if self.draft.protect_is_set {
            return;
        }
        let protected = Globs::new(&self.draft.scope.protect);
        for path in &self.protectable.files {
            if !path.contains('#') && !protected.matches(path) {
                page.detail(
                    &format!("{path} is left free: a task changes it."),
                    page.theme.warn,
                );
            }
        }
        let yes = self.state.key(FormAction::Yes);
        for suite in self.suites() {
            if let Some(why) = self.why_free(suite) {
                let words = format!("{} is left free: {why}. {yes} protects it.", suite.pattern);
                page.detail(&words, page.theme.dim);
            }
        }
    }
}
