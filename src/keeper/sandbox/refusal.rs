//! Finds in a failed command's output what the sandbox kept from it.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Mount, Sandbox};
use crate::base::text;

/// Some tools name the path a few lines above the cause.
const LINES_BACK: usize = 4;

// How tools word each cause, in lower case.
const READ_ONLY: &str = "read-only file system|read-only filesystem";
const ABSENT: &str =
    "no such file|enoent|not found|not exist|cannot connect|cannot find|cannot open";
const OFFLINE: &str = "network is unreachable|name resolution|resolve host|eai_again";

impl Sandbox {
    /// The cause and the step that would remove it, if the output shows one.
    pub fn refusal(&self, output: &str) -> Option<(String, &'static str)> {
        let allow = "add it to `write` under [sandbox]";
        let lines: Vec<_> = output.lines().collect();
        let (cause, advice) = lines.iter().enumerate().find_map(|(at, line)| {
            let lower = line.to_ascii_lowercase();
            let says = |wordings: &str| wordings.split('|').any(|it| lower.contains(it));
            if says(READ_ONLY) || text::words(line).any(|word| word == "EROFS") {
                let mut nearby = lines[at.saturating_sub(LINES_BACK)..=at].iter().rev();
                Some(match nearby.find_map(|line| paths(line).last()) {
                    Some(path) if Path::new(path).exists() => {
                        (format!("keeps {path} read-only"), allow)
                    }
                    Some(path) => (
                        format!("keeps {path} from being created"),
                        "create it or its folder, and add that to `write` under [sandbox]",
                    ),
                    None => ("keeps a path read-only".to_owned(), allow),
                })
            } else if says(ABSENT) {
                // A replaced folder is itself still there.
                let is_gone =
                    |it: &Path| it.exists() && !(it.is_dir() && self.paths.contains_key(it));
                let path =
                    paths(line).find(|it| self.replaces(it.as_ref()) && is_gone(it.as_ref()))?;
                Some((format!("hides {path}"), allow))
            } else if !self.network && says(OFFLINE) {
                let advice = "set `check_network = true` under [sandbox]";
                Some(("leaves a check only loopback".to_owned(), advice))
            } else {
                None
            }
        })?;
        Some((text::line(&format!("the sandbox {cause}"), 300), advice))
    }

    /// Whether this path, or a folder around it, is replaced by an empty one.
    pub fn replaces(&self, path: &Path) -> bool {
        let rule = path.ancestors().find_map(|it| self.paths.get(it));
        rule == Some(&Mount::Replaced)
    }
}

/// The absolute paths in a line: in quotes, between colons as a shell gives them, or bare.
fn paths(line: &str) -> impl Iterator<Item = &str> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r#"['"`‘](/[^'"`’]+)['"`’]|: (/[^:]+): [A-Z]|(?:^|\s|unix://)(/[^\s:,;'"`)]*[^\s:,;'"`).])"#,
        )
    });
    let found = PATH.captures_iter(line);
    found.filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sandbox() -> Sandbox {
        Sandbox::run_by("bwrap".into())
    }

    #[test]
    fn the_path_is_found_as_each_tool_words_it() {
        for output in [
            "/usr/bin/touch: cannot touch '/srv/my data': Read-only file system",
            "mkdir: cannot create directory ‘/srv/my data’: Read-only file system",
            "/home/a/run.sh: line 3: /srv/my data: Read-only file system",
            "OSError: [Errno 30] Read-only file system: '/srv/my data'",
            "Error: EROFS: read-only file system, mkdir '/srv/my data'",
            "error: failed to create `/srv/my data`\n\nCaused by:\n  Read-only file system (os error 30)",
        ] {
            let refusal = sandbox().refusal(output).unwrap().0;
            assert!(refusal.contains("keeps /srv/my data from"), "{refusal}");
        }
        let go = sandbox().refusal("go: mkdir /srv/go: read-only file system");
        assert!(go.unwrap().0.contains("keeps /srv/go from"));
    }

    #[test]
    fn a_missing_file_counts_only_if_the_sandbox_replaced_it() {
        let scratch = tempfile::tempdir().unwrap();
        let (top, there) = (scratch.path(), scratch.path().join("there"));
        std::fs::write(&there, "").unwrap();
        let refusal = |rule, path: &Path| {
            let output = format!("cat: {}: No such file or directory", path.display());
            sandbox().with(rule, [top]).refusal(&output)
        };
        assert!(
            refusal(Mount::Replaced, &there)
                .unwrap()
                .0
                .contains("hides")
        );
        assert_eq!(refusal(Mount::Replaced, &top.join("nowhere")), None);
        assert_eq!(refusal(Mount::Hidden, &there), None);
        assert_eq!(refusal(Mount::Writable, &there), None);
    }

    #[test]
    fn the_network_counts_only_where_it_is_off() {
        let output = "curl: (6) Could not resolve host: example.com";
        assert_eq!(sandbox().refusal(output), None);
        let offline = Sandbox {
            network: false,
            ..sandbox()
        };
        assert!(offline.refusal(output).is_some());
    }
}
