//! Builds a task's commit in an index of its own, and works out the person's index after it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;

use tempfile::TempDir;

use super::Target;
use super::separate::Separator;
use crate::base::{At, Result, file};
use crate::project::{Git, Project};
use crate::snapshot::compare::{Versions, files};
use crate::snapshot::restore::obstacle;
use crate::snapshot::{Store, Version, index, name};

/// Changes to an index. `None` takes the path out.
pub type Entries = BTreeMap<String, Option<Version>>;

pub struct Plan {
    pub scratch: TempDir,
    /// Git, with the index that holds the commit.
    pub git: Git,
    /// The commit would change nothing.
    pub is_empty: bool,
    /// The wanted paths as the working tree has them.
    pub working: Entries,
    /// The entries of the person's index that must change, as they are and as they will be.
    pub index_before: Entries,
    pub index_after: Entries,
    pub mixed: Vec<String>,
    pub left_out: Vec<String>,
    /// The commit's files, before any hook has run.
    files: Versions,
    /// The person's index, once it has changed.
    staged: Versions,
}

impl Plan {
    pub fn new(store: &Store, target: &Target) -> Result<Self> {
        let real = &target.git;
        let folder = store.project.commit_scratch();
        file::private_folder(&folder)?;
        let scratch = tempfile::tempdir_in(&folder).at("write to", &folder)?;
        let own_index = scratch.path().join("index");
        let git = real.with("GIT_INDEX_FILE", &own_index);
        let (mut staged, passed_over) = entries(real)?;
        let mut head = Versions::new();
        if real.has_commit("HEAD")? {
            head = files(real, "HEAD")?;
            index::copy(&target.repository.folder().join("index"), &own_index)?;
            git.run(&["read-tree", "--reset", "HEAD"])?;
        }
        let paths = wanted(&git, &store.project, target, &head, &staged)?;
        let (left_out, paths): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| passed_over.contains(it));

        // Git refuses a path behind a link. Adding that link takes it out.
        let reachable = paths
            .iter()
            .filter(|it| obstacle(&target.root, it).is_none());
        index::add(&git, reachable)?;
        let now = entries(&git)?.0;
        let working: Entries = paths
            .into_iter()
            .map(|it| (it.clone(), now.get(&it).cloned()))
            .collect();

        let separator = Separator::new(store, target, scratch.path(), &head, &working)?;
        let (mut partial, mut mixed) = (Entries::new(), Vec::new());
        let (mut index_before, mut index_after) = (Entries::new(), Entries::new());
        for (path, whole) in &working {
            let before = staged.get(path).cloned();
            let Some(parts) = separator.separate(path, &before)? else {
                mixed.push(path.clone());
                continue;
            };
            if parts.commit != *whole {
                partial.insert(path.clone(), parts.commit);
            }
            if parts.index != before {
                index_before.insert(path.clone(), before);
                index_after.insert(path.clone(), parts.index);
            }
        }
        set(&git, &partial)?;
        for (path, version) in index_after.clone() {
            match version {
                Some(version) => staged.insert(path, version),
                None => staged.remove(&path),
            };
        }
        let files = entries(&git)?.0;
        Ok(Self {
            is_empty: files == head,
            scratch,
            git,
            working,
            index_before,
            index_after,
            mixed,
            left_out,
            files,
            staged,
        })
    }

    /// Whether HEAD is this commit, with whatever its hooks added.
    pub fn is_at_head(&self) -> Result<bool> {
        (self.git).holds(&["diff-index", "--cached", "--quiet", "HEAD"])
    }

    /// What the commit holds beyond this plan, where the person has nothing else staged.
    pub fn added_by_hooks(&self) -> Result<Entries> {
        let committed = files(&self.git, "HEAD")?;
        let is_added = |path: &&String| {
            let planned = self.files.get(*path);
            planned != committed.get(*path) && planned == self.staged.get(*path)
        };
        let paths = committed.keys().chain(self.files.keys()).filter(is_added);
        Ok(paths
            .map(|path| (path.clone(), committed.get(path).cloned()))
            .collect())
    }
}

pub fn set(git: &Git, entries: &Entries) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    // A removal needs an id too, of this repository's length.
    let any = git.text(&["hash-object", "--stdin"])?;
    let line = |(path, version): (&String, &Option<Version>)| match version {
        Some(Version { mode, id }) => format!("{mode} {id}\t{path}"),
        None => format!("0 {any}\t{path}"),
    };
    let lines = name::list(entries.iter().map(line));
    git.feed(&["update-index", "-z", "--index-info"], &lines)
        .map(drop)
}

/// An index's files, and those that are marked skip-worktree or assume-unchanged.
fn entries(git: &Git) -> Result<(Versions, BTreeSet<String>)> {
    let (mut files, mut passed_over) = (Versions::new(), BTreeSet::new());
    for line in name::split(&git.run(&["ls-files", "-z", "--stage", "-v"])?) {
        let (header, path) = line.split_once('\t').unwrap_or_default();
        if let [tag, mode, id, _] = Vec::from_iter(header.split(' '))[..] {
            files.extend(Version::of(mode, id).map(|it| (path.to_owned(), it)));
            passed_over.extend(matches!(tag, "S" | "s" | "h").then(|| path.to_owned()));
        }
    }
    Ok((files, passed_over))
}

/// The task's paths and the forge root's files, but for those that git ignores. A submodule stands
/// for all that is in it.
fn wanted(
    git: &Git,
    project: &Project,
    target: &Target,
    head: &Versions,
    staged: &Versions,
) -> Result<BTreeSet<String>> {
    let (root, work) = (&target.root, &target.work);
    let is_submodule = |folder: &&str| {
        let is_in = |files: &Versions| files.get(*folder).is_some_and(Version::is_submodule);
        is_in(staged) || (is_in(head) && !root.join(name::path(folder)).exists())
    };
    let is_nested = |path: &str| target.nested.iter().any(|it| path.starts_with(it));
    // A list or a charter may lie outside the project.
    let is_inside = |path: &&String| project.writable(&root.join(path)).is_ok();
    let whole = work.whole.difference(&work.paths).filter(is_inside);
    let paths = work.paths.iter().chain(whole).filter_map(|path| {
        let own = || (!is_nested(path)).then_some(path.as_str());
        name::folders(path).find(is_submodule).or_else(own)
    });
    let mut paths: BTreeSet<_> = paths.map(String::from).collect();

    let askable = paths.iter().filter(|it| obstacle(root, it).is_none());
    // A leading colon would be read as magic.
    let asked = name::list(askable.map(|path| format!("./{path}")));
    let ignored = git.attempt(&["check-ignore", "-z", "--stdin"], &asked)?;
    for path in name::split(&ignored.stdout) {
        paths.remove(path.strip_prefix("./").unwrap_or(&path));
    }
    if target.prefix.is_empty() {
        let list = "ls-files -z --cached --others --exclude-standard".split(' ');
        let list = Vec::from_iter(list.map(OsStr::new).chain([project.forge.as_os_str()]));
        let forge = git.with("GIT_LITERAL_PATHSPECS", "1").run(&list)?;
        paths.extend(name::split(&forge));
    }
    Ok(paths)
}
