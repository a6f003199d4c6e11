//! Other tools' lists and contracts, driven to their end.

use crate::support::{CONTRACT, Scratch, exit};

const VERIFIED: &str = r#"touch f$N; reply '{"verify": ["test -f f'$N'"]}'"#;

fn with_list(path: &str, list: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(path, list);
    scratch
        .loopui(&["new", "--check", "test -f README.md", "--tasks"])
        .exits(0)
        .mentions(path);
    scratch
}

#[test]
fn a_list_runs_in_its_own_order_and_is_ticked_as_it_is_verified() {
    let (path, list) = (
        "specs/001-zoo/tasks.md",
        "- [ ] Zebra\r\n- [X] Mole\r\n- [ ] Ape",
    );
    let scratch = with_list(path, list);
    scratch
        .role("build", VERIFIED)
        .loopui(&["run", "--once"])
        .exits(exit::WORK_LEFT);
    assert_eq!(scratch.read(path), list.replacen("[ ]", "[x]", 1));
    scratch.run().exits(exit::MET);
    assert_eq!(scratch.read(path), list.replace("[ ]", "[x]"));
    assert_eq!(scratch.turns("build"), ["001-zebra", "002-ape"]);
    assert_eq!(
        scratch
            .read("specs/001-zoo/loop-audit.md")
            .matches("| verified: ")
            .count(),
        2
    );
}

#[test]
fn the_agents_tick_is_taken_back_and_its_question_is_left_by_the_list() {
    let scratch = with_list("fix_plan.md", "- [ ] Store it\n");
    let ask = r#"echo '- [x] Store it' >fix_plan.md; reply '{"blocked": {"kind": "fork", "reason": "Which database?"}}'"#;
    scratch.role("build", ask).run().exits(exit::FORK);
    assert_eq!(scratch.read("fix_plan.md"), "- [ ] Store it\n");
    assert!(scratch.read("loop-blocked.md").contains("Which database?"));
    scratch
        .role("build", VERIFIED)
        .loopui(&["resume", "--note", "SQLite"])
        .exits(exit::MET);
    assert!(!scratch.has("loop-blocked.md"));
}

#[test]
fn an_item_that_a_turn_adds_waits_for_approval() {
    let scratch = with_list("tasks.md", "- [ ] One\n");
    scratch.role(
        "build",
        &format!("[ $N = 1 ] && echo '- [ ] More' >>tasks.md; {VERIFIED}"),
    );
    scratch.run();
    assert_eq!(scratch.turns("build"), ["001-one"]);
    assert_eq!(scratch.read("tasks.md"), "- [x] One\n- [ ] More\n");
}

#[test]
fn a_prd_is_driven_story_by_story() {
    let prd = "{\"userStories\": [\n\t{\"id\": \"US-1\", \"title\": \"Log in\", \"acceptanceCriteria\": [\"Asks twice\"], \"passes\": false}\n]}";
    let scratch = with_list("prd.json", prd);
    scratch.role("build", VERIFIED).run().exits(exit::MET);
    assert_eq!(scratch.read("prd.json"), prd.replace("false", "true"));
    assert!(scratch.prompt("build", 1).contains("Asks twice"));
}

#[test]
fn an_import_says_what_it_left_out() {
    let scratch = Scratch::new();
    scratch.write(
        ".claude/loop.json",
        r#"{"oracle": {"test": "test -f done", "build": "make"}}"#,
    );
    scratch
        .loopui(&["-C", ".claude", "new", "--from", "loop.json"])
        .exits(0)
        .mentions("Left out the stage build");
    scratch.role("build", "touch done").run().exits(exit::MET);
}

#[test]
fn a_campaign_goes_on_in_a_fresh_clone() {
    let scratch = Scratch::new();
    let charter = "# Loop: ship it — `main`\n\nMission: ship by Friday.\n\n## State\n\n## Decisions\n\n\
                   ## Verification floors\n\n- `test -f done` → exit 0\n\n## Boundaries — NEVER\n\n- Never push.\n\n\
                   ## Terminal states & budget\n\n- **budget:** hard cap 8\n";
    scratch.write("LOOP.md", charter);
    scratch
        .loopui(&["new", "--from", "LOOP.md", "--protect", "README.md"])
        .exits(0);
    scratch
        .role("build", "echo $N >n")
        .run()
        .exits(exit::NO_PROGRESS);
    assert!(scratch.prompt("build", 1).contains("Never push."));
    scratch
        .loopui(&["resume", "--note", "Use a trie"])
        .exits(exit::NO_PROGRESS);
    let before = scratch.status();

    scratch.sh("git add -A && git commit -qm work && git clone -q . ../clone");
    scratch
        .loopui(&["-C", "../clone", "new", "--from", "LOOP.md"])
        .exits(0);
    let contract = scratch.read(format!("../clone/{CONTRACT}"));
    let round = format!("replan-round: {}\n", before["round"]);
    for kept in [
        &round,
        "replan-cap: 8\n",
        "protect: README.md",
        "Use a trie",
        "tried: ",
    ] {
        assert!(contract.contains(kept), "no {kept} in\n{contract}");
    }
    scratch
        .role("build", "touch done")
        .loopui(&["-C", "../clone", "run"])
        .exits(exit::MET);
    assert!(scratch.read("../clone/LOOP.md").contains("Terminal: done"));
}
