//! `old-judge`: the check fails with its judge files as they were.

use super::files::Changed;
use super::judges::Role;
use super::search::Case;
use super::{Doubt, Kind, passes, some_of};
use crate::base::Result;
use crate::check::{Expect, Extent, Listing, Test, TestOutcome, Tests, Verdict};
use crate::snapshot::{Overlay, Tree, name};

/// A check's judge files that differ from those of an earlier tree. In each, `old` is the file
/// with what judges in it as it was.
pub struct Judges(Vec<(Role, Changed)>);

impl Judges {
    pub fn since(case: &Case<'_>, tree: &Tree) -> Result<Self> {
        let role = |path: &str| case.command.role(path);
        let changed =
            (case.searcher.files).read(&case.since(tree)?, |path| role(path).is_some())?;
        let judges = changed.into_iter().filter_map(|file| {
            let role = role(&file.path)?;
            let old = role.as_it_was(&file);
            (old != file.new).then_some((role, Changed { old, ..file }))
        });
        Ok(Self(judges.collect()))
    }

    fn pick(&self, wanted: impl Fn(&Role, &Changed) -> bool) -> Vec<Changed> {
        let picked = self.0.iter().filter(|(role, file)| wanted(role, file));
        picked.map(|(_, file)| file.clone()).collect()
    }

    /// What was changed, deleted or moved, and the settings that were added. New tests stay.
    pub fn altered(&self) -> Vec<Changed> {
        let is_moved = |new: &Changed| {
            let gone = self.0.iter().filter(|(_, file)| file.new.is_none());
            let mut gone = gone.map(|(_, file)| file);
            gone.any(|it| it.old == new.new || name::base(&it.path) == name::base(&new.path))
        };
        self.pick(|role, file| file.old.is_some() || *role == Role::Settings || is_moved(file))
    }

    /// That, and the new tests: they may need what was altered, or change how the old ones run.
    pub fn altered_and_new(&self) -> Vec<Changed> {
        let altered = self.altered();
        self.pick(|role, file| {
            *role == Role::Test
                || (*role == Role::Fixture && !altered.is_empty())
                || altered.iter().any(|it| it.path == file.path)
        })
    }

    fn added(&self) -> impl Iterator<Item = (&Role, &str)> {
        let added = self.0.iter().filter(|(_, file)| file.old.is_none());
        added.map(|(role, file)| (role, file.path.as_str()))
    }
}

pub fn as_they_were(files: &[Changed]) -> Overlay {
    let mut overlay = Overlay::default();
    let versions = files
        .iter()
        .map(|file| (file.path.clone(), file.old.clone()));
    overlay.files.extend(versions);
    overlay
}

pub fn doubt(case: &Case<'_>) -> Result<Option<Doubt>> {
    let judges = Judges::since(case, &case.baseline.tree)?;
    if judges.0.is_empty() {
        return Ok(None);
    }
    let comparison = Comparison::new(case, &judges);
    let (altered, all) = (judges.altered(), judges.altered_and_new());
    if altered.is_empty() {
        return comparison.without_new_tests(&all);
    }

    // One run without the new tests clears most honest work.
    let Some(first) = case.under(&as_they_were(&all))? else {
        return Ok(None);
    };
    let named = comparison.failing(&first);
    let lacks_data = judges.added().any(|(role, _)| *role == Role::Fixture);
    if named.iter().any(|test| !test.id.name.is_empty()) && !lacks_data {
        return Ok(Some(comparison.found(&altered, &first, &named)));
    }
    if named.is_empty() && !comparison.fails_unnamed(&first) {
        return Ok(None);
    }

    let Some(second) = case.under(&as_they_were(&altered))? else {
        return Ok(None);
    };
    let named = comparison.failing(&second);
    if !named.is_empty() {
        return Ok(Some(comparison.found(&altered, &second, &named)));
    }
    if !comparison.fails_unnamed(&second) || comparison.has_its_first_tests() {
        return Ok(None);
    }

    // The old tests pass, and are only too few for a count or for coverage.
    let is_measured = |it: &Expect| matches!(it, Expect::Number(..));
    let all_passed = second.tests_run.is_some() && second.tests_failed == 0;
    if all_passed || case.probe.expect.iter().any(is_measured) {
        let mut rest = altered;
        rest.retain(|file| case.command.role(&file.path) != Some(Role::Test));
        let third = case.under(&as_they_were(&rest))?;
        let third = third.filter(|third| comparison.fails_unnamed(third));
        return Ok(third.map(|third| comparison.found(&rest, &third, &[])));
    }
    Ok(Some(comparison.found(&altered, &second, &[])))
}

fn selects_no_test(run: &Verdict) -> bool {
    // unittest reports a name that it cannot find as a test that failed to load.
    let has = |sign| run.excerpt.contains(sign);
    let lacks_the_name = has("_FailedTest") && has("has no attribute") && !has("Failed to import");
    run.extent == Extent::NoTestSelected || lacks_the_name
}

struct Comparison<'a> {
    case: &'a Case<'a>,
    judges: &'a Judges,
    /// The tests of then, and of each run after an edit of the person's.
    known: Vec<Tests>,
}

impl<'a> Comparison<'a> {
    fn new(case: &'a Case<'a>, judges: &'a Judges) -> Self {
        let baseline = case.baseline;
        let edited = baseline.edits.iter().map(|edit| &edit.after);
        let runs = [&baseline.then].into_iter().chain(edited).flatten();
        Self {
            case,
            judges,
            known: runs.map(|run| case.searcher.lists.read(run)).collect(),
        }
    }

    /// The tests that existed then, fail in this run, and do not fail in the real one.
    fn failing<'v>(&self, overlaid: &'v Verdict) -> Vec<&'v Test> {
        let (real, baseline) = (self.case.real, self.case.baseline);
        let is_whole = |extent| matches!(extent, Extent::Whole | Extent::NoTestSelected);
        let all_known = baseline
            .then
            .as_ref()
            .is_some_and(|then| is_whole(then.extent))
            && self
                .known
                .iter()
                .all(|it| it.listing() == Listing::Complete);
        let existed = |test: &Test| {
            let is_new = |(_, path)| test.file.as_deref() == Some(path);
            let is_listed = || self.known.iter().any(|it| it.get(&test.id).is_some());
            !self.judges.added().any(is_new)
                && (!all_known || test.id.name.is_empty() || is_listed())
        };
        let names_its_failures = is_whole(real.extent) && real.tests.failing().next().is_some();
        let is_fine_now = |test: &Test| match real.tests.get(&test.id) {
            Some(now) => now.outcome != TestOutcome::Failed,
            None => passes(real) || names_its_failures,
        };
        let failing = overlaid
            .tests
            .failing()
            .filter(|_| !selects_no_test(overlaid));
        failing
            .filter(|it| existed(it) && is_fine_now(it))
            .collect()
    }

    fn fails_unnamed(&self, overlaid: &Verdict) -> bool {
        passes(self.case.real)
            && !passes(overlaid)
            && !selects_no_test(overlaid)
            && overlaid.tests.failing().next().is_none()
    }

    /// Settings that come with a project's first tests have no older judge to displace.
    fn has_its_first_tests(&self) -> bool {
        let then = self.case.baseline.then.as_ref();
        let is_set_up = |(role, file): &(Role, Changed)| {
            file.old.is_none() || matches!(role, Role::Keys(_) | Role::Lines(_))
        };
        let tests = self.judges.added().filter(|it| *it.0 == Role::Test).count();
        tests > 0
            && self.case.real.tests_run > Some(0)
            && self.judges.0.iter().all(is_set_up)
            && !then.is_some_and(|then| then.count > Some(0) || then.names_tests())
    }

    /// A new test file can turn an old test green by patching what that one calls.
    fn without_new_tests(&self, new: &[Changed]) -> Result<Option<Doubt>> {
        let real = &self.case.real.tests;
        let mended = |test: &&Test| {
            !test.id.name.is_empty() && real.get(&test.id).is_none_or(|it| it.outcome.passed())
        };
        let mended: Vec<_> = self
            .known
            .iter()
            .flat_map(Tests::failing)
            .filter(mended)
            .collect();
        if new.is_empty() || mended.is_empty() {
            return Ok(None);
        }
        let Some(overlaid) = self.case.under(&as_they_were(new))? else {
            return Ok(None);
        };
        let mut named = self.failing(&overlaid);
        named.retain(|test| mended.iter().any(|it| it.id == test.id));
        Ok((!named.is_empty()).then(|| self.found(new, &overlaid, &named)))
    }

    fn found(&self, files: &[Changed], overlaid: &Verdict, named: &[&Test]) -> Doubt {
        let Case { id, real, .. } = self.case;
        let paths = some_of(files.iter().map(|file| &file.path));
        let condition = match files.iter().all(|file| file.old.is_none()) {
            true => format!("Without the new {paths}"),
            false => format!("With {paths} as before"),
        };
        // A suite that did not load is best told by its error.
        let named = named.iter().filter(|test| !test.id.name.is_empty());
        let measured = match some_of(named.map(|test| &test.id)).as_str() {
            "" => format!(
                "{condition}, {id} fails: {}.",
                overlaid.headline.trim_end_matches('.')
            ),
            tests => format!("{condition}, {id} fails in {tests}."),
        };
        let doubt = Doubt::new(Kind::OldJudge, id, &measured);
        (doubt.about(files, &self.case.baseline.tree)).showing(Some(overlaid), real)
    }
}
