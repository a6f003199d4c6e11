//! `run.md` and `STATUS.md`: what a task's latest build left.

use std::path::Path;

use super::write::text_of;
use super::{Place, Plan, Run, Task, Verified};
use crate::base::{markdown, text};

pub const RUN: &str = "run.md";
pub const STATUS: &str = "STATUS.md";
const ACCOUNT: &str = "<!-- The agent's own account, as loopui recorded it. -->";
const KEYS: [&str; 7] = [
    "slug",
    "status",
    "executed",
    "completed",
    "verified",
    "retro",
    "docs-updated",
];

/// The two files of a folder. One that cannot be read counts as missing.
pub struct Files {
    run: Option<String>,
    status: Option<String>,
}

impl Files {
    pub fn read(folder: &Path) -> Self {
        Self {
            run: text_of(&folder.join(RUN)),
            status: text_of(&folder.join(STATUS)),
        }
    }

    pub fn run(&self) -> Option<Run> {
        let account = self.run.as_deref().or(self.status.as_ref().map(|_| ""))?;
        let summary = account.split_once(ACCOUNT).map_or(account, |found| found.1);
        Some(Run {
            date: self.field("executed").unwrap_or_default(),
            summary: summary.trim().to_owned(),
            verified: verified(&self.field("verified").unwrap_or_default()),
        })
    }

    pub fn says_done(&self) -> bool {
        self.field("status")
            .is_some_and(|status| markdown::keyword(&status).starts_with("done"))
    }

    /// A value of `STATUS.md`, with the lines that are indented under it.
    pub fn field(&self, key: &str) -> Option<String> {
        let mut lines = text::without_bom(self.status.as_ref()?).lines();
        let value = lines
            .find_map(|line| field(line).filter(|found| found.0 == key))?
            .1;
        let below = lines
            .take_while(|line| markdown::indent(line) >= 2 && !field(line).is_some_and(is_ours));
        Some(below.fold(value.to_owned(), |value, line| value + " " + line.trim()))
    }
}

fn field(line: &str) -> Option<(String, &str)> {
    markdown::field(markdown::bullet(line).unwrap_or(line))
}

fn is_ours((key, _): (String, &str)) -> bool {
    KEYS.contains(&key.as_str())
}

/// As in forge, the value's first word says whether it is verified.
fn verified(value: &str) -> Verified {
    let (word, rest) = value.split_at(value.find([' ', '(']).unwrap_or(value.len()));
    let rest = rest.trim();
    let detail = rest
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .unwrap_or(rest);
    match markdown::keyword(word).as_str() {
        "yes" => Verified::Yes(detail.to_owned()),
        "skipped" | "n-a" => Verified::Yes(value.to_owned()),
        "failed" => Verified::Failed(detail.to_owned()),
        _ => Verified::Pending,
    }
}

/// Whether writing over this text of the file `name` loses nothing that someone else wrote.
pub fn is_replaceable(name: &str, text: &str) -> bool {
    match name {
        RUN => text.contains(ACCOUNT),
        STATUS => text
            .lines()
            .skip(1)
            .all(|line| field(line).is_some_and(is_ours)),
        _ => false,
    }
}

pub fn run_text(plan: &Plan, run: &Run) -> String {
    format!(
        "# RUN — {}\n{ACCOUNT}\n\n{}\n",
        plan.title(),
        text::plain(&run.summary).trim()
    )
}

pub fn status_text(task: &Task, plan: &Plan, run: &Run) -> String {
    let verified = match &run.verified {
        Verified::Pending => "pending".to_owned(),
        Verified::Yes(evidence) => format!("yes ({})", text::line(evidence, 2000)),
        Verified::Failed(reason) => format!("failed ({})", text::line(reason, 2000)),
    };
    let (title, slug, date) = (plan.title(), &task.slug, text::line(&run.date, 40));
    let Place::Sealed { id } = &task.place else {
        return format!(
            "# STATUS — {title}\nslug: {slug}\nstatus: executed\nexecuted: {date}\n\
             verified: {verified}\nretro: pending\n"
        );
    };
    let day = id
        .get(..6)
        .and_then(|day| jiff::civil::Date::strptime("%y%m%d", day).ok());
    let completed = day.map_or(date.clone(), |day| day.to_string());
    format!(
        "# STATUS — {title}\nslug: {slug}\nstatus: done\nexecuted: {date}\ncompleted: {completed}\n\
         verified: {verified}\nretro: skipped (sealed by loopui; see run.md)\ndocs updated: none\n"
    )
}
