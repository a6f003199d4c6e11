//! A unified diff as lines that know what they are, and where in the file they stand.

use crate::base::text;

/// A minified file must not fill the screen with one line.
const LINE_CHARS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffLine {
    pub kind: LineKind,
    /// In the new file; for a removed line, in the old one.
    pub number: Option<u32>,
    /// With its `+`, `-` or space.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Words about the diff.
    Prose,
    Passed,
    Failed,
    Hunk,
    Context,
    Added,
    Removed,
}

impl DiffLine {
    pub fn new(kind: LineKind, words: &str) -> Self {
        Self {
            kind,
            number: None,
            text: text::clip(&text::plain(words), LINE_CHARS),
        }
    }
}

/// Lines of a report, as `loopui check` prints them.
pub fn prose(words: &str) -> impl Iterator<Item = DiffLine> {
    words
        .lines()
        .map(|line| match line.trim_start().chars().next() {
            Some('✓') => DiffLine::new(LineKind::Passed, line),
            Some('✗') => DiffLine::new(LineKind::Failed, line),
            _ => DiffLine::new(LineKind::Prose, line),
        })
}

/// Drops the routine lines of each file's header. With `names_files`, the file's name stays.
pub fn parse(patch: &str, names_files: bool) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    // The next line's number in the old and the new file, and how many lines the hunk has left.
    let (mut old, mut new) = ((0, 0), (0, 0));
    let mut old_name = "";
    for line in patch.lines() {
        let next = |(number, left): &mut (u32, u32)| {
            (*number, *left) = (number.saturating_add(1), left.saturating_sub(1));
            Some(*number - 1)
        };
        let (kind, number) = match line.bytes().next() {
            Some(b'+') if new.1 > 0 => (LineKind::Added, next(&mut new)),
            Some(b'-') if old.1 > 0 => (LineKind::Removed, next(&mut old)),
            Some(b' ') if new.1 > 0 => (LineKind::Context, next(&mut old).and(next(&mut new))),
            Some(b'@') => {
                let mut ranges = line.split(' ').skip(1).map(range);
                (old, new) = (
                    ranges.next().unwrap_or_default(),
                    ranges.next().unwrap_or_default(),
                );
                (LineKind::Hunk, None)
            }
            _ => {
                if let Some(name) = line.strip_prefix("--- ") {
                    old_name = name.strip_prefix("a/").unwrap_or(name);
                } else if let Some(name) = line.strip_prefix("+++ ") {
                    let name = name.strip_prefix("b/").unwrap_or(name);
                    let name = if name == "/dev/null" { old_name } else { name };
                    lines.extend(names_files.then(|| DiffLine::new(LineKind::Prose, name)));
                } else if ![
                    "diff --git ",
                    "index ",
                    "new file mode 100644",
                    "deleted file ",
                ]
                .iter()
                .any(|it| line.starts_with(it))
                {
                    lines.push(DiffLine::new(LineKind::Prose, line));
                }
                continue;
            }
        };
        lines.push(DiffLine {
            number,
            ..DiffLine::new(kind, line)
        });
    }
    lines
}

/// `-7,2` as its first line and its length.
fn range(word: &str) -> (u32, u32) {
    let word = word.trim_start_matches(['-', '+']);
    let (first, length) = word.split_once(',').unwrap_or((word, "1"));
    (first.parse().unwrap_or(0), length.parse().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::LineKind::*;
    use super::*;

    #[test]
    fn changed_lines_that_look_like_headers_are_numbered_as_changes() {
        let patch = "diff --git a/x b/x\nold mode 100644\n--- a/x\n+++ b/x\n@@ -7,2 +9,2 @@ fn a\n--- a\n+++ b\n c\n\\ No newline\n";
        let lines = parse(patch, false)
            .into_iter()
            .map(|it| (it.kind, it.number));
        assert_eq!(
            Vec::from_iter(lines),
            [
                (Prose, None),
                (Hunk, None),
                (Removed, Some(7)),
                (Added, Some(9)),
                (Context, Some(10)),
                (Prose, None)
            ]
        );
    }
}
