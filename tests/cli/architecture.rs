//! The source keeps to the layers in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

type Imports = BTreeMap<String, BTreeSet<String>>;

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// For each module in `folder`, those of its siblings that it names after `prefix`, tests aside.
fn imports(folder: &Path, prefix: &str) -> Imports {
    let comment = Regex::new("(?m)^ *//.*").unwrap();
    let path = Regex::new(&format!(r"\b{prefix}::(\w+|\{{[^;]*\}})")).unwrap();
    let first_segment = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let mut imports = Imports::new();
    let entries = walkdir::WalkDir::new(folder).into_iter();
    for entry in entries.filter_entry(|entry| entry.path().file_stem().unwrap() != "tests") {
        let file = entry.unwrap().into_path();
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let top = file.strip_prefix(folder).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        let source = fs::read_to_string(&file).unwrap();
        let source = comment.replace_all(source.split("\nmod tests {").next().unwrap(), "");
        let used = imports.entry(module.to_owned()).or_default();
        for found in path.captures_iter(&source) {
            used.extend(
                first_segment
                    .captures_iter(&found[1])
                    .map(|it| it[1].to_owned()),
            );
        }
    }
    imports.retain(|module, _| module != "main" && module != "mod");
    let modules: BTreeSet<_> = imports.keys().cloned().collect();
    for (module, used) in &mut imports {
        used.retain(|other| other != module && modules.contains(other));
    }
    imports
}

#[track_caller]
fn assert_one_way(mut imports: Imports) {
    assert!(imports.values().any(|used| !used.is_empty()));
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.iter().any(|other| before.contains_key(other))
                && before.values().any(|others| others.contains(module))
        });
        if imports == before {
            break;
        }
    }
    assert!(imports.is_empty(), "these import in a cycle: {imports:#?}");
}

#[test]
fn a_folder_imports_only_from_its_own_layer_and_those_below() {
    let manual = include_str!("../../docs/architecture.md");
    let (_, table) = manual.split_once("| Folders under `src/` |").unwrap();
    let rows: Vec<_> = table.lines().take_while(|line| !line.is_empty()).collect();
    let layer = |folder: &str| {
        let name = format!("`{folder}`");
        let row = rows
            .iter()
            .position(|row| row.split('|').nth(1).unwrap().contains(&name));
        row.unwrap_or_else(|| panic!("the table in docs/architecture.md lacks {name}"))
    };
    for (folder, used) in imports(&src(), "crate") {
        let own = layer(&folder);
        for other in used {
            assert!(
                layer(&other) >= own,
                "{folder} imports {other}, which is above it"
            );
        }
    }
}

#[test]
fn imports_go_one_way() {
    assert_one_way(imports(&src(), "crate"));
    for folder in ["contract", "import"] {
        assert_one_way(imports(&src().join(folder), "super"));
    }
}
