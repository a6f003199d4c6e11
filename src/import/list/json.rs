//! A list in JSON: Ralph's `prd.json`, Taskmaster's `tasks.json`, or a `feature_list.json`.

use jsonc_parser::common::Ranged;
use jsonc_parser::{ast, parse_to_ast};
use serde_json::Value;

use super::item::{Item, List, Mark, Role};
use super::record::Record;
use crate::base::{Error, Result, text};

const ARRAYS: [&str; 4] = ["userStories", "tasks", "features", "stories"];
const FLAGS: [&str; 3] = ["passes", "done", "completed"];
/// The tag that Taskmaster works in until it is told of another.
const USUAL_TAG: &str = "master";

/// A value and its place in the text. Writing the value out again would lose the file's layout.
#[derive(Clone, Copy)]
struct Placed<'a> {
    value: &'a Value,
    syntax: &'a ast::Value<'a>,
}

struct Reader<'a> {
    name: &'a str,
    /// The length of any byte-order mark, which the parser does not count.
    skipped: usize,
    line_ends: Vec<usize>,
    is_prd: bool,
    list: List,
}

/// `tag` chooses among Taskmaster's lists in one file.
pub fn read(name: &str, text: &str, root: &Value, tag: Option<&str>) -> Result<List> {
    let json = text::without_bom(text);
    let parsed = parse_to_ast(json, &Default::default(), &Default::default());
    let syntax = parsed.ok().and_then(|parsed| parsed.value);
    let syntax = syntax.ok_or_else(|| refusal(name, "it cannot be read"))?;
    let mut reader = Reader {
        name,
        skipped: text.len() - json.len(),
        line_ends: json.match_indices('\n').map(|(at, _)| at).collect(),
        is_prd: root.get(ARRAYS[0]).is_some(),
        list: List::default(),
    };
    let mut holder = Placed {
        value: root,
        syntax: &syntax,
    };
    let tags = tags(root);
    let preferred = [tag, Some(USUAL_TAG)]
        .into_iter()
        .flatten()
        .find(|tag| tags.contains(tag));
    if let Some(tag) = preferred.or(tags.first().copied()) {
        holder = holder.get(tag).unwrap_or(holder);
        for other in tags.iter().filter(|other| **other != tag) {
            reader.list.notes.push(format!(
                "Left out the tag \"{other}\": a loop works in Taskmaster's current tag, \"{tag}\""
            ));
        }
    }
    let array = ARRAYS
        .iter()
        .find_map(|key| holder.get(key))
        .unwrap_or(holder);
    if !array.value.is_array() {
        return Err(refusal(
            name,
            "it has no `userStories`, `tasks` or `features`",
        ));
    }
    reader.list.opening = Record(root).text(&["description"]);
    reader.add_all(array, None)?;
    Ok(reader.list)
}

/// The names of Taskmaster's lists that have tasks.
pub fn tags(root: &Value) -> Vec<&str> {
    let lists = root.as_object().into_iter().flatten();
    let has_tasks = |list: &Value| {
        list["tasks"]
            .as_array()
            .is_some_and(|tasks| !tasks.is_empty())
    };
    lists
        .filter(|(_, list)| has_tasks(list))
        .map(|(tag, _)| tag.as_str())
        .collect()
}

fn refusal(name: &str, why: &str) -> Error {
    Error::usage(format!("{name} is JSON, but no task list that loopui reads: {why}")).hint(
        "it reads prd.json, feature_list.json and Taskmaster's tasks.json: items with a `title`, and a `status` or `passes` set to true or false",
    )
}

impl Reader<'_> {
    fn add_all(&mut self, array: Placed<'_>, parent: Option<usize>) -> Result<()> {
        let siblings: Vec<_> = array
            .elements()
            .map(|it| Record(it.value).text(&["id"]))
            .collect();
        let above = parent.map(|parent| self.list.items[parent].key.clone());
        // Taskmaster numbers each task's subtasks from 1, and they name one another so.
        let in_full = |id: String| match &above {
            Some(above) if id.parse::<u32>().is_ok() && siblings.contains(&id) => {
                format!("{above}.{id}")
            }
            _ => id,
        };
        for entry in array.elements() {
            let line = self
                .line_ends
                .partition_point(|&end| end < entry.syntax.start())
                + 1;
            let record = Record(entry.value);
            let item = record.item(&in_full(record.text(&["id"])), line);
            let mut item = item.ok_or_else(|| {
                refusal(self.name, &format!("the item on line {line} has no title"))
            })?;
            item.needs = record
                .needs()
                .map(|id| in_full(id).to_lowercase())
                .collect();
            item.parent = parent;
            self.read_flag(entry, &mut item)?;
            if let Some(why) = parent
                .map(|it| &self.list.items[it])
                .filter(|it| it.is_left_out())
            {
                item.role = why.role.clone();
            }
            let at = self.list.items.len();
            self.list.items.push(item);
            if let Some(parts) = entry.get("subtasks") {
                self.add_all(parts, Some(at))?;
                let items = &mut self.list.items;
                if items[at + 1..].iter().any(|part| !part.is_left_out()) {
                    items[at].role = Role::Group;
                }
            }
        }
        Ok(())
    }

    fn read_flag(&self, entry: Placed<'_>, item: &mut Item) -> Result<()> {
        let flag = FLAGS.iter().find_map(|key| Some((key, entry.get(key)?)));
        let bytes = |it: Placed<'_>| it.syntax.start()..it.syntax.end();
        let (bytes, opposite) = match (flag, entry.get("status")) {
            (Some((key, flag)), _) => {
                let why = || format!("the item on line {} has `{key}`: {}", item.line, flag.value);
                item.done = flag
                    .value
                    .as_bool()
                    .ok_or_else(|| refusal(self.name, &why()))?;
                (bytes(flag), if item.done { "false" } else { "true" })
            }
            (None, _) if self.is_prd => {
                let inside = entry.syntax.start() + 1;
                (inside..inside, "\"passes\": true,")
            }
            (None, Some(status)) => match status.value.as_str() {
                Some("done") => (bytes(status), "\"pending\""),
                Some("pending" | "in-progress" | "review" | "blocked") => {
                    (bytes(status), "\"done\"")
                }
                // Another tool's word for done cannot be known.
                _ => return Ok(()),
            },
            (None, None) => return Ok(()),
        };
        item.marks.push(Mark {
            bytes: self.skipped + bytes.start..self.skipped + bytes.end,
            done: item.done,
            opposite,
        });
        Ok(())
    }
}

impl<'a> Placed<'a> {
    /// Of two with one name the last counts, as it does for serde.
    fn get(self, name: &str) -> Option<Self> {
        let mut properties = self.syntax.as_object()?.properties.iter();
        Some(Self {
            value: self.value.get(name)?,
            syntax: &properties.rfind(|it| it.name.as_str() == name)?.value,
        })
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        let syntax = self.syntax.as_array().map_or(&[][..], |it| &it.elements);
        let values = self.value.as_array().into_iter().flatten();
        values
            .zip(syntax)
            .map(|(value, syntax)| Self { value, syntax })
    }
}
