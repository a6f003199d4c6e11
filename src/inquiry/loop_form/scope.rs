//! The bounds of the loop: scope, protected files, always-halt actions, cap and budget.

use std::path::{Component, Path};

use strum::VariantArray;

use super::LoopForm;
use crate::contract::{Severity, Terms, amount, patterns};
use crate::inquiry::draft::ReviewGate;
use crate::inquiry::fields::Fields;
use crate::inquiry::page::FormPage;
use crate::inquiry::state::PageKey;
use crate::keys::FormAction;
use crate::paint::Field;
use crate::shell::safety::CLASSES;

#[derive(Clone, Copy, PartialEq, Eq, VariantArray)]
pub enum Setting {
    Paths,
    Protect,
    Classes,
    Commands,
    Cap,
    Turns,
    Time,
    Tokens,
    Dollars,
    Review,
}

impl Setting {
    /// Its label, what an empty value means, and its help.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Paths => (
                "May change",
                "anything",
                "A change outside these stops the loop. Such as: src/**, tests/**",
            ),
            Self::Protect => (
                "Protected",
                "nothing",
                "Put back if the agent changes them; new files are free. Globs, or package.json#scripts.test",
            ),
            Self::Classes => (
                "Halt on",
                "nothing",
                "Kinds of action that always stop the loop for you.",
            ),
            Self::Commands => (
                "Also halt on",
                "nothing",
                "Commands of your own, such as: make reset-db",
            ),
            Self::Cap => (
                "Replan cap",
                "the default",
                "How many new plans in a row may gain nothing. A gain starts the count afresh.",
            ),
            Self::Turns => ("Turns", "no limit", "The budget in turns of the agent."),
            Self::Time => ("Time", "no limit", "The budget in time, such as: 8h"),
            Self::Tokens => ("Tokens", "no limit", "The budget in tokens, such as: 2M"),
            Self::Dollars => (
                "Dollars",
                "no limit",
                "The budget in US dollars, such as: 25",
            ),
            Self::Review => (
                "Review",
                "none",
                "Once all is green, a second turn reviews the work. Faults this grave are mended first: critical, important or minor.",
            ),
        }
    }

    fn value(self, terms: &Terms) -> String {
        let (scope, budget) = (&terms.scope, &terms.budget);
        match self {
            Self::Paths => Some(patterns::write(&scope.paths)),
            Self::Protect => Some(patterns::write(&scope.protect)),
            Self::Classes => Some(scope.safety.classes.join(", ")),
            Self::Commands => Some(scope.safety.patterns.join(", ")),
            Self::Cap => Some(terms.cap.to_string()),
            Self::Turns => budget.turns.map(|turns| turns.to_string()),
            Self::Time => budget.time.map(amount::write_time),
            Self::Tokens => budget.tokens.map(|tokens| tokens.to_string()),
            Self::Review => terms.review.map(|floor| floor.name().to_owned()),
            Self::Dollars => budget.usd.map(|usd| usd.to_string()),
        }
        .unwrap_or_default()
    }
}

impl LoopForm {
    pub(super) fn scope_keys(&self) -> Vec<PageKey> {
        let mut keys = vec![
            PageKey::new(FormAction::Next, "next"),
            PageKey::new(FormAction::Edit, "edit"),
            PageKey::quiet(FormAction::Toggle, "edit"),
        ];
        if !self.free_suites().is_empty() {
            keys.push(PageKey::new(FormAction::Yes, "protect the tests"));
        } else if self.suites().next().is_some() {
            keys.push(PageKey::new(FormAction::Yes, "free the tests"));
        }
        keys
    }

    pub(super) fn scope_act(&mut self, action: FormAction) {
        if action == FormAction::Next {
            return self.begin_tasks();
        }
        if action == FormAction::Yes {
            return self.toggle_suites();
        }
        let setting = Setting::VARIANTS[self.viewport.selected];
        let (label, empty, _) = setting.words();
        let field = Field::new(label, &setting.value(&self.draft.terms()), empty);
        self.edit_item(self.viewport.selected, Fields::new([field]));
    }

    pub(super) fn keep_setting(&mut self, item: usize) {
        match self.set(Setting::VARIANTS[item], &self.fields.text(0)) {
            Ok(()) => self.close_item(),
            Err(why) => self.state.say(why),
        }
    }

    fn set(&mut self, setting: Setting, typed: &str) -> Result<(), String> {
        let builder = self
            .state
            .info
            .as_ref()
            .and_then(|info| info.builder.as_ref().ok());
        if let Some(builder) = builder.filter(|_| !typed.is_empty())
            && setting == Setting::Dollars
            && !builder.measures_cost
        {
            return Err(format!(
                "{} does not report this. Set a budget in turns or time.",
                builder.name
            ));
        }
        let draft = &mut self.draft;
        match setting {
            Setting::Paths => draft.scope.paths = read_paths(typed)?,
            Setting::Protect => {
                (draft.scope.protect, draft.protect_is_set) = (read_paths(typed)?, true)
            }
            Setting::Classes => draft.scope.safety.classes = classes(typed)?,
            Setting::Commands => draft.scope.safety.patterns = items(typed),
            Setting::Cap => draft.cap = optional(typed, count, "5")?,
            Setting::Review if typed == "none" => draft.review = ReviewGate(None),
            Setting::Review => {
                draft.review = ReviewGate(optional(typed, Severity::named, "important, or none")?)
            }
            Setting::Turns => draft.budget.turns = optional(typed, count, "40")?,
            Setting::Time => draft.budget.time = optional(typed, amount::time, "8h")?,
            Setting::Tokens => draft.budget.tokens = optional(typed, amount::tokens, "2M")?,
            Setting::Dollars => draft.budget.usd = optional(typed, amount::dollars, "7.50")?,
        }
        Ok(())
    }

    pub(super) fn write_scope(&self, page: &mut FormPage<'_>) {
        let theme = page.theme;
        let selected = Setting::VARIANTS[self.viewport.selected];
        let help = match selected {
            Setting::Cap if self.draft.improves() => {
                "The loop ends after this many experiments in a row that are not kept."
            }
            _ => selected.words().2,
        };
        page.ask("Within what bounds may it work?", help);
        let terms = self.draft.terms();
        for &setting in Setting::VARIANTS {
            let (label, empty, _) = setting.words();
            let label = format!("{label:<12}");
            match setting.value(&terms).as_str() {
                "" => page.item(&label, theme.text, empty, theme.dim),
                value => page.item(&label, theme.text, value, theme.accent),
            };
            if setting == Setting::Protect {
                self.write_protection(page);
            }
        }
    }
}

/// Splits a list of commands or words at commas and line ends, but not within braces.
fn items(typed: &str) -> Vec<String> {
    let mut depth = 0_u32;
    let parts = typed.split(|c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == '\n' || (matches!(c, ',' | '·') && depth == 0)
    });
    parts
        .map(|part| part.trim().trim_matches('`'))
        .filter(|part| !part.is_empty())
        .map(String::from)
        .collect()
}

/// Reads a list as the contract's own lines are read.
pub(super) fn read_paths(typed: &str) -> Result<Vec<String>, String> {
    let patterns = patterns::read(typed)
        .map_err(|item| format!("Put commas between them, or quotes around `{item}`."))?;
    match patterns.iter().find(|pattern| leaves_project(pattern)) {
        Some(pattern) => Err(format!("{pattern} is not a path from the project's root.")),
        None => Ok(patterns),
    }
}

pub(super) fn leaves_project(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    path.starts_with('~')
        || parts.any(|part| matches!(part, Component::RootDir | Component::ParentDir))
}

/// A typing error must not turn a class off unnoticed.
fn classes(typed: &str) -> Result<Vec<String>, String> {
    let classes = items(&typed.to_lowercase().replace(' ', ","));
    match classes
        .iter()
        .find(|class| !CLASSES.contains(&class.as_str()))
    {
        Some(class) => Err(format!("{class} is none of: {}.", CLASSES.join(", "))),
        None => Ok(classes),
    }
}

/// Nothing typed is no amount.
fn optional<T>(
    typed: &str,
    read: impl Fn(&str) -> Option<T>,
    such_as: &str,
) -> Result<Option<T>, String> {
    match typed {
        "" => Ok(None),
        _ => read(typed)
            .map(Some)
            .ok_or_else(|| format!("That cannot be read. Type something like {such_as}.")),
    }
}

fn count(typed: &str) -> Option<u32> {
    amount::whole(typed)?.try_into().ok()
}
