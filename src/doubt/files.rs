//! The files that differ between two moments, read from the snapshots only when they are needed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use similar::TextDiff;

use super::Build;
use super::judges::{Role, test_role};
use crate::base::{Result, file, limits, text};
use crate::snapshot::{Content, Store, Tree, Version, name};

const DIFF_BYTES: usize = 8 * 1024;
const FILES_IN_A_DIFF: usize = 16;

/// For each path that differs, its version before and after.
pub type Versions = BTreeMap<String, (Option<Version>, Option<Version>)>;

#[derive(Clone, Debug, Default)]
pub struct Changed {
    pub path: String,
    pub old: Option<Content>,
    pub new: Option<Content>,
}

impl Changed {
    /// Empty for a file that is not there, or is no text.
    pub fn old_text(&self) -> &str {
        self.old.as_ref().and_then(Content::text).unwrap_or("")
    }

    pub fn new_text(&self) -> &str {
        self.new.as_ref().and_then(Content::text).unwrap_or("")
    }
}

pub struct Files<'a> {
    store: &'a Store,
    pub root: &'a Path,
    /// What the checks and loopui write, which is no part of the work.
    output: &'a BTreeSet<String>,
    compared: RefCell<HashMap<(Tree, Tree), Rc<Versions>>>,
    contents: RefCell<HashMap<Version, Content>>,
}

impl<'a> Files<'a> {
    pub fn new(store: &'a Store, root: &'a Path, output: &'a BTreeSet<String>) -> Self {
        Self {
            store,
            root,
            output,
            compared: RefCell::default(),
            contents: RefCell::default(),
        }
    }

    /// Nothing differs from a snapshot that is gone.
    pub fn between(&self, from: &str, to: &str) -> Result<Rc<Versions>> {
        let key = (from.to_owned(), to.to_owned());
        if let Some(known) = self.compared.borrow().get(&key) {
            return Ok(Rc::clone(known));
        }
        let mut versions = Versions::new();
        if from != to && self.store.has(from) && self.store.has(to) {
            let deltas = self.store.deltas(from, to)?.into_iter();
            versions.extend(deltas.map(|it| (it.change.path, (it.old, it.new))));
            // A check that runs a formatter writes the tests too.
            let is_a_test = |path: &str| test_role(path) == Some(Role::Test);
            versions.retain(|path, _| !self.output.contains(path) || is_a_test(path));
        }
        let versions = Rc::new(versions);
        self.compared.borrow_mut().insert(key, Rc::clone(&versions));
        Ok(versions)
    }

    /// The files that these builds changed, each as it was before them and as it is `now`.
    pub fn over<'b>(
        &self,
        builds: impl Iterator<Item = &'b Build>,
        now: &Tree,
    ) -> Result<Versions> {
        let mut all = Versions::new();
        for build in builds {
            let later = self.between(&build.after, now)?;
            for (path, (old, new)) in self.between(&build.before, &build.after)?.iter() {
                let new = later.get(path).map_or(new, |(_, latest)| latest);
                all.entry(path.clone())
                    .or_insert((old.clone(), new.clone()));
            }
        }
        all.retain(|_, (old, new)| old != new);
        Ok(all)
    }

    pub fn read(&self, versions: &Versions, wanted: impl Fn(&str) -> bool) -> Result<Vec<Changed>> {
        let files: Vec<_> = versions.iter().filter(|(path, _)| wanted(path)).collect();
        let mut contents = self.contents.borrow_mut();
        let sides = files
            .iter()
            .flat_map(|(_, (old, new))| [old, new])
            .flatten();
        let unread: Vec<_> = sides.filter(|it| !contents.contains_key(it)).collect();
        let read = self.store.read(&unread)?;
        contents.extend(unread.into_iter().cloned().zip(read));
        let content = |version: &Option<Version>| contents.get(version.as_ref()?).cloned();
        let changed = files.into_iter().map(|(path, (old, new))| Changed {
            path: path.clone(),
            old: content(old),
            new: content(new),
        });
        Ok(changed.collect())
    }

    /// A file's text before these changes, or as it is now if it did not exist.
    pub fn text_before(&self, versions: &Versions, path: &str) -> Option<String> {
        if versions.get(path).is_some_and(|(old, _)| old.is_some()) {
            let changed = self.read(versions, |it| it == path).ok()?;
            return Some(changed.first()?.old_text().to_owned());
        }
        file::read_text(&self.root.join(name::path(path)), limits::CONTRACT_BYTES).ok()?
    }
}

/// A unified diff of a few kilobytes, in which each file gets its share.
pub fn diff(files: &[Changed]) -> String {
    let shown = &files[..files.len().min(FILES_IN_A_DIFF)];
    let of_file = |file: &Changed| {
        let side = |content: &Option<Content>, mark| match content {
            Some(_) => format!("{mark}/{}", file.path),
            None => "/dev/null".to_owned(),
        };
        let mut config = TextDiff::configure();
        let lines = config.timeout(std::time::Duration::from_secs(1));
        let lines = lines.diff_lines(file.old_text(), file.new_text());
        let hunks = lines.unified_diff().missing_newline_hint(false).to_string();
        let hunks = text::ends(&text::plain(&hunks), DIFF_BYTES / shown.len());
        let (old, new) = (side(&file.old, "a"), side(&file.new, "b"));
        format!("--- {old}\n+++ {new}\n{}\n", hunks.trim_end())
    };
    let mut diff: String = shown.iter().map(of_file).collect();
    if files.len() > shown.len() {
        diff += &format!("[… and {} more files …]\n", files.len() - shown.len());
    }
    diff
}
