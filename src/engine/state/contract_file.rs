//! `loop.md`, and enough of its earlier texts to tell what an edit changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Entry, Fault, Progress, Terms, WallKind, WallLine};

/// An editor's buffer may be this many writes old and still be recognised.
const VERSIONS_KEPT: usize = 200;

/// `loop.md`, as far as the engine knows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ContractFile {
    /// The last text that parsed.
    pub text: String,
    /// What the file should say: the pin, and any held edit.
    pub terms: Terms,
    /// Why the present text does not parse. It is never written over.
    pub fault: Option<Fault>,
    /// The person deleted it.
    pub gone: bool,
    /// A turn or a check deleted it, and it is not yet written again.
    pub deleted_while_exposed: bool,
    /// A turn or a check is running, or was when the file was last unread.
    pub exposed: bool,
    /// It stopped parsing while exposed, so mending it vouches for nothing else in it.
    pub broken_while_exposed: bool,
    /// The contract and the task files may lag behind the state.
    pub behind: bool,
    versions: BTreeMap<u64, Version>,
}

/// Enough of a text that the file once held to tell what an edit of it changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub ledger: u32,
    pub round: u32,
    pub wall: Option<WallLine>,
    pub members: usize,
    /// Without the members; `None` where they are those of the version before.
    pub terms: Option<Terms>,
}

impl Version {
    pub fn of(contract: &Contract) -> Self {
        Self {
            ledger: digest(&contract.progress().ledger),
            round: contract.progress().round,
            wall: contract.progress().wall.clone(),
            members: contract.terms().members().len(),
            terms: None,
        }
    }
}

pub fn digest(ledger: &[Entry]) -> u32 {
    crc32fast::hash(&serde_json::to_vec(ledger).unwrap_or_default())
}

impl ContractFile {
    /// A turn or check is over. It may have changed the task files, so they are to be gone over.
    pub fn unexpose(&mut self) {
        self.behind |= std::mem::take(&mut self.exposed);
    }

    pub fn fall_behind(&mut self) {
        self.behind = !self.gone;
    }

    pub fn written(&mut self, text: String) {
        (self.behind, self.deleted_while_exposed) = (false, false);
        if text != self.text
            && let Ok(contract) = Contract::parse(&text)
        {
            self.remember(text, &contract);
        }
    }

    pub fn import(text: String) -> Result<(Self, Progress), Fault> {
        let contract = Contract::parse(&text)?;
        let mut file = Self {
            terms: contract.terms().clone(),
            ..Self::default()
        };
        file.remember(text, &contract);
        Ok((file, contract.progress().clone()))
    }

    pub fn remember(&mut self, text: String, contract: &Contract) {
        let terms = Terms {
            tasks: None,
            ..contract.terms().clone()
        };
        let number = self.versions.keys().next_back().map_or(0, |last| last + 1);
        let version = Version {
            terms: (self.terms_at(number) != Some(&terms)).then_some(terms),
            ..Version::of(contract)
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
    pub fn origin(&self, edited: &Contract) -> Option<(Terms, Version)> {
        let (progress, latest) = (edited.progress(), self.versions.last_key_value()?);
        let ledger = digest(&progress.ledger);
        // With the present ledger, a difference is meant, unless it is a wall that only loopui raises.
        let is_raised =
            |wall: &WallLine| wall.kind() != WallKind::Halted && latest.1.wall.is_none();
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
            // Members that loopui has added since are at the end.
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
