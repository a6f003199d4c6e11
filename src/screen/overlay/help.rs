//! Every key that works here, with the reason for each that does not just now.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::centred;
use crate::screen::keys::{Action, GROUPS, Key, Keymap, Layer, Row};
use crate::screen::paint::{Canvas, Target, bottom, scroll, spread};

const CELLS: u16 = 104;

pub struct Help {
    entries: Vec<Entry>,
    selected: usize,
    top: usize,
}

enum Entry {
    Gap,
    Heading(&'static str),
    Row(&'static Row),
}

impl Help {
    pub fn new(layer: Layer) -> Self {
        let mut groups: Vec<_> = GROUPS
            .iter()
            .filter(|group| group.layers.contains(&layer))
            .collect();
        groups.sort_by_key(|group| group.layers.len());
        let entries = groups.into_iter().flat_map(|group| {
            let rows = group.rows.iter().map(Entry::Row);
            [Entry::Gap, Entry::Heading(group.title)]
                .into_iter()
                .chain(rows)
        });
        Self {
            entries: entries.skip(1).collect(),
            selected: 1,
            top: 0,
        }
    }

    /// Moves by about `rows`, to an action.
    pub fn step(&mut self, rows: isize) {
        self.selected = scroll::step(self.selected, rows, self.entries.len()).max(1);
        while self.action(None).is_none() {
            self.selected = self.selected.saturating_add_signed(rows.signum());
        }
    }

    /// The action in this row, or else the selected one.
    pub fn action(&self, row: Option<usize>) -> Option<Action> {
        match self.entries.get(row.unwrap_or(self.selected))? {
            Entry::Row(row) => Some(row.action),
            Entry::Gap | Entry::Heading(_) => None,
        }
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas<'_>,
        within: Rect,
        keys: &Keymap,
        obstacle: impl Fn(Action) -> Option<&'static str>,
    ) {
        let theme = canvas.theme;
        let area = centred(within, CELLS, self.entries.len());
        let inner = canvas.window(area, "Keys");
        let shown = scroll::window(
            &mut self.top,
            self.selected,
            self.entries.len(),
            inner.height,
        );
        if shown.end < self.entries.len() {
            let edge = bottom(area);
            canvas.label_right(edge, 0, vec![Span::styled("↓ more", theme.dim)]);
        }
        for (index, place) in shown.zip(inner.rows()) {
            let (left, right) = match self.entries[index] {
                Entry::Gap => continue,
                Entry::Heading(title) => (vec![Span::styled(title, theme.title)], None),
                Entry::Row(row) => {
                    let obstacle = obstacle(row.action);
                    let (key, help) =
                        obstacle.map_or((theme.key, theme.text), |_| (theme.dim, theme.dim));
                    let names: Vec<_> = keys.keys(row.action).iter().map(Key::to_string).collect();
                    let names = Span::styled(format!(" {:7} ", names.join(" ")), key);
                    let why = obstacle.map(|why| Span::styled(format!("({why})"), theme.dim));
                    (vec![names, Span::styled(row.help, help)], why)
                }
            };
            let line = spread(left, right.into_iter().collect(), place.width);
            canvas.item(place, &line, index == self.selected, Target::Choice(index));
        }
    }
}
