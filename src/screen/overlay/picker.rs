//! Asks which plans in the backlog belong to a contract that lists none.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::Frame;
use crate::paint::{Canvas, safe_span, scroll::Selection};

const WHY: &str = "The contract lists no tasks, and the backlog holds these plans. \
    The loop builds those that you tick, and leaves the others alone.";

pub struct Picker {
    plans: Vec<(String, bool)>,
    pub list: Selection,
}

impl Picker {
    pub fn new(slugs: &[String]) -> Self {
        Self {
            plans: slugs.iter().map(|slug| (slug.clone(), false)).collect(),
            list: Selection {
                rows: slugs.len(),
                ..Selection::default()
            },
        }
    }

    /// Ticks or clears this row, or else the selected one.
    pub fn toggle(&mut self, row: Option<usize>) {
        self.list.selected = row.unwrap_or(self.list.selected);
        if let Some((_, ticked)) = self.plans.get_mut(self.list.selected) {
            *ticked = !*ticked;
        }
    }

    pub fn toggle_all(&mut self) {
        let all = self.plans.iter().all(|plan| plan.1);
        self.plans.iter_mut().for_each(|plan| plan.1 = !all);
    }

    pub fn ticked(&self) -> Vec<String> {
        self.plans
            .iter()
            .filter(|plan| plan.1)
            .map(|plan| plan.0.clone())
            .collect()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let mut frame = Frame::new("Which plans belong to this loop?", WHY);
        let list = frame.draw(canvas, within, self.plans.len());
        canvas.choices(list, &mut self.list, |index| {
            let (slug, ticked) = &self.plans[index];
            let tick = Span::styled(if *ticked { " [x] " } else { " [ ] " }, theme.key);
            [vec![tick, safe_span(slug, theme.text)], vec![]]
        });
    }
}
