//! Notices that the loop's files may have changed, or that the project has moved to another root.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::lock;
use crate::base::{At, Env, Result};
use crate::fleet::{self, Loop};
use crate::project::{self, Project, Repository};

/// A save is several events, and the file is whole only after the last.
const DEBOUNCE: Duration = Duration::from_millis(8);
const LONGEST_BATCH: Duration = Duration::from_millis(100);
/// Where the system has no watches to give, and for a supervisor that is killed, which changes no file.
const POLL: Duration = Duration::from_secs(1);

/// Dropping it ends its thread.
pub struct Watcher(Sender<Wake>);

enum Wake {
    Paths(Vec<PathBuf>),
    /// Anything may have changed.
    Look,
    Stop,
}

impl Watcher {
    /// Calls `changed` at first and after each change, on its own thread, with the project as it
    /// is now. With `records`, a change to loopui's own records counts too.
    pub fn spawn(
        mut project: Project,
        env: Env,
        records: bool,
        changed: impl Fn(&Project) + Send + 'static,
    ) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let (events, root) = (sender.clone(), project.root.clone());
        let watch = move || {
            let mut watches = Watches::new(events);
            loop {
                if let Ok(found) = Project::find(&project.root, &env) {
                    project = lock::live_project(found);
                }
                watches.watch(WatchedPaths::of(&project, records));
                changed(&project);
                if watches.wait(&messages).is_none() {
                    return;
                }
            }
        };
        let thread = std::thread::Builder::new().name("watcher".into());
        thread.spawn(watch).at("watch", &root)?;
        Ok(Self(sender))
    }

    /// Calls `changed` with every loop of this user's, at first and after each change to one.
    pub fn of_all_loops(
        here: Project,
        env: Env,
        changed: impl Fn(Result<Vec<Loop>>) + Send + 'static,
    ) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let (events, home) = (sender.clone(), project::state_home(&env)?);
        let root = here.root.clone();
        let watch = move || {
            let (mut watches, mut loops) = (Watches::new(events), Vec::new());
            let mut paths = Some(Vec::new());
            while let Some(touched) = paths {
                let read = match fleet::read_again(&loops, &touched, &env) {
                    Some(loops) => Ok(loops),
                    None => fleet::everywhere(Some(&here), &env, false),
                };
                loops = read.clone().unwrap_or_default();
                changed(read);
                // What was written before its folder was watched would be missed.
                paths = match watches.watch(WatchedPaths::of_all(&here, &loops, &home)) {
                    true => Some(Vec::new()),
                    false => watches.wait(&messages),
                };
            }
        };
        let thread = std::thread::Builder::new().name("watcher".into());
        thread.spawn(watch).at("watch", &root)?;
        Ok(Self(sender))
    }

    pub fn look(&self) {
        let _ = self.0.send(Wake::Look);
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.send(Wake::Stop);
    }
}

/// The paths whose changes count. Files are watched through their folders, since editors replace
/// them, and folders through those above, since they come and go.
#[derive(Default)]
struct WatchedPaths {
    /// Folders whose every entry matters.
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    /// The projects in which a drive goes on.
    driven: Vec<Project>,
}

impl WatchedPaths {
    fn of(project: &Project, records: bool) -> Self {
        let Project { root, forge, .. } = project;
        let mut folders = vec![forge.clone(), forge.join("backlog"), forge.join("done")];
        let (mut files, mut roots) = (vec![root.join(".forge/config.json")], vec![root.clone()]);
        files.extend(Repository::at(root).map(|git| git.folder().join("HEAD")));
        // The contract may be a link.
        files.extend(project.contract().canonicalize());
        if records {
            folders.extend([project.records(), project.state.clone()]);
            let nearest = project.state.ancestors().skip(1).find(|each| each.is_dir());
            roots.extend(nearest.map(PathBuf::from));
        }
        Self {
            folders,
            files,
            roots,
            driven: Vec::from_iter(records.then(|| lock::driven(project)).flatten()),
        }
    }

    /// The loops' own paths, and those where a new one would first show.
    fn of_all(here: &Project, loops: &[Loop], state_home: &Path) -> Self {
        let mut all = Self::of(here, true);
        for one in loops.iter().map(|it| Self::of(&it.project, true)) {
            all.folders.extend(one.folders);
            all.files.extend(one.files);
            all.roots.extend(one.roots);
        }
        let driven = loops.iter().filter(|it| it.is_driven());
        all.driven = driven.map(|it| it.project.clone()).collect();
        all.roots.sort();
        all.roots.dedup();
        all.folders.push(state_home.to_owned());
        let states = state_home.read_dir().into_iter().flatten().flatten();
        all.folders
            .extend(states.map(|state| state.path().join(project::lock::LOOPS)));
        all
    }

    fn watched(&self) -> Vec<PathBuf> {
        let parents = self.files.iter().filter_map(|file| file.parent());
        let mut watched = Vec::new();
        for folder in parents.chain(self.folders.iter().map(PathBuf::as_path)) {
            let is_inside = |above: &&Path| self.roots.iter().any(|top| above.starts_with(top));
            watched.push(folder.to_owned());
            watched.extend(folder.ancestors().take_while(is_inside).map(PathBuf::from));
        }
        // Parents first, so that a folder which appears meanwhile is not missed.
        watched.sort();
        watched.dedup();
        watched
    }

    fn covers(&self, path: &Path) -> bool {
        let mut all = self.files.iter().chain(&self.folders);
        all.any(|each| each.starts_with(path))
            || self
                .folders
                .iter()
                .any(|folder| Some(&**folder) == path.parent())
    }
}

struct Watches {
    system: Option<RecommendedWatcher>,
    paths: WatchedPaths,
    /// The folders that the system watches.
    active: Vec<PathBuf>,
    /// It watches all that are wanted, so there is no need to poll.
    complete: bool,
}

impl Watches {
    fn new(events: Sender<Wake>) -> Self {
        let forward = move |event: notify::Result<notify::Event>| {
            let _ = events.send(match event {
                Ok(event) if !event.need_rescan() => Wake::Paths(event.paths),
                _ => Wake::Look,
            });
        };
        // Reading a file must not count as a change to it.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Self {
            system: RecommendedWatcher::new(forward, config).ok(),
            paths: WatchedPaths::default(),
            active: Vec::new(),
            complete: false,
        }
    }

    /// Returns whether a folder is watched now that was not.
    fn watch(&mut self, paths: WatchedPaths) -> bool {
        let wanted = paths.watched();
        self.paths = paths;
        self.unwatch(|folder| !wanted.iter().any(|each| each == folder));
        let Some(system) = &mut self.system else {
            return false;
        };
        self.complete = true;
        let before = self.active.len();
        for folder in wanted {
            if folder.is_dir() && !self.active.contains(&folder) {
                match system.watch(&folder, RecursiveMode::NonRecursive) {
                    Ok(()) => self.active.push(folder),
                    Err(_) => self.complete = false,
                }
            }
        }
        self.active.len() > before
    }

    fn unwatch(&mut self, which: impl Fn(&Path) -> bool) {
        for folder in self.active.extract_if(.., |folder| which(folder)) {
            if let Some(system) = &mut self.system {
                let _ = system.unwatch(&folder);
            }
        }
    }

    /// Returns a batch of changed paths, empty if any may have changed; `None` when it is time to stop.
    fn wait(&mut self, messages: &Receiver<Wake>) -> Option<Vec<PathBuf>> {
        let (mut began, mut changed) = (None, Vec::new());
        let polls = !self.complete || !self.paths.driven.is_empty();
        let mut due = polls.then(|| Instant::now() + POLL);
        loop {
            let message = match due.map(|due| due.checked_duration_since(Instant::now())) {
                None => messages.recv().ok(),
                Some(left) => left.and_then(|left| messages.recv_timeout(left).ok()),
            };
            let is_as_before = || self.complete && self.paths.driven.iter().all(lock::is_driving);
            match message {
                None if began.is_none() && is_as_before() => {
                    due = Some(Instant::now() + POLL);
                    continue;
                }
                None => return Some(changed),
                Some(Wake::Stop) => return None,
                Some(Wake::Look) => self.unwatch(|_| true),
                Some(Wake::Paths(paths)) if paths.iter().any(|each| self.paths.covers(each)) => {
                    // A folder that has been made anew needs a new watch.
                    self.unwatch(|folder| paths.iter().any(|each| folder.starts_with(each)));
                    // A rename also names its source, which may be of no loop.
                    changed.extend(paths.into_iter().filter(|it| self.paths.covers(it)));
                }
                Some(Wake::Paths(_)) => continue,
            }
            let now = Instant::now();
            due = Some((now + DEBOUNCE).min(*began.get_or_insert(now) + LONGEST_BATCH));
        }
    }
}
