//! Writes a new plan in forge's format.

use super::{Draft, Origin, Plan};
use crate::base::{markdown, text};
use crate::contract::indented;

// What is past these is cut, so that a plan stays within `limits::PLAN_BYTES`.
const GOAL_CHARS: usize = 16_000;
const MOST_PATHS: usize = 50;
const MOST_STEPS: usize = 40;

const DONE: &str = "- Definition of Done: loopui runs this task's Verify, and it passes";
const CRITERIA: [&str; 2] = [
    " — completion criterion: the change is made",
    " — completion criterion: the Verify passes",
];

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
            Origin::Person | Origin::Replan => {}
        }
        if let Some(item) = &draft.list_item {
            let json = serde_json::Value::from(item.as_str()).to_string();
            markers.push((
                "list-item",
                json.replace('<', "\\u003c").replace('>', "\\u003e"),
            ));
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

        lines.push(format!("\n## Source of truth\n{DONE}"));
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
            let criterion = CRITERIA[usize::from(number == steps.len())];
            let step = step.replace("(depends:", "(after:");
            lines.push(format!("- [ ] S{number}. {step}{criterion}"));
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

    /// Its text without what every plan has.
    pub fn own_words(&self) -> String {
        let is_frame = |line: &str| ["<!--", "## ", DONE].iter().any(|it| line.starts_with(it));
        let lines = self
            .text()
            .lines()
            .filter(|line| !is_frame(line) && !line.trim().is_empty());
        let lines = lines.map(|line| {
            CRITERIA
                .iter()
                .fold(line, |line, it| line.trim_end_matches(it))
        });
        Vec::from_iter(lines).join("\n")
    }
}

/// forge looks for markers all through a plan.
fn line(text: &str, most: usize) -> String {
    markdown::inert(&text::line(text, most))
}
