//! Beads' `issues.jsonl`: an issue a line. It is the export of a database, so it is never written.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::item::{List, Role};
use super::record::Record;
use crate::base::{Error, Result, text};

const USUAL_PRIORITY: u64 = 2;
const NO_WORK: [&str; 5] = ["message", "gate", "molecule", "merge-request", "event"];

/// Whether the text opens with a whole issue, and not with a list that holds its own.
pub fn is_export(text: &str) -> bool {
    let is_array = text::without_bom(text).trim_start().starts_with('[');
    let first = records(text).into_iter().next();
    let first = first.and_then(|(_, record)| serde_json::from_str::<Value>(record).ok());
    first.is_some_and(|first| {
        let has = |key| first.get(key).is_some();
        let status = first["status"].as_str();
        has("_type")
            || has("issue_type")
            || matches!(status, Some("open" | "closed")) && has("id")
            || !is_array && has("id") && has("title") && !has("userStories")
    })
}

pub fn read(name: &str, text: &str) -> Result<List> {
    let mut list = List::default();
    let mut parents = Vec::new();
    for (line, record) in records(text) {
        let refuse = |why: &str| {
            Error::usage(format!("{name}:{line}: {why}"))
                .hint("export the issues again; each line is to hold one")
        };
        let value =
            serde_json::from_str(record).map_err(|_| refuse("this line is no JSON record"))?;
        let record = Record(&value);
        let is_issue = matches!(record.text(&["_type"]).as_str(), "" | "issue");
        if !is_issue || record.text(&["status"]) == "tombstone" {
            continue;
        }
        let item = record.item(&record.text(&["id"]), line);
        let mut item = item.ok_or_else(|| refuse("this issue has no title"))?;
        let kind = record.text(&["issue_type"]);
        if NO_WORK.contains(&kind.as_str()) {
            item.role = Role::LeftOut(format!("of the type {kind}"));
        }
        let priority = record
            .text(&["priority"])
            .trim_start_matches('P')
            .parse::<f64>();
        item.rank = priority.map_or(USUAL_PRIORITY, |it| it as u64);
        for link in record.values(&["dependencies"]).map(Record) {
            let other = link.text(&["depends_on_id"]).to_lowercase();
            match link.text(&["type"]).as_str() {
                "parent-child" => parents.push((list.items.len(), other)),
                "blocks" | "blocked-by" => item.needs.push(other),
                _ => item.needs.extend(link.0.as_str().map(str::to_lowercase)),
            }
        }
        list.items.push(item);
    }
    let ids = list.items.iter().enumerate();
    let by_id: HashMap<_, _> = ids
        .filter_map(|(at, item)| Some((item.id.clone()?, at)))
        .collect();
    for (part, id) in parents {
        let Some(&parent) = by_id.get(&id) else {
            continue;
        };
        list.items[part].parent = Some(parent);
        if !list.items[part].is_left_out() && !list.items[parent].is_left_out() {
            list.items[parent].role = Role::Group;
        }
    }
    Ok(list)
}

/// Each record's line and text, also from the array that `bd list --json` prints.
fn records(text: &str) -> Vec<(usize, &str)> {
    let text = text::without_bom(text);
    let records: Vec<_> = match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(array) => array.into_iter().map(RawValue::get).collect(),
        Err(_) => text.split(['\n', '\r']).collect(),
    };
    let (mut line, mut counted) = (1, 0);
    let placed = |record| {
        let start = str::as_ptr(record).addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        (line, record)
    };
    records
        .into_iter()
        .filter(|it| !it.trim().is_empty())
        .map(placed)
        .collect()
}
