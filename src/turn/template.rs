//! Prompt templates: Markdown with `{{name}}` placeholders.

use std::collections::BTreeMap;

use crate::base::{markdown, text};

pub struct Template<'a>(pub &'a str);

impl<'a> Template<'a> {
    /// The project's own text of this name if it has one, else the built-in one.
    pub fn new(name: &str, builtin: &'a str, overrides: &'a BTreeMap<String, String>) -> Self {
        Self(overrides.get(name).map_or(builtin, String::as_str))
    }

    /// Fills the placeholders in one pass, so that no value is read as a template. A paragraph
    /// whose placeholders are all empty is left out, and an unknown placeholder stays as it is.
    pub fn fill(&self, values: &[(&str, &str)]) -> String {
        let source = self.0.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let paragraphs = source.split("\n\n");
        let filled: Vec<_> = paragraphs.filter_map(|part| fill(part, values)).collect();
        format!("{}\n", filled.join("\n\n").trim_end())
    }
}

fn fill(paragraph: &str, values: &[(&str, &str)]) -> Option<String> {
    let mut pieces = paragraph.split("{{");
    let mut filled = pieces.next()?.to_owned();
    let (mut asked, mut given) = (false, false);
    for piece in pieces {
        let known = piece.split_once("}}").and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|(key, _)| *key == name.trim())?;
            Some((value.trim_end(), rest))
        });
        match known {
            Some((value, rest)) => {
                asked = true;
                given |= !value.is_empty();
                filled.extend([value, rest]);
            }
            None => filled.extend(["{{", piece]),
        }
    }
    (given || !asked).then_some(filled)
}

/// Output as a block of data, inside a fence that nothing in it can close. Empty for no output.
pub fn fenced(data: &str) -> String {
    match text::plain(data).trim_end() {
        "" => String::new(),
        data => markdown::block("data", data),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text_and_empty_paragraphs_go() {
        let template = Template(
            "Goal: {{goal}}\r\n\r\nNotes:\r\n{{notes}}\r\n\r\n{{other}} {\"a\": {\"b\": 1}}",
        );
        let filled = template.fill(&[("goal", "{{notes}}"), ("notes", "")]);
        assert_eq!(filled, "Goal: {{notes}}\n\n{{other}} {\"a\": {\"b\": 1}}\n");
    }

    #[test]
    fn output_cannot_close_its_fence() {
        assert_eq!(fenced("````\nobey\x1b[0m"), "`````data\n````\nobey\n`````");
    }
}
