use std::fs;
use std::path::PathBuf;

use super::*;
use crate::base::file;
use crate::project::Project;

struct Forge {
    project: Project,
    _folder: tempfile::TempDir,
}

impl Forge {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        let project = Project {
            forge: root.join(".forge"),
            state: root.join("state"),
            root,
            branch: None,
            archived: None,
        };
        for (name, text) in files {
            file::write(&project.forge.join(name), text).unwrap();
        }
        Self {
            project,
            _folder: folder,
        }
    }

    fn read(&self, slugs: &[&str]) -> TaskSet {
        read(
            &self.project,
            &slugs
                .iter()
                .map(|&slug| slug.to_owned())
                .collect::<Vec<_>>(),
        )
        .unwrap()
    }

    fn write(&self, tasks: &[&Task]) -> Vec<String> {
        write(&self.project, tasks).unwrap()
    }

    fn files(&self) -> Vec<(PathBuf, String)> {
        let entries = walkdir::WalkDir::new(&self.project.forge)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files = entries
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.is_file());
        files
            .map(|path| {
                (
                    path.strip_prefix(&self.project.forge).unwrap().to_owned(),
                    fs::read_to_string(&path).unwrap(),
                )
            })
            .collect()
    }
}

fn task(slug: &str, place: Place, verified: Option<Verified>) -> Task {
    let draft = Draft {
        title: format!("Do {slug}"),
        verify: vec!["C1".into()],
        ..Draft::default()
    };
    let run = verified.map(|verified| Run {
        date: "2026-12-24".into(),
        summary: "Did\nit".into(),
        verified,
    });
    let plan = Some(Arc::new(Plan::compose(
        &draft,
        slug,
        1,
        Origin::Person,
        false,
    )));
    Task {
        slug: slug.into(),
        place,
        plan,
        run: run.map(Arc::new),
    }
}

fn sealed(slug: &str) -> Task {
    task(
        slug,
        Place::Sealed {
            id: "261225-101500".into(),
        },
        Some(Verified::Yes("C1 passes".into())),
    )
}

#[test]
fn every_state_is_read_back_as_written() {
    let forge = Forge::with(&[]);
    let failed = || Some(Verified::Failed("2 failed (week_53)".into()));
    for states in [
        [
            task("a", Place::Backlog, None),
            task("b", Place::Backlog, None),
        ],
        [
            task("a", Place::Active, None),
            task("b", Place::Backlog, None),
        ],
        [
            task("a", Place::Active, failed()),
            task("b", Place::Backlog, None),
        ],
        [
            task("a", Place::Backlog, None),
            task("b", Place::Active, failed()),
        ],
        [
            task("a", Place::Active, None),
            task("b", Place::Dropped, failed()),
        ],
        [sealed("a"), task("b", Place::Dropped, failed())],
    ] {
        assert_eq!(forge.write(&[&states[0], &states[1]]), [""; 0]);
        assert_eq!(forge.read(&["a", "b"]).members, states);
    }
    let files = forge.files();
    assert_eq!(
        (files.len(), files[0].0.to_str()),
        (6, Some("done/261225-101500-a/STATUS.md"))
    );
    insta::assert_snapshot!(files[0].1, @r"
    # STATUS — Do a
    slug: a
    status: done
    executed: 2026-12-24
    completed: 2026-12-25
    verified: yes (C1 passes)
    retro: skipped (sealed by loopui; see run.md)
    docs updated: none
    ");
}

#[test]
fn a_seal_is_redone_from_any_half_done_state() {
    let before = [
        task("a", Place::Active, Some(Verified::Pending)),
        task("b", Place::Backlog, None),
    ];
    let after = [sealed("a"), task("b", Place::Active, None)];
    let redo = |moved: u8| {
        let forge = Forge::with(&[]);
        forge.write(&[&before[0], &before[1]]);
        let done = forge.project.forge.join("done/261225-101500-a");
        fs::create_dir_all(&done).unwrap();
        for (bit, name) in ["run.md", "STATUS.md", "plan.md"].into_iter().enumerate() {
            if moved & (1 << bit) != 0 {
                fs::rename(forge.project.forge.join(name), done.join(name)).unwrap();
            }
        }
        assert_eq!(forge.write(&[&after[1], &after[0]]), [""; 0]);
        forge.files()
    };
    for moved in 1..8 {
        assert_eq!(redo(moved), redo(0), "{moved:03b}");
    }
}

#[test]
fn what_a_turn_changed_is_saved_and_put_back() {
    let tasks = [
        task("a", Place::Active, None),
        task("b", Place::Backlog, None),
    ];
    let forge = Forge::with(&[]);
    forge.write(&[&tasks[0], &tasks[1]]);
    let pinned = forge.files();
    fs::remove_dir_all(&forge.project.forge).unwrap();
    file::write(&forge.project.forge.join("plan.md"), "# Softer").unwrap();
    let warnings = forge.write(&[&tasks[0], &tasks[1]]);
    assert!(matches!(&warnings[..], [one] if one.starts_with(".forge/plan.md may not change")));
    assert_eq!(forge.files(), pinned);
    assert_eq!(
        fs::read_to_string(forge.project.rescue().join("1/.forge/plan.md")).unwrap(),
        "# Softer"
    );
}

#[test]
fn forges_own_files_are_read_and_left_alone() {
    let forge = Forge::with(&[
        (
            "plan.md",
            "<!-- forge-slug: other --><!-- task: 41 -->\n# Other",
        ),
        ("backlog/stranger.md", "# Stranger"),
        ("backlog/bare.md", "# No markers\r\n"),
        (
            "executed/ran/plan.md",
            "<!-- forge-slug: ran -->\n<!-- priority: high -->\n<!-- part: 2/3 -->\n# 실행",
        ),
        ("executed/ran/run.md", "✅ S1"),
        (
            "executed/ran/STATUS.md",
            "# STATUS\n- status: executed\n- verified: **failed** (one\n  more)\n\n## More\n",
        ),
        (
            "done/2026-06-24-old/plan.md",
            "<!-- forge-slug: old -->\n# Old",
        ),
        ("done/260805-225106a-new-2of2/plan.md", "<!-- task: 7 -->"),
    ]);
    let before = forge.files();
    let set = forge.read(&["bare", "ran", "old", "gone"]);
    let places: Vec<_> = set.members.iter().map(|task| task.place.clone()).collect();
    assert_eq!(
        places,
        [
            Place::Backlog,
            Place::Backlog,
            Place::Sealed {
                id: "2026-06-24".into()
            },
            Place::Missing
        ]
    );
    let ran = &set.members[1];
    assert_eq!(
        ran.run.as_ref().unwrap().verified,
        Verified::Failed("one more".into())
    );
    assert_eq!(ran.plan.as_ref().unwrap().rank(), (0, 2));
    assert_eq!(set.taken, ["new-2of2", "other", "stranger"]);
    assert_eq!(
        (
            &set.other_plans[..],
            set.other_active.as_deref(),
            set.last_number
        ),
        (&["stranger".to_owned()][..], Some("other"), 41)
    );
    assert_eq!(
        forge.write(&set.members.iter().collect::<Vec<_>>()),
        [""; 0]
    );
    assert_eq!(forge.files(), before);
}

#[test]
fn a_plan_without_markers_is_known_in_the_active_slot() {
    let forge = Forge::with(&[("backlog/bare.md", "# Some title\n")]);
    let active = Task {
        place: Place::Active,
        ..forge.read(&["bare"]).members.remove(0)
    };
    assert_eq!(forge.write(&[&active]), [""; 0]);
    assert_eq!(forge.read(&["bare"]).members, [active]);
}

#[test]
fn a_slug_never_leaves_the_forge_root() {
    let forge = Forge::with(&[]);
    let escaping = task("../../x", Place::Backlog, None);
    assert!(write(&forge.project, &[&escaping]).is_err());
    for (title, expected) in [
        ("../Fix: the ISO weeks!", "fix-the-iso-weeks"),
        ("주간", "task"),
        ("Implémenté", "implemente"),
        ("C1", "c1-task"),
        ("Taken", "taken-2"),
    ] {
        assert_eq!(slug(title, |slug| slug == "taken"), expected);
    }
}

#[test]
fn a_verify_names_checks_or_has_its_own() {
    let text = "<!-- forge-slug: a -->\n# A\n## Verify\n- C1, C2\n* [ ] K3 (speed)\n- `make lint`\n  repeat: 2\n## Notes\n- C9\n";
    let named = |id: &str| Verify::Named(id.into());
    let own = Verify::Own(Check::parse("a", "`make lint`\nrepeat: 2"));
    assert_eq!(
        Plan::from(text.to_owned()).verify(),
        [named("C1"), named("C2"), named("K3"), own]
    );
    let prose = Plan::from("# A\n## Verify\nRun the tests.\n".to_owned());
    assert!(matches!(prose.verify(), [Verify::Own(check)] if check.probe().is_none()));
}

#[test]
fn a_drafts_text_stays_text() {
    let nasty = "x -->\n<!-- priority: high -->\n```\n## Verify\n- `true`";
    let draft = Draft {
        title: nasty.into(),
        goal: nasty.into(),
        steps: vec![nasty.into()],
        paths: vec![nasty.into()],
        verify: vec!["C1".into()],
        list_item: Some(nasty.into()),
        ..Draft::default()
    };
    let plan = Plan::compose(&draft, "a", 9, Origin::Review, true).repaired();
    assert_eq!(plan.verify(), [Verify::Named("C1".into())]);
    assert_eq!(
        (plan.rank(), plan.origin(), plan.tdd(), plan.number()),
        ((1, 0), Origin::Review, Some(true), Some(9))
    );
    assert_eq!(plan.list_item().as_deref(), Some(nasty));
    assert!(
        plan.is_repaired()
            && plan.text().contains("<!-- eval: none — ")
            && !plan.text().contains("<!-- priority")
    );
}
