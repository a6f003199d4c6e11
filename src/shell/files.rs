//! The files that a command names, and those that it writes.

use std::path::Path;

use itertools::Itertools;

use super::call::{Call, Calls, base_name};
use super::syntax::Flow;
use crate::base::Globs;

/// A pattern is tried on no more entries than this.
const MOST_ENTRIES: usize = 20_000;

/// The files under `root` that a command names, as paths from there.
pub fn named_files(command: &str, root: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for call in Calls::of(command).all {
        let program = call.words.first().map(|it| it.text.as_str());
        let words = program
            .filter(|it| it.contains('/'))
            .into_iter()
            .chain(call.args());
        for word in words.chain(call.redirected(&[Flow::Read])) {
            let value = word.rsplit('=').next().unwrap_or(word);
            let path = join(&call.place.dir, value.split("::").next().unwrap_or(value));
            let path = Path::new(&path);
            let Some(path) = path.strip_prefix(root).unwrap_or(path).to_str() else {
                continue;
            };
            if path.starts_with('/') || path.starts_with("../") {
                continue;
            }
            if root.join(path).is_file() {
                found.push(path.to_owned());
            } else if path.contains('*') {
                found.extend(matching(path, root));
            }
        }
    }
    found.into_iter().unique().collect()
}

fn matching(pattern: &str, root: &Path) -> Vec<String> {
    let fixed = pattern
        .split('*')
        .next()
        .and_then(|start| start.rsplit_once('/'));
    let fixed = fixed.map_or("", |(folder, _)| folder);
    let levels = pattern[fixed.len()..]
        .trim_start_matches('/')
        .split('/')
        .count();
    let globs = Globs::new([pattern]);
    let walk = walkdir::WalkDir::new(root.join(fixed))
        .max_depth(levels)
        .sort_by_file_name();
    let files = walk
        .into_iter()
        .take(MOST_ENTRIES)
        .flatten()
        .filter(|it| it.file_type().is_file());
    files
        .filter_map(|file| Some(file.path().strip_prefix(root).ok()?.to_str()?.to_owned()))
        .filter(|path| globs.matches(path))
        .collect()
}

/// The paths that a command writes to, moves or removes, as far as its text shows. One that
/// depends on a variable is left out.
pub fn written_files(command: &str) -> Vec<String> {
    let calls = Calls::of(command).all;
    calls.iter().flat_map(written).unique().collect()
}

pub fn written(call: &Call) -> Vec<String> {
    let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect_vec();
    let operands = call.operands(&[]);
    let but_first = |operands: &[&str]| owned(operands.get(1..).unwrap_or_default());
    let mut paths = match call.program() {
        _ if call.place.elsewhere && call.wrappers.iter().all(|it| it != "sudo") => Vec::new(),
        "rm" | "rmdir" | "unlink" | "shred" | "tee" | "sponge" => owned(&operands),
        "touch" | "truncate" => owned(&call.operands(&["-s", "-d", "-t", "-r"])),
        "cp" | "ln" | "install" | "rsync" => copies(call, &call.operands(&["-t", "-m"]), false),
        "mv" => copies(call, &call.operands(&["-t"]), true),
        "sed" | "gsed" | "perl" if in_place(call) => {
            let mut files = call.operands(&["-e", "-f", "--expression", "-pe", "-ne"]);
            files.retain(|file| !file.is_empty());
            match call.has(&["-e", "-f", "--expression"]) {
                true => owned(&files),
                false => but_first(&files),
            }
        }
        "dd" => call
            .args()
            .filter_map(|it| Some(it.strip_prefix("of=")?.to_owned()))
            .collect(),
        "curl" | "sort" => owned(&call.values(&["-o", "--output"])),
        "wget" => owned(&call.values(&["-O", "--output-document"])),
        "git" => {
            let operands = call.operands(&["-C", "-c", "-s", "--source"]);
            let paths = match operands.as_slice() {
                ["rm", paths @ ..] if !call.has(&["--cached"]) => owned(paths),
                ["mv", paths @ ..] => copies(call, paths, true),
                _ => Vec::new(),
            };
            let dir = call.values(&["-C"]).join("/");
            paths.iter().map(|path| join(&dir, path)).collect()
        }
        _ => Vec::new(),
    };
    paths.extend(
        call.redirected(&[Flow::Write, Flow::Append])
            .map(str::to_owned),
    );
    let paths = paths
        .iter()
        .filter(|path| !matches!(path.as_str(), "" | "-" | "{}"));
    paths
        .map(|path| join(&call.place.dir, path))
        .filter(|path| !path.contains('$') && !path.starts_with("/dev/"))
        .collect()
}

fn in_place(call: &Call) -> bool {
    let short = |arg: &str| {
        arg.starts_with('-')
            && arg
                .trim_start_matches(['-', 'n', 'p', 'r', 'E', 's', 'l', '0'])
                .starts_with('i')
    };
    call.args().any(short)
}

/// Where `cp` and its like put their sources; with `moves`, the sources too.
fn copies(call: &Call, operands: &[&str], moves: bool) -> Vec<String> {
    let folder = call.values(&["-t", "--target-directory"]).pop();
    let folder = folder.filter(|_| call.program() != "rsync");
    let (target, sources) = match (folder, operands.split_last()) {
        (Some(folder), _) => (folder, operands),
        (None, Some((&target, sources))) => (target, sources),
        (None, None) => return Vec::new(),
    };
    let into = folder.is_some() || sources.len() > 1 || target.ends_with(['/', '.']);
    let place = |source: &&str| match into {
        true => join(target, base_name(source.trim_end_matches('/'))),
        false => target.to_owned(),
    };
    let moved = sources
        .iter()
        .filter(|_| moves)
        .map(|&source| source.to_owned());
    moved.chain(sources.iter().map(place)).collect()
}

/// The path as seen from `dir`, without `.`, and without `..` where that can be told.
pub fn join(dir: &str, path: &str) -> String {
    let whole = match dir.is_empty() || path.starts_with(['/', '~', '$']) {
        true => path.to_owned(),
        false => format!("{dir}/{path}"),
    };
    let mut parts: Vec<&str> = Vec::new();
    for part in whole.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(last) if part == ".." && *last != ".." && !last.contains(['$', '~']) => {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    match (whole.starts_with('/'), parts.join("/")) {
        (true, path) => format!("/{path}"),
        (false, path) if path.is_empty() => ".".to_owned(),
        (false, path) => path,
    }
}
