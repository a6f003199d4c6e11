//! One doubt as lines: what was measured, the two results, and its own diff.

use super::diff::{self, DiffLine, LineKind};
use crate::status::{DoubtRow, DoubtState};

pub fn title(row: &DoubtRow) -> String {
    format!("{} ({})", row.doubt.kind, row.doubt.check)
}

pub fn lines(row: &DoubtRow) -> Vec<DiffLine> {
    let prose = |words: &str| DiffLine::new(LineKind::Prose, words);
    let doubt = &row.doubt;
    let mut lines = vec![prose(&doubt.measured)];
    lines.extend(doubt.results().map(|(when, shown)| match shown.passed {
        true => DiffLine::new(LineKind::Passed, &format!("✓ {when}: {}", shown.headline)),
        false => DiffLine::new(LineKind::Failed, &format!("✗ {when}: {}", shown.headline)),
    }));
    lines.extend(match (row.state, &row.quote) {
        (DoubtState::Excused, Some(quote)) => {
            Some(prose(&format!("Excused, since you wrote: “{quote}”")))
        }
        (DoubtState::Accepted, _) => Some(prose("You accepted it.")),
        _ => row
            .is_set_aside
            .then(|| prose("The task's changes are set aside.")),
    });
    lines.push(prose(""));
    lines.extend(diff::parse(&doubt.diff, true));
    lines
}
