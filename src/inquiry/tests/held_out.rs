use super::*;

fn at_held_out() -> Bench {
    let mut bench = Bench::at_loopholes();
    bench.reply(json!({})).sees("Press h").press("h");
    bench
}

fn held_out_folder(bench: &Bench) -> Option<String> {
    (bench.draft.checks()).find_map(|check| check.probe()?.holdout.clone())
}

#[test]
fn tests_count_only_once_they_have_been_read_to_the_end() {
    let mut bench = at_held_out();
    assert!(bench.prompt().contains("never see") && bench.prompt().contains("cargo test week"));
    let text: String = (0..18).map(|n| format!("assert_week({n});\n")).collect();
    bench.reply(json!({"check": "C1", "files": [{"path": "tests/more.rs", "text": text}]}));
    bench
        .sees("tests/more.rs")
        .press("enter")
        .sees("assert_week(17)");
    assert_eq!(held_out_folder(&bench), None);
    bench.press("enter").sees("C3 runs the held-out tests");
    assert_eq!(held_out_folder(&bench).unwrap(), "/state/held-out");
    assert_eq!(bench.ran.last().unwrap(), "cargo test week");
    bench.press("r");
    assert!(!bench.prompt().contains("/state/held-out"));
}

#[test]
fn a_path_that_leaves_the_project_spoils_the_reply() {
    for path in ["../a.rs", "/a.rs", ".git/config", ""] {
        let mut bench = at_held_out();
        bench.reply(json!({"files": [{"path": path, "text": "x"}]}));
        bench.sees("cannot be used").press("enter").sees("Press h");
        assert_eq!(held_out_folder(&bench), None);
    }
}

#[test]
fn a_folder_of_the_persons_own_serves_too() {
    let mut bench = at_held_out();
    bench.press("s e").types("/my/tests").press("enter");
    assert_eq!(held_out_folder(&bench).unwrap(), "/my/tests");
}
