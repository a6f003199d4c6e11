//! Makes the changes between snapshots once more, on files that may have moved on since.

use std::collections::{BTreeMap, BTreeSet};

use super::restore::Restorer;
use super::{Content, Store, Tree, Version, name};
use crate::base::Result;

impl Store {
    pub(super) fn has_all(&self, spans: &[(Tree, Tree)]) -> bool {
        (spans.iter()).all(|(from, to)| self.has(from) && self.has(to))
    }

    /// Changes each file as it changed from the first tree of each span to the second. Returns the
    /// files where that conflicts with what is there; then none is changed. It may be done twice.
    pub fn reapply(
        &self,
        spans: &[(Tree, Tree)],
        skipped: &BTreeSet<String>,
    ) -> Result<Vec<String>> {
        let root = &self.project.root;
        let on_disk = |path: &str| Content::find(&root.join(name::path(path)));
        let stored =
            |version: Option<Version>| self.read(&Vec::from_iter(&version)).map(|mut it| it.pop());
        if !self.has_all(spans) {
            return Ok(vec!["snapshots that are lost".to_owned()]);
        }
        let (mut files, mut conflicts) = (BTreeMap::new(), BTreeSet::new());
        for (from, to) in spans {
            for delta in self.deltas(from, to)? {
                let path = delta.change.path;
                if skipped.contains(&path) {
                    continue;
                }
                let present = files.remove(&path).map_or_else(|| on_disk(&path), Ok)?;
                match merged(stored(delta.old)?, stored(delta.new)?, present) {
                    Some(content) => drop(files.insert(path, content)),
                    None => drop(conflicts.insert(path)),
                }
            }
        }
        if conflicts.is_empty() {
            Restorer::new(&self.project).write_all(&files)?;
        }
        Ok(conflicts.into_iter().collect())
    }
}

/// `present` with the change from `old` to `new`, or `None` on a conflict.
pub fn merged(
    old: Option<Content>,
    new: Option<Content>,
    present: Option<Content>,
) -> Option<Option<Content>> {
    let holds = |side: &Option<Content>| match (side, &present) {
        (Some(Content::File { bytes, .. }), Some(found)) => found.bytes() == Some(bytes),
        _ => *side == present,
    };
    let mut content = if holds(&old) || holds(&new) {
        new.clone()
    } else {
        Some(present.as_ref()?.merged(old.as_ref()?, new.as_ref()?)?)
    };
    if let (Some(Content::File { mode, .. }), Some(found)) = (&mut content, &present) {
        let [was, is] = [&old, &new].map(|it| it.as_ref().is_some_and(Content::is_executable));
        *mode = super::modes::with_executable(
            found.mode(),
            if was == is { found.is_executable() } else { is },
        );
    }
    Some(content)
}

#[cfg(test)]
mod tests {
    use crate::snapshot::tests::Bench;

    #[test]
    fn work_leaves_and_comes_back_around_later_changes() {
        let mut bench = Bench::new("seq 9 >list; chmod 600 list; echo old >gone", &[]);
        let before = bench.last.tree.clone();
        bench.turn(
            "sed -i.bak s/1/one/ list; rm gone list.bak; mkdir a; echo new >a/new; chmod +x a/new",
        );
        let after = bench.last.tree.clone();
        let (out, back) = ([(after.clone(), before.clone())], [(before, after)]);
        let apply = |spans: &[_]| bench.store.reapply(spans, &[].into()).unwrap();
        let look = || bench.sh("ls; sed -n '1p;$p' list; ls -l list | cut -c1-10");

        assert!(apply(&out).is_empty());
        assert_eq!(look(), "gone\nlist\n1\n9\n-rw-------\n");
        bench.sh("echo later >>list; echo edited >gone");
        assert_eq!(apply(&back), ["gone"]);
        assert_eq!(look(), "gone\nlist\n1\nlater\n-rw-------\n");
        bench.sh("echo old >gone");
        for _ in 0..2 {
            assert!(apply(&back).is_empty());
            assert_eq!(look(), "a\nlist\none\nlater\n-rw-------\n");
        }
        bench.sh("test -x a/new");
    }
}
