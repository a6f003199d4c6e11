//! The missing tests that raise no doubt.

use std::collections::BTreeSet;

use super::baseline::Edit;
use super::in_source;
use super::rewritten::Rewritten;
use super::search::Case;
use crate::base::Result;
use crate::check::{Test, TestId};

#[derive(Default)]
pub struct Accounted {
    pub tests: BTreeSet<TestId>,
    /// By how many the count may fall.
    pub count: u64,
}

impl Accounted {
    /// Those that the person took away.
    pub fn by_edits(case: &Case<'_>) -> Result<Self> {
        let mut accounted = Self::default();
        for edit in &case.baseline.edits {
            accounted.take(case, edit)?;
        }
        Ok(accounted)
    }

    fn take(&mut self, case: &Case<'_>, edit: &Edit) -> Result<()> {
        let searcher = case.searcher;
        let Some(after) = edit
            .after
            .as_ref()
            .filter(|it| it.passed || it.count.is_some())
        else {
            return Ok(());
        };
        let changes = searcher.files.between(&edit.from, &edit.to)?;
        let sources = searcher.files.read(&changes, in_source::may_hold_tests)?;
        let is_about_tests = changes.keys().any(|path| case.command.role(path).is_some())
            || sources
                .iter()
                .any(|file| !Rewritten::of(file).tests.is_empty());
        let before = edit.before.as_ref().filter(|it| it.count.is_some());
        let before = before.or(case.baseline.then.as_ref().filter(|_| is_about_tests));
        let Some(before) = before.filter(|_| edit.alone || is_about_tests) else {
            return Ok(());
        };
        let (had, has) = (searcher.lists.read(before), searcher.lists.read(after));
        let is_gone = |test: &&Test| !has.ran(&test.id);
        (self.tests).extend(had.iter().filter(is_gone).map(|test| test.id.clone()));
        let [had, has] = [before, after].map(|run| run.count.unwrap_or(0));
        self.count += had.saturating_sub(has);
        Ok(())
    }
}
