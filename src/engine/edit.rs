//! Edits to the contract and the task files. Who made one cannot be known, so *when* decides.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::merge::{Trust, merge};
use super::{Fact, State, Step, Stop};
use crate::contract::{Contract, Entry, Fault, Progress, Terms, Wall, WallKind};
use crate::task::{Draft, Place, Shelf, Task};

/// An editor's buffer may be this many writes old and still be recognised.
const VERSIONS_KEPT: usize = 200;

/// `loop.md`, as far as the engine knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// The last text that parsed.
    pub text: String,
    /// What the file should say: the pin, and any held edit.
    pub terms: Terms,
    /// Why the present text does not parse. It is never written over.
    pub fault: Option<Fault>,
    /// The person deleted it.
    pub gone: bool,
    /// A turn or a check deleted it, and it is not yet written again.
    #[serde(default)]
    owed: bool,
    /// A turn or a check is running, or was when the file was last unread.
    pub exposed: bool,
    /// It stopped parsing while exposed, so mending it vouches for nothing else in it.
    tainted: bool,
    /// The contract and the task files may lag behind the state.
    pub behind: bool,
    versions: BTreeMap<u64, Version>,
}

/// Enough of a text that the file once held to tell what an edit of it changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Version {
    ledger: u32,
    round: u32,
    wall: Option<Wall>,
    members: usize,
    /// Without the members; `None` where they are those of the version before.
    terms: Option<Terms>,
}

fn digest(ledger: &[Entry]) -> u32 {
    crc32fast::hash(&serde_json::to_vec(ledger).unwrap_or_default())
}

impl File {
    /// A turn or check is over. It may have changed the task files, so they are to be gone over.
    pub(super) fn unexpose(&mut self) {
        self.behind |= std::mem::take(&mut self.exposed);
    }

    pub(super) fn import(text: String) -> Result<(Self, Progress), Fault> {
        let contract = Contract::parse(&text)?;
        let mut file = Self {
            text: String::new(),
            terms: contract.terms().clone(),
            fault: None,
            gone: false,
            owed: false,
            exposed: false,
            tainted: false,
            behind: false,
            versions: BTreeMap::new(),
        };
        file.remember(text, &contract);
        Ok((file, contract.progress().clone()))
    }

    fn remember(&mut self, text: String, contract: &Contract) {
        let terms = Terms {
            tasks: None,
            ..contract.terms().clone()
        };
        let number = self.versions.keys().next_back().map_or(0, |last| last + 1);
        let version = Version {
            ledger: digest(&contract.progress().ledger),
            round: contract.progress().round,
            wall: contract.progress().wall.clone(),
            members: contract.terms().members().len(),
            terms: (self.terms_at(number) != Some(&terms)).then_some(terms),
        };
        self.text = text;
        self.versions.insert(number, version);
        if self.versions.len() > VERSIONS_KEPT
            && let Some((_, oldest)) = self.versions.pop_first()
            && let Some(mut next) = self.versions.first_entry()
            && next.get().terms.is_none()
        {
            next.get_mut().terms = oldest.terms;
        }
    }

    fn terms_at(&self, number: u64) -> Option<&Terms> {
        self.versions
            .range(..=number)
            .rev()
            .find_map(|(_, version)| version.terms.as_ref())
    }

    /// The version that an edit began from: one with the same ledger, since people seldom touch
    /// that and every step of a drive does. Failing that, the latest of all.
    fn origin(&self, edited: &Contract) -> Option<(Terms, Version)> {
        let (progress, latest) = (edited.progress(), self.versions.last_key_value()?);
        let ledger = digest(&progress.ledger);
        // With the present ledger, a difference is meant, unless it is a wall that only loopui raises.
        let is_raised = |wall: &Wall| wall.kind() != WallKind::Halted && latest.1.wall.is_none();
        let is_stale = latest.1.ledger != ledger || progress.wall.as_ref().is_some_and(is_raised);
        let likeness = |&(&number, version): &(&u64, &Version)| {
            let decisions = self.terms_at(number).map(|terms| &terms.decisions);
            (
                version.wall == progress.wall,
                version.round == progress.round,
                decisions == Some(&edited.terms().decisions),
            )
        };
        let alike = self
            .versions
            .iter()
            .filter(|(_, version)| is_stale && version.ledger == ledger);
        let (&number, version) = alike.max_by_key(likeness).unwrap_or(latest);
        let mut terms = Contract::parse(&self.text).ok()?.terms().clone();
        if number != *latest.0 {
            // loopui only ever appends members.
            terms
                .tasks
                .iter_mut()
                .for_each(|members| members.truncate(version.members));
            terms = Terms {
                tasks: terms.tasks,
                ..self.terms_at(number)?.clone()
            };
        }
        Some((terms, version.clone()))
    }
}

impl State {
    /// Whether this text is the contract of another loop, not an edit of this one's.
    pub fn is_succeeded_by(&self, text: &str) -> bool {
        if self.phase == super::Phase::Done {
            return !self.file.behind;
        }
        if self.is_driving() || self.file.owed || text == self.file.text || self.holds_anything() {
            return false;
        }
        Contract::parse(text).is_ok_and(|contract| {
            if self.tree.is_none() && self.notes.is_empty() && self.signing.is_empty() {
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
            unbegun && !self.file.tainted && (self.file.gone || (renamed && replaced))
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
                let suspect = file.tainted || file.owed || file.exposed;
                (file.tainted, file.owed) = (false, false);
                file.fault = None;
                self.take_edit(&contract, suspect);
                self.state.file.remember(text, &contract);
            }
            Err(fault) => self.faulted(fault),
        }
    }

    pub(super) fn faulted(&mut self, fault: Fault) {
        let file = &mut self.state.file;
        file.tainted |= file.exposed;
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
        (file.fault, file.tainted) = (None, false);
        if file.exposed || file.owed {
            file.owed = true;
            self.warn("loop.md was deleted while a turn or check ran; it is restored".to_owned());
        } else {
            file.gone = true;
            self.cut_short(Stop::Abandoned);
        }
    }

    fn take_edit(&mut self, contract: &Contract, suspect: bool) {
        let Some((origin, version)) = self.state.file.origin(contract) else {
            return;
        };
        let state = &mut *self.state;
        let (written, pinned) = (state.file.terms.clone(), state.pin.clone());
        merge(&mut state.file.terms, &origin, contract.terms(), Trust::All);
        let trust = if suspect { Trust::Turn } else { Trust::Person };
        merge(&mut state.pin, &written, &state.file.terms, trust);
        if state.pin != state.file.terms && written != state.file.terms {
            self.warn(
                "an edit that loosens loop.md is held; the loop goes on under the pin".to_owned(),
            );
        }

        self.repinned(&pinned);

        let edited = contract.progress();
        if !suspect {
            self.state.take_progress(edited, &version);
        }
        match &edited.wall {
            wall if *wall == version.wall || *wall == self.state.progress.wall => {}
            Some(wall) => self.halt(wall.clone()),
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
                    let kept = now.is_some();
                    state.tracks.remove(&check.id);
                    state.signed.remove(&check.id);
                    state.progress.ticked.remove(&check.id);
                    state
                        .progress
                        .ledger
                        .retain(|entry| kept || entry.id != check.id);
                    for entry in state
                        .progress
                        .ledger
                        .iter_mut()
                        .filter(|entry| entry.id == check.id)
                    {
                        *entry = Entry {
                            id: entry.id.clone(),
                            tried: entry.tried.clone(),
                            ..Entry::default()
                        };
                    }
                }
            }
        }
        if state.pin.tasks != old.tasks {
            let members: std::collections::BTreeSet<_> = state.pin.members().iter().collect();
            state
                .shelf
                .members
                .retain(|task| members.contains(&task.slug));
        }
    }

    pub(super) fn projected(&mut self, text: String) {
        let file = &mut self.state.file;
        (file.behind, file.owed) = (false, false);
        if text != file.text
            && let Ok(contract) = Contract::parse(&text)
        {
            file.remember(text, &contract);
        }
    }

    /// Takes the task files as they stand, but for those that the pin vouches for.
    pub(super) fn shelved(&mut self, mut shelf: Shelf) {
        let state = &mut *self.state;
        let pinned = state.file.exposed || state.file.behind;
        let known: BTreeMap<&str, &Task> = state
            .shelf
            .members
            .iter()
            .map(|task| (&*task.slug, task))
            .collect();
        for task in &mut shelf.members {
            if let Some(&known) = known.get(&*task.slug) {
                let closed = matches!(known.place, Place::Sealed { .. } | Place::Dropped);
                if pinned || (closed && task.place == Place::Missing) {
                    task.clone_from(known);
                }
            }
        }
        shelf.last_number = shelf.last_number.max(state.shelf.last_number);
        shelf.intruder = shelf.intruder.filter(|_| !state.file.exposed);
        state.shelf = shelf;
    }

    pub(super) fn listed(&mut self, mut items: Vec<Draft>) {
        let declined = &self.state.declined_items;
        items.retain(|item| {
            !item
                .list_item
                .as_ref()
                .is_some_and(|name| declined.contains(name))
        });
        self.state.new_items = items;
    }

    pub(super) fn record_decision(&mut self, decision: &str) {
        let decision = format!(
            "{} — {}",
            self.today(),
            crate::base::text::line(decision, 2000)
        );
        self.state
            .amend(|terms| terms.decisions.push(decision.clone()));
        self.log(Fact::Decided { decision });
    }
}
