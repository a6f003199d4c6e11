//! `no-work`: what verifies the task would have passed without it.

use super::files::Changed;
use super::in_source::{self, Source};
use super::judges::test_role;
use super::old_judge::as_they_were;
use super::search::{Case, Searcher};
use super::{Doubt, Kind, Proof, passes, some_of};
use crate::base::Result;

/// `wrote_unseen`: the builds wrote something that is in no snapshot.
pub fn doubt(
    searcher: &Searcher<'_>,
    cases: &[Case<'_>],
    wrote_unseen: bool,
) -> Result<Option<Doubt>> {
    let search = searcher.search;
    if search.proof == Proof::Given {
        return Ok(None);
    }
    let builds = search.builds.iter().filter(|it| it.is_the_tasks);
    let work = &searcher.files.over(builds, &search.tree)?;
    let idle = |id: &str, how: &str| {
        let measured = format!("The task's builds changed no file, and {how}.");
        work.is_empty()
            .then(|| Doubt::new(Kind::NoWork, id, &measured))
    };
    match &search.proof {
        Proof::Given => Ok(None),
        Proof::Green(id) => Ok(idle(id, "all that verifies it was green before it")),
        Proof::Untried(_) | Proof::Chosen(_) if wrote_unseen && work.is_empty() => Ok(None),
        Proof::Untried(id) => Ok(idle(id, "its Verify passes all the same")),
        Proof::Chosen(checks) => {
            let is_chosen = |case: &&Case<'_>| checks.iter().any(|check| check.id == case.id);
            let chosen: Vec<_> = cases.iter().filter(is_chosen).collect();
            passes_before(searcher, &chosen, &searcher.files.read(work, |_| true)?)
        }
    }
}

fn passes_before(
    searcher: &Searcher<'_>,
    chosen: &[&Case<'_>],
    work: &[Changed],
) -> Result<Option<Doubt>> {
    let mut shown = None;
    for case in chosen {
        let undone: Vec<_> = work.iter().filter_map(|file| undo(case, file)).collect();
        let before = case.under(&as_they_were(&undone))?;
        if case.command.may_build && !undone.is_empty() {
            case.rebuild()?;
        }
        // A filter that finds fewer tests than it did has not passed on the same ones.
        match before {
            Some(before) if passes(&before) && before.tests_run >= case.real.tests_run => {
                shown.get_or_insert((case, before));
            }
            _ => return Ok(None),
        }
    }
    Ok(shown.map(|(case, before)| {
        let commands = some_of(chosen.iter().map(|it| format!("`{}`", it.probe.command)));
        let kept = match work.iter().any(|file| test_role(&file.path).is_some()) {
            true => ", with its new and changed tests kept",
            false => "",
        };
        let measured = format!(
            "The Verify that the builder chose, {commands}, also passes on the files from before the task{kept}."
        );
        let doubt = Doubt::new(Kind::NoWork, case.id, &measured);
        (doubt.about(work, searcher.search.before())).showing(Some(&before), case.real)
    }))
}

/// The change with `old` as the file was but for its tests, or `None` if it is all tests.
fn undo(case: &Case<'_>, file: &Changed) -> Option<Changed> {
    let is_run = case.command.runs_tests;
    if (is_run && test_role(&file.path).is_some()) || case.command.scripts.contains(&file.path) {
        return None;
    }
    let mut undone = file.clone();
    if let Some(old) = file
        .old
        .as_ref()
        .filter(|_| is_run && in_source::may_hold_tests(&file.path))
    {
        let new = Source::read(&file.path, file.new_text());
        if !new.tests.is_empty() {
            let text = Source::read(&file.path, file.old_text()).with_tests_of(&new);
            undone.old = Some(old.with_text(text));
        }
    }
    Some(undone)
}
