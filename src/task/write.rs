//! Puts each task's files where its state says.
//!
//! A plan moves last and by one rename, so after a crash it still marks where the rest came from,
//! and the active slot is emptied before it is filled.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::read::{PLAN, active_slug, entries};
use super::run::{self, Files, RUN, STATUS};
use super::{Place, Plan, Task};
use crate::base::{At, Error, Result, file, limits};
use crate::contract::is_slug;
use crate::project::Project;

/// What travels with a plan. `review.md` is forge's.
const COMPANIONS: [&str; 3] = [RUN, STATUS, "review.md"];

/// Makes the files agree with `tasks`, from any state that a crash or a turn left them in, and
/// touches none that already does. An unexpected text is first saved under `rescue`, and its path
/// in the project is returned.
pub fn write(project: &Project, tasks: &[&Task], rescue: &Path) -> Result<Vec<String>> {
    project.writable(&project.contract())?;
    project.writable(&project.forge.join("backlog"))?;
    let executed = entries(&project.forge.join("executed"))?;
    let mut writer = Writer {
        project,
        rescue,
        occupant: active_slug(&project.forge),
        executed: executed.into_iter().map(|entry| entry.0).collect(),
        rescued: Vec::new(),
    };
    let (active, others): (Vec<&Task>, _) =
        tasks.iter().partition(|task| task.place == Place::Active);
    for task in others.into_iter().chain(active.into_iter().take(1)) {
        if let Some(plan) = &task.plan {
            writer.settle(task, plan)?;
        }
    }
    Ok(writer.rescued)
}

struct Writer<'a> {
    project: &'a Project,
    rescue: &'a Path,
    /// Whose plan is in the active slot.
    occupant: Option<String>,
    executed: HashSet<String>,
    rescued: Vec<String>,
}

impl Writer<'_> {
    fn settle(&mut self, task: &Task, plan: &Plan) -> Result<()> {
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
            self.vacate(&target, task, plan)?;
            rename(&copy, &target)?;
        }
        if self.executed.contains(slug) {
            // Fails, as it should, while the folder holds anything.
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
                    self.keep_foreign(home, name)?;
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
        let sealed = matches!(task.place, Place::Sealed { .. });
        if found
            .as_ref()
            .is_none_or(|found| found.summary != run.summary)
        {
            self.put(home, RUN, &run::run_text(plan, run))?;
        }
        let agrees =
            found.is_some_and(|found| (&found.date, &found.verified) == (&run.date, &run.verified));
        if !agrees || files.says_done() != sealed {
            self.put(home, STATUS, &run::status_text(task, plan, run))?;
        }
        Ok(())
    }

    fn put(&mut self, folder: &Path, name: &str, text: &str) -> Result<()> {
        let path = folder.join(name);
        if text_of(&path).as_deref() == Some(text) {
            return Ok(());
        }
        self.keep_foreign(folder, name)?;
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
        self.vacate(path, task, plan)?;
        file::write(path, plan.text())
    }

    /// Saves what is at `path`, unless it is this plan or what a repair made it from.
    fn vacate(&mut self, path: &Path, task: &Task, plan: &Plan) -> Result<()> {
        let old = text_of(path).map(|text| {
            let old = Plan::from(text);
            if old == *plan {
                old
            } else {
                old.named(&task.slug)
            }
        });
        match old {
            Some(old) if old == *plan || old.repaired() == *plan => Ok(()),
            _ if path.exists() => self.save(path),
            _ => Ok(()),
        }
    }

    fn discard(&mut self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        self.keep_foreign(folder, name)?;
        if path.exists() {
            fs::remove_file(&path).at("remove", &path)
        } else {
            Ok(())
        }
    }

    fn keep_foreign(&mut self, folder: &Path, name: &str) -> Result<()> {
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
        let inside = path.strip_prefix(&self.project.root).unwrap_or(path);
        let copy = free_name(&self.rescue.join(inside.strip_prefix("/").unwrap_or(inside)));
        file::private_folder(copy.parent().unwrap_or(self.rescue))?;
        fs::copy(path, &copy).at("save a copy of", path)?;
        self.rescued.push(inside.to_string_lossy().into_owned());
        Ok(())
    }
}

fn text_of(path: &Path) -> Option<String> {
    file::read_text(path, limits::CONTRACT_BYTES).ok().flatten()
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder).at("create", folder)?;
    }
    fs::rename(from, to).at("move", from)
}

/// `path`, or `path.2` and so on where that is taken.
fn free_name(path: &Path) -> PathBuf {
    let numbered = (2_u32..).map(|number| path.with_added_extension(number.to_string()));
    std::iter::once(path.to_owned())
        .chain(numbered)
        .find(|name| !name.exists())
        .unwrap_or_default()
}
