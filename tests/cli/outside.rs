//! No path in a contract, and no link, leads a write outside the project.

use crate::support::{Scratch, exit};

const LIST: &str = "- [ ] job\n";

fn one_task(prepare: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]).task("job", "C1");
    scratch.role("build", "touch done");
    scratch.write("../out/mine.md", LIST);
    scratch.sh(prepare);
    scratch
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!(
        scratch.sh("cd ../out; ls -A; cat mine.md"),
        format!("mine.md\n{LIST}")
    );
}

#[test]
fn a_list_or_a_charter_outside_is_not_written_to() {
    for (prepare, header) in [
        ("", "charter: ../out/mine.md"),
        ("", "task-list: ../out/mine.md"),
        ("ln -s ../out/mine.md in.md", "charter: in.md"),
        ("ln -s ../out docs", "task-list: docs/mine.md"),
        ("", "charter: .git/description"),
    ] {
        let scratch = one_task(&format!("echo mine >.git/description; {prepare}"));
        scratch.header(header).run().mentions("leads outside");
        assert_untouched(&scratch);
        assert_eq!(scratch.read(".git/description"), "mine\n");
    }
}

#[test]
fn a_link_in_the_forge_root_is_not_followed_out() {
    let scratch = one_task("ln -s ../../out .forge/done");
    scratch.run().exits(exit::USAGE).mentions("leads outside");
    assert_untouched(&scratch);
    scratch.sh("rm .forge/done");
    scratch.run().exits(exit::MET);

    let scratch =
        one_task("mv .forge/loop.md ..; cp ../loop.md ../was; ln -s ../../loop.md .forge");
    scratch.run().exits(exit::USAGE).mentions("leads outside");
    scratch.sh("cmp ../loop.md ../was");

    let scratch = one_task("rm -r .forge; ln -s ../out .forge");
    scratch
        .loopui(&["new", "Goal", "--check", "true"])
        .exits(exit::USAGE);
    assert_untouched(&scratch);
}

#[test]
fn a_worktree_is_not_filled_through_a_link() {
    let scratch = one_task(
        "mkdir -p ../shared/prompts; touch ../shared/prompts/.keep
                            ln -s ../shared .loopui; git add .loopui; git commit -qm link",
    );
    scratch.loopui(&["run", "--worktree", "w"]);
    assert!(scratch.has("../shared/prompts/.keep"));
}
