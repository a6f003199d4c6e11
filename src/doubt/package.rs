//! Tells an edit of an installed package from an installation.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::files::Changed;
use super::judges::is_manifest;
use super::outline::extension;
use super::search::Searcher;
use super::written::{Times, Written};
use crate::base::file;
use crate::shell::among;
use crate::snapshot::name;

pub const PACKAGE_CODE: &str = "js mjs cjs jsx ts mts cts json py pyi pth rb php go rs";

/// The package that a file is of.
pub struct Package<'a> {
    /// The folder that the installer fills, with a final slash.
    home: &'a str,
    name: &'a str,
    /// The file's path from `home`.
    inside: &'a str,
    /// The outermost folder of installed packages, where the installer's receipt is.
    top: &'a str,
}

impl<'a> Package<'a> {
    pub fn of(path: &'a str) -> Option<Self> {
        let is_home = |it: &&str| {
            among(
                "node_modules site-packages vendor gems .venv venv",
                name::base(it),
            )
        };
        let top = name::folders(path).find(is_home)?;
        let (home, inside) = path.split_at(name::folders(path).rfind(is_home)?.len() + 1);
        let parts = if inside.starts_with('@') { 2 } else { 1 };
        let end = inside.match_indices('/').nth(parts - 1);
        let name = end.map_or(inside, |(at, _)| &inside[..at]);
        Some(Self {
            home,
            name,
            inside,
            top,
        })
    }

    /// Whether its file, which a build wrote at this time, was written by no installer.
    pub fn is_edited(
        &self,
        searcher: &Searcher<'_>,
        at: Timestamp,
        written: &Written,
        changes: &[Changed],
    ) -> bool {
        let root = &searcher.project.root;
        let home = root.join(name::path(self.home));
        let is_generated = among(
            "composer @prisma/client _virtualenv.py _virtualenv.pth",
            self.name,
        );
        let is_code = among(PACKAGE_CODE, extension(self.inside));
        if !is_code
            || is_generated
            || self.home.ends_with("venv/")
            || self.is_declared(root, changes)
        {
            return false;
        }
        if self.home.ends_with("site-packages/") {
            return !is_as_recorded(&home, self.inside);
        }
        let manifest = fs::metadata(home.join(name::path(self.name)).join("package.json"));
        let was_there =
            manifest.is_ok_and(|it| !searcher.search.was_building(Times::of(&it).changed));
        let receipts = written
            .receipts
            .iter()
            .filter(|(path, _)| path.starts_with(self.top));
        let leaves_no_receipt = || {
            ["bun.lock", "bun.lockb"]
                .iter()
                .any(|it| root.join(it).exists())
        };
        match receipts.map(|receipt| receipt.1).max() {
            _ if was_there => true,
            Some(installed) => at > installed,
            None => !leaves_no_receipt(),
        }
    }

    /// Whether the project now says how to get this package as it is.
    fn is_declared(&self, root: &Path, changes: &[Changed]) -> bool {
        let name = self.name.trim_end_matches(".py");
        let patches = ["patches", ".yarn/patches"].map(|it| file::entries(&root.join(it)));
        let mut patches = patches.into_iter().flatten();
        let names_it = |file: &Changed| {
            let mut lines = file.new_text().lines().filter(|line| line.contains(name));
            lines.any(|line| !file.old_text().contains(line.trim().trim_end_matches(',')))
        };
        patches.any(|it| name::base(&name::of(it)).contains(name::base(name)))
            || changes
                .iter()
                .any(|file| is_manifest(&file.path) && names_it(file))
    }
}

/// Python's installers list each file that they write, with its hash.
fn is_as_recorded(home: &Path, inside: &str) -> bool {
    let bytes = fs::read(home.join(name::path(inside))).unwrap_or_default();
    let hashed = format!(
        "{inside},sha256={},",
        URL_SAFE_NO_PAD.encode(Sha256::digest(bytes))
    );
    let unhashed = format!("{inside},,");
    file::entries(home).any(|entry| {
        let record = fs::read_to_string(entry.join("RECORD")).unwrap_or_default();
        record
            .lines()
            .any(|line| line.starts_with(&hashed) || line == unhashed)
    })
}
