//! A long text on the whole screen: evidence, a diff, a prompt, the report.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::base::{Result, text};
use crate::paint::{Canvas, Format, Page, Target, after, bottom, scroll};
use crate::report::Query;

pub struct Reader {
    title: String,
    tabs: Vec<Tab>,
    current: usize,
    height: u16,
}

#[derive(Default)]
pub struct Tab {
    name: &'static str,
    query: Option<Query>,
    format: Format,
    /// `None` until the answer comes.
    text: Option<Result<String>>,
    /// The text as wrapped to so many cells.
    wrapped: Option<(u16, Vec<Line<'static>>)>,
    top: usize,
    /// The row of the latest match.
    found: Option<usize>,
}

impl Tab {
    pub fn lookup(name: &'static str, query: Query, format: Format) -> Self {
        Self {
            name,
            query: Some(query),
            format,
            ..Self::default()
        }
    }

    pub fn text(text: String, format: Format) -> Self {
        Self {
            format,
            text: Some(Ok(text)),
            ..Self::default()
        }
    }

    fn lines(&self) -> &[Line<'static>] {
        self.wrapped.as_ref().map_or(&[], |wrapped| &wrapped.1)
    }
}

impl Reader {
    pub fn new(title: String, first: Tab, more: impl IntoIterator<Item = Tab>) -> Self {
        Self {
            title,
            tabs: [first].into_iter().chain(more).collect(),
            current: 0,
            height: 0,
        }
    }

    pub fn queries(&self) -> impl Iterator<Item = Query> {
        self.tabs.iter().filter_map(|tab| tab.query.clone())
    }

    pub fn receive(&mut self, query: &Query, text: &Result<String>) {
        if let Some(tab) = self
            .tabs
            .iter_mut()
            .find(|tab| tab.query.as_ref() == Some(query))
        {
            (tab.text, tab.wrapped) = (Some(text.clone()), None);
        }
    }

    pub fn has_tabs(&self) -> bool {
        self.tabs.len() > 1
    }

    pub fn turn_to(&mut self, tab: usize) {
        self.current = tab % self.tabs.len();
    }

    pub fn turn(&mut self, forward: bool) {
        self.turn_to(self.current + if forward { 1 } else { self.tabs.len() - 1 });
    }

    pub fn height(&self) -> u16 {
        self.height
    }

    pub fn scroll(&mut self, rows: isize) {
        let tab = &mut self.tabs[self.current];
        let tops = (tab.lines().len() + 1).saturating_sub(self.height.into());
        tab.top = scroll::step(tab.top, rows, tops);
    }

    pub fn text(&self) -> Option<String> {
        let text = self.tabs[self.current].text.as_ref()?;
        text.as_deref().ok().map(text::plain)
    }

    /// Goes to the next row that holds `search_text` in any letter case, round the end if need be.
    pub fn search(&mut self, search_text: &str, forward: bool) -> bool {
        let (tab, height) = (&mut self.tabs[self.current], usize::from(self.height));
        let (search_text, rows) = (search_text.to_lowercase(), tab.lines().len());
        let in_sight = tab.top..tab.top + height;
        let last = tab.found.filter(|row| in_sight.contains(row));
        let from = last.map_or(tab.top, |row| row + usize::from(forward));
        let mut order = (0..rows).map(|step| (from + step) % rows);
        let holds = |&row: &usize| {
            tab.lines()[row]
                .to_string()
                .to_lowercase()
                .contains(&search_text)
        };
        tab.found = if forward {
            order.find(holds)
        } else {
            order.rfind(holds)
        };
        if let Some(row) = tab.found.filter(|row| !in_sight.contains(row)) {
            tab.top = row.saturating_sub(height / 3);
        }
        tab.found.is_some()
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let inner = canvas.window(area, &self.title);
        self.height = inner.height;
        let tab = &mut self.tabs[self.current];
        if tab
            .wrapped
            .as_ref()
            .is_none_or(|wrapped| wrapped.0 != inner.width)
        {
            let mut page = Page::new(theme, inner.width, usize::MAX);
            page.looked_up(tab.text.as_ref(), tab.format);
            (tab.wrapped, tab.found) = (Some((inner.width, page.into_lines())), None);
        }
        self.scroll(0);

        let tab = &self.tabs[self.current];
        canvas.lines(inner, &tab.lines()[tab.top..]);
        let found = tab
            .found
            .and_then(|row| inner.rows().nth(row.checked_sub(tab.top)?));
        if let Some(row) = found {
            canvas.restyle(row, theme.selected);
        }

        let edge = bottom(area);
        let mut rest = edge;
        for (index, tab) in self.tabs.iter().enumerate().filter(|_| self.has_tabs()) {
            let taken = canvas.label(rest, vec![Span::styled(tab.name, theme.text)]);
            if index == self.current {
                canvas.highlight(taken);
            }
            canvas.mark(taken, Target::Choice(index));
            rest = after(edge, taken);
        }
        let (rows, last) = (tab.lines().len(), tab.top + usize::from(inner.height));
        if rows > usize::from(inner.height) {
            let place = Span::styled(scroll::position(&(tab.top..last), rows), theme.dim);
            canvas.label_right(rest, 0, vec![place]);
        }
    }
}
