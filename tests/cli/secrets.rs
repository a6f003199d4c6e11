//! The values of secret-looking variables go nowhere.

use crate::support::{Scratch, eventually, exit};

const SECRET: &str = "made-up-7f3a9c41d2e8";

fn with_a_token() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.env.push(("API_TOKEN".into(), SECRET.into()));
    scratch
}

#[test]
fn one_from_a_check_an_agent_or_a_note_is_masked_wherever_it_would_go() {
    let scratch = with_a_token();
    scratch.user_settings(r#"notify.command = 'cat >"$SIDE/new"; mv "$SIDE/new" "$SIDE/notice"'"#);
    // The second is split by colours, as grep would leave it.
    let check =
        r#"echo "error: 401 for $API_TOKEN"; echo $API_TOKEN | grep --color=always up; false"#;
    scratch.write("smoke.sh", check);
    scratch.contract(&["`bash smoke.sh`"]);
    let build = r#"echo $API_TOKEN; reply "{\"summary\": \"used $API_TOKEN\"}""#;
    scratch.role("build", build);
    scratch.loopui(&["note", "try", SECRET]).exits(0);
    let said = scratch.run().exits(exit::NO_PROGRESS);
    assert!(!said.out.contains(SECRET), "{}", said.out);
    said.mentions("401 for [masked $API_TOKEN]");
    eventually("the notice is sent", || {
        scratch.has(scratch.side.join("notice")).then_some(())
    });
    assert_eq!(scratch.sh("grep -rl $API_TOKEN .. || true"), "");
}

#[test]
fn an_expectation_still_sees_it() {
    let scratch = with_a_token();
    scratch.contract(&["`echo $API_TOKEN` → matches /^made-up-\\w+$/"]);
    scratch.loopui(&["check"]).exits(0);
}

#[test]
fn a_new_contract_does_not_take_one() {
    let scratch = with_a_token();
    let said = scratch.loopui(&["new", "Log in", "--check", &format!("./login {SECRET}")]);
    said.exits(exit::USAGE)
        .mentions("write $API_TOKEN in its place");
}
