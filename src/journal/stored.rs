//! Reads a loop: the journal's state, caught up with whatever the files have to say since.

use std::fs;
use std::os::unix::fs::MetadataExt;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::{file, path};
use crate::base::{self, Error, Result, limits};
use crate::contract::Fault;
use crate::engine::{self, Effect, Event, Phase, State};
use crate::project::Project;
use crate::task::{self, Task};

/// Reading writes nothing, so `status` and a supervisor see a loop the same way.
pub struct StoredLoop {
    pub project: Project,
    pub state: Option<State>,
    /// The state comes from the files alone, and no journal is its own yet.
    pub imported: bool,
    /// Why `loop.md` cannot be used as it stands.
    pub fault: Option<Error>,
    /// `loop.md` as last read or written; `None` if it was not there.
    pub seen: Option<String>,
    /// The members as their files last stood.
    pub tasks_on_disk: Vec<Task>,
    /// The same, short of what a turn or a check may have done to them.
    pub tasks_approved: Vec<Task>,
    /// What the engine has asked for since these were last taken.
    pub effects: Vec<Effect>,
}

impl StoredLoop {
    /// The journal alone.
    pub fn open(project: Project) -> Result<Self> {
        let state: Option<State> = file::read(&path(&project))?;
        let file = state.as_ref().map(|state| &state.file);
        let tasks = Vec::from_iter(state.iter().flat_map(|it| it.tasks.members.clone()));
        Ok(Self {
            imported: false,
            fault: file
                .and_then(|file| file.fault.as_ref())
                .map(|fault| fault.in_file(&project.contract())),
            seen: file
                .filter(|file| file.fault.is_none() && !file.gone)
                .map(|file| file.text.clone()),
            tasks_approved: tasks.clone(),
            tasks_on_disk: tasks,
            effects: Vec::new(),
            state,
            project,
        })
    }

    /// The journal and the files, as of one moment, for a process that does not hold the lock.
    pub fn read(project: &Project, supervised: bool) -> Result<Self> {
        if project.archived.is_some() {
            return Self::open(project.clone());
        }
        let stamp = || {
            fs::metadata(path(project))
                .ok()
                .map(|found| (found.ino(), found.len()))
        };
        // The journal is written before the files, so while it stands still they agree with it.
        for _ in 0..5 {
            let before = stamp();
            let mut stored = Self::open(project.clone())?;
            if supervised && stored.state_is(|state| state.file.behind) {
                return Ok(stored);
            }
            let read = stored.read_files(!supervised);
            if !supervised || stamp() == before {
                return read.map(|()| stored);
            }
        }
        Self::open(project.clone())
    }

    /// `alone`: nothing is driving, so a drive that the journal shows has crashed.
    pub fn read_files(&mut self, alone: bool) -> Result<()> {
        self.read_contract();
        let archived = self.seen.is_none() && self.state_is(State::is_unarchived);
        if alone && !archived {
            self.feed(Event::Recovered);
        }
        self.read_tasks()
    }

    pub fn feed(&mut self, event: Event) {
        // Finding the local zone costs more than all else that `status` does.
        let now = match event {
            Event::Order(_) | Event::Finished(_) | Event::Listed(_) => ZonedDateTime::now(),
            _ => Timestamp::now().to_zoned_datetime(TimeZone::UTC),
        };
        if let Some(state) = &mut self.state {
            self.effects.extend(engine::step(state, &now, event));
        }
    }

    /// False if there is no state.
    pub fn state_is(&self, test: impl FnOnce(&State) -> bool) -> bool {
        self.state.as_ref().is_some_and(test)
    }

    /// The state, unless the loop is over or its contract is gone.
    pub fn open_loop(&self) -> Option<&State> {
        self.state
            .as_ref()
            .filter(|state| state.phase != Phase::Done && !state.file.gone)
    }

    pub fn read_contract(&mut self) {
        match base::file::read_text(&self.project.contract(), limits::CONTRACT_BYTES) {
            Ok(text) => self.take_contract(text),
            Err(error) => {
                let hint = error.hint.clone().unwrap_or_default();
                self.feed(Event::Unreadable(Fault {
                    line: 1,
                    message: error.message.clone(),
                    hint,
                }));
                (self.fault, self.seen) = (Some(error), None);
            }
        }
    }

    pub fn take_contract(&mut self, text: Option<String>) {
        let done = self.state_is(|state| state.phase == Phase::Done);
        if text == self.seen && self.fault.is_none() && !done {
            return;
        }
        let path = self.project.contract();
        self.seen.clone_from(&text);
        self.fault = None;
        let is_new = |text: &String| {
            self.state
                .as_ref()
                .is_none_or(|state| state.is_succeeded_by(text))
        };
        if let Some(text) = text.clone().filter(is_new) {
            let imported =
                State::import(text).map_err(|fault| self.fault = Some(fault.in_file(&path)));
            (self.state, self.imported) = (imported.ok(), true);
        } else if !done {
            self.feed(Event::Edited(text));
            let fault = self
                .state
                .as_ref()
                .and_then(|state| state.file.fault.as_ref());
            self.fault = fault.map(|fault| fault.in_file(&path));
        }
    }

    /// Whether the pin has members whose files were never read.
    pub fn lacks_tasks(&self) -> bool {
        self.open_loop()
            .is_some_and(|state| state.pin.members().len() > state.tasks.members.len())
    }

    pub fn read_tasks(&mut self) -> Result<()> {
        if let Some(state) = self.open_loop() {
            let set = task::read(&self.project, state.pin.members())?;
            if !state.file.exposed && !state.file.behind {
                self.tasks_approved.clone_from(&set.members);
            }
            self.tasks_on_disk.clone_from(&set.members);
            self.feed(Event::TasksRead(set));
        }
        Ok(())
    }
}
