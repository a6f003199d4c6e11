//! The review of a loop's work: what is listed, where the cursor is, and the person's comments.

mod diff;
mod doubt;
mod draw;

use self::diff::{DiffLine, LineKind};
pub use self::draw::write_doubt;
use super::mark;
use crate::base::{Result, text};
use crate::paint::scroll;
use crate::report::{Changes, FileDiff};
use crate::status::Status;
use crate::task::Draft;

#[derive(Default)]
pub struct Review {
    /// Never empty: the checks are always there.
    items: Vec<Item>,
    selected: usize,
    /// The cursor's line in the selected item.
    line: usize,
    /// `None` until they have been read.
    files: Option<Result<Vec<FileDiff>>>,
    pub recheck: Recheck,
    pub comments: Vec<Comment>,
    /// The files have changed since the checks last ran.
    pub is_stale: bool,
    pub zoomed: bool,
    /// The first row of the list that shows.
    list_top: usize,
    /// The first of the item's lines that shows, and the rows that there are for them.
    top: usize,
    pub height: u16,
}

struct Item {
    subject: Subject,
    lines: Vec<DiffLine>,
}

#[derive(Clone, PartialEq, Eq)]
enum Subject {
    /// With its place among the status's doubts, or among the files.
    Doubt(usize),
    File(usize),
    Checks,
}

/// A run of a finished loop's checks, which its ledger no longer records.
#[derive(Clone, Debug, Default)]
pub enum Recheck {
    #[default]
    NotAsked,
    Running,
    Ended {
        passed: bool,
        output: String,
    },
}

pub struct Comment {
    /// `None` for the work as a whole.
    path: Option<String>,
    line: Option<DiffLine>,
    text: String,
}

impl Review {
    pub fn new(status: &Status) -> Self {
        let mut review = Self::default();
        review.follow(status);
        review
    }

    pub fn receive(&mut self, changes: Result<Changes>, status: &Status) {
        let (is_first, path) = (self.files.is_none(), self.path().map(String::from));
        let was_on_checks = self.items[self.selected].subject == Subject::Checks;
        self.is_stale |= changes.as_ref().is_ok_and(|it| it.is_stale);
        let files = changes.map(|it| it.files);
        let items = files
            .iter()
            .flatten()
            .enumerate()
            .map(|(place, file)| Item {
                subject: Subject::File(place),
                lines: diff::parse(&file.patch, false),
            });
        self.items = items.collect();
        self.files = Some(files);
        self.follow(status);
        let is_there = |item: &usize| {
            self.file(*item)
                .is_some_and(|it| Some(&it.change.path) == path.as_ref())
        };
        match (0..self.items.len()).find(is_there) {
            Some(place) => self.selected = place,
            None if is_first => self.select(0),
            None if was_on_checks => self.show_checks(),
            None => self.select(self.selected),
        }
        self.step(0);
    }

    /// Lists the doubts and the checks as they stand now.
    pub fn follow(&mut self, status: &Status) {
        self.items
            .retain(|item| matches!(item.subject, Subject::File(_)));
        let mut doubts = Vec::from_iter(status.doubts.iter().enumerate());
        doubts.sort_by_key(|(_, row)| row.state);
        let doubts = doubts.into_iter().map(|(place, row)| Item {
            subject: Subject::Doubt(place),
            lines: doubt::lines(row),
        });
        self.items.splice(..0, doubts);
        self.items.push(Item {
            subject: Subject::Checks,
            lines: diff::prose(&self.checks_text(status)).collect(),
        });
        self.selected = self.selected.min(self.items.len() - 1);
        self.line = scroll::step(self.line, 0, self.lines().len());
    }

    fn checks_text(&self, status: &Status) -> String {
        if let Recheck::Ended { output, .. } = &self.recheck {
            return output.clone();
        }
        let rows = status.checks.iter().map(|row| {
            let mark = mark::symbol(row.entry.standing);
            let evidence = row.entry.evidence.as_deref().unwrap_or_default();
            format!(
                "{mark} {} {}\n    {evidence}\n",
                row.check.id,
                text::line(&row.check.text, 500)
            )
        });
        rows.collect()
    }

    fn file(&self, item: usize) -> Option<&FileDiff> {
        match (&self.items.get(item)?.subject, &self.files) {
            (Subject::File(place), Some(Ok(files))) => files.get(*place),
            _ => None,
        }
    }

    /// The path of the selected file.
    pub fn path(&self) -> Option<&str> {
        Some(&self.file(self.selected)?.change.path)
    }

    fn lines(&self) -> &[DiffLine] {
        &self.items[self.selected].lines
    }

    pub fn text(&self) -> String {
        self.lines()
            .iter()
            .map(|line| format!("{}\n", line.text))
            .collect()
    }

    pub fn select(&mut self, item: usize) {
        (self.selected, self.line, self.top) = (item.min(self.items.len() - 1), 0, 0);
    }

    pub fn select_line(&mut self, line: usize) {
        self.line = scroll::step(line, 0, self.lines().len());
    }

    pub fn show_checks(&mut self) {
        self.select(usize::MAX);
    }

    pub fn step_item(&mut self, by: isize) {
        let item = scroll::step(self.selected, by, self.items.len());
        if item != self.selected {
            self.select(item);
        }
    }

    /// From the last line it goes on to the next item, and from the first back to the one before.
    pub fn step(&mut self, by: isize) {
        let (item, line) = (
            self.selected,
            scroll::step(self.line, by, self.lines().len()),
        );
        if line != self.line || by == 0 || by.unsigned_abs() == isize::MAX.unsigned_abs() {
            self.line = line;
            return;
        }
        self.step_item(by.signum());
        if self.selected < item {
            self.select_line(usize::MAX);
        }
    }

    pub fn step_hunk(&mut self, forward: bool) -> bool {
        let found = self.find(forward, false, |line| line.kind == LineKind::Hunk);
        self.top = if found { self.line } else { self.top };
        found
    }

    /// Goes to the next line that holds these words in any letter case, round the end if need be.
    pub fn search(&mut self, words: &str, forward: bool) -> bool {
        let words = words.to_lowercase();
        self.find(forward, true, |line| {
            line.text.to_lowercase().contains(&words)
        })
    }

    fn find(&mut self, forward: bool, wraps: bool, is_wanted: impl Fn(&DiffLine) -> bool) -> bool {
        let places = self
            .items
            .iter()
            .enumerate()
            .flat_map(|(item, Item { lines, .. })| {
                let wanted = lines.iter().enumerate().filter(|(_, line)| is_wanted(line));
                wanted.map(move |(line, _)| (item, line))
            });
        let (mut places, here) = (Vec::from_iter(places), (self.selected, self.line));
        if !forward {
            places.reverse();
        }
        let onward = places
            .iter()
            .find(|&&place| if forward { place > here } else { place < here });
        let Some(&(item, line)) = onward.or(places.first().filter(|_| wraps)) else {
            return false;
        };
        if item != self.selected {
            self.select(item);
        }
        self.line = line;
        true
    }

    /// What a comment written now would be about.
    fn under_cursor(&self) -> Comment {
        let line = self
            .lines()
            .get(self.line)
            .filter(|line| line.number.is_some());
        Comment {
            path: self.path().map(String::from),
            line: line.filter(|_| self.path().is_some()).cloned(),
            text: String::new(),
        }
    }

    /// The place under the cursor, its line, and the comment that it has so far.
    pub fn comment_here(&self) -> [String; 3] {
        let here = self.under_cursor();
        let written = self
            .comments
            .iter()
            .find(|it| it.is_at(&here.path, here.line.as_ref()));
        let line = here.line.as_ref().map(|line| line.text.clone());
        [
            here.place(),
            line.unwrap_or_default(),
            written.map(|it| it.text.clone()).unwrap_or_default(),
        ]
    }

    /// An empty text removes the comment under the cursor.
    pub fn comment(&mut self, text: String) {
        let here = self.under_cursor();
        self.comments
            .retain(|it| !it.is_at(&here.path, here.line.as_ref()));
        self.comments
            .extend((!text.is_empty()).then_some(Comment { text, ..here }));
    }

    /// A task for each comment. Its Verify is every check, since the change must not break one.
    pub fn follow_ups(&self, status: &Status) -> Vec<Draft> {
        let checks = status
            .checks
            .iter()
            .filter(|row| row.check.probe().is_some());
        let verify = Vec::from_iter(checks.map(|row| row.check.id.clone()));
        let task = |comment: &Comment| {
            let line = comment
                .line
                .as_ref()
                .map(|line| format!("\n\nThat line of the diff reads:\n{}", line.text));
            Draft {
                title: text::line(&comment.text, 100),
                goal: format!(
                    "{}\n\nThe person wrote this while reviewing {}.{}",
                    comment.text,
                    comment.place(),
                    line.unwrap_or_default()
                ),
                verify: verify.clone(),
                ..Draft::default()
            }
        };
        self.comments.iter().map(task).collect()
    }
}

impl Comment {
    fn is_at(&self, path: &Option<String>, line: Option<&DiffLine>) -> bool {
        self.path == *path && self.line.as_ref() == line
    }

    fn place(&self) -> String {
        match (&self.path, self.line.as_ref().and_then(|line| line.number)) {
            (Some(path), Some(number)) => format!("{path}:{number}"),
            (Some(path), None) => path.clone(),
            (None, _) => "the whole change".to_owned(),
        }
    }
}
