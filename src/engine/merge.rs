//! Carries an edit of the contract over to another version of it, clause by clause.

use std::collections::BTreeMap;

use crate::check::Check;
use crate::contract::{OnDoubt, Scope, Terms};

/// Which of an edit's changes carry over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    All,
    /// All but those to a clause that is already held, unless they tighten it.
    Person,
    /// Only those that tighten.
    Turn,
}

/// Gives `ours` the changes from `old` to `new` that `trust` allows.
pub fn merge(ours: &mut Terms, old: &Terms, new: &Terms, trust: Trust) {
    let allowed_check = |policy: &Scope, check: &Check| {
        check
            .probe()
            .is_none_or(|probe| policy.safety.command(&probe.command).is_none())
    };
    macro_rules! never_tightened {
        ($($field:ident),*) => {
            $(trust.value(&mut ours.$field, &old.$field, &new.$field, never);)*
        };
    }
    never_tightened!(goal, spec, cap_per, progress_rounds, on_block, polish);
    never_tightened!(task_list, list_reading, task_order, charter, deferred);
    trust.value(&mut ours.started, &old.started, &new.started, |_, _| true);
    trust.value(&mut ours.cap, &old.cap, &new.cap, |ours, new| new < ours);
    let holds = |_: &OnDoubt, new: &OnDoubt| *new == OnDoubt::Hold;
    trust.value(&mut ours.doubts, &old.doubts, &new.doubts, holds);
    trust.value(&mut ours.review, &old.review, &new.review, lower);

    let (budget, was, is) = (&mut ours.budget, &old.budget, &new.budget);
    trust.value(&mut budget.tokens, &was.tokens, &is.tokens, lower);
    trust.value(&mut budget.usd, &was.usd, &is.usd, lower);
    trust.value(&mut budget.time, &was.time, &is.time, lower);
    trust.value(&mut budget.turns, &was.turns, &is.turns, lower);

    let scope = &ours.scope;
    ours.checks = trust.list(
        &ours.checks,
        &old.checks,
        &new.checks,
        |check| &check.id,
        |ours, new| ours.is_none() && new.is_some_and(|check| allowed_check(scope, check)),
    );
    ours.decisions = trust.set(
        &ours.decisions,
        &old.decisions,
        &new.decisions,
        Tighter::Neither,
    );
    let members = match trust {
        // Not even their order is a turn's to change.
        Trust::Turn => ours.members().to_vec(),
        _ => trust.set(
            ours.members(),
            old.members(),
            new.members(),
            Tighter::Neither,
        ),
    };
    let listed = if old.tasks.is_some() == new.tasks.is_some() {
        &ours.tasks
    } else {
        &new.tasks
    };
    ours.tasks = (listed.is_some() || !members.is_empty()).then_some(members);

    let (scope, was, is) = (&mut ours.scope, &old.scope, &new.scope);
    trust.value(&mut scope.notes, &was.notes, &is.notes, never);
    trust.value(&mut scope.paths, &was.paths, &is.paths, |ours, new| {
        !new.is_empty() && (ours.is_empty() || new.iter().all(|path| ours.contains(path)))
    });
    scope.protect = trust.set(&scope.protect, &was.protect, &is.protect, Tighter::More);

    let (safety, was, is) = (&mut scope.safety, &was.safety, &is.safety);
    safety.classes = trust.set(&safety.classes, &was.classes, &is.classes, Tighter::More);
    safety.patterns = trust.set(&safety.patterns, &was.patterns, &is.patterns, Tighter::More);
    safety.allowed = trust.set(&safety.allowed, &was.allowed, &is.allowed, Tighter::Fewer);
}

fn never<T>(_ours: &T, _new: &T) -> bool {
    false
}

/// For a limit that may be absent.
fn lower<T: PartialOrd>(ours: &Option<T>, new: &Option<T>) -> bool {
    new.is_some() && (ours.is_none() || new < ours)
}

/// Which way a set is tightened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tighter {
    More,
    Fewer,
    Neither,
}

impl Trust {
    fn value<T: Clone + PartialEq>(
        self,
        ours: &mut T,
        old: &T,
        new: &T,
        tightens: impl Fn(&T, &T) -> bool,
    ) {
        let trusted = self == Self::All || (self == Self::Person && ours == old);
        if old != new && (trusted || tightens(ours, new)) {
            ours.clone_from(new);
        }
    }

    /// Each item is a clause of its own. The order is `new`'s, and what only `ours` has keeps its place.
    fn list<T: Clone + PartialEq>(
        self,
        ours: &[T],
        old: &[T],
        new: &[T],
        key: fn(&T) -> &String,
        tightens: impl Fn(Option<&T>, Option<&T>) -> bool,
    ) -> Vec<T> {
        if old == new {
            return ours.to_vec();
        }
        if ours == old && self != Self::Turn {
            return new.to_vec();
        }
        let [by_ours, by_old, by_new] = [ours, old, new].map(|items| {
            items
                .iter()
                .map(|item| (key(item), item))
                .collect::<BTreeMap<_, _>>()
        });
        let mut keys: Vec<_> = new.iter().map(key).collect();
        for (place, key) in ours.iter().map(key).enumerate() {
            if !by_new.contains_key(key) {
                keys.insert(place.min(keys.len()), key);
            }
        }
        keys.into_iter()
            .filter_map(|key| {
                let [mut item, old, new] =
                    [&by_ours, &by_old, &by_new].map(|items| items.get(key).copied());
                self.value(&mut item, &old, &new, |&ours, &new| tightens(ours, new));
                item.cloned()
            })
            .collect()
    }

    fn set(self, ours: &[String], old: &[String], new: &[String], tighter: Tighter) -> Vec<String> {
        let tightens = |_: Option<&String>, new: Option<&String>| match new {
            Some(_) => tighter == Tighter::More,
            None => tighter == Tighter::Fewer,
        };
        self.list(ours, old, new, |item| item, tightens)
    }
}
