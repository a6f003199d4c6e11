//! `## Spec`: the person's own text, as a quotation, so that no line of it is one of the contract's.

use std::ops::Range;

use super::outline::Outline;
use crate::base::markdown::Edits;

pub fn read(outline: &Outline<'_>) -> String {
    let lines = &outline.document.lines[extent(outline).unwrap_or_default()];
    let quoted = lines.iter().filter_map(|line| line.text.strip_prefix('>'));
    Vec::from_iter(quoted.map(|text| text.strip_prefix(' ').unwrap_or(text))).join("\n")
}

pub fn write(outline: &Outline<'_>, spec: &str, edits: &mut Edits) {
    let quote = |line: &str| match line {
        "" => ">".to_owned(),
        _ => format!("> {line}"),
    };
    let quoted = Vec::from_iter(spec.lines().map(quote)).join("\n");
    let document = &outline.document;
    match extent(outline) {
        Some(extent) => {
            edits.insert(extent.start, quoted);
            let old = extent.filter(|&at| document.lines[at].text.starts_with('>'));
            old.for_each(|at| edits.remove(at..at + 1));
        }
        None => {
            let heading = "#".repeat(outline.level.max(2));
            edits.insert(document.lines.len(), format!("\n{heading} Spec\n{quoted}"));
        }
    }
}

fn extent(outline: &Outline<'_>) -> Option<Range<usize>> {
    outline.document.section(|name| name == "spec")
}
