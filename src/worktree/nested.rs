//! Gives a worktree the checkout's submodules and nested repositories, as local clones. That needs
//! no network, and brings the commits that were never pushed.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::{At, Result, file};
use crate::project::{Git, Project, Repository};
use crate::snapshot::name;

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

/// The repositories directly in the one at `root` that it does not ignore, from its top.
pub(super) fn list(git: &Git, root: &Path) -> Result<Vec<PathBuf>> {
    let listed = git
        .within(root)
        .run(&["ls-files", "-z", "-s", "-o", "--exclude-standard"])?;
    let folders = name::split(&listed).filter_map(|line| match line.strip_prefix("160000 ") {
        Some(submodule) => Some(name::path(submodule.split_once('\t')?.1)),
        None => line.strip_suffix('/').map(name::path),
    });
    let common = |root: &Path| Repository::at(root).map(|it| it.common());
    let is_own = |it: &PathBuf| common(&root.join(it)).is_some_and(|it| Some(it) != common(root));
    Ok(folders.filter(is_own).collect())
}

/// Makes `to` a clone of `from`, at `commit`. One that is there already is brought up to date.
pub(super) fn clone(
    git: &Git,
    from: &Path,
    to: &Path,
    commit: Option<&str>,
    worktree: &Project,
) -> Result<()> {
    worktree.writable(to)?;
    let (original, copy) = (git.within(from), git.within(to));
    if Repository::at(to).is_none() {
        let clone = ["clone", "--quiet", "--no-checkout"].map(Path::new);
        git.run(&[&clone[..], &[from, to]].concat())?;
    } else if original.has_commit("HEAD")? {
        copy.run(&[&FETCH.map(Path::new)[..], &[from, Path::new("HEAD")]].concat())?;
    }
    let wanted = r"^(user\.|remote\.origin\.(url|pushurl)$|commit\.gpgsign$)";
    let settings = original.attempt(&["config", "--local", "-z", "--get-regexp", wanted], b"")?;
    for setting in name::split(&settings.stdout) {
        if let Some((key, value)) = setting.split_once('\n') {
            copy.run(&["config", "--", key, value])?;
        }
    }
    if let Some((from, to)) = Repository::at(from).zip(Repository::at(to))
        && let Ok(rules) = fs::read(from.exclude_file())
    {
        file::write(&to.exclude_file(), rules)?;
    }
    let head = original.id("HEAD");
    match commit.or(head.as_deref()) {
        Some(commit) => copy
            .run(&["checkout", "--quiet", "--force", "--detach", commit])
            .map(drop),
        None => fs::create_dir_all(to).at("create", to),
    }
}

/// Gives the checkout's repositories the commits that their clones gained, as `refs/loopui/<name>`.
/// Without them a landed commit would record a submodule's that the checkout does not have.
pub fn fetch_back(git: &Git, checkout: &Path, worktree: &Project) -> Result<()> {
    let Some(name) = worktree.worktree_name() else {
        return Ok(());
    };
    let mut folders = list(git, &worktree.root)?;
    while let Some(folder) = folders.pop() {
        let (clone, original) = (worktree.root.join(&folder), checkout.join(&folder));
        folders.extend(list(git, &clone)?.iter().map(|inner| folder.join(inner)));
        if Repository::at(&original).is_some()
            && let Some(head) = git.within(&clone).id("HEAD")
            && !git
                .within(&original)
                .has_commit(&format!("{head}^{{commit}}"))?
        {
            let target = PathBuf::from(format!("+HEAD:refs/loopui/{name}"));
            git.within(&original)
                .run(&[&FETCH.map(Path::new)[..], &[&clone, &target]].concat())?;
        }
    }
    Ok(())
}
