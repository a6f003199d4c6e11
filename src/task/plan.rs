//! A plan file: markers, a title, and perhaps a `## Verify` section.

use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize, Serializer};

use super::compose::CRITERION;
use super::{Digest, Origin, Verify};
use crate::base::markdown::{self, Document, Edits};
use crate::base::text;
use crate::check::Check;
use crate::contract::{is_check_id, unindented};

/// A plan file. It is stored as its text alone; the rest is read from that.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct Plan {
    text: String,
    markers: Vec<(String, String)>,
    title: String,
    /// Parsed on first use, which most of a long list's plans never have.
    verify: OnceLock<Box<[Verify]>>,
}

impl From<String> for Plan {
    fn from(text: String) -> Self {
        let mut markers = Vec::new();
        let mut title = None;
        for line in text::without_bom(&text).split(['\n', '\r']) {
            if line.starts_with("##") {
                break;
            } else if let Some(heading) = line.strip_prefix('#') {
                title.get_or_insert(heading.trim());
            } else if line.trim_start().starts_with("<!--") {
                let comments = line.split("<!--").filter_map(|rest| rest.split_once("-->"));
                let fields = comments.filter_map(|(comment, _)| markdown::field(comment));
                markers.extend(fields.map(|(key, value)| (key, value.to_owned())));
            }
        }
        let title = title.unwrap_or_default().to_owned();
        Self {
            text,
            markers,
            title,
            verify: OnceLock::new(),
        }
    }
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Plan {}

impl Plan {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn title(&self) -> &str {
        match self.title.as_str() {
            "" => self.slug().unwrap_or_default(),
            title => title,
        }
    }

    pub fn origin(&self) -> Origin {
        if !self.is_marked("generated-by", "fg-loop") {
            Origin::Person
        } else if self.is_marked("finding", "review") {
            Origin::Review
        } else if self.is_marked("finding", "polish") {
            Origin::Polish
        } else if self.is_marked("finding", "experiment") {
            Origin::Experiment
        } else {
            Origin::Replan
        }
    }

    pub fn tdd(&self) -> Option<bool> {
        let on = self.is_marked("tdd", "on");
        (on || self.is_marked("tdd", "off")).then_some(on)
    }

    /// Its `task:` number.
    pub fn number(&self) -> Option<u32> {
        self.marker("task")?.parse().ok()
    }

    /// See [`super::Draft::list_item`].
    pub fn list_item(&self) -> Option<String> {
        serde_json::from_str(self.marker("list-item")?).ok()
    }

    pub fn list_digest(&self) -> Option<Digest> {
        serde_json::from_str(self.marker("list-digest")?).ok()
    }

    pub fn verify(&self) -> &[Verify] {
        self.verify
            .get_or_init(|| read_verify(&self.text, self.slug().unwrap_or_default()).into())
    }

    /// Sorts by priority, then part; the slug breaks ties.
    pub fn rank(&self) -> (u8, u32) {
        let priority = 1 + u8::from(self.is_marked("priority", "low"))
            - u8::from(self.is_marked("priority", "high"));
        let part = self
            .marker("part")
            .and_then(|part| part.split('/').next()?.trim().parse().ok());
        (priority, part.unwrap_or(0))
    }

    pub(super) fn is_repaired(&self) -> bool {
        self.marker("repaired-by").is_some()
    }

    /// The same plan, marked `repaired-by: fg-loop`.
    #[must_use]
    pub fn repaired(&self) -> Self {
        if self.is_repaired() {
            return self.clone();
        }
        self.with_marker(self.markers_end(), "repaired-by", "fg-loop")
    }

    /// The same plan as one of a series, which runs in order.
    #[must_use]
    pub fn as_part(&self, nth: u32, of: u32) -> Self {
        self.with_marker(self.markers_end(), "part", &format!("{nth}/{of}"))
    }

    pub fn needs(&self) -> impl Iterator<Item = &str> {
        let slugs = self.marker("needs").unwrap_or_default().split([',', ' ']);
        slugs.filter(|slug| !slug.is_empty())
    }

    /// The same plan, to be built only after these tasks.
    #[must_use]
    pub fn needing(&self, slugs: &[String]) -> Self {
        let plan = self.without_marker("needs");
        match slugs {
            [] => plan,
            slugs => plan.with_marker(plan.markers_end(), "needs", &slugs.join(", ")),
        }
    }

    pub fn has_priority(&self) -> bool {
        self.is_marked("priority", "high") || self.is_marked("priority", "low")
    }

    #[must_use]
    pub fn without_priority(&self) -> Self {
        self.without_marker("priority")
    }

    /// The lines of its goal and of its steps that the other plan lacks.
    pub fn asks_beyond(&self, other: &Self) -> Vec<&str> {
        let asks = self.text.lines().filter_map(|line| {
            let step = || {
                let (_, step) = line.strip_prefix("- [ ] S")?.split_once(". ")?;
                step.split(CRITERION).next()
            };
            line.strip_prefix("- Goal: ")
                .or(line.strip_prefix("  > "))
                .or_else(step)
        });
        let mut lacking: Vec<_> = asks.filter(|line| !other.text.contains(line)).collect();
        lacking.dedup();
        lacking
    }

    fn without_marker(&self, key: &str) -> Self {
        if self.marker(key).is_none() {
            return self.clone();
        }
        static MARKER: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"<!--[\W_]*([[:alpha:]]+).*?-->"));
        let if_other = |marker: &Captures| match marker[1].eq_ignore_ascii_case(key) {
            true => String::new(),
            false => marker[0].to_owned(),
        };
        let kept = self.text.split_inclusive('\n').filter_map(|line| {
            let rest = MARKER.replace_all(line, if_other);
            (rest == line || !rest.trim().is_empty()).then_some(rest)
        });
        kept.collect::<String>().into()
    }

    fn markers_end(&self) -> usize {
        let lines = Document::new(&self.text, 1).lines.into_iter();
        lines
            .take_while(|line| line.literal && line.text.contains("-->"))
            .count()
    }

    pub(super) fn slug(&self) -> Option<&str> {
        self.marker("forge-slug")
    }

    /// The plan with `slug` as its first marker: in the active slot nothing else says whose it is.
    pub fn named(self, slug: &str) -> Self {
        match self.slug() {
            Some(own) if own == slug => self,
            _ => self.with_marker(0, "forge-slug", slug),
        }
    }

    fn with_marker(&self, line: usize, key: &str, value: &str) -> Self {
        let mut edits = Edits::default();
        edits.insert(line, format!("<!-- {key}: {value} -->"));
        Document::new(&self.text, 1).edited(&edits).into()
    }

    fn marker(&self, key: &str) -> Option<&str> {
        self.markers
            .iter()
            .find(|marker| marker.0 == key)
            .map(|marker| marker.1.as_str())
    }

    fn is_marked(&self, key: &str, value: &str) -> bool {
        self.marker(key)
            .is_some_and(|own| own.eq_ignore_ascii_case(value))
    }
}

fn read_verify(text: &str, slug: &str) -> Vec<Verify> {
    let mut items: Vec<String> = Vec::new();
    let mut prose = Vec::new();
    let (mut level, mut depth) = (None, None);
    for line in Document::new(text, 1).lines {
        let bare = line.text.trim();
        if let Some((found, title)) = line.heading() {
            let name = markdown::keyword(title.split('(').next().unwrap_or(title));
            level = if name == "verify" && found > 1 {
                Some(found)
            } else {
                level.filter(|&level| found > level)
            };
            depth = None;
        } else if level.is_none() || bare.is_empty() || bare.starts_with("<!--") {
        } else if let (Some(item), true) = (
            items.last_mut(),
            depth.is_some_and(|depth| markdown::indent(line.text) >= depth + 2),
        ) {
            item.extend(["\n", line.text]);
        } else if let Some(body) = line
            .bullet()
            .or((!line.literal && (bare.starts_with('`') || ids(bare).is_some())).then_some(bare))
        {
            items.push(
                markdown::checkbox(body)
                    .map_or(body, |found| found.1)
                    .to_owned(),
            );
            depth = Some(markdown::indent(line.text));
        } else {
            prose.push(bare);
        }
    }
    // A Verify that is all prose is unbound, not absent: the agent does not get to choose another.
    if items.is_empty() && !prose.is_empty() {
        items.push(prose.join("\n"));
    }
    let read = |item: &String| match ids(item) {
        Some(ids) => ids
            .into_iter()
            .map(|id| Verify::Named(id.to_owned()))
            .collect(),
        None => vec![Verify::Own(Check::parse(slug, &unindented(item)))],
    };
    items
        .iter()
        .filter(|item| !item.trim().is_empty())
        .flat_map(read)
        .collect()
}

/// `C1`, `C1, C2` or `C1 (week dates)`.
fn ids(item: &str) -> Option<Vec<&str>> {
    let list = if item.contains('`') {
        item
    } else {
        item.split(['(', '—']).next()?
    };
    let words = list.split(|c: char| c.is_whitespace() || matches!(c, ',' | '·' | '*' | '.'));
    let words: Vec<_> = words.filter(|word| !matches!(*word, "" | "and")).collect();
    (!words.is_empty() && words.iter().all(|word| is_check_id(word))).then_some(words)
}
