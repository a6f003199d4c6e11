//! Path patterns as people write them in `paths:` and `protect:`.

/// Patterns relative to the project's root. `*` stays within a folder and `**` crosses folders;
/// `src`, `src/` and `./src` all cover what is under `src`.
#[derive(Clone, Debug)]
pub struct Globs(globset::GlobSet);

impl Globs {
    /// A pattern that is no valid glob matches itself alone.
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Self {
        let glob = |pattern: &str| {
            globset::GlobBuilder::new(pattern)
                .literal_separator(true)
                .build()
        };
        let mut set = globset::GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = match pattern.as_ref().trim_start_matches("./").trim_matches('/') {
                "" | "." => "**",
                pattern => pattern,
            };
            // Brackets are as often part of a name, as in `app/[id]/page.tsx`.
            for form in [
                pattern,
                &pattern.replace('[', "\\["),
                &globset::escape(pattern),
            ] {
                for glob in [glob(form), glob(&format!("{form}/**"))]
                    .into_iter()
                    .flatten()
                {
                    set.add(glob);
                }
            }
        }
        Self(set.build().unwrap_or_default())
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_people_expect() {
        let globs = Globs::new(["./src/", "*.md", "**/conftest.py", "app/[id]/*.tsx", "a{b"]);
        for path in [
            "src/a/b.rs",
            "README.md",
            "conftest.py",
            "app/[id]/page.tsx",
            "a{b",
        ] {
            assert!(globs.matches(path), "{path}");
        }
        for path in ["srcs/a.rs", "docs/a.md", "tests/conftest.pyc"] {
            assert!(!globs.matches(path), "{path}");
        }
    }
}
