//! Which rows of a list show.

use std::ops::Range;

/// The selected row of a dialog's list, and the first that shows.
#[derive(Default)]
pub struct Selection {
    pub rows: usize,
    pub selected: usize,
    pub top: usize,
}

impl Selection {
    pub fn step(&mut self, by: isize) {
        self.selected = step(self.selected, by, self.rows);
    }
}

/// Moves `top` no further than it takes to show `selected` with a row to spare on each side.
pub fn window(top: &mut usize, selected: usize, rows: usize, height: u16) -> Range<usize> {
    let height = usize::from(height);
    let spare = usize::from(height > 2);
    *top = (*top)
        .min(selected.saturating_sub(spare))
        .max((selected + 1 + spare).saturating_sub(height))
        .min(rows.saturating_sub(height));
    *top..(*top + height).min(rows)
}

/// "4–9 of 20".
pub fn position(shown: &Range<usize>, rows: usize) -> String {
    format!("{}–{} of {rows}", shown.start + 1, shown.end)
}

/// `index` moved by `by`, within a list of `rows`.
pub fn step(index: usize, by: isize, rows: usize) -> usize {
    index.saturating_add_signed(by).min(rows.saturating_sub(1))
}
