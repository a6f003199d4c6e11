//! loopui's own git directory: taking snapshots, and forgetting old ones.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::ignores::Ignores;
use super::index::Index;
use super::modes::{self, Modes};
use super::protect::Protected;
use super::repositories::Repositories;
use super::scan::Scan;
use super::{FORGE, Fingerprints, Overlay, Survey, Tree, name};
use crate::base::{At, Env, Error, Result, file};
use crate::project::{Git, Project};

const CONFIG: &str = "\
[core]
\trepositoryformatversion = 0
\tcompression = 1
\tprotectHFS = false
\tprotectNTFS = false
\tquotePath = false
[index]
\tskipHash = true
\tversion = 4
";

/// Outranks the project's `.gitattributes`, so that every byte is kept and shown as it is.
const ATTRIBUTES: &str = "* -text -eol !diff -filter -ident -working-tree-encoding\n";

/// Holds one file for each tree, named after it. The name carries the format's version.
pub(super) const RULES: &str = "rules-1";

pub struct Store {
    pub(super) project: Project,
    pub(super) dir: PathBuf,
    pub(super) git: Git,
    pub(super) protected: Protected,
    repositories: Repositories,
    index: Index,
    /// The latest snapshot that this process took.
    last: Option<(Tree, Arc<Ignores>)>,
    /// Of the snapshot that the latest was compared with.
    pub(super) before: Option<Arc<Ignores>>,
}

impl Store {
    pub fn open(project: &Project, env: &Env) -> Result<Self> {
        let dir = project.records().join("snapshots");
        let git = Git::in_project(&project.root, env)?;
        let isolated = git.isolated(&dir);
        Ok(Self {
            project: project.clone(),
            protected: Protected::new(&project.root, dir.join("protected")),
            repositories: Repositories::new(&project.root, git, env),
            index: Index::new(&isolated, &dir),
            git: isolated,
            last: None,
            before: None,
            dir,
        })
    }

    /// Takes a snapshot under the ignore rules as they were at `since`, and fingerprints whatever
    /// `protect` matches, ignored or not, keeping its content. Untracked caches are in neither.
    pub fn survey(&mut self, since: Option<&str>, protect: &[String]) -> Result<Survey> {
        let _lock = self.lock()?;
        if self.last.is_none() {
            // The scan does this for the rest of the project.
            for entry in WalkDir::new(self.project.root.join(FORGE))
                .into_iter()
                .flatten()
            {
                if entry.file_name().to_str().is_some_and(file::is_abandoned) {
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
        let before = since.map(|tree| self.rules(tree)).transpose()?;
        let (tree, rules) = self.take(before.as_deref())?;
        if !(self.last.as_ref()).is_some_and(|last| last.0 == tree && last.1 == rules) {
            self.save_rules(&tree, &rules)?;
        }
        self.before.clone_from(&before);
        let deltas = match since.zip(before) {
            Some((since, before)) => self.compare((since, &before), (&tree, &rules))?,
            None => Vec::new(),
        };
        self.last = Some((tree.clone(), Arc::clone(&rules)));
        let root = &self.project.root;
        Ok(Survey {
            tree,
            links: deltas.iter().filter_map(|it| it.link(root)).collect(),
            changes: deltas.into_iter().map(|delta| delta.change).collect(),
            fingerprints: self
                .protected
                .fingerprints(protect, &self.repositories.tracked("")?.files)?,
            skipped: rules.skipped.iter().cloned().collect(),
            branch: self.project.current_branch(),
        })
    }

    /// A snapshot for a command that only reads, perhaps in the middle of a turn: it alters nothing
    /// that a later survey goes by. Under an overlay it is `since`.
    pub fn snapshot_for_reading(&mut self, since: Option<&str>) -> Result<Tree> {
        let Some(_no_overlay) = Overlay::exclude(&self.project)? else {
            return since.map(Tree::from).ok_or_else(Overlay::in_place);
        };
        let _lock = self.lock()?;
        let before = since.map(|tree| self.rules(tree)).transpose()?;
        let scratch = tempfile::tempdir_in(&self.dir).at("write to", &self.dir)?;
        let copy = self.index.copy_to(scratch.path())?;
        let lasting = std::mem::replace(&mut self.index, copy);
        let taken = self.take(before.as_deref());
        self.index = lasting;
        let (tree, rules) = taken?;
        if !self.has(&tree) {
            self.save_rules(&tree, &rules)?;
        }
        Ok(tree)
    }

    /// Forgets everything that is not in `trees`, `fingerprints` or the last snapshot.
    pub fn prune(&mut self, trees: &[&str], fingerprints: &Fingerprints) -> Result<()> {
        let _lock = self.lock()?;
        let last = self.last.as_ref().map(|last| last.0.as_str());
        let kept = trees.iter().copied().chain(last);
        let kept: BTreeSet<&str> = kept.filter(|tree| self.has(tree)).collect();
        remove_others(&self.dir.join(RULES), |tree| kept.contains(tree))?;
        self.protected.prune(fingerprints)?;
        // Objects are never packed, so this reaches all of them.
        let args = ["prune", "--expire=now"].into_iter().chain(kept);
        self.git.run(&Vec::from_iter(args)).map(drop)
    }

    fn take(&mut self, before: Option<&Ignores>) -> Result<(Tree, Arc<Ignores>)> {
        // A file may change while git reads it, or a power cut may have torn the index.
        self.try_take(before).or_else(|_| {
            self.index.discard();
            self.try_take(before)
        })
    }

    fn try_take(&mut self, before: Option<&Ignores>) -> Result<(Tree, Arc<Ignores>)> {
        let root = &self.project.root;
        // The lock was made like any new file, and so shows the umask.
        let lock = self.dir.join("lock");
        let usual = modes::of(&fs::metadata(&lock).at("read", &lock)?);
        let mut rules = Ignores {
            modes: Some(Modes {
                usual,
                ..Modes::default()
            }),
            outer: self.repositories.excludes("", before.map(|it| &it.outer)),
            ..Ignores::default()
        };
        let state = self.project.state.parent().unwrap_or(&self.project.state);
        let scan = Scan {
            root,
            state: &fs::canonicalize(state).at("read", state)?,
            before,
            repositories: &mut self.repositories,
            last: self.index.load()?,
            began: SystemTime::now(),
        };
        let files = scan.run(&mut rules)?;
        Ok((self.index.update(root, files)?, Arc::new(rules)))
    }

    /// Creates the git directory if need be, and keeps other processes out until dropped.
    pub(super) fn lock(&self) -> Result<File> {
        file::private_folder(&self.dir)?;
        let path = self.dir.join("lock");
        let lock = File::create(&path).at("create", &path)?;
        lock.lock().at("lock", &path)?;
        if !(self.dir.join("HEAD").exists() && self.dir.join("objects").exists()) {
            // Without their objects, the snapshots that it still lists are gone.
            remove_others(&self.dir.join(RULES), |_| false)?;
            for folder in ["objects", "refs", RULES] {
                file::private_folder(&self.dir.join(folder))?;
            }
            file::write(&self.dir.join("config"), CONFIG)?;
            file::write(&self.dir.join("info/attributes"), ATTRIBUTES)?;
            file::write(&self.dir.join("HEAD"), "ref: refs/heads/none\n")?;
        }
        Ok(lock)
    }

    pub fn has(&self, tree: &str) -> bool {
        self.dir.join(RULES).join(tree).is_file()
    }

    /// The folders, each with a final slash, that held a repository at the last survey.
    pub(super) fn nested_repositories(&self) -> BTreeSet<String> {
        let nested = self.last.iter().flat_map(|last| last.1.nested.keys());
        nested.cloned().collect()
    }

    /// A time at which the project was as this snapshot has it.
    pub(super) fn taken_at(&self, tree: &str) -> Result<SystemTime> {
        let path = self.dir.join(RULES).join(tree);
        fs::metadata(&path)
            .and_then(|it| it.modified())
            .at("read", &path)
    }

    pub(super) fn rules(&self, tree: &str) -> Result<Arc<Ignores>> {
        if let Some((_, rules)) = self.last.as_ref().filter(|last| last.0 == tree) {
            return Ok(Arc::clone(rules));
        }
        file::read_json(&self.dir.join(RULES).join(tree)).ok_or_else(|| {
            let place = self.dir.display();
            Error::failure(format!("snapshot {tree} is no longer in {place}"))
        })
    }

    fn save_rules(&self, tree: &str, rules: &Ignores) -> Result<()> {
        file::write_json(&self.dir.join(RULES).join(tree), rules)
    }
}

/// Removes the files in `folder` whose names are not wanted.
pub(super) fn remove_others(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<()> {
    for path in file::entries(folder) {
        if !wanted(&name::under(folder, &path)) {
            fs::remove_file(&path).at("remove", &path)?;
        }
    }
    Ok(())
}
