//! A goal of many lines: a spec, or an issue.

use serde::Deserialize;

use crate::base::markdown::Document;
use crate::base::{Env, Error, Result, limits, text};
use crate::contract::Terms;
use crate::project::{Gh, Project};

const TITLE_CHARS: usize = 200;

/// Keeps all of `written` for the agent. Its first heading or line is the goal, unless there is one.
pub fn set_spec(terms: &mut Terms, written: &str) -> Result<()> {
    if written.len() > limits::SPEC_BYTES {
        let message = format!("the spec is {}", limits::over(limits::SPEC_BYTES));
        let hint = "keep it in the project, and name that file in a shorter goal";
        return Err(Error::usage(message).hint(hint));
    }
    let lines = text::without_bom(written).replace("\r\n", "\n");
    let spec = text::plain(&lines.replace('\r', "\n"));
    let spec = spec.trim_start_matches('\n').trim_end();
    if terms.goal.is_empty() {
        terms.goal = title(spec).ok_or_else(|| {
            Error::usage("the spec has no line that could be its title")
                .hint("begin it with a heading, or give the goal as an argument")
        })?;
    }
    spec.clone_into(&mut terms.spec);
    Ok(())
}

fn title(spec: &str) -> Option<String> {
    let after_front_matter = spec
        .strip_prefix("---\n")
        .and_then(|it| it.split_once("\n---\n"));
    let document = Document::new(after_front_matter.map_or(spec, |it| it.1), 3);
    let prose = document.lines.iter().filter(|line| !line.literal);
    let mut words = prose.map(|line| line.heading().map_or(line.text, |it| it.1));
    let first = words.find(|words| words.contains(char::is_alphanumeric))?;
    Some(text::line(first, TITLE_CHARS))
}

/// A GitHub issue's title, text and address. Its comments, which anyone may add, stay out.
pub fn issue(project: &Project, env: &Env, number: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Issue {
        title: String,
        body: String,
        url: String,
    }
    let args = ["issue", "view", "--json=title,body,url", "--", number];
    let json = Gh::in_project(project, env)?.run(&args, "")?;
    let Issue { title, body, url } = serde_json::from_str(&json)
        .map_err(|fault| Error::failure(format!("cannot read what gh printed: {fault}")))?;
    Ok(format!("# {title}\n\n{}\n\n{url}", body.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_the_first_heading_or_line_of_prose() {
        for (spec, expected) in [
            ("# Totals\n\ntext", Some("Totals")),
            ("Totals are wrong\n\n## Steps", Some("Totals are wrong")),
            ("---\nid: 4\n---\n<!-- a\nb -->\n## Totals", Some("Totals")),
            ("```sh\n# no title\n```\n\n---\nTotals", Some("Totals")),
            ("```\ncode\n```", None),
        ] {
            assert_eq!(title(spec).as_deref(), expected, "{spec}");
        }
    }
}
