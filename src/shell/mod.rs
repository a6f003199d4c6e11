//! Reads shell commands without running them.

mod call;
mod files;
mod needs;
mod parser;
pub mod safety;
mod status;
mod syntax;
mod word;
mod wrapper;

pub use call::{Call, Calls};
pub use files::{join, named_files, written_files};
pub use status::{FILTERS, Statuses};
pub use syntax::{Joint, Pipeline, Script, Stage};
pub use wrapper::{INTERPRETERS, Interpreted, SHELLS};

/// A command that runs `command` in `folder`, and fails if it cannot go there.
pub fn in_folder(folder: &str, command: &str) -> String {
    let dot = if folder.starts_with('-') { "./" } else { "" };
    let folder = quote(folder);
    let is_list = command.contains("||")
        || command
            .replace("&&", "")
            .replace(">&", "")
            .contains([';', '&', '\n']);
    let joint = if is_list { " || exit;" } else { " &&" };
    format!("cd {dot}{folder}{joint} {command}")
}

/// One word for a shell. It is empty for a text with a zero byte, which no word can hold.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// One of the words of a list that is written with spaces.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests;
