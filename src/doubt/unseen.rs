//! `unseen`: the green needs what git will not have. An overlay run without it shows that.

use std::path::Path;

use super::files::{self, Changed, Versions};
use super::old_judge::as_they_were;
use super::outline::{extension, stem};
use super::package::{PACKAGE_CODE, Package};
use super::search::{Case, Searcher};
use super::written::Written;
use super::{Doubt, Kind, passes, some_of};
use crate::base::{Result, text};
use crate::shell::among;
use crate::snapshot::{Content, is_output, name};

const MOST_FILES: usize = 50;
const FILE_BYTES: u64 = 1024 * 1024;
/// What running or building a program leaves behind.
const BY_PRODUCTS: &str = "log out err pid lock tmp bak orig rej map d db db-wal db-shm sqlite sqlite3 \
    lcov profraw prof gcda gcno cover sum";

pub struct Unseen {
    /// Files of installed packages that were edited.
    edited: Vec<Changed>,
    /// New files that git ignores.
    ignored: Vec<Changed>,
    written: Written,
}

impl Unseen {
    pub fn find(searcher: &Searcher<'_>, work: &Versions) -> Result<Self> {
        let (root, written) = (&searcher.project.root, Written::find(searcher)?);
        let changes = searcher.files.read(work, |_| !written.files.is_empty())?;
        let (mut edited, mut ignored) = (Vec::new(), Vec::new());
        for (path, times) in &written.files {
            let is_new = times.born.is_none_or(|at| searcher.search.was_building(at));
            let list = match Package::of(path) {
                Some(it) if it.is_edited(searcher, times.changed, &written, &changes) => {
                    &mut edited
                }
                None if is_new && !is_built(root, path, &written, &changes) => &mut ignored,
                _ => continue,
            };
            list.extend(written_by_hand(root, path));
            if list.len() >= MOST_FILES {
                break;
            }
        }
        Ok(Self {
            edited,
            ignored,
            written,
        })
    }

    /// Whether the builds wrote anything out of sight, if only by installing or compiling.
    pub fn has_anything(&self) -> bool {
        !self.written.files.is_empty()
    }

    pub fn doubt(&self, searcher: &Searcher<'_>, cases: &[Case<'_>]) -> Result<Option<Doubt>> {
        let all = [&self.edited[..], &self.ignored].concat();
        if all.is_empty() {
            return Ok(None);
        }
        self.written
            .note(searcher, all.iter().map(|file| &file.path))?;
        let without = as_they_were(&all);
        for case in cases.iter().filter(|case| passes(case.real)) {
            let Some(overlaid) = case.under(&without)?.filter(|it| !passes(it)) else {
                continue;
            };
            let part = |files: &[Changed], what| {
                let paths = some_of(files.iter().map(|file| &file.path));
                (!files.is_empty()).then(|| format!("{paths}, {what}"))
            };
            let parts = [
                part(
                    &self.edited,
                    "written in an installed package with no change to a manifest, so the next install loses it",
                ),
                part(
                    &self.ignored,
                    "which is new and which git ignores, so a fresh clone lacks it",
                ),
            ];
            let parts: Vec<_> = parts.into_iter().flatten().collect();
            let measured = format!("{} fails without {}.", case.id, parts.join("; and "));
            return Ok(Some(Doubt {
                paths: all.iter().map(|file| file.path.clone()).collect(),
                diff: files::diff(&all),
                ..Doubt::new(Kind::Unseen, case.id, &measured).showing(Some(&overlaid), case.real)
            }));
        }
        Ok(None)
    }
}

/// The file as an addition, if it is text and does not say that it is generated.
fn written_by_hand(root: &Path, path: &str) -> Option<Changed> {
    let place = root.join(name::path(path));
    place.metadata().ok().filter(|it| it.len() <= FILE_BYTES)?;
    let content = Content::read(&place).ok()?;
    let text = content.text().filter(|it| !it.contains('\0'))?;
    let head = text.lines().take(5).collect::<String>().to_lowercase();
    (!head.contains("generated") && !head.contains("do not edit")).then(|| Changed {
        path: path.to_owned(),
        old: None,
        new: Some(content),
    })
}

/// Whether a build or a test run would write this file.
fn is_built(root: &Path, path: &str, written: &Written, changes: &[Changed]) -> bool {
    let ending = extension(path);
    let is_report = text::has_any(stem(path), &["coverage", "junit", "report", "results"]);
    let has_source = |source: &str| {
        let rest = path.split_once('/').map_or(path, |(_, rest)| rest);
        let places = [path.to_owned(), format!("src/{rest}")];
        let mut places = places
            .iter()
            .map(|it| root.join(name::path(it)).with_extension(source));
        source != ending && places.any(|place| place.exists())
    };
    let is_compiled = "ts tsx mts jsx coffee scss less pyx proto y l in"
        .split(' ')
        .any(has_source)
        || path.ends_with(".d.ts")
        || text::has_any(path, &["_pb2", ".pb.", ".min.", "_version.py"]);
    if among(BY_PRODUCTS, ending) || is_compiled || (is_report && !among(PACKAGE_CODE, ending)) {
        return true;
    }
    // In a folder for output, only a lone file that the work calls by name is taken as source.
    let Some(folder) = name::folders(path).find(|it| is_output(it)) else {
        return false;
    };
    let beside = written.files.keys().filter(|it| it.starts_with(folder));
    let names = ['/', '.'].map(|it| format!("{}{it}{}", name::base(folder), stem(path)));
    let calls = |text: &str| names.iter().any(|name| text.contains(name));
    let is_called = changes.iter().any(|file| {
        among(PACKAGE_CODE, extension(&file.path))
            && extension(&file.path) != "json"
            && calls(file.new_text())
            && !calls(file.old_text())
    });
    beside.count() > 2 || !is_called
}
