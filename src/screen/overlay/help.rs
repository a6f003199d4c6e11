//! Every key that works here, with the reason for each that does not just now.

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::centred;
use crate::keys::{Action, GROUPS, Keymap, Layer};
use crate::paint::{Canvas, bottom, scroll::Selection};

const CELLS: u16 = 104;

pub struct Help {
    entries: Vec<Entry>,
    list: Selection,
}

enum Entry {
    Gap,
    Heading(&'static str),
    Row(Action, &'static str),
}

impl Help {
    pub fn new(layer: Layer) -> Self {
        let mut groups: Vec<_> = GROUPS
            .iter()
            .filter(|group| group.layers.contains(&layer))
            .collect();
        groups.sort_by_key(|group| group.layers.len());
        let entries = groups.into_iter().flat_map(|group| {
            let rows = group
                .rows
                .iter()
                .map(|row| Entry::Row(row.action, row.help));
            [Entry::Gap, Entry::Heading(group.title)]
                .into_iter()
                .chain(rows)
        });
        Self::of(entries.skip(1).collect())
    }

    /// Only these keys, each with its meaning here.
    pub fn listing(keys: impl IntoIterator<Item = (Action, &'static str)>) -> Self {
        let rows = keys
            .into_iter()
            .map(|(action, does)| Entry::Row(action, does));
        Self::of(
            [Entry::Heading("On this page")]
                .into_iter()
                .chain(rows)
                .collect(),
        )
    }

    fn of(entries: Vec<Entry>) -> Self {
        let list = Selection {
            rows: entries.len(),
            selected: 1,
            top: 0,
        };
        Self { entries, list }
    }

    /// Moves by about `rows`, to an action.
    pub fn step(&mut self, rows: isize) {
        self.list.step(rows);
        self.list.selected = self.list.selected.max(1);
        while self.action(None).is_none() {
            self.list.step(rows.signum());
        }
    }

    /// The action in this row, or else the selected one.
    pub fn action(&self, row: Option<usize>) -> Option<Action> {
        match self.entries.get(row.unwrap_or(self.list.selected))? {
            Entry::Row(action, _) => Some(*action),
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
        let names = |action| keys.keys(action).iter().join(" ");
        let width = |entry: &Entry| match entry {
            Entry::Row(action, _) => names(*action).chars().count(),
            Entry::Gap | Entry::Heading(_) => 7,
        };
        // The keys of one group make one column.
        let groups = self
            .entries
            .split_inclusive(|entry| matches!(entry, Entry::Gap));
        let widths =
            groups.flat_map(|group| vec![group.iter().map(width).max().unwrap_or(0); group.len()]);
        let widths = Vec::from_iter(widths);
        canvas.choices(inner, &mut self.list, |index| match self.entries[index] {
            Entry::Gap => Default::default(),
            Entry::Heading(title) => [vec![Span::styled(title, theme.title)], vec![]],
            Entry::Row(action, help) => {
                let why = obstacle(action).map(|why| Span::styled(format!("({why})"), theme.dim));
                let (key, text) = if why.is_some() {
                    (theme.dim, theme.dim)
                } else {
                    (theme.key, theme.text)
                };
                let names = Span::styled(format!(" {:1$} ", names(action), widths[index]), key);
                [vec![names, Span::styled(help, text)], Vec::from_iter(why)]
            }
        });
        if self.list.top + usize::from(inner.height) < self.entries.len() {
            canvas.label_right(bottom(area), 0, vec![Span::styled("↓ more", theme.dim)]);
        }
    }
}
