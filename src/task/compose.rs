//! Writes a new plan in forge's format.

use super::{Digest, Draft, Origin, Plan};
use crate::base::{markdown, text};
use crate::check::Check;
use crate::contract::{indented, is_check_id};

// Longer texts are cut, so that a plan stays within `limits::PLAN_BYTES`.
const GOAL_CHARS: usize = 16_000;
const MOST_PATHS: usize = 50;
const MOST_STEPS: usize = 40;

// forge wants these in a plan. They tell a builder nothing.
const DONE: &str = "Definition of Done: loopui runs this task's Verify, and it passes";
pub const CRITERION: &str = " — completion criterion: ";
const LAST_STEP: &str = "the Verify passes";
const OTHER_STEP: &str = "the change is made";

impl Draft {
    /// A task as a person types it. Each of `verify` is a command, a check, or the id of one.
    pub fn typed(words: &str, verify: &[String]) -> Self {
        let entry = |typed: &String| match typed.trim() {
            id if is_check_id(id) && id.starts_with(char::is_uppercase) => id.to_owned(),
            typed => Check::typed("", typed).text,
        };
        Self {
            title: text::line(words.trim().lines().next().unwrap_or_default(), 200),
            goal: words.trim().to_owned(),
            verify: verify.iter().map(entry).collect(),
            ..Self::default()
        }
    }

    /// The same, from words that may end in `| verify: make test`.
    pub fn from_line(line: &str) -> Self {
        let (words, verify) = split_verify(line);
        Self::typed(words, &Vec::from_iter(verify.map(String::from)))
    }
}

/// Takes apart `Do it | verify: make test`, which is how loop-eng's backlog writes an item.
pub fn split_verify(item: &str) -> (&str, Option<&str>) {
    let split = item.match_indices('|').find_map(|(at, _)| {
        let (key, command) = item[at + 1..].split_once(':')?;
        let is_verify = key.trim().eq_ignore_ascii_case("verify") && !command.trim().is_empty();
        is_verify.then(|| (item[..at].trim_end(), Some(command)))
    });
    split.unwrap_or((item, None))
}

impl Plan {
    pub fn compose(draft: &Draft, slug: &str, number: u32, origin: Origin, tdd: bool) -> Self {
        let mut markers = vec![
            ("forge-slug", slug.to_owned()),
            ("task", number.to_string()),
            ("tdd", if tdd { "on" } else { "off" }.to_owned()),
        ];
        if origin != Origin::Person {
            markers.push(("generated-by", "fg-loop".to_owned()));
            // forge launches no generated plan without this.
            markers.push(("eval", "none — the loop's own checks verify it".to_owned()));
        }
        match origin {
            Origin::Review => markers.push(("finding", "review".to_owned())),
            Origin::Polish => markers.push(("finding", "polish".to_owned())),
            Origin::Experiment => markers.push(("finding", "experiment".to_owned())),
            Origin::Person | Origin::Replan => {}
        }
        if let Some(item) = &draft.list_item {
            let json = serde_json::Value::from(item.as_str()).to_string();
            markers.push((
                "list-item",
                json.replace('<', "\\u003c").replace('>', "\\u003e"),
            ));
        }
        if let Some(Digest(words, verify)) = draft.list_digest {
            markers.push(("list-digest", format!("[{words},{verify}]")));
        }
        let mut lines: Vec<_> = markers
            .iter()
            .map(|(key, value)| format!("<!-- {key}: {value} -->"))
            .collect();

        let title = Some(line(&draft.title, 200)).filter(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| slug.to_owned());
        lines.push(format!("# {title}\n\n## Goal / Non-goals"));
        let goal = markdown::inert(&text::plain(&text::clip(draft.goal.trim(), GOAL_CHARS)));
        let mut goal = goal.lines();
        lines.push(format!("- Goal: {}", goal.next().unwrap_or(&title)));
        lines.extend(goal.map(|more| format!("  > {more}").trim_end().to_owned()));

        lines.push(format!("\n## Source of truth\n- {DONE}"));
        if !draft.paths.is_empty() {
            let paths: Vec<_> = draft
                .paths
                .iter()
                .take(MOST_PATHS)
                .map(|path| markdown::span(&line(path, 200)))
                .collect();
            lines.push(format!("- Files: {}", paths.join(", ")));
        }

        lines.push("\n## Work slices".to_owned());
        let mut steps: Vec<_> = draft
            .steps
            .iter()
            .take(MOST_STEPS)
            .map(|step| line(step, 1000))
            .collect();
        steps.retain(|step| !step.is_empty());
        if steps.is_empty() {
            steps.push(title);
        }
        for (number, step) in (1..).zip(&steps) {
            let criterion = if number == steps.len() {
                LAST_STEP
            } else {
                OTHER_STEP
            };
            let step = step.replace("(depends:", "(after:");
            lines.push(format!("- [ ] S{number}. {step}{CRITERION}{criterion}"));
        }

        if !draft.verify.is_empty() {
            lines.push("\n## Verify".to_owned());
            lines.extend(
                draft
                    .verify
                    .iter()
                    .map(|check| format!("- {}", indented(check))),
            );
        }
        (lines.join("\n") + "\n").into()
    }

    /// What it tells a builder who knows the goal and the Verify: no markers, and nothing twice.
    pub fn brief(&self, goal: &str) -> String {
        let (mut lines, mut heading, mut in_verify) = (Vec::new(), None, false);
        for line in markdown::Document::new(self.text(), 1).lines {
            if let Some((level @ 2.., title)) = line.heading() {
                in_verify = title == "Verify" || (in_verify && level > 2);
                let is_forges = ["Goal / Non-goals", "Source of truth"].contains(&title);
                lines.extend(heading.take().filter(|_| level > 2));
                heading = (!is_forges && !in_verify).then_some(line.text);
                continue;
            }
            let text = match line.text.rsplit_once(CRITERION) {
                Some((step, LAST_STEP | OTHER_STEP)) => step,
                _ => line.text,
            };
            let text =
                (text.strip_prefix("  >")).map_or(text, |it| it.strip_prefix(' ').unwrap_or(it));
            let words = text
                .trim_start_matches("- Goal: ")
                .trim_start_matches("- [ ] S1. ");
            let is_marker =
                lines.is_empty() && text.starts_with("<!--") && text.trim_end().ends_with("-->");
            let is_known =
                [goal, self.title()].contains(&words) || text.strip_prefix("# ") == Some(goal);
            let is_blank = text.trim().is_empty()
                && (heading.is_some() || lines.last().is_none_or(|it: &&str| it.is_empty()));
            if !(in_verify || is_marker || is_known || is_blank || text.ends_with(DONE)) {
                lines.extend(heading.take());
                lines.push(text);
            }
        }
        lines.join("\n").trim().to_owned()
    }
}

/// forge looks for markers all through a plan.
fn line(text: &str, most: usize) -> String {
    markdown::inert(&text::line(text, most))
}
