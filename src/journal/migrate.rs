//! Turns the state of an older journal into today's.

use serde_json::{Value, json};

use crate::contract::{Terms, WallKind, WallLine};
use crate::engine::{Cause, Need, Question, Wall};

/// Version 1 knew a wall by its words, and had one set of changes for all tasks.
pub fn from_1(mut state: Value) -> serde_json::Result<Value> {
    let (old, terms) = (state.clone(), serde_json::from_value(state["pin"].clone())?);
    let (site, list) = (&old["worksite"], |it: &Value| {
        Vec::from_iter(it.as_array().into_iter().flatten().cloned())
    });
    let wall = |obstacle: &Value| wall(obstacle, &old, &terms);
    let changes = |slug: &Value, paths: &Value| {
        let turns = old["turns"].as_object().into_iter();
        let mut turns = Vec::from_iter(turns.flat_map(|it| it.values()));
        turns.retain(|it| it["task"] == *slug && it["role"] == "build" && it["after"].is_string());
        turns.sort_by_key(|turn| turn["number"].as_u64());
        let spans = turns.iter().map(|it| json!([it["before"], it["after"]]));
        json!({"spans": Value::from_iter(spans), "paths": paths})
    };

    let standing =
        wall(&old["obstacle"]).or_else(|| wall(&json!({"wall": old["progress"]["wall"]})));
    state["walls"] = json!({
        "standing": standing.map(|wall| Wall { id: "w1".into(), ..wall }),
        "pending": Vec::from_iter(wall(&old["due"])),
    });
    for key in ["held", "discarding"] {
        if let Some(wall) = wall(&old["guard"][key]["obstacle"]) {
            state["guard"][key]["wall"] = json!(wall);
        }
    }

    let active = list(&old["shelf"]["members"])
        .into_iter()
        .find(|it| it["place"] == "active");
    state["in_hand"] = json!(active.map(|task| json!({
        "slug": task["slug"], "changes": changes(&task["slug"], &site["changes"]),
        "chosen": site["chosen"], "repair": old["repair"], "built": old["built"],
    })));
    let parked = list(&old["ladder"]["parked"]).into_iter().map(|it| {
        let slug = it["task"].as_str().unwrap_or_default().to_owned();
        (slug, changes(&it["task"], &site["changes"]))
    });
    state["unfinished"] = parked.collect();
    let commit = &old["uncommitted"];
    let paths = list(&commit["paths"])
        .into_iter()
        .filter_map(|it| Some((it.as_str()?.to_owned(), "modified")));
    state["owed"] = json!({
        "take_back": (site["condemned"] == true).then(|| json!({"spans": [[site["before"], old["tree"]]], "paths": site["changes"]})),
        "commit": commit.is_object().then(|| json!({
            "task": commit["task"], "message": commit["message"], "whole": terms.mirrors(),
            "changes": changes(&commit["task"], &paths.collect()),
        })),
    });

    let notes = list(&old["notes"]).into_iter().map(|note| {
        let text = note.as_str().unwrap_or_default();
        match text.strip_prefix("From loopui: ") {
            None if !text.starts_with("Git refused the last") => {
                json!({"author": "person", "text": text})
            }
            own => json!({"author": "loopui", "text": own.unwrap_or(text)}),
        }
    });
    state["notes"] = notes.collect();
    state["list_items"] = json!({"new": old["new_items"], "declined": old["declined_items"]});
    state["sign_offs"] = json!({"for_this_tree": old["signed"], "for_next_drive": old["signing"]});
    state["trees"] = json!({
        "now": old["tree"], "first": old["first_tree"], "checked": old["checked_tree"],
        "skipped": old["skipped"], "changed_files": old["changed_files"],
    });
    state["file"]["deleted_while_exposed"] = json!(old["file"]["owed"] == true);
    state["file"]["broken_while_exposed"] = old["file"]["tainted"].clone();
    if old["phase"] == "tending" {
        state["phase"] = json!("housekeeping");
    }
    Ok(state)
}

fn wall(obstacle: &Value, old: &Value, terms: &Terms) -> Option<Wall> {
    let text = |key: &str| obstacle[key].as_str().map(String::from);
    let strings =
        |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap_or_default();
    let read = Wall::read(WallLine::parse(&text("wall")?)?, terms);
    let (detail, account) = (
        read.line.detail().to_owned(),
        text("account").unwrap_or_default(),
    );
    let holder = ["held", "discarding"].map(|key| &old["guard"][key]);
    let held = holder
        .into_iter()
        .find(|held| held["obstacle"] == *obstacle);
    let (outside, names) = (strings(&obstacle["outside"]), vec![detail.clone()]);
    let blocked = |need, reason| {
        let (task, proposal, advice) = (String::new(), text("proposal"), None);
        Cause::Blocked(
            need,
            Question {
                task,
                reason,
                proposal,
                advice,
            },
        )
    };
    let cause = match (read.line.kind(), held, text("question")) {
        _ if obstacle["danger"].is_object() => {
            Cause::Danger(serde_json::from_value(obstacle["danger"].clone()).ok()?)
        }
        _ if obstacle["hitch"] == "commit-rejected" => Cause::CommitRejected(detail),
        _ if obstacle["hitch"] == "branch-switched" => {
            let (from, to) = detail
                .trim_start_matches("branch switched from ")
                .split_once(" to ")?;
            Cause::BranchSwitched(from.into(), to.into())
        }
        _ if obstacle["hitch"] == "usage-limit" => Cause::UsageLimit(detail),
        (WallKind::Fork, Some(_), _) => Cause::OutsidePaths(outside),
        (_, Some(held), _) if held["counts"] != json!([]) => {
            Cause::TestCountFell(strings(&held["counts"]))
        }
        (_, Some(held), _) if held["prints"] == json!([]) => Cause::ReadOnlyTurnWrote(names),
        (_, Some(_), _) => Cause::ProtectedChanged(names),
        (_, _, Some(why)) if account.starts_with("The plan") => Cause::PlanRefused(why, outside),
        (WallKind::Safety, _, Some(reason)) => blocked(Need::Permission, reason),
        (WallKind::Unverifiable, _, Some(reason)) => blocked(Need::Verification, reason),
        (_, _, Some(reason)) => blocked(Need::Decision, reason),
        (WallKind::Fork, ..) if detail.starts_with("which plans") => Cause::WhichPlans,
        (WallKind::Fork, ..) if detail.starts_with("the task list has") => {
            Cause::NewItems(old["new_items"].as_array()?.len())
        }
        (WallKind::Fork, ..) if detail.starts_with("needs ") => {
            Cause::Parked(old["ladder"]["parked"].as_array()?.len())
        }
        (WallKind::Unverifiable, ..) if account.starts_with("The task has no") => {
            Cause::NoVerify(detail)
        }
        _ => read.cause.clone(),
    };
    Some(Wall {
        cause,
        account,
        ..read
    })
}
