//! Puts each task's files where its state says.
//!
//! A plan moves last and by one rename, so after a crash it still marks where the rest came from,
//! and the active slot is emptied before it is filled.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::read::{PLAN, active_slug, entries};
use super::run::{self, Files, RUN, STATUS};
use super::{Place, Plan, Task};
use crate::base::{At, Error, Result, file, limits};
use crate::contract::is_slug;
use crate::project::Project;
use crate::snapshot::{Restorer, name, put_back_warning};

/// The files that move with a plan. `review.md` is forge's.
const COMPANIONS: [&str; 3] = [RUN, STATUS, "review.md"];

/// Makes the files agree with `tasks`, from any state that a crash or a turn left them in, and
/// touches none that already does. An unexpected text is saved first, and a warning that says
/// where is returned.
pub fn write(project: &Project, tasks: &[&Task]) -> Result<Vec<String>> {
    project.writable(&project.contract())?;
    project.writable(&project.forge.join("backlog"))?;
    let executed = entries(&project.forge.join("executed"))?;
    let mut files = TaskFiles {
        project,
        restorer: Restorer::new(project),
        occupant: active_slug(&project.forge),
        executed: executed.into_iter().map(|entry| entry.0).collect(),
        warnings: Vec::new(),
    };
    let (active, others): (Vec<&Task>, _) =
        tasks.iter().partition(|task| task.place == Place::Active);
    for task in others.into_iter().chain(active.into_iter().take(1)) {
        if let Some(plan) = &task.plan {
            files.place(task, plan)?;
        }
    }
    Ok(files.warnings)
}

struct TaskFiles<'a> {
    project: &'a Project,
    restorer: Restorer,
    /// Whose plan is in the active slot.
    occupant: Option<String>,
    executed: HashSet<String>,
    warnings: Vec<String>,
}

impl TaskFiles<'_> {
    fn place(&mut self, task: &Task, plan: &Plan) -> Result<()> {
        let (forge, slug) = (&self.project.forge, &task.slug);
        let name = match &task.place {
            Place::Sealed { id } => &format!("{id}-{slug}"),
            _ => slug,
        };
        if !is_slug(slug) || name.contains('/') {
            return Err(Error::usage(format!(
                "\"{name}\" cannot name a task's file"
            )));
        }
        let waiting = forge.join("backlog").join(format!("{slug}.md"));
        let parked = self
            .executed
            .contains(slug)
            .then(|| forge.join("executed").join(slug));
        let parked = parked.filter(|folder| folder.join(PLAN).exists());
        let home = match task.place {
            Place::Missing => return Ok(()),
            Place::Backlog => parked.clone(),
            Place::Active => Some(forge.clone()),
            Place::Sealed { .. } => Some(forge.join("done").join(name)),
            Place::Dropped => Some(forge.join("dropped").join(name)),
        };
        for folder in home.iter().chain(&parked) {
            self.project.writable(folder)?;
        }
        let target = home
            .as_ref()
            .map_or(waiting.clone(), |home| home.join(PLAN));

        let slot = self
            .occupant
            .take_if(|occupant| occupant == slug)
            .map(|_| forge.clone());
        let mut copies = Vec::new();
        for folder in [slot, parked]
            .into_iter()
            .flatten()
            .filter(|folder| Some(folder) != home.as_ref())
        {
            self.move_companions(&folder, home.as_deref())?;
            copies.push(folder.join(PLAN));
        }
        if target != waiting && waiting.exists() {
            copies.push(waiting);
        }
        if let Some(home) = &home {
            self.record(task, plan, home)?;
        }
        for copy in copies {
            self.put_plan(&copy, task, plan, true)?;
            self.save_other_plan(&target, task, plan)?;
            rename(&copy, &target)?;
        }
        if self.executed.contains(slug) {
            // Only an empty folder is removed.
            let _ = fs::remove_dir(forge.join("executed").join(slug));
        }
        self.put_plan(&target, task, plan, task.place == Place::Active)
    }

    /// With no `home` they go, since the backlog has no place for them.
    fn move_companions(&mut self, from: &Path, home: Option<&Path>) -> Result<()> {
        for name in COMPANIONS
            .into_iter()
            .filter(|name| from.join(name).exists())
        {
            match home {
                Some(home) => {
                    self.save_unless_ours(home, name)?;
                    rename(&from.join(name), &home.join(name))?;
                }
                None => self.discard(from, name)?,
            }
        }
        Ok(())
    }

    fn record(&mut self, task: &Task, plan: &Plan, home: &Path) -> Result<()> {
        let Some(run) = &task.run else {
            if task.place == Place::Active {
                self.discard(home, RUN)?;
                self.discard(home, STATUS)?;
            }
            return Ok(());
        };
        let files = Files::read(home);
        let found = files.run();

        if found
            .as_ref()
            .is_none_or(|found| found.summary != run.summary)
        {
            self.put(home, RUN, &run::run_text(plan, run))?;
        }
        let agrees =
            found.is_some_and(|found| (&found.date, &found.verified) == (&run.date, &run.verified));
        if !agrees || files.says_done() != task.is_sealed() {
            self.put(home, STATUS, &run::status_text(task, plan, run))?;
        }
        Ok(())
    }

    fn put(&mut self, folder: &Path, name: &str, text: &str) -> Result<()> {
        let path = folder.join(name);
        if text_of(&path).as_deref() == Some(text) {
            return Ok(());
        }
        self.save_unless_ours(folder, name)?;
        file::write(&path, text)
    }

    /// Unless it must be `exact`, a file that lacks only its slug's marker will do.
    fn put_plan(&mut self, path: &Path, task: &Task, plan: &Plan, exact: bool) -> Result<()> {
        let agrees = |old: String| {
            old == plan.text() || (!exact && Plan::from(old).named(&task.slug) == *plan)
        };
        if text_of(path).is_some_and(agrees) {
            return Ok(());
        }
        self.save_other_plan(path, task, plan)?;
        file::write(path, plan.text())
    }

    /// Saves what is at `path`, unless it is this plan or what a repair made it from.
    fn save_other_plan(&mut self, path: &Path, task: &Task, plan: &Plan) -> Result<()> {
        let old = text_of(path).map(|text| match Plan::from(text) {
            old if old == *plan => old,
            old => old.named(&task.slug),
        });
        match old {
            Some(old) if old == *plan || old.repaired() == *plan => Ok(()),
            _ if path.exists() => self.save(path),
            _ => Ok(()),
        }
    }

    fn discard(&mut self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        self.save_unless_ours(folder, name)?;
        match path.exists() {
            true => fs::remove_file(&path).at("remove", &path),
            false => Ok(()),
        }
    }

    fn save_unless_ours(&mut self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        match text_of(&path) {
            Some(text) if run::is_replaceable(name, &text) => Ok(()),
            _ if path.exists() => self.save(&path),
            _ => Ok(()),
        }
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        if !path.is_file() {
            let message = format!("{} is not a regular file", path.display());
            return Err(Error::usage(message).hint("move it away"));
        }
        let inside = name::of(self.project.inside(path).unwrap_or_default());
        let saved = self.restorer.save(&inside)?;
        self.warnings.push(put_back_warning(&inside, saved));
        Ok(())
    }
}

pub fn text_of(path: &Path) -> Option<String> {
    file::read_text(path, limits::CONTRACT_BYTES).ok().flatten()
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder).at("create", folder)?;
    }
    fs::rename(from, to).at("move", from)
}
