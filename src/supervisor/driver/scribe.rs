//! Writes a transition down: the journal first, then the files that are projections of it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use crate::base::{At, Env, Result, file, limits};
use crate::engine::{Effect, Event, Fact, Phase, State};
use crate::journal::{self, Books, Durability, Journal};
use crate::project::Project;
use crate::report::{self, Query};
use crate::status::Status;
use crate::task::{self, Place, Task};
use crate::{contract, import};

/// Some editors save by moving the file away and writing it anew.
const EDITOR_GAP: Duration = Duration::from_millis(100);
/// After losing this many races with an editor, the file stays behind until its next change.
const RACES: usize = 3;

pub struct Scribe {
    pub books: Books,
    journal: Journal,
}

impl Scribe {
    /// Waits out whatever a dead supervisor left running, and then reads the loop.
    pub fn open(project: &Project) -> Result<Self> {
        let mut books = Books::open(project.clone())?;
        if books.state.as_ref().is_some_and(State::is_driving) {
            crate::keeper::wait_for_earlier(&project.keeper_lock())?;
        }
        books.read_files(true)?;
        Ok(Self {
            books,
            journal: Journal::at(journal::path(project)),
        })
    }

    /// During a turn or the checks only the contract matters, and most events are echoes of
    /// loopui's own writes.
    pub fn may_have_news(&self) -> bool {
        let books = &self.books;
        let busy = books
            .state
            .as_ref()
            .is_some_and(|state| state.file.exposed && !state.file.behind);
        !busy
            || file::read_text(&books.project.contract(), limits::CONTRACT_BYTES).as_ref()
                != Ok(&books.seen)
    }

    /// File events are hints, so this also comes before every decision.
    pub fn catch_up(&mut self) -> Result<()> {
        let books = &mut self.books;
        // `loopui new` has cleared the way for another loop.
        let idle = !books.state.as_ref().is_some_and(State::is_driving);
        if idle && !books.imported && !journal::path(&books.project).exists() {
            *self = Self::open(&books.project)?;
            return Ok(());
        }
        if books.open_loop().is_some() && books.seen.is_some() && !books.project.contract().exists()
        {
            std::thread::sleep(EDITOR_GAP);
        }
        books.read_contract();
        let waiting = books
            .state
            .as_ref()
            .is_some_and(|state| matches!(state.phase, Phase::Waiting { .. }));
        if idle || waiting || books.seen.is_none() || books.lacks_tasks() {
            books.read_tasks()?;
        }
        if let Some(state) = books
            .open_loop()
            .filter(|state| state.pin.task_list.is_some())
        {
            // A list that cannot be read has gained nothing, and the mirror warns of it.
            let items = import::growth(&books.project, &state.pin, &state.shelf.members);
            books.feed(Event::Listed(items.unwrap_or_default()));
        }
        Ok(())
    }

    /// Makes an imported loop the journal's own, in place of any before it.
    pub fn adopt(&mut self) -> Result<()> {
        if self.books.imported {
            journal::reset(&self.books.project)?;
            self.journal.fold();
            self.books.imported = false;
        }
        Ok(())
    }

    pub fn commit(&mut self, env: &Env) -> Result<()> {
        if self.books.imported {
            return Ok(());
        }
        for _ in 0..RACES {
            if self.books.lacks_tasks() {
                self.books.read_tasks()?;
            }
            let Some(text) = self.record()? else {
                return Ok(());
            };
            // Git took the files away with their branch, and would not switch back over new ones.
            if self.books.seen.is_none() && self.books.project.has_left_its_branch() {
                return Ok(());
            }
            self.write_tasks()?;
            self.write_mirrors();
            if let Some(text) = self.write_contract(text, env)? {
                self.books.feed(Event::Projected(text));
                return self.journal.record(&self.books.state, Durability::Lazy);
            }
        }
        self.record().map(drop)
    }

    /// Journals the state. Returns the contract's text if any file now lags behind.
    fn record(&mut self) -> Result<Option<String>> {
        let books = &mut self.books;
        let Some(state) = &mut books.state else {
            return Ok(None);
        };
        let text = state.contract_text(&state.file.terms);
        let stops = books
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Stop(_)));
        let open = state.phase != Phase::Done && !state.file.gone;
        let text_lags = books.fault.is_none() && books.seen.as_ref() != Some(&text);
        state.file.behind |= stops || (open && (text_lags || state.shelf.members != books.shelved));
        state.file.behind &= !state.file.gone;
        self.journal.record(state, Durability::Synced)?;
        if stops {
            self.journal.fold();
        }
        Ok(state.file.behind.then_some(text))
    }

    fn write_tasks(&mut self) -> Result<()> {
        let books = &mut self.books;
        let Some(state) = &books.state else {
            return Ok(());
        };
        let places: BTreeMap<_, _> = books
            .shelved
            .iter()
            .map(|task| (&task.slug, &task.place))
            .collect();
        let is_open = |task: &Task| matches!(task.place, Place::Backlog | Place::Active);
        let due = |task: &&Task| is_open(task) || places.get(&task.slug) != Some(&&task.place);
        let due: Vec<_> = state.shelf.members.iter().filter(due).collect();
        let rescue = books.project.rescue();
        for path in task::write(&books.project, &due, &rescue)? {
            let text = format!(
                "{path} is pinned, so its edit is undone; the edited text is under {}",
                rescue.display()
            );
            books.effects.push(Effect::Log(Fact::Warning { text }));
        }
        books.shelved.clone_from(&state.shelf.members);
        Ok(())
    }

    fn write_mirrors(&mut self) {
        let books = &mut self.books;
        // What changes in them while a turn or check runs is taken for its doing.
        let starts_job = (books.effects.iter()).any(|effect| matches!(effect, Effect::Run { .. }));
        let is_due =
            |state: &State| !state.pin.mirrors().is_empty() && (starts_job || !state.file.exposed);
        if books.state.as_ref().is_some_and(is_due)
            && let Err(error) = import::mirror(&books.project, &Status::of(books))
        {
            books.effects.push(Effect::Log(Fact::Warning {
                text: error.message,
            }));
        }
    }

    /// Returns the text that the file holds, or `None` if an edit raced with the write. That edit
    /// is then merged, and its prose is what the next write keeps.
    fn write_contract(&mut self, text: String, env: &Env) -> Result<Option<String>> {
        let books = &mut self.books;
        if books
            .state
            .as_ref()
            .is_some_and(|state| state.phase == Phase::Done)
        {
            archive(books, &text, env)?;
            return Ok(Some(text));
        }
        if books.fault.is_some() {
            return Ok(books.state.as_ref().map(|state| state.file.text.clone()));
        }
        if books.seen.as_ref() == Some(&text) {
            return Ok(Some(text));
        }
        let path = books.project.contract();
        let Some(displaced) =
            contract::replace(&path, books.seen.as_deref().unwrap_or_default(), &text)?
        else {
            books.seen = Some(text.clone());
            return Ok(Some(text));
        };
        books.take_contract(Some(displaced));
        Ok(None)
    }
}

/// Saves the report and the contract of a loop that has met its goal, and deletes `loop.md`.
fn archive(books: &mut Books, text: &str, env: &Env) -> Result<()> {
    let (project, status) = (&books.project, Status::of(books));
    let ended = status
        .turns
        .last()
        .and_then(|turn| turn.ended)
        .unwrap_or_else(jiff::Timestamp::now);
    let folder = project
        .records()
        .join("archive")
        .join(ended.strftime("%Y%m%dT%H%M%SZ").to_string());
    let report = report::lookup(project, env, &status, &Query::Report);
    file::write(
        &folder.join("report.txt"),
        report.unwrap_or_else(|error| error.message),
    )?;
    file::write(&folder.join("loop.md"), text)?;
    let path = project.contract();
    let last_edit = fs::read(&path).ok().filter(|found| {
        books
            .state
            .as_ref()
            .is_some_and(|state| found != state.file.text.as_bytes())
    });
    if let Some(edited) = last_edit {
        file::write(&folder.join("loop.edited.md"), edited)?;
    }
    books.seen = None;
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.at("remove", &path),
    }
}
