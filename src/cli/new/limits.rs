//! The flags that bound a new loop.

use std::time::Duration;

use crate::contract::{OnDoubt, Severity, Terms, amount, patterns};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Limits {
    /// How many rounds in a row may gain nothing [default: 3; for improve, 10]
    #[arg(long, value_name = "N")]
    cap: Option<u32>,
    /// How many times a gain may start the count afresh [default: 40, or none with --cap]
    #[arg(long, value_name = "N")]
    progress_rounds: Option<u32>,
    /// The only paths that the agent may change, from the project's root, with commas between
    #[arg(long, value_name = "GLOBS")]
    paths: Vec<String>,
    /// Files that the agent must not change, or one key of one: package.json#scripts.test
    #[arg(long, value_name = "GLOBS")]
    protect: Vec<String>,
    /// Once the checks pass, review the work and fix findings of this severity or worse
    #[arg(long, value_name = "SEVERITY", value_parser = reading(Severity::named, "minor, important or critical"))]
    review: Option<Severity>,
    /// Whether a doubt about a green check holds the task back, or is only reported
    #[arg(long, value_name = "MODE", default_value = "hold", value_parser = reading(OnDoubt::named, "hold or report"))]
    doubts: OnDoubt,
    /// Stop after this many tokens
    #[arg(long, value_name = "N", value_parser = reading(amount::tokens, "a number such as 500000 or 2M"))]
    budget_tokens: Option<u64>,
    /// Stop after this many dollars
    #[arg(long, value_name = "USD", value_parser = reading(amount::dollars, "an amount such as 7.50"))]
    budget_usd: Option<f64>,
    /// Stop after driving this long
    #[arg(long, value_name = "TIME", value_parser = reading(amount::time, "a time such as 8h or 90m"))]
    budget_time: Option<Duration>,
    /// Stop after this many turns [default for a list: 5 for each item, and 10 more than the progress rounds]
    #[arg(long, value_name = "N")]
    budget_turns: Option<u32>,
}

fn reading<T>(
    read: fn(&str) -> Option<T>,
    wanted: &'static str,
) -> impl Fn(&str) -> Result<T, String> + Clone + use<T> {
    move |value| read(value).ok_or_else(|| format!("it takes {wanted}"))
}

impl Limits {
    pub fn apply(&self, project: &Project, terms: &mut Terms) {
        let root = format!("{}/", project.root.display());
        let paths = |lists: &[String]| {
            // A path with spaces lost its quotes to the shell, so there only commas divide.
            let paths = lists.iter().flat_map(|list| {
                patterns::read(list).unwrap_or_else(|_| {
                    list.split(',').map(|path| path.trim().to_owned()).collect()
                })
            });
            paths
                .map(|path| path.strip_prefix(&root).unwrap_or(&path).to_owned())
                .collect::<Vec<_>>()
        };
        terms.scope.paths.extend(paths(&self.paths));
        terms.scope.protect.extend(paths(&self.protect));
        terms.doubts = self.doubts;
        let is_improving = terms.measure().is_some();
        let usual = (self.cap.is_none() || is_improving).then_some(Terms::PROGRESS_ROUNDS);
        terms.progress_rounds = self.progress_rounds.or(usual);
        terms.cap = (self.cap.or(is_improving.then_some(Terms::IMPROVE_CAP))).unwrap_or(terms.cap);
        terms.review = self.review.or(terms.review);
        let budget = &mut terms.budget;
        budget.tokens = self.budget_tokens.or(budget.tokens);
        budget.usd = self.budget_usd.or(budget.usd);
        budget.time = self.budget_time.or(budget.time);
        budget.turns = self.budget_turns.or(budget.turns);
    }
}
