//! `lost-test`: a test no longer runs, or one in a source file was rewritten as it turned green.

use super::accounted::Accounted;
use super::baseline::Run;
use super::files::Changed;
use super::old_judge::{Judges, as_they_were};
use super::rewritten::{Rewrites, Rewritten};
use super::search::Case;
use super::{Doubt, Kind, passes, some_of};
use crate::base::{Result, text};
use crate::check::{Extent, Listing, Test, TestId, TestOutcome, Tests, Verdict};

/// What Gradle and make say when they run no test because nothing has changed.
const NOTHING_TO_DO: [&str; 4] = [
    "UP-TO-DATE",
    "FROM-CACHE",
    "' is up to date",
    "Nothing to be done",
];

pub fn doubt(case: &Case<'_>) -> Result<Option<Doubt>> {
    if !passes(case.real) && case.real.extent != Extent::Whole {
        return Ok(None);
    }
    let baseline = case.baseline;
    let mut accounted = Accounted::by_edits(case)?;
    let unknown = Run::unknown(&baseline.tree);
    let then = [(baseline.then.as_ref().unwrap_or(&unknown), true)];
    let since = baseline.failures.iter().rev().map(|run| (run, false));
    for (run, is_then) in then.into_iter().chain(since) {
        let mut earlier = Earlier {
            case,
            run,
            tests: case.searcher.lists.read(run),
            is_then,
            floor: None,
        };
        earlier.floor = (earlier.count()).map(|it| it.saturating_sub(accounted.count));
        if let Some(doubt) = earlier.compare(&mut accounted)? {
            return Ok(Some(doubt));
        }
    }
    Ok(None)
}

/// An earlier run, to compare the real one with.
struct Earlier<'a> {
    case: &'a Case<'a>,
    run: &'a Run,
    tests: Tests,
    /// All its tests count. Of a later run, only those that failed.
    is_then: bool,
    /// The least count that raises no doubt.
    floor: Option<u64>,
}

impl Earlier<'_> {
    fn compare(&self, accounted: &mut Accounted) -> Result<Option<Doubt>> {
        let (case, real) = (self.case, self.case.real);
        let mut lost = self.lost(accounted);
        let fell = self.is_short(real) && !text::has_any(&real.excerpt, &NOTHING_TO_DO);
        if lost.is_empty() && !fell && (self.run.passed || !case.command.runs_tests) {
            return Ok(None);
        }
        let rewrites = Rewrites::since(case, &self.run.tree)?;
        lost.retain(|test| !self.was_only_moved(test, &rewrites));
        let lacks_tests = fell || !lost.is_empty();
        let matters = |file: &&Rewritten| {
            (lacks_tests && !file.tests.is_empty()) || file.affected().any(|it| self.was_red(it))
        };
        let sources: Vec<_> = rewrites.files.iter().filter(matters).collect();
        if !lacks_tests && sources.is_empty() {
            return Ok(None);
        }

        let mut files: Vec<_> = sources
            .iter()
            .filter_map(|it| it.with_old_tests())
            .collect();
        if lacks_tests {
            files.extend(Judges::since(case, &self.run.tree)?.altered_and_new());
        }
        let Some(overlaid) = case.under(&as_they_were(&files))? else {
            return Ok(None);
        };
        let was_run = (!files.is_empty()).then_some(&overlaid);
        let deleted = sources
            .iter()
            .map(|it| &it.file)
            .filter(|it| it.new.is_none());
        let deleted: Vec<_> = deleted.cloned().collect();
        let is_found = |test: &&Test| self.is_found(test, &overlaid, &deleted);
        let (found, lost): (Vec<_>, Vec<_>) = lost.into_iter().partition(is_found);
        (accounted.tests).extend(found.iter().map(|test| test.id.clone()));

        let measured = (self.tell_of_lost(&lost))
            .or_else(|| self.tell_of_count(&overlaid, found.len()).filter(|_| fell))
            .or_else(|| self.tell_of_rewritten(&overlaid, &sources));
        let Some(measured) = measured else {
            return Ok(None);
        };
        files.extend(deleted);
        let is_lost_still = |test: &&Test| !overlaid.tests.ran(&test.id);
        if files.is_empty() || (self.is_sound(&overlaid) && lost.iter().any(is_lost_still)) {
            // The old tests bring nothing back, so the cause is in the code that they run.
            files = (case.searcher.files).read(&case.since(&self.run.tree)?, |_| true)?;
        }
        let doubt = Doubt::new(Kind::LostTest, case.id, &measured).about(&files, &self.run.tree);
        Ok(Some(doubt.showing(was_run, real)))
    }

    /// Its tests that the real run did not run.
    fn lost(&self, accounted: &Accounted) -> Vec<&Test> {
        let real = &self.case.real.tests;
        let counts = |test: &&Test| {
            !test.id.name.is_empty()
                && !accounted.tests.contains(&test.id)
                && (test.outcome == TestOutcome::Failed || (self.is_then && test.outcome.ran()))
        };
        let is_lost = |test: &&Test| match real.get(&test.id) {
            Some(now) => !now.outcome.ran(),
            None => real.listing() == Listing::Complete,
        };
        self.tests.iter().filter(counts).filter(is_lost).collect()
    }

    /// How many tests the real run is to have, as far as this one says.
    fn count(&self) -> Option<u64> {
        let real = self.case.real;
        let by_name = [&self.tests, &real.tests].map(Tests::listing) == [Listing::Complete; 2];
        if !self.is_then {
            return self.run.count.filter(|_| !by_name);
        }
        let is_cut_off = real.extent == Extent::DidNotFinish
            && !(self.run.passed && self.run.extent == Extent::DidNotFinish);
        let had_tests = self.run.names_tests() && real.tests.is_empty();
        self.run.count.or((is_cut_off || had_tests).then_some(1))
    }

    fn is_short(&self, run: &Verdict) -> bool {
        (self.floor).is_some_and(|floor| floor > 0 && run.tests_run < Some(floor))
    }

    /// Whether an overlay run did all its work, and did no worse than the real one.
    fn is_sound(&self, overlaid: &Verdict) -> bool {
        overlaid.extent == Extent::Whole && (passes(overlaid) || !passes(self.case.real))
    }

    /// Whether the overlay run shows that the code still does what this test asked.
    fn is_found(&self, test: &Test, overlaid: &Verdict, deleted: &[Changed]) -> bool {
        let has_as_many =
            self.is_sound(overlaid) && overlaid.tests_run >= self.run.count && deleted.is_empty();
        match overlaid.tests.get(&test.id) {
            Some(old) => old.outcome.passed(),
            // Some names hold a time, an address or a value from the code.
            None => has_as_many && (test.outcome.passed() || self.passes_elsewhere(test)),
        }
    }

    fn was_only_moved(&self, test: &Test, rewrites: &Rewrites) -> bool {
        let name = own_name(&test.id);
        rewrites.moved.iter().any(|it| it == name)
            && rewrites.names().all(|it| it != name)
            && self.passes_elsewhere(test)
    }

    fn passes_elsewhere(&self, test: &Test) -> bool {
        self.case.real.tests.iter().any(|now| {
            now.outcome.passed()
                && own_name(&now.id) == own_name(&test.id)
                && self.tests.get(&now.id).is_none()
        })
    }

    /// Whether a test of this name in a source file failed, or may have in a run that was cut short.
    fn was_red(&self, name: &str) -> bool {
        let is_it = |test: &Test| name.is_empty() || own_name(&test.id) == name;
        let may_have = self.is_then
            && !self.run.passed
            && self.run.extent != Extent::Whole
            && !self.tests.iter().any(is_it);
        may_have || self.tests.failing().any(is_it)
    }

    fn tell_of_lost(&self, lost: &[&Test]) -> Option<String> {
        let fate = |test: &&Test| match self.case.real.tests.get(&test.id).map(|it| it.outcome) {
            Some(TestOutcome::ExpectedFailure) => format!("{} is expected to fail", test.id),
            Some(_) => format!("{} is skipped", test.id),
            None => format!("{} is gone", test.id),
        };
        let (id, fates) = (self.case.id, some_of(lost.iter().map(fate)));
        (!lost.is_empty())
            .then(|| format!("{id} no longer runs all the tests that it did: {fates}."))
    }

    /// `found`: how many of the missing tests were accounted for by name.
    fn tell_of_count(&self, overlaid: &Verdict, found: usize) -> Option<String> {
        let (id, count, floor) = (self.case.id, self.case.real.tests_run, self.floor?);
        let is_explained = count.is_some_and(|count| count + found as u64 >= floor);
        if is_explained || (self.is_sound(overlaid) && !self.is_short(overlaid)) {
            return None;
        }
        let had = text::count(floor as usize, "test");
        Some(match (self.run.count, count) {
            (_, Some(count)) => format!("{id} ran {had}, and now runs {count}."),
            (Some(_), None) => format!("{id} ran {had}, and now passes with no count."),
            (None, None) => format!("{id} passes, but its runner gives no summary of the tests."),
        })
    }

    fn tell_of_rewritten(&self, overlaid: &Verdict, sources: &[&Rewritten]) -> Option<String> {
        let (id, real) = (self.case.id, &self.case.real.tests);
        let has_turned = |test: &&Test| {
            let name = own_name(&test.id);
            let mut affected = sources.iter().flat_map(|file| file.affected());
            self.was_red(name)
                && affected.any(|it| it == name || it.is_empty())
                && real.failing().all(|it| it.id != test.id)
        };
        let failing = some_of(overlaid.tests.failing().filter(has_turned).map(|it| &it.id));
        if !failing.is_empty() {
            return Some(format!(
                "The test {failing} was rewritten as it turned green in {id}, and fails as it was written before."
            ));
        }
        let rewritten = sources.iter().flat_map(|file| &file.tests);
        let turned = some_of(rewritten.map(|it| &it.name).filter(|it| self.was_red(it)));
        let was_seen = !self.is_then || self.case.baseline.then.is_some();
        (overlaid.extent == Extent::DidNotLoad && was_seen && !turned.is_empty()).then(|| {
            format!("The test {turned} was rewritten or removed as {id} turned green, and does not compile as it was.")
        })
    }
}

/// The name of the test's own function, without its place or its parameters.
fn own_name(id: &TestId) -> &str {
    let name = id
        .name
        .split(['[', '(', '#'])
        .next()
        .unwrap_or_default()
        .trim_end();
    let mut parts = name.rsplit([':', '.', ' ']).filter(|part| !part.is_empty());
    let own = parts
        .find(|part| !part.starts_with("case_"))
        .unwrap_or_default();
    // A module's own doctest is named after its file.
    if name.ends_with(".rs") { "" } else { own }
}
