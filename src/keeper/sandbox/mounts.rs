//! Turns each path's rule into bubblewrap's mounts, for the files as they are now.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Mount;

/// By the path inside. In this order a folder comes before all that it holds.
type Mounts = BTreeMap<PathBuf, Mount>;

pub fn arguments(paths: &BTreeMap<PathBuf, Mount>) -> Vec<OsString> {
    let mut arguments = Vec::new();
    for (path, rule) in resolve(paths) {
        let options: &[&Path] = match rule {
            Mount::Writable if path.starts_with("/dev") => &["--dev-bind-try".as_ref(), &path],
            Mount::Writable => &["--bind-try".as_ref(), &path],
            Mount::Visible | Mount::ReadOnly => &["--ro-bind-try".as_ref(), &path],
            Mount::Replaced | Mount::Hidden if path.is_dir() => &["--tmpfs".as_ref()],
            Mount::Replaced | Mount::Hidden => &["--dev-bind", "/dev/null"].map(Path::new),
        };
        arguments.extend(options.iter().chain([&&*path]).map(Into::into));
        if path == Path::new("/") {
            arguments.extend(["--dev", "/dev", "--proc", "/proc"].map(Into::into));
        }
    }
    arguments
}

/// The nearest entry above `path`.
fn around<'a>(paths: &Mounts, path: &'a Path) -> Option<(&'a Path, Mount)> {
    let mut folders = path.ancestors().skip(1);
    folders.find_map(|folder| Some((folder, *paths.get(folder)?)))
}

fn resolve(paths: &BTreeMap<PathBuf, Mount>) -> Mounts {
    let mut wanted = paths.clone();
    wanted.retain(|_, rule| *rule != Mount::Visible);
    let mut mounts = Mounts::new();
    for (path, &rule) in paths {
        if let Some(place) = place(path, rule, around(&wanted, path)) {
            let known = mounts.entry(place).or_insert(rule);
            *known = rule.max(*known);
        }
    }
    let mut needed = Mounts::new();
    for (path, rule) in mounts {
        match (rule, around(&needed, &path)) {
            (Mount::Visible, Some((_, Mount::Replaced))) => {}
            (Mount::Visible, _)
            | (Mount::Writable, Some((_, Mount::Writable)))
            | (Mount::Replaced | Mount::Hidden, Some((_, Mount::Hidden))) => continue,
            (Mount::Replaced, Some((_, Mount::Replaced))) => continue,
            // Renaming a folder would take the mount in it away, and a mount cannot be renamed.
            (_, Some((top, Mount::Writable))) => {
                let between = path.ancestors().skip(1).take_while(|it| *it != top);
                needed.extend(between.map(|it| (it.to_owned(), Mount::Writable)));
            }
            _ => {}
        }
        needed.insert(path, rule);
    }
    needed
}

/// Where a path is mounted: as a rule, at what its links lead to. `None` if it does not exist.
fn place(path: &Path, rule: Mount, around: Option<(&Path, Mount)>) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    let Some((folder, outer)) = around else {
        return Some(real);
    };
    let by_name = folder
        .canonicalize()
        .ok()?
        .join(path.strip_prefix(folder).ok()?);
    match (outer, rule) {
        // A command may have made this link, to open another folder for the next command.
        (Mount::Writable, Mount::Writable) if real != by_name && folder.parent().is_some() => None,
        // The link itself is gone with its folder.
        (Mount::Replaced | Mount::Hidden, Mount::Visible | Mount::Writable) => Some(by_name),
        _ => Some(real),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::Mount::*;
    use super::*;

    /// The mounts under a scratch folder that holds these folders and a link `a/link` to `b`.
    fn resolved(paths: &[(&str, Mount)]) -> Vec<(String, Mount)> {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        for folder in ["a/x/y", "b"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        symlink(top.join("b"), top.join("a/link")).unwrap();
        let paths = paths.iter().map(|(path, rule)| (top.join(path), *rule));
        let name = |path: PathBuf| path.strip_prefix(&top).unwrap().display().to_string();
        let mounts = resolve(&paths.collect()).into_iter();
        mounts.map(|(path, rule)| (name(path), rule)).collect()
    }

    #[track_caller]
    fn assert_mounts(paths: &[(&str, Mount)], mounts: &[(&str, Mount)]) {
        let mounts = mounts.iter().map(|(path, rule)| (path.to_string(), *rule));
        assert_eq!(resolved(paths), mounts.collect::<Vec<_>>());
    }

    #[test]
    fn the_folders_above_a_read_only_path_are_mounted_too() {
        assert_mounts(
            &[("a", Writable), ("a/x/y", ReadOnly), ("a/missing", Hidden)],
            &[("a", Writable), ("a/x", Writable), ("a/x/y", ReadOnly)],
        );
    }

    #[test]
    fn a_link_in_a_writable_folder_opens_nothing() {
        assert_mounts(&[("a", Writable), ("a/link", Writable)], &[("a", Writable)]);
        assert_mounts(&[("a/link", Writable)], &[("b", Writable)]);
    }

    #[test]
    fn of_two_names_for_one_place_the_stricter_applies() {
        assert_mounts(&[("a/link", Hidden), ("b", Writable)], &[("b", Hidden)]);
    }

    #[test]
    fn a_program_folder_shows_only_through_a_replaced_one() {
        for (outer, shows) in [(Replaced, true), (Hidden, false), (Writable, false)] {
            let mounts = resolved(&[("a", outer), ("a/x", Visible)]);
            assert_eq!(mounts.len() == 2, shows, "{outer:?}");
        }
    }
}
