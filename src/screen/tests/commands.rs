//! Before a first drive, every command is shown.

use std::sync::Arc;

use super::{Rig, loops};
use crate::engine::Cause;
use crate::status::Status;
use crate::task::Plan;

fn cloned() -> Status {
    let mut status = loops::ready();
    let plan = "# Parse\n\n## Verify\n- C1\n- `./verify.sh`\n".to_owned();
    status.tasks[0].plan = Some(Arc::new(Plan::from(plan)));
    status
}

#[test]
fn commands_that_fit_are_listed_and_one_key_starts() {
    let mut rig = Rig::new(cloned());
    rig.screen.state.project_commands = vec![("Notify".into(), "./tell.sh".into())];
    rig.sees("./tell.sh")
        .sees("./verify.sh")
        .sees("cargo test iso_week");
    assert_eq!(rig.press("r").asked(), "[Drive]");
}

#[test]
fn a_long_list_is_read_to_its_end_before_anything_runs() {
    for (key, request) in [("r", "[Drive]"), ("c", "[RunChecks]")] {
        let mut status = cloned();
        (1..=60).for_each(|n| loops::add_check(&mut status, &format!("`./check {n};`")));
        let mut rig = Rig::new(status);
        assert_eq!(rig.press(key).sees("Run these").press("n").asked(), "[]");
        let mut shown = rig.press(key).text();
        for _ in 0..10 {
            if rig.press("y").asked.is_empty() {
                shown += &rig.text();
            }
        }
        assert_eq!(rig.asked(), request);
        assert!((1..=60).all(|n| shown.contains(&format!("./check {n};"))));
        assert!(shown.contains("./verify.sh"));
    }
}

#[test]
fn a_command_that_arrives_out_of_sight_is_shown_first() {
    let mut rig = Rig::new(cloned());
    rig.press("6")
        .change(|world| loops::add_check(&mut world.status, "`./new`"));
    assert_eq!(rig.press("r").sees("C3: ./new").asked(), "[]");
    assert_eq!(rig.press("y").asked(), "[Drive]");
}

#[test]
fn a_contract_that_came_with_a_wall_lists_them_too() {
    let mut rig = Rig::new(Status {
        wall: Some(Cause::Halted(String::new()).into()),
        ..cloned()
    })
    .wide();
    assert_eq!(rig.sees("./verify.sh").press("r").asked(), "[Drive]");
}
