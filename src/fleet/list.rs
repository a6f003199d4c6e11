//! A repository's loops as plain data: the checkout's, its worktrees', and past ones.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::archive::{self, Record};
use crate::base::{Env, Error, Result, text};
use crate::project::{Project, Repository, lock};
use crate::status::{LoopState, Status};

#[derive(Clone, Debug)]
pub struct Loop {
    pub project: Project,
    /// Of its worktree, else of the project's folder.
    pub name: String,
    pub record: Record,
    pub status: Status,
}

impl Loop {
    /// `None` where there is no loop. One that cannot be read has that as its fault.
    pub fn read(project: Project, env: &Env) -> Option<Self> {
        let is_driven = lock::driven(&project).is_some_and(|it| it == project);
        let mut status = Status::read(&project, is_driven).unwrap_or_else(|fault| Status {
            root: project.root.clone(),
            fault: Some(fault),
            ..Status::default()
        });
        status.compare_files(&project, env);
        let record = Record::read(&project);
        let folder = project.root.file_name().unwrap_or_default();
        let name = match &record.end {
            Some(end) => end.worktree.as_deref(),
            None => project.worktree_name(),
        };
        (status.state != LoopState::None || status.fault.is_some()).then_some(Self {
            name: name.map_or_else(|| folder.to_string_lossy().into_owned(), String::from),
            project,
            record,
            status,
        })
    }

    pub fn is_past(&self) -> bool {
        self.project.archived.is_some()
    }

    pub fn is_met(&self) -> bool {
        self.status.state == LoopState::Done
    }

    pub fn is_driven(&self) -> bool {
        matches!(self.status.state, LoopState::Running | LoopState::Waiting)
    }

    pub fn goal(&self) -> &str {
        self.status.terms.as_ref().map_or("", |terms| &terms.goal)
    }

    /// The loop whose result it still waits for.
    pub fn awaited(&self) -> Option<&str> {
        let after = self.record.after.as_ref().filter(|after| !after.received);
        after.map(|after| after.name.as_str())
    }

    /// When it met its goal or was abandoned.
    pub fn ended(&self) -> Option<Timestamp> {
        match &self.record.end {
            Some(end) => Some(end.at),
            None => self.is_met().then(|| {
                let last = self.status.turns.last().and_then(|turn| turn.ended);
                last.unwrap_or(self.record.made)
            }),
        }
    }

    /// How many checks pass, and of how many.
    pub fn passing(&self) -> (usize, usize) {
        (self.status.passing(), self.status.checks.len())
    }

    /// How it stands, in a word or two.
    pub fn state(&self) -> String {
        let word = match (self.status.state, &self.record.landed, self.awaited()) {
            (LoopState::Done, Some(landed), _) if landed.pull_request.is_some() => "pull request",
            (LoopState::Done, Some(_), _) => "landed",
            (LoopState::Done, ..) if !self.status.stale.is_empty() => "done, stale",
            (LoopState::Done, ..) => "done",
            _ if self.is_past() => "abandoned",
            (LoopState::None, ..) => "broken",
            (LoopState::Ready, _, Some(name)) => return format!("after {name}"),
            (LoopState::Ready, ..) => "ready",
            (LoopState::Running, ..) => "running",
            (LoopState::Paused, ..) => "paused",
            (LoopState::Waiting, ..) => "waiting",
            (LoopState::Walled, ..) => "walled",
        };
        word.to_owned()
    }

    /// What `status --json` prints, and what tells this loop from the others.
    pub fn json(&self, env: &Env) -> Value {
        let mut json = self.status.json(env);
        if self.is_past() && !self.is_met() {
            (json["state"], json["wall"]) = (json!("abandoned"), Value::Null);
        }
        for (field, value) in [
            ("id", json!(self.record.id)),
            ("name", json!(self.name)),
            ("branch", json!(self.project.branch)),
            ("made", json!(self.record.made)),
            ("ended", json!(self.ended())),
            ("past", json!(self.is_past())),
            (
                "after",
                json!(self.record.after.as_ref().map(|it| &it.name)),
            ),
            ("landed", json!(self.record.landed)),
        ] {
            json[field] = value;
        }
        json
    }
}

/// The loops in the repository's checkouts, finished ones too, in the order made.
pub fn loops(project: &Project, env: &Env) -> Vec<Loop> {
    let checkouts = checkouts(project, env).into_iter();
    read(checkouts.map(lock::live_project), env)
}

/// Those in its archive, in the order made.
pub fn past(project: &Project, env: &Env) -> Vec<Loop> {
    read(checkouts(project, env).iter().flat_map(archive::past), env)
}

/// This user's loops: in this repository, and wherever one has been driven or queued.
pub fn everywhere(here: Option<&Project>, env: &Env, with_past: bool) -> Result<Vec<Loop>> {
    let mut projects = lock::known_loops(env)?;
    projects.retain(|project| project.root.is_dir());
    projects.extend(here.into_iter().flat_map(|it| checkouts(it, env)));
    if with_past {
        let homes: BTreeSet<_> = projects.iter().map(Project::checkout).collect();
        projects.extend(homes.iter().filter_map(|it| Project::find(it, env).ok()));
        projects.extend(Vec::from_iter(projects.iter().flat_map(archive::past)));
    }
    let mut loops = read(projects, env);
    loops.sort_by_cached_key(|it| it.project.checkout());
    Ok(loops)
}

/// These loops, with those that the paths belong to read again. `None` if that will not do, since
/// a loop may have come or gone.
pub fn read_again(loops: &[Loop], changed: &[PathBuf], env: &Env) -> Option<Vec<Loop>> {
    let owns = |it: &Loop, path: &PathBuf| {
        let Project { forge, state, .. } = &it.project;
        path.starts_with(forge)
            || path.starts_with(it.project.records())
            || path.parent() == Some(state)
    };
    if changed.is_empty()
        || !changed
            .iter()
            .all(|path| loops.iter().any(|it| owns(it, path)))
    {
        return None;
    }
    let fresh = |it: &Loop| match changed.iter().any(|path| owns(it, path)) {
        true => Loop::read(it.project.clone(), env),
        false => Some(it.clone()),
    };
    loops.iter().map(fresh).collect()
}

/// By its name, by its id or the start of that, or as `last`: the one that ended last.
pub fn find(project: &Project, env: &Env, wanted: &str) -> Result<Loop> {
    let live = loops(project, env);
    if let Some(found) = live.iter().find(|it| it.name == wanted) {
        return Ok(found.clone());
    }
    let mut all = past(project, env);
    all.retain(|past| live.iter().all(|it| it.record.id != past.record.id));
    all.extend(live);
    all.retain(|it| match wanted {
        "last" => it.ended().is_some(),
        _ => it.name == wanted || (wanted.len() >= 4 && it.record.id.starts_with(wanted)),
    });
    all.into_iter().max_by_key(Loop::ended).ok_or_else(|| {
        Error::usage(match wanted {
            "last" => "no loop has ended here yet".to_owned(),
            _ => format!("no loop here is called `{}`", text::line(wanted, 60)),
        })
        .hint("`loopui list --past` gives their names and ids")
    })
}

/// The repository's checkout and worktrees, with or without a loop.
pub fn checkouts(project: &Project, env: &Env) -> Vec<Project> {
    let roots = Repository::at(&project.root).map(|it| it.checkouts());
    let others = roots.into_iter().flatten().filter(|it| *it != project.root);
    let others = others.filter_map(|root| Project::find(&root, env).ok());
    others.chain([project.clone()]).collect()
}

/// A loop that is both live and archived, as after a kill, is read where it comes first.
pub fn read(projects: impl IntoIterator<Item = Project>, env: &Env) -> Vec<Loop> {
    let (mut places, mut ids) = (BTreeSet::<PathBuf>::new(), BTreeSet::new());
    let projects = projects
        .into_iter()
        .filter(|it| places.insert(it.records()));
    let loops = projects.filter_map(|project| Loop::read(project, env));
    let mut loops = Vec::from_iter(loops.filter(|it| ids.insert(it.record.id.clone())));
    loops.sort_by_key(|it| it.record.made);
    loops
}
