//! Writes a transition down: the journal first, then the files that are projections of it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use crate::archive;
use crate::base::{At, Env, Result, file, limits};
use crate::engine::{Effect, Event, Fact, Phase, State};
use crate::journal::{self, Durability, Journal, StoredLoop};
use crate::project::Project;
use crate::report::{self, Query};
use crate::status::Status;
use crate::task::{self, Listing};
use crate::{contract, import};

/// Some editors save by moving the file away and writing it anew.
const EDITOR_GAP: Duration = Duration::from_millis(100);
/// After losing this many races with an editor, the file stays behind until its next change.
const RACES: usize = 3;

pub struct Recorder {
    pub stored: StoredLoop,
    journal: Journal,
}

impl Recorder {
    /// Waits out whatever a dead supervisor left running, and then reads the loop.
    pub fn open(project: &Project) -> Result<Self> {
        let mut stored = StoredLoop::open(project.clone())?;
        if stored.state_is(State::is_driving) {
            crate::keeper::wait_for_earlier(&project.keeper_lock())?;
        }
        stored.read_files(true)?;
        Ok(Self {
            stored,
            journal: Journal::at(journal::path(project)),
        })
    }

    /// During a turn or the checks only the contract matters, and most events are echoes of
    /// loopui's own writes.
    pub fn may_have_news(&self) -> bool {
        let stored = &self.stored;
        let busy = stored.state_is(|state| state.file.exposed && !state.file.behind);
        !busy
            || file::read_text(&stored.project.contract(), limits::CONTRACT_BYTES).as_ref()
                != Ok(&stored.seen)
    }

    /// File events are hints, so this also comes before every decision.
    pub fn catch_up(&mut self) -> Result<()> {
        let stored = &mut self.stored;
        // `loopui new` has cleared the way for another loop.
        let idle = !stored.state_is(State::is_driving);
        if idle && !stored.imported && !journal::path(&stored.project).exists() {
            *self = Self::open(&stored.project)?;
            return Ok(());
        }
        if stored.open_loop().is_some()
            && stored.seen.is_some()
            && !stored.project.contract().exists()
        {
            std::thread::sleep(EDITOR_GAP);
        }
        stored.read_contract();
        let waiting = stored.state_is(|state| matches!(state.phase, Phase::Waiting { .. }));
        if idle || waiting || stored.seen.is_none() || stored.lacks_tasks() {
            stored.read_tasks()?;
        }
        self.read_list(Event::Listed);
        Ok(())
    }

    fn read_list(&mut self, event: fn(Result<Listing>) -> Event) {
        let stored = &mut self.stored;
        if let Some(state) = stored.open_loop()
            && let Some(name) = &state.pin.task_list
        {
            let (tasks, seen) = (&state.tasks.members, state.list_items.seen.as_deref());
            let reading = &state.pin.list_reading;
            let listing = import::listing(
                &stored.project,
                name,
                reading,
                tasks,
                seen.unwrap_or_default(),
            );
            stored.feed(event(listing));
        }
    }

    /// Makes an imported loop the journal's own, in place of any before it.
    pub fn adopt(&mut self) -> Result<()> {
        if self.stored.imported {
            archive::take_over(&self.stored.project, &Env::current())?;
            self.journal.fold();
            self.stored.imported = false;
        }
        Ok(())
    }

    pub fn commit(&mut self, env: &Env) -> Result<()> {
        if self.stored.imported {
            return Ok(());
        }
        for _ in 0..RACES {
            if self.stored.lacks_tasks() {
                // What this step has done to the other tasks is not in their files yet.
                self.stored.feed(Event::FilesDiffer);
                self.stored.read_tasks()?;
            }
            let Some(text) = self.record()? else {
                return Ok(());
            };
            // Git took the files away with their branch, and would not switch back over new ones.
            if self.stored.seen.is_none() && self.stored.project.has_left_its_branch() {
                return Ok(());
            }
            self.write_tasks()?;
            self.write_mirrors();
            if let Some(text) = self.write_contract(text, env)? {
                self.stored.feed(Event::FilesWritten(text));
                // From here on, what differs from the list as it now stands is the person's edit.
                if self.stored.open_loop().is_some_and(State::is_at_rest) {
                    self.read_list(Event::ListWritten);
                }
                return self.journal.record(&self.stored.state, Durability::Lazy);
            }
        }
        self.record().map(drop)
    }

    /// Journals the state. Returns the contract's text if any file now lags behind.
    fn record(&mut self) -> Result<Option<String>> {
        let stored = &mut self.stored;
        let Some(state) = &stored.state else {
            return Ok(None);
        };
        let text = state.contract_text(&state.file.terms);
        let text_differs = stored.fault.is_none() && stored.seen.as_ref() != Some(&text);
        if stored.open_loop().is_some()
            && (text_differs || state.tasks.members != stored.tasks_on_disk)
        {
            stored.feed(Event::FilesDiffer);
        }
        self.journal.record(&stored.state, Durability::Synced)?;
        if stored
            .effects
            .iter()
            .any(|it| matches!(it, Effect::Stop(_)))
        {
            self.journal.fold();
        }
        Ok(stored.state_is(|it| it.file.behind).then_some(text))
    }

    fn write_tasks(&mut self) -> Result<()> {
        let stored = &mut self.stored;
        let Some(state) = &stored.state else {
            return Ok(());
        };
        let [approved, on_disk] = [&stored.tasks_approved, &stored.tasks_on_disk]
            .map(|tasks| BTreeMap::from_iter(tasks.iter().map(|task| (&task.slug, task))));
        let mut due = Vec::new();
        for task in &state.tasks.members {
            if let Some(old) = approved.get(&task.slug) {
                task::revise(&stored.project, old, task)?;
            }
            if task.is_open()
                || on_disk
                    .get(&task.slug)
                    .is_none_or(|old| old.place != task.place)
            {
                due.push(task);
            }
        }
        for text in task::write(&stored.project, &due)? {
            stored.effects.push(Effect::Log(Fact::Warning { text }));
        }
        stored.tasks_on_disk.clone_from(&state.tasks.members);
        stored.tasks_approved.clone_from(&state.tasks.members);
        Ok(())
    }

    fn write_mirrors(&mut self) {
        let stored = &mut self.stored;
        // What changes in them while a turn or check runs is taken for its doing.
        let starts_job = (stored.effects.iter()).any(|effect| matches!(effect, Effect::Run(_)));
        let is_due =
            |state: &State| !state.pin.mirrors().is_empty() && (starts_job || !state.file.exposed);
        if stored.state_is(is_due)
            && let Err(error) = import::mirror(&stored.project, &Status::of(stored))
        {
            stored.effects.push(Effect::Log(Fact::Warning {
                text: error.message,
            }));
        }
    }

    /// Returns the text that the file holds, or `None` if an edit raced with the write. That edit
    /// is then merged, and its prose is what the next write keeps.
    fn write_contract(&mut self, text: String, env: &Env) -> Result<Option<String>> {
        let stored = &mut self.stored;
        if stored.state_is(|state| state.phase == Phase::Done) {
            close(stored, &text, env)?;
            return Ok(Some(text));
        }
        if stored.fault.is_some() {
            return Ok(stored.state.as_ref().map(|state| state.file.text.clone()));
        }
        if stored.seen.as_ref() == Some(&text) {
            return Ok(Some(text));
        }
        let path = stored.project.contract();
        let Some(displaced) =
            contract::replace(&path, stored.seen.as_deref().unwrap_or_default(), &text)?
        else {
            stored.seen = Some(text.clone());
            return Ok(Some(text));
        };
        stored.take_contract(Some(displaced));
        Ok(None)
    }
}

/// Saves the report and the contract of a loop that has met its goal, and deletes `loop.md`.
fn close(stored: &mut StoredLoop, text: &str, env: &Env) -> Result<()> {
    let (project, mut status) = (&stored.project, Status::of(stored));
    status.compare_files(project, env);
    let folder = archive::folder(project);
    let report = report::lookup(project, env, &status, &Query::Report);
    file::write(
        &folder.join("report.txt"),
        report.unwrap_or_else(|error| error.message),
    )?;
    file::write(&folder.join("loop.md"), text)?;
    let path = project.contract();
    let is_unseen = |found: &Vec<u8>| stored.state_is(|it| found != it.file.text.as_bytes());
    if let Some(edited) = fs::read(&path).ok().filter(is_unseen) {
        file::write(&folder.join("loop.edited.md"), edited)?;
    }
    stored.seen = None;
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.at("remove", &path),
    }
}
