//! The bullets of `## Tasks`: a slug each, perhaps with a remark, or words that say what to do.

use super::Fault;
use super::outline::{Bullet, Outline, Part};
use crate::base::{limits, markdown, text};

/// Whether this can name a task. It becomes a file name, so it must not lead out of its folder.
pub fn is_slug(word: &str) -> bool {
    word.len() <= 200
        && word.starts_with(char::is_alphanumeric)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
}

/// Each member's bullet and slug. One that is struck out is no member.
pub fn read<'a>(outline: &'a Outline<'a>) -> Result<Vec<(&'a Bullet<'a>, String)>, Fault> {
    let mut members = Vec::new();
    for bullet in &outline.section(Part::Tasks).bullets {
        let (ticked, body) = markdown::checkbox(bullet.body).unwrap_or((false, bullet.body));
        let word = body
            .split([' ', '\t', '\u{a0}', '(', ']'])
            .next()
            .unwrap_or_default();
        let slug = word
            .trim_end_matches([':', '.'])
            .trim_matches(['`', '*', '[', '"', '“', '”']);
        let slug = slug.strip_suffix(".md").unwrap_or(slug);
        if body.starts_with(['~', '<', '_'])
            || matches!(markdown::keyword(slug).as_str(), "" | "none" | "없음")
        {
            continue;
        }
        let sentence = Some(body.trim_end()).filter(|body| !ticked && is_sentence(body));
        if sentence.is_none() && !is_slug(slug) {
            return Err(bullet.fault(
                format!("\"{}\" is no task's slug", text::line(word, 60)),
                "list one plan a line, by its file's name: `- parse-dates` for backlog/parse-dates.md",
            ));
        }
        if members.len() == limits::TASKS {
            let message = format!("there are more than {} tasks", limits::TASKS);
            return Err(bullet.fault(message, "split the work into several loops"));
        }
        members.push((bullet, sentence.unwrap_or(slug).to_owned()));
    }
    Ok(members)
}

/// Tells `Add the tax` and `add the tax` from `add-tax first` and `tax (blocked)`.
fn is_sentence(body: &str) -> bool {
    let Some((first, rest)) = body.split_once(char::is_whitespace) else {
        return false;
    };
    let goes_on = rest
        .trim_start()
        .starts_with(|c: char| c.is_alphanumeric() || "`\"'|/.".contains(c));
    let is_word = first.chars().all(|c| c.is_alphabetic() || "'’".contains(c));
    goes_on && (is_word || first.starts_with(char::is_uppercase))
}
