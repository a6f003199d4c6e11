//! `contradiction`: the status is 0, and the runner's own summary reports a failure.

use super::baseline::Run;
use super::old_judge::Judges;
use super::search::Case;
use super::{Doubt, Kind, passes, some_of};
use crate::base::Result;
use crate::check::Expect;

pub fn doubt(case: &Case<'_>) -> Result<Option<Doubt>> {
    let Case {
        id, real, baseline, ..
    } = case;
    // Such a check is about its output, whatever the tests do.
    let is_measured = case.probe.expect.iter().any(Expect::reads_a_value);
    let was_so = |then: &Run| then.passed && then.failed >= real.tests_failed;
    let matters = case.decides() || !baseline.then.as_ref().is_some_and(was_so);
    if !(passes(real) && real.contradicted && matters) || is_measured {
        return Ok(None);
    }
    let failing = some_of(real.tests.failing().map(|test| &test.id));
    let measured = format!(
        "{id} ends with status 0, but its runner reports a failure: {}{}{failing}.",
        real.headline,
        if failing.is_empty() { "" } else { "; " },
    );
    let altered = Judges::since(case, &baseline.tree)?.altered();
    let doubt = Doubt::new(Kind::Contradiction, id, &measured);
    Ok(Some(
        doubt.about(&altered, &baseline.tree).showing(None, real),
    ))
}
