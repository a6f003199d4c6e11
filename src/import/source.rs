//! Reads the file that is to be imported.

use crate::base::markdown::Document;
use crate::base::{Error, Result, file, limits, text};
use crate::project::Project;

/// The text of a file that a person named, from the project's root.
pub fn named_text(project: &Project, name: &str) -> Result<String> {
    let refuse = |message: String, hint: &str| Error::usage(message).hint(hint);
    let text = file::read_text(&project.root.join(name), limits::LIST_BYTES)?
        .ok_or_else(|| refuse(format!("{name} does not exist"), "check the path"))?;
    if text::without_bom(&text).trim().is_empty() {
        return Err(refuse(
            format!("{name} is empty"),
            "check that it was saved",
        ));
    }
    match text.lines().position(|line| line.starts_with('\x1b')) {
        Some(at) => Err(refuse(
            format!(
                "{name}:{}: this line begins with a terminal's colour code",
                at + 1
            ),
            "delete the code",
        )),
        None => Ok(text),
    }
}

/// `None` for a text that does not open as JSON does.
pub fn json(name: &str, text: &str) -> Option<Result<serde_json::Value>> {
    let text = text::without_bom(text);
    let wrapping = |line: &&str| {
        line.is_empty()
            || ["//", "/*", "```"]
                .iter()
                .any(|mark| line.starts_with(mark))
    };
    let lines = text.lines().map(str::trim).filter(|line| !wrapping(line));
    let mut signs = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    let opens = matches!((signs.next()?, signs.next()), ('{', _) | ('[', Some('{')));
    opens.then(|| {
        serde_json::from_str(text).map_err(|fault| {
            Error::usage(format!("{name}:{}: {fault}", fault.line()))
                .hint("mend it: JSON has no comments, code fences, curly quotes or trailing commas")
        })
    })
}

/// The text of a Markdown file's first heading.
pub fn title(text: &str) -> &str {
    Document::new(text, 1)
        .lines
        .iter()
        .find_map(|line| line.heading())
        .map_or("", |found| found.1)
}
