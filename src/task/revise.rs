//! Brings a task's files from one version of the task to the next, where no turn has touched them.

use std::fs;

use super::read::PLAN;
use super::run::{RUN, STATUS};
use super::{Place, Plan, Task};
use crate::base::{At, Result, file, limits};
use crate::project::Project;

/// To come before [`super::write`], which takes any text but the present plan's for a turn's edit.
pub fn revise(project: &Project, old: &Task, new: &Task) -> Result<()> {
    let (forge, slug) = (&project.forge, &old.slug);
    let is_reopened = !old.is_open() && new.is_open();
    let Some(plan) = new
        .plan
        .as_ref()
        .filter(|_| is_reopened || old.plan != new.plan)
    else {
        return Ok(());
    };
    let path = match &old.place {
        Place::Missing => return Ok(()),
        Place::Backlog => forge.join(format!("backlog/{slug}.md")),
        Place::Active => forge.join(PLAN),
        Place::Sealed { id } => forge.join(format!("done/{id}-{slug}/{PLAN}")),
        Place::Dropped => forge.join(format!("dropped/{slug}/{PLAN}")),
    };
    let found = file::read_text(&path, limits::PLAN_BYTES).ok().flatten();
    if found.map(|text| Plan::from(text).named(slug)).as_ref() != old.plan.as_deref() {
        return Ok(());
    }
    project.writable(&path)?;
    let Some(folder) = path.parent().filter(|_| is_reopened) else {
        return file::write(&path, plan.text());
    };
    for name in [RUN, STATUS] {
        // A task that was never built has neither.
        let _ = fs::remove_file(folder.join(name));
    }
    fs::remove_file(&path).at("remove", &path)?;
    // Fails, as it should, while the folder holds anything else.
    let _ = fs::remove_dir(folder);
    Ok(())
}
