//! Turns what the TOML reader objects to into a place, a cause and a next step.

use std::path::Path;

use super::layer::Layer;
use crate::base::{Error, text};

const MANUAL: &str = "docs/settings.md lists every setting";

pub fn explain(error: &toml::de::Error, path: &Path, source: &str) -> Error {
    let start = error.span().map_or(0, |span| span.start);
    let index = source.bytes().take(start).filter(|&b| b == b'\n').count();
    let line = source.lines().nth(index).unwrap_or_default();
    let is_toml = source.parse::<toml::Table>().is_ok();
    let (cause, hint) = match unknown_key(error.message()) {
        Some((key, known)) => (format!("unknown key `{key}`"), suggest(key, &known)),
        None if is_toml => {
            let cause = format!("{}: {}", text::line(line, 80), error.message());
            (cause, MANUAL.to_owned())
        }
        None => syntax(line).unwrap_or_else(|| {
            let hint = r#"a setting reads name = "text", name = true or name = 96"#;
            (error.message().to_owned(), hint.to_owned())
        }),
    };
    Error::usage(format!("{}:{}: {cause}", path.display(), index + 1)).hint(hint)
}

/// Serde tells the key, and those that it knows there, only in its message.
fn unknown_key(message: &str) -> Option<(&str, Vec<&str>)> {
    let rest = (message.strip_prefix("unknown field `"))
        .or_else(|| message.strip_prefix("unknown variant `"))?;
    let (key, known) = rest.rsplit_once("`, expected ")?;
    Some((key, known.split('`').skip(1).step_by(2).collect()))
}

fn suggest(key: &str, known: &[&str]) -> String {
    let likeness = |name: &&&str| strsim::jaro_winkler(&key.to_lowercase(), name);
    let nearest = known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        _ if is_top_level(key) => format!("`{key}` belongs above the first [table]"),
        _ if key.replace('-', "_") == "agent_cmd" => {
            r#"write agent = "mine", then command = "…" under [agents.mine]"#.to_owned()
        }
        Some(name) if likeness(&name) > 0.8 => format!("did you mean `{name}`?"),
        Some(name) => format!("the nearest known key is `{name}`; {MANUAL}"),
        None => MANUAL.to_owned(),
    }
}

fn is_top_level(key: &str) -> bool {
    let probe = toml::Table::from_iter([(key.to_owned(), true.into())]);
    let objection = probe.try_into::<Layer>().err();
    objection.is_none_or(|error| unknown_key(error.message()).is_none())
}

/// The usual ways in which a pasted or merged file stops being TOML.
fn syntax(line: &str) -> Option<(String, String)> {
    let invisible =
        |c: char| !c.is_ascii() && (c.is_whitespace() || "\u{200b}\u{feff}".contains(c));
    let marks = ["<<<<<<<", "=======", ">>>>>>>"];
    let (cause, hint) = if line.contains(['“', '”', '‘', '’']) {
        ("curly quotes".to_owned(), r#"use straight quotes: ""#)
    } else if let Some(space) = line.chars().find(|&c| invisible(c)) {
        let cause = format!("an invisible character, U+{:04X}", u32::from(space));
        (cause, "type the line again with ordinary spaces")
    } else if line.starts_with("```") {
        (
            "a Markdown code fence".to_owned(),
            "delete the lines that open and close it",
        )
    } else if marks.iter().any(|mark| line.starts_with(mark)) {
        ("a merge conflict".to_owned(), "resolve it")
    } else {
        return None;
    };
    Some((cause, hint.to_owned()))
}
