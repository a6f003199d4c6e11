use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::snapshot::tests::Bench;

fn overlay(files: &[(&str, Option<&str>)]) -> Overlay {
    let content = |text: &str| Content::File {
        bytes: text.into(),
        mode: 0o644,
    };
    let files = files
        .iter()
        .map(|&(path, text)| (path.into(), text.map(content)));
    Overlay {
        files: files.collect(),
        secret: false,
    }
}

/// Lays it, and leaves it as a kill would.
fn abandon(overlay: &Overlay, project: &Project) {
    let record = overlay.record(&project.root).unwrap();
    record.save(project).unwrap();
    record.lay(&project.root).unwrap();
}

const FILES: &str = "echo now >changed; chmod 750 changed; mkdir -p new; echo now >new/file";
const LISTING: &str =
    "find . -mindepth 1 -name .git -prune -o -printf '%p %m\\n' | sort; cat changed";

fn of_each_kind() -> Overlay {
    overlay(&[
        ("changed", Some("earlier\n")),
        ("new/file", None),
        ("gone/deep/file", Some("earlier\n")),
    ])
}

#[test]
fn a_run_sees_the_overlay_and_nothing_of_it_stays() {
    let bench = Bench::new(FILES, &[]);
    let before = bench.sh(LISTING);
    let look = || bench.sh("cat changed gone/deep/file; ls");
    let (seen, warnings) = of_each_kind().during(&bench.project, look).unwrap();
    assert_eq!(seen, "earlier\nearlier\nchanged\ngone\n");
    assert_eq!((bench.sh(LISTING), warnings), (before, Vec::new()));
}

#[test]
fn what_a_crash_left_is_lifted_however_far_it_had_come() {
    for lifted_by_then in ["", "echo now >changed; chmod 750 changed", "rm -r gone"] {
        let bench = Bench::new(FILES, &[]);
        let before = bench.sh(LISTING);
        abandon(&of_each_kind(), &bench.project);
        bench.sh(lifted_by_then);
        assert!(Overlay::recover(&bench.project).unwrap().is_empty());
        assert_eq!(bench.sh(LISTING), before);
    }
}

#[test]
fn a_build_tool_finds_both_versions_newer_than_what_it_made() {
    let bench = Bench::new("echo now >source; touch -t 200101010000 source", &[]);
    let build = || bench.sh("[ made -nt source ] || cp source made; cat made");
    bench.sh("cp source made; touch -t 200201010000 made");
    let laid = overlay(&[("source", Some("earlier\n"))]);
    let under = || (build(), bench.sh("touch -t 200301010000 made")).0;
    assert_eq!(laid.during(&bench.project, under).unwrap().0, "earlier\n");
    assert_eq!(build(), "now\n");
}

#[test]
fn a_save_in_the_middle_is_merged_with_the_real_file() {
    let bench = Bench::new(r"printf 'real\nb\nc\nd\n' >file", &[]);
    let laid = overlay(&[("file", Some("earlier\nb\nc\nd\n"))]);
    let (_, warnings) = (laid.during(&bench.project, || bench.sh("echo mine >>file"))).unwrap();
    assert_eq!(bench.sh("cat file"), "real\nb\nc\nd\nmine\n");
    assert!(warnings.is_empty());
}

#[test]
fn a_save_that_does_not_merge_stays_and_the_real_file_is_kept() {
    let bench = Bench::new("echo real >file", &[]);
    let laid = overlay(&[("file", Some("earlier\n"))]);
    let (_, warnings) = (laid.during(&bench.project, || bench.sh("echo mine >file"))).unwrap();
    assert_eq!(bench.sh("cat file"), "mine\n");
    let (_, copy) = warnings[0].split_once(" is in ").unwrap();
    assert_eq!(fs::read_to_string(copy).unwrap(), "real\n");
}

#[test]
fn a_held_out_file_leaves_no_trace_even_if_it_is_edited_or_compiled() {
    let script =
        "echo real >own; mkdir -p ../held/t; echo zebra >../held/t/a.py; echo zebra >../held/own";
    let mut bench = Bench::new(script, &[]);
    let held = Overlay::of_folder(&bench.project.root.join("../held")).unwrap();
    let (project, tree) = (bench.project.clone(), bench.last.tree.clone());
    let run = || {
        bench.sh("mkdir t/__pycache__; cp t/a.py t/__pycache__/a.cpython-311.pyc; echo x >>own");
        assert!(Overlay::recover(&project).is_err());
        bench.store.snapshot_for_reading(Some(&tree)).unwrap()
    };
    assert_eq!(held.during(&project, run).unwrap().0, tree);
    assert_eq!(bench.sh("ls; cat own"), "own\nreal\n");
}

#[test]
fn what_a_run_makes_of_held_out_files_goes_and_other_work_stays() {
    let script = "mkdir -p ../held .pytest_cache; echo x >../held/zebra.py; \
                  echo old >.pytest_cache/nodeids; echo old >notes";
    let bench = Bench::new(script, &[]);
    let held = Overlay::of_folder(&bench.project.root.join("../held")).unwrap();
    let made = "mkdir -p build/classes .jj; touch build/classes/zebra.class mine; \
                for f in .pytest_cache/nodeids report.xml notes .jj/op; do echo zebra >$f; done";
    let (_, warnings) = held.during(&bench.project, || bench.sh(made)).unwrap();
    assert_eq!(
        bench.sh("ls . .jj .pytest_cache | xargs"),
        ".: mine notes .jj: op .pytest_cache:\n"
    );
    let [warning] = warnings.try_into().unwrap();
    let (_, copy) = warning.split_once(" moved to ").unwrap();
    assert_eq!(fs::read_to_string(copy).unwrap(), "zebra\n");

    abandon(&held, &bench.project);
    bench.sh("echo zebra.py::test >.pytest_cache/lastfailed");
    Overlay::recover(&bench.project).unwrap();
    assert_eq!(bench.sh("ls .pytest_cache"), "");
}

#[test]
fn nothing_is_written_through_a_link() {
    let bench = Bench::new("mkdir ../outside; ln -s ../outside folder", &[]);
    let laid = overlay(&[("folder/file", Some("earlier\n"))]);
    let (seen, _) = (laid.during(&bench.project, || bench.sh("ls ../outside"))).unwrap();
    assert_eq!(seen, "");
}

#[test]
fn only_its_owner_can_read_the_record() {
    let bench = Bench::new("", &[]);
    abandon(&of_each_kind(), &bench.project);
    let folder = fs::metadata(&bench.project.state).unwrap();
    assert_eq!(folder.permissions().mode() & 0o077, 0);
}
