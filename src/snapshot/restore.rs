//! Writes old versions back into the project, saving whatever they replace.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::content::remove_empty_folders;
use super::modes::{self, Modes};
use super::{Content, Files, Overlay, Store, name};
use crate::base::{At, Error, Result, file};
use crate::project::Project;

impl Store {
    /// Gives each tree's paths their content in it, removing those that it lacks, unless it could
    /// not have seen them. Returns the one folder that holds all that was replaced.
    pub fn restore<'a>(
        &mut self,
        trees: impl IntoIterator<Item = (&'a str, &'a [String])>,
    ) -> Result<Option<PathBuf>> {
        let mut restorer = Restorer::new(&self.project);
        for (tree, paths) in trees {
            self.restore_with(&mut restorer, tree, paths)?;
        }
        Ok(restorer.saved)
    }

    fn restore_with(&self, restorer: &mut Restorer, tree: &str, paths: &[String]) -> Result<()> {
        let _no_overlay = Overlay::exclude(&self.project)?.ok_or_else(Overlay::in_place)?;
        let _lock = self.lock()?;
        let (rules, versions) = (self.rules(tree)?, self.versions(tree)?);
        let (kept, gone): (Vec<_>, Vec<_>) = paths.iter().partition(|p| versions.contains_key(*p));

        // All of it comes out of git before the project is touched.
        let stage = tempfile::tempdir_in(&self.dir).at("write to", &self.dir)?;
        let files = stage.path().join("files");
        file::private_folder(&files)?;
        let git = (self.git.with("GIT_WORK_TREE", &files))
            .with("GIT_INDEX_FILE", stage.path().join("index"));
        git.run(&["read-tree", tree])?;
        git.feed(&["checkout-index", "-z", "--stdin"], &name::list(&kept))?;

        for path in gone {
            if !rules.hides(&self.project.root, path) {
                restorer.remove(path)?;
            }
        }
        for path in kept {
            let mut content = Content::read(&files.join(name::path(path)))?;
            if let Content::File { mode, .. } = &mut content {
                let executable = *mode & 0o100 != 0;
                *mode = match &rules.modes {
                    Some(modes) => modes.get(path, executable),
                    None => {
                        modes::with_executable(restorer.mode(path).unwrap_or(*mode), executable)
                    }
                };
            }
            restorer.write(path, &content, rules.modes.as_ref())?;
        }
        Ok(())
    }
}

/// Puts files back, never through a symbolic link, and saves each version that it replaces.
pub struct Restorer {
    root: PathBuf,
    rescue: PathBuf,
    /// A numbered folder under `rescue`, once there is something in it.
    saved: Option<PathBuf>,
}

impl Restorer {
    pub fn new(project: &Project) -> Self {
        Self {
            root: project.root.clone(),
            rescue: project.rescue(),
            saved: None,
        }
    }

    /// The mode of the file that is there now.
    pub fn mode(&self, path: &str) -> Option<u32> {
        let found = fs::symlink_metadata(self.place(path).ok()?).ok();
        found.filter(Metadata::is_file).as_ref().map(modes::of)
    }

    /// Gives the folders above it their `modes`. Returns where the old version went, if anywhere.
    pub(super) fn write(
        &mut self,
        path: &str,
        content: &Content,
        modes: Option<&Modes>,
    ) -> Result<Option<PathBuf>> {
        let place = self.place(path)?;
        if let Some(obstacle) = obstacle(&self.root, path) {
            self.save(obstacle)?;
            erase(&self.place(obstacle)?)?;
        }
        let saved = self.save(path)?;
        for folder in name::folders(path) {
            let place = self.place(folder)?;
            fs::create_dir_all(&place).at("create", &place)?;
            if let Some(mode) = modes.and_then(|modes| modes.others.get(folder)) {
                // It may be another user's, and then stays as it is.
                let _ = fs::set_permissions(&place, Permissions::from_mode(mode | 0o700));
            }
        }
        if fs::symlink_metadata(&place).is_ok_and(|old| old.is_dir()) {
            erase(&place)?;
        }
        content.write(&place)?;
        Ok(saved)
    }

    /// Returns the folder that holds what was replaced, if anything was.
    pub fn write_all(mut self, files: &Files) -> Result<Option<PathBuf>> {
        // Removals go first: one may stand where another file needs a folder.
        for (path, _) in files.iter().filter(|(_, content)| content.is_none()) {
            self.remove(path)?;
        }
        for (path, content) in files {
            if let Some(content) = content {
                self.write(path, content, None)?;
            }
        }
        Ok(self.saved)
    }

    /// Removes a file, and the folders that this leaves empty.
    pub fn remove(&mut self, path: &str) -> Result<Option<PathBuf>> {
        let place = self.place(path)?;
        let is_file = fs::symlink_metadata(&place).is_ok_and(|found| !found.is_dir());
        if !is_file || obstacle(&self.root, path).is_some() {
            return Ok(None);
        }
        let saved = self.save(path)?;
        erase(&place)?;
        remove_empty_folders(&self.root, path);
        Ok(saved)
    }

    fn place(&self, path: &str) -> Result<PathBuf> {
        let relative = name::path(path);
        let is_plain = |part| matches!(part, Component::Normal(_));
        if path.is_empty() || !relative.components().all(is_plain) {
            return Err(Error::failure(format!("{path} is not in the project")));
        }
        Ok(self.root.join(relative))
    }

    /// Returns where the copy is, unless there was nothing to save.
    pub fn save(&mut self, path: &str) -> Result<Option<PathBuf>> {
        let place = self.place(path)?;
        if fs::symlink_metadata(&place).is_err() {
            return Ok(None);
        }
        let folder = match self.saved.take() {
            Some(folder) => folder,
            None => fresh_folder(&self.rescue)?,
        };
        let copy = self.saved.insert(folder).join(name::path(path));
        copy_all(&place, &copy).at("save", &place)?;
        Ok(Some(copy))
    }
}

/// A file or link that stands where this path needs a folder.
pub(super) fn obstacle<'a>(root: &Path, path: &'a str) -> Option<&'a str> {
    name::folders(path).find(|folder| {
        fs::symlink_metadata(root.join(name::path(folder))).is_ok_and(|found| !found.is_dir())
    })
}

fn fresh_folder(rescue: &Path) -> Result<PathBuf> {
    let number = |entry: PathBuf| entry.file_name()?.to_str()?.parse::<u32>().ok();
    let last = file::entries(rescue).filter_map(number).max().unwrap_or(0);
    let folder = rescue.join((u64::from(last) + 1).to_string());
    file::private_folder(&folder)?;
    Ok(folder)
}

/// Copies a file, a link or a whole folder.
pub fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let mut copy = to.to_owned();
        copy.extend(entry.path().strip_prefix(from).into_iter().flatten());
        let kind = entry.file_type();
        if kind.is_dir() {
            fs::create_dir_all(copy)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(entry.path())?, copy)?;
        } else if kind.is_file() {
            let mode = entry.metadata()?.permissions().mode();
            if mode & 0o400 == 0 {
                fs::set_permissions(entry.path(), Permissions::from_mode(mode | 0o600))?;
            }
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

fn erase(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .at("remove", path)
}
