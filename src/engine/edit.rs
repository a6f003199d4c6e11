//! Edits to the contract and the task files. Who made one cannot be known, so *when* decides.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::cause::Wall;
use super::merge::{Trust, merge};
use super::queue::is_reordered;
use super::state::{Version, digest};
use super::{Fact, Phase, State, Step, Stop};
use crate::base::{Result, text};
use crate::contract::{Contract, Entry, Fault, Progress, Terms, is_slug};
use crate::task::{Draft, Place, Task, TaskSet};

impl State {
    /// Whether this text is the contract of another loop, not an edit of this one's.
    pub fn is_succeeded_by(&self, text: &str) -> bool {
        if self.phase == Phase::Done {
            return !self.file.behind;
        }
        if self.is_driving()
            || self.file.deleted_while_exposed
            || text == self.file.text
            || self.holds_anything()
        {
            return false;
        }
        Contract::parse(text).is_ok_and(|contract| {
            if self.trees.now.is_none()
                && self.notes.is_empty()
                && self.sign_offs.for_next_drive.is_empty()
            {
                return true;
            }
            let (terms, progress) = (contract.terms(), contract.progress());
            let unbegun =
                progress.round == 0 && progress.ledger.iter().all(|entry| entry.evidence.is_none());
            let renamed = terms.goal != self.pin.goal || terms.started != self.pin.started;
            let (old, new) = (self.pin.members(), terms.members());
            let other_tasks =
                !old.is_empty() && !new.is_empty() && new.iter().all(|slug| !old.contains(slug));
            let replaced = terms.checks != self.pin.checks || other_tasks;
            unbegun && !self.file.broken_while_exposed && (self.file.gone || (renamed && replaced))
        })
    }

    /// Takes what a person changed of loopui's own lines, and none of what a stale buffer holds.
    fn take_progress(&mut self, edited: &Progress, origin: &Version) {
        if edited.round != origin.round {
            self.progress.round = edited.round;
        }
        if digest(&edited.ledger) != origin.ledger {
            self.progress.ledger.clone_from(&edited.ledger);
            self.drive.checked = false;
        }
        if edited.ledger == self.progress.ledger {
            self.progress.ticked.clone_from(&edited.ticked);
        }
        // Another machine has driven the loop meanwhile.
        if let Some(spent) = edited
            .spent
            .filter(|spent| spent.turns > self.meter.spent.turns)
        {
            (self.progress.spent, self.meter.spent) = (Some(spent), spent);
        }
    }

    /// An editor may still hold the words under `## Tasks` that a task has since been made of.
    fn with_slugs(&self, mut terms: Terms) -> Terms {
        for line in terms.tasks.iter_mut().flatten().filter(|it| !is_slug(it)) {
            let (title, first) = (Draft::from_line(line).title, line.split(' ').next());
            let mut members = self.tasks.members.iter();
            if let Some(task) = members.find(|it| it.title() == title || Some(&*it.slug) == first) {
                line.clone_from(&task.slug);
            }
        }
        terms
    }

    /// The contract as it reads with these terms and the present progress.
    pub fn contract_text(&self, terms: &Terms) -> String {
        let text = &self.file.text;
        Contract::parse(text).map_or_else(
            |_| text.clone(),
            |contract| contract.rewritten(terms, &self.progress),
        )
    }
}

impl Step<'_> {
    pub(super) fn edited(&mut self, text: Option<String>) {
        let file = &mut self.state.file;
        let Some(text) = text else {
            return self.deleted();
        };
        file.gone = false;
        match Contract::parse(&text) {
            Ok(contract) => {
                let suspect =
                    file.broken_while_exposed || file.deleted_while_exposed || file.exposed;
                (file.broken_while_exposed, file.deleted_while_exposed) = (false, false);
                file.fault = None;
                if let Some(origin) = file.origin(&contract) {
                    self.take_edit(&contract, origin, suspect);
                }
                self.state.file.remember(text, &contract);
            }
            Err(fault) => self.faulted(fault),
        }
    }

    pub(super) fn faulted(&mut self, fault: Fault) {
        let file = &mut self.state.file;
        file.broken_while_exposed |= file.exposed;
        let text = format!(
            "loop.md:{}: {}; the last good contract stands",
            fault.line, fault.message
        );
        if file.fault.replace(fault.clone()) != Some(fault) && self.state.is_driving() {
            self.warn(text);
        }
    }

    fn deleted(&mut self) {
        let file = &mut self.state.file;
        (file.fault, file.broken_while_exposed) = (None, false);
        if file.exposed || file.deleted_while_exposed {
            file.deleted_while_exposed = true;
            self.warn("loop.md was deleted while a turn or check ran; it is restored".to_owned());
        } else {
            (file.gone, file.behind) = (true, false);
            self.cut_short(Stop::Abandoned);
        }
    }

    /// An edit that is known to be the person's, though a turn may be running.
    pub(super) fn take_persons_edit(&mut self, before: &str, after: String) -> Result<()> {
        let parse =
            |text: &str| Contract::parse(text).map_err(|fault| fault.in_file("loop.md".as_ref()));
        let (before, contract) = (parse(before)?, parse(&after)?);
        self.take_edit(
            &contract,
            (before.terms().clone(), Version::of(&before)),
            false,
        );
        self.state.file.remember(after, &contract);
        self.person("edited the contract".to_owned());
        Ok(())
    }

    fn take_edit(
        &mut self,
        contract: &Contract,
        (origin, version): (Terms, Version),
        suspect: bool,
    ) {
        let state = &mut *self.state;
        let (written, pinned) = (state.file.terms.clone(), state.pin.clone());
        let [origin, terms] = [origin, contract.terms().clone()].map(|it| state.with_slugs(it));
        merge(&mut state.file.terms, &origin, &terms, Trust::All);
        let trust = if suspect { Trust::Turn } else { Trust::Person };
        merge(&mut state.pin, &written, &state.file.terms, trust);
        if !suspect && is_reordered(origin.members().iter(), terms.members().iter()) {
            state.follow_listed_order();
        }
        if state.pin != state.file.terms && written != state.file.terms {
            self.warn(
                "an edit that loosens loop.md is held; the loop goes on as you approved it"
                    .to_owned(),
            );
        }

        self.repinned(&pinned);

        let edited = contract.progress();
        if !suspect {
            self.state.take_progress(edited, &version);
        }
        match &edited.wall {
            wall if *wall == version.wall || *wall == self.state.progress.wall => {}
            Some(line) => self.halt(Wall::read(line.clone(), &self.state.pin), ""),
            None if suspect => {}
            None => self.clear_wall(),
        }
    }

    /// Brings the rest of the state in line with a pin that was `old`.
    pub(super) fn repinned(&mut self, old: &Terms) {
        let state = &mut *self.state;
        if state.pin.checks != old.checks {
            state.drive.checked = false;
            for check in &old.checks {
                let now = state.pin.check(&check.id);
                // What was learned of one command says nothing of another.
                if now.map(|check| &check.binding) != Some(&check.binding) {
                    state.tracks.remove(&check.id);
                    state.sign_offs.for_this_tree.remove(&check.id);
                    state.progress.ticked.remove(&check.id);
                    let ledger = &mut state.progress.ledger;
                    ledger.retain(|entry| now.is_some() || entry.id != check.id);
                    for entry in ledger.iter_mut().filter(|entry| entry.id == check.id) {
                        let Entry { id, tried, .. } = std::mem::take(entry);
                        *entry = Entry {
                            id,
                            tried,
                            ..Entry::default()
                        };
                    }
                }
            }
        }
        if state.pin.tasks != old.tasks {
            let members: BTreeSet<_> = state.pin.members().iter().collect();
            state
                .tasks
                .members
                .retain(|task| members.contains(&task.slug));
            state.in_hand.take_if(|task| !members.contains(&task.slug));
            state.unfinished.retain(|slug, _| members.contains(slug));
            state.ladder.parked.retain(|it| members.contains(&it.task));
            state.sort_members();
        }
    }

    /// Takes the task files as they stand, but for those that the pin vouches for.
    pub(super) fn tasks_read(&mut self, mut set: TaskSet) {
        let state = &mut *self.state;
        let pinned = state.file.exposed || state.file.behind;
        let known: BTreeMap<&str, &Task> = state
            .tasks
            .members
            .iter()
            .map(|task| (&*task.slug, task))
            .collect();
        let written = LazyCell::new(|| {
            let contract = Contract::parse(&state.file.text);
            contract.map_or(Vec::new(), |it| it.terms().members().to_vec())
        });
        for task in &mut set.members {
            if let Some(&known) = known.get(&*task.slug) {
                let closed = matches!(known.place, Place::Sealed { .. } | Place::Dropped);
                let unwritten = || known.plan.is_some() && !written.contains(&task.slug);
                if pinned || (task.place == Place::Missing && (closed || unwritten())) {
                    task.clone_from(known);
                }
            }
        }
        drop(written);
        set.last_number = set.last_number.max(state.tasks.last_number);
        set.other_active = set.other_active.filter(|_| !state.file.exposed);
        state.tasks = set;
        self.plan_written_tasks();
    }

    pub(super) fn record_decision(&mut self, decision: &str) {
        let decision = format!("{} — {}", self.today(), text::line(decision, 2000));
        self.state
            .amend(|terms| terms.decisions.push(decision.clone()));
        self.log(Fact::Decided { decision });
    }
}
