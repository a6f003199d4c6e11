//! A small copy of a loop's snapshots: enough to show how they differ, but not to restore one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::Store;
use super::store::RULES;
use crate::base::{At, Result};
use crate::project::Project;

impl Store {
    /// Git reads only the objects in which two trees differ, and whatever differs between any two
    /// of `trees` also differs between two neighbours.
    pub fn export(&self, trees: &[&str], to: &Project) -> Result<()> {
        let trees = Vec::from_iter(trees.iter().copied().filter(|tree| self.has(tree)));
        if trees.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let pairs: String = trees.windows(2).map(|pair| pair.join(" ") + "\n").collect();
        let listing = ["diff-tree", "-r", "-t", "--stdin"];
        let listing = self.git.feed(&listing, pairs.as_bytes())?;
        let listing = String::from_utf8_lossy(&listing);
        let changes = listing.lines().filter(|line| line.starts_with(':'));
        let sides = changes.flat_map(|line| line.split(' ').skip(2).take(2));
        let objects: BTreeSet<_> = sides
            .filter(|id| id.bytes().any(|digit| digit != b'0'))
            .chain(trees.iter().copied())
            .collect();

        let copy = Self::open(to, self.git.env())?;
        copy.lock()?;
        let folder = copy.dir.join("objects/pack");
        fs::create_dir_all(&folder).at("create", &folder)?;
        let pack = folder.join("pack");
        let ids: String = objects.iter().flat_map(|id| [id, "\n"]).collect();
        let args = [Path::new("pack-objects"), Path::new("--quiet"), &pack];
        self.git.feed(&args, ids.as_bytes())?;
        for tree in trees {
            let [from, to] = [self, &copy].map(|store| store.dir.join(RULES).join(tree));
            fs::copy(&from, to).at("copy", &from)?;
        }
        Ok(())
    }
}
