//! What the wording of a heading or an item says of it.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::markdown::keyword;
use crate::base::text::pattern;

/// The number that opens a title.
pub struct Id<'a> {
    pub kind: IdKind,
    /// The same however it was spelt: `Task 3:`, `3.` and `#3` are all `3`.
    pub name: String,
    /// The title without it.
    pub rest: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    /// `Task 3`, `Story 2`.
    Task,
    /// `Phase 1`, `Step 2`.
    Stage,
    /// `T012`, `US-004`.
    Code,
    /// `1.`, `2.3`, `#14`.
    Number,
}

pub fn id(title: &str) -> Option<Id<'_>> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) ^[^\p{L}\d\#`]* (?:
                (?i: (?<task>task|story|ticket) | (?<stage>phase|step|stage|milestone|part|sprint) )
                    [\s\#-]* (?<nth>[0-9]+(?:\.[0-9]+)*[a-z]?) \b
              | (?<code>[A-Z]{1,6}-?[0-9]+(?:\.[0-9]+)*[a-z]?) \b
              | (?<dotted>[0-9]+(?:\.[0-9]+)+[a-z]?) \b
              | \#(?<issue>[0-9]+) \b
              | (?<number>[0-9]+[a-z]?) [.):]
            ) [\s*_\].):—–-]*",
        )
    });
    let found = ID.captures(title)?;
    let part = |name| found.name(name).map(|part| part.as_str().to_lowercase());
    let (kind, name) = match (part("task"), part("stage"), part("code")) {
        (Some(_), ..) => (IdKind::Task, part("nth")?),
        (_, Some(stage), _) => (IdKind::Stage, format!("{stage} {}", part("nth")?)),
        (_, _, Some(code)) => (IdKind::Code, code),
        _ => {
            let number = ["dotted", "issue", "number"].into_iter().find_map(part)?;
            (IdKind::Number, number)
        }
    };
    let rest = &title[found.get(0)?.end()..];
    Some(Id { kind, name, rest })
}

/// A title without its number.
pub fn unnumbered(title: &str) -> &str {
    id(title).map_or(title, |id| id.rest)
}

/// What a heading says of the boxes under it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// Wishes, and what was decided against.
    NotNow,
    /// What should hold once the work is done.
    Criteria,
    /// Work in a list of boxes, but only a last look beside a plan whose work is headings.
    Closing,
    Work,
    Done,
    Other,
}

pub fn section(title: &str) -> Section {
    static KINDS: LazyLock<[(Regex, Section); 5]> = LazyLock::new(|| {
        let not_now = r"(?x) ^(?:
              (?:(?:possible|potential)-)? (?:future|later|deferred|optional|stretch)
              (?:-(?:and|or|work|ideas?|plans?|goals?|tasks?|items?|features?|enhancements?|extensions?
                  |improvements?|considerations?|phases?|steps?|scope|roadmap|versions?|releases?|v\d+
                  |future|optional|deferred|backlog|out-of-scope|nice-to-have))*
            | (?:explicitly-)?(?:out-of|not-in)-scope.* | non-?goals? | nice-to-haves? | not-(?:now|doing|planned)
            | won-?t-(?:do|fix|have) | what-we-re-not-doing | someday(?:-maybe)? | maybe(?:-later)? | ideas
            | wish-?list | icebox | parking-lot | post-(?:mvp|launch|completion) | cancell?ed | abandoned
            )$";
        let criteria = r"(?x) ^(?:(?:overall|final|global)-)? (?:
              (?:success|acceptance|exit|completion|done)-(?:criteria|criterion|metrics)(?:-checklist)?
            | definition-of-done | done-when | (?:validation|acceptance)-checklist
            )$";
        let closing = r"\b(?:checklist|checks|smoke|verif\w+|validation|manual-test\w*|test-plan|qa|review|sign-off|before-merg\w+)\b";
        let work = r"\b(?:tasks?|to-?dos?|work|steps|implementation|backlog|priority)\b";
        [
            (pattern(not_now), Section::NotNow),
            (pattern(criteria), Section::Criteria),
            (
                pattern("^(?:done|completed?|finished)(?:-tasks)?$"),
                Section::Done,
            ),
            (pattern(closing), Section::Closing),
            (pattern(work), Section::Work),
        ]
    });
    let (name, remark) = title.split_once('(').unwrap_or((title, ""));
    let (name, remark) = (keyword(unnumbered(name)), keyword(remark));
    if KINDS[0].0.is_match(&remark) || is_struck(title) {
        return Section::NotNow;
    }
    let kind = KINDS.iter().find(|(words, _)| words.is_match(&name));
    kind.map_or(Section::Other, |found| found.1)
}

/// Whether an item calls itself optional.
pub fn is_optional(title: &str) -> bool {
    static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^[*_]*(?:[(\[]optional[)\]]|optional[*_]*:)|[(\[]optional[)\]][*_.]*$")
    });
    // In "Add a `name` field (optional)" it may be the field that is.
    let is_of_a_value = title.contains('`') && title.trim_end_matches('.').ends_with(')');
    OPTIONAL.is_match(unnumbered(title)) && !is_of_a_value
}

/// Whether the title is struck out. `~~Use Redis~~ Use SQLite` is only corrected.
pub fn is_struck(title: &str) -> bool {
    let struck = |title: &str| {
        let (_, after) = title
            .trim_start_matches('*')
            .strip_prefix("~~")?
            .split_once("~~")?;
        Some(
            !after
                .trim_start()
                .starts_with(|c: char| c.is_alphanumeric() || c == '`'),
        )
    };
    let words = title
        .find("~~")
        .filter(|&at| unnumbered(&title[..at]).is_empty());
    words.and_then(|at| struck(&title[at..])) == Some(true)
}

/// Whether a heading that has no box says that it is done.
pub fn says_done(text: &str) -> bool {
    static DONE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[✅✓✔☑]|(?i:[(\[](?:done|completed?)[)\]]|(?:^|[—–-] )[*_]*(?:done|completed?)[*_.]*$)|\b(?:DONE|COMPLETED?)\W*$",
        )
    });
    DONE.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_the_same_however_it_is_spelt() {
        for (title, name) in [
            ("Task 3: Bake", Some("3")),
            ("3. Bake", Some("3")),
            ("**#3** Bake", Some("3")),
            ("1.10 Bake", Some("1.10")),
            ("[T020a] Bake", Some("t020a")),
            ("🚀 Phase 2 — Bake", Some("phase 2")),
            ("3 loaves", None),
            ("Tasks", None),
            ("`V2` is gone", None),
        ] {
            assert_eq!(id(title).map(|id| id.name).as_deref(), name, "{title}");
            assert!(name.is_none() || unnumbered(title) == "Bake", "{title}");
        }
    }

    #[test]
    fn a_word_in_a_title_does_not_make_it_a_wish() {
        for title in [
            "Future work",
            "7. Out of Scope",
            "Phase 4: Ship (optional)",
            "Nice-to-have",
            "~~Sync~~",
        ] {
            assert!(section(title) == Section::NotNow, "{title}");
        }
        for title in [
            "Future-proof the API",
            "Optional arguments",
            "Deferred rendering",
            "Backlog",
        ] {
            assert!(section(title) != Section::NotNow, "{title}");
        }
        assert!(is_optional("2.1 (Optional) Add a logo") && is_optional("Add a logo (optional)"));
        assert!(!is_optional("Make the logo optional") && !is_optional("Add `logo` (optional)"));
        assert!(
            is_struck("T004 ~~Use Redis~~ (too slow)") && !is_struck("~~Use Redis~~ Use SQLite")
        );
    }
}
