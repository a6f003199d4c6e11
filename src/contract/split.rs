//! Splits a contract into its title, sections and bullets, without reading what they say.

use std::ops::Range;

use super::outline::{Bullet, Outline, Part, Section};
use super::{Fault, checks, header, scope};
use crate::base::markdown::{self, Document, Line};

pub fn outline(text: &str) -> Result<Outline<'_>, Fault> {
    let document = Document::new(text, 1);
    refuse_broken(&document)?;
    let lines = &document.lines;
    refuse_hidden_heading(lines)?;
    let title = lines.iter().position(|line| line.heading().is_some());
    let is_title = |&at: &usize| {
        lines[at]
            .heading()
            .is_some_and(|(level, name)| level == 1 || Part::named(name).is_none())
    };
    let title = title.filter(is_title).ok_or_else(|| {
        Fault::new(
            0,
            "the contract has no title",
            "begin it with `# LOOP — ` and the goal",
        )
    })?;

    let mut starts: Vec<(usize, usize, Option<Part>)> = Vec::new();
    for (at, line) in lines.iter().enumerate().skip(title + 1) {
        let Some((level, name)) = line.heading() else {
            continue;
        };
        let part = Part::named(name);
        let inner = starts
            .last()
            .is_some_and(|last| last.2.is_some() && level > last.1);
        if part.is_some() || !inner {
            starts.push((at, level, part));
        }
    }
    let first = starts.iter().find(|start| start.2.is_some());
    let header_end = starts.first().map_or(lines.len(), |start| start.0);
    refuse_outside_section(lines, 0..header_end, false)?;

    let mut sections: [Section<'_>; 6] = Default::default();
    let ends = starts
        .iter()
        .skip(1)
        .map(|start| start.0)
        .chain([lines.len()]);
    for (&(start, _, part), end) in starts.iter().zip(ends) {
        header::refuse_misplaced(lines, start..end)?;
        if matches!(part, None | Some(Part::Tasks)) {
            refuse_outside_section(lines, start..end, true)?;
        }
        if let Some(part) = part {
            let section = &mut sections[part as usize];
            section.extents.push(start..end);
            section.bullets.extend(bullets(lines, start..end, part));
        }
    }
    let level = first.map_or(2, |start| start.1);
    Ok(Outline {
        document,
        title,
        header_end,
        level,
        sections,
    })
}

/// Whether a line is an item of this section even without a list marker.
fn is_item(part: Part, text: &str) -> bool {
    match part {
        Part::Checks => checks::is_check(text),
        Part::Scope => scope::is_rule(text),
        _ => false,
    }
}

fn bullets<'a>(lines: &[Line<'a>], extent: Range<usize>, part: Part) -> Vec<Bullet<'a>> {
    let mut found: Vec<Bullet<'a>> = Vec::new();
    let mut open = false;
    for at in extent {
        let line = lines[at];
        let bare = line.text.trim_start();
        if bare.is_empty() {
            continue;
        }
        let ruled = bare.len() > 2 && bare.chars().all(|c| matches!(c, '-' | '*' | '_' | '='));
        if line.literal || line.heading().is_some() || (ruled && bare == line.text) {
            open = false;
            continue;
        }
        let body = line
            .bullet()
            .or_else(|| is_item(part, bare).then_some(bare));
        let last = found.last_mut().filter(|_| open);
        let nested = last
            .as_ref()
            .is_some_and(|last| markdown::indent(line.text) >= markdown::indent(last.first) + 2);
        // A `paths:` or `protect:` bullet counts however it is indented.
        let own = !nested || (part == Part::Scope && body.is_some_and(scope::is_rule));
        match (body, last) {
            (Some(body), _) if own => {
                found.push(Bullet {
                    lines: at..at + 1,
                    first: line.text,
                    body,
                });
                open = true;
            }
            // As in Markdown, a wrapped line need not be indented.
            (_, Some(last)) if nested || (last.lines.end == at && part != Part::Tasks) => {
                last.lines.end = at + 1;
            }
            _ => open = false,
        }
    }
    found
}

fn refuse_broken(document: &Document<'_>) -> Result<(), Fault> {
    let opening = |marks: &[&str]| {
        let mut lines = document.lines.iter();
        lines.position(|line| marks.iter().any(|mark| line.text.starts_with(mark)))
    };
    let refuse = |at: Option<usize>, message, hint| match at {
        Some(at) => Err(Fault::new(at, message, hint)),
        None => Ok(()),
    };
    refuse(
        opening(&["<<<<<<<", ">>>>>>>"]),
        "this is a merge conflict",
        "keep one side and delete the markers",
    )?;
    refuse(
        opening(&["\x1b"]),
        "this line begins with a terminal's colour code",
        "delete the code",
    )?;
    refuse(
        document.unclosed,
        "this code fence or comment is never closed, so it hides the rest of the contract",
        "close it or delete it",
    )
}

/// Says why a pasted contract's checks have no heading, where that is the cause.
fn refuse_hidden_heading(lines: &[Line<'_>]) -> Result<(), Fault> {
    let is_checks = |title: &str| Part::named(title) == Some(Part::Checks);
    let mut headings = lines.iter().filter_map(Line::heading);
    if headings.any(|(_, title)| is_checks(title)) {
        return Ok(());
    }
    let Some(at) = lines.iter().position(|line| is_checks(line.text)) else {
        return Ok(());
    };
    let (cause, hint) = if lines[at].literal {
        (
            "is inside a code fence or a comment",
            "delete the lines that open and close it",
        )
    } else if lines[at].text.trim_start().starts_with('#') {
        ("is indented", "take the indentation out of the whole file")
    } else {
        (
            "does not begin with `##`",
            "write every heading as in `## Stop-condition checks`",
        )
    };
    Err(Fault::new(at, format!("this heading {cause}"), hint))
}

/// A check or a limit outside its section would silently count for nothing.
fn refuse_outside_section(
    lines: &[Line<'_>],
    extent: Range<usize>,
    bullets_only: bool,
) -> Result<(), Fault> {
    for at in extent.filter(|&at| !lines[at].literal) {
        let line = lines[at];
        let Some(body) = line.bullet().or((!bullets_only).then_some(line.text)) else {
            continue;
        };
        let boxed = markdown::checkbox(body).is_some();
        let (what, home) = if scope::is_limit(body) {
            ("limit", Part::Scope)
        } else if boxed && body.contains('`') && checks::is_check(body) {
            ("check", Part::Checks)
        } else {
            continue;
        };
        return Err(Fault::new(
            at,
            format!("this {what} is outside its section, so it would not count"),
            format!("put it under the heading `## {}`", home.heading()),
        ));
    }
    Ok(())
}
