//! Finds where each task is.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::run::Files;
use super::{Place, Plan, Task, TaskSet};
use crate::base::{At, Result, file, limits};
use crate::project::Project;

pub const PLAN: &str = "plan.md";

struct PlanFile {
    slug: String,
    place: Place,
    plan: PathBuf,
}

pub fn read(project: &Project, members: &[String]) -> Result<TaskSet> {
    let files = find_plans(&project.forge)?;
    let listed: HashSet<_> = members.iter().collect();
    let by_slug: HashMap<_, _> = files.iter().map(|found| (&found.slug, found)).collect();
    let mut set = TaskSet::default();
    for slug in members {
        let mut task = Task {
            slug: slug.clone(),
            place: Place::Missing,
            plan: None,
            run: None,
        };
        if let Some(found) = by_slug.get(slug) {
            let text = file::read_text(&found.plan, limits::PLAN_BYTES)?;
            task.plan = text.map(|text| Arc::new(Plan::from(text).named(slug)));
            task.place = found.place.clone();
            let folder = found.plan.parent().filter(|_| found.plan.ends_with(PLAN));
            task.run = folder.and_then(|folder| Files::read(folder).run().map(Arc::new));
        }
        set.members.push(task);
    }
    let others = || files.iter().filter(|found| !listed.contains(&found.slug));
    let at = |place| {
        others()
            .filter(move |found| found.place == place)
            .map(|found| found.slug.clone())
    };
    set.other_plans = at(Place::Backlog).collect();
    set.other_active = at(Place::Active).next();
    let slugs = others().map(|found| found.slug.clone());
    set.taken = slugs.sorted().dedup().collect();
    let own = set
        .members
        .iter()
        .filter_map(|task| task.plan.as_ref()?.number());
    set.last_number = others()
        .filter_map(|found| head(&found.plan)?.number())
        .chain(own)
        .max()
        .unwrap_or(0);
    Ok(set)
}

/// Every plan under the root. Of two with one slug, the later is the one that counts.
fn find_plans(forge: &Path) -> Result<Vec<PlanFile>> {
    let mut files = Vec::new();
    let mut add = |slug: &str, place, plan| {
        files.push(PlanFile {
            slug: slug.to_owned(),
            place,
            plan,
        })
    };
    for (name, path) in entries(&forge.join("dropped"))? {
        match name.strip_suffix(".md") {
            Some(slug) => add(slug, Place::Dropped, path),
            None => add(&name, Place::Dropped, path.join(PLAN)),
        }
    }
    for (name, path) in entries(&forge.join("done"))? {
        if let Some((id, slug)) = split_sealed(&name) {
            add(slug, Place::Sealed { id: id.to_owned() }, path.join(PLAN));
        }
    }
    // forge parks a task here that has run but is not sealed, so it is still to do.
    for (name, path) in entries(&forge.join("executed"))? {
        if path.join(PLAN).is_file() {
            add(&name, Place::Backlog, path.join(PLAN));
        }
    }
    for (name, path) in entries(&forge.join("backlog"))? {
        if let Some(slug) = name.strip_suffix(".md") {
            add(slug, Place::Backlog, path);
        }
    }
    if let Some(slug) = active_slug(forge) {
        add(&slug, Place::Active, forge.join(PLAN));
    }
    Ok(files)
}

/// Whose plan is in the active slot.
pub fn active_slug(forge: &Path) -> Option<String> {
    let plan = head(&forge.join(PLAN))?;
    let stated = plan
        .slug()
        .map(String::from)
        .or_else(|| Files::read(forge).field("slug"));
    Some(stated.unwrap_or_else(|| super::slug(plan.title(), |_| false)))
}

/// A folder's visible entries by name.
pub fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.at("list", folder)?,
    };
    let named = listing
        .flatten()
        .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())));
    let mut entries: Vec<_> = named.filter(|entry| !entry.0.starts_with('.')).collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// The id and slug in `260805-225106-slug`, `260805-225106a-slug` or the older `2026-06-24-slug`.
fn split_sealed(name: &str) -> Option<(&str, &str)> {
    let digits = name.bytes().take_while(u8::is_ascii_digit).count();
    let dashes = match digits {
        4 => 3,
        6 => 2,
        _ => return None,
    };
    let (end, _) = name.match_indices('-').nth(dashes - 1)?;
    Some((&name[..end], &name[end + 1..]))
}

/// Enough of a plan for its markers and title.
fn head(path: &Path) -> Option<Plan> {
    let mut bytes = Vec::with_capacity(2048);
    let file = path.is_file().then(|| File::open(path).ok())??;
    file.take(2048).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned().into())
}
