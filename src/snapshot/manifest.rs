//! One key of a JSON or TOML manifest: reading it, and changing it alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use crate::base::text;

#[derive(Clone, Copy)]
enum Format {
    Json,
    Toml,
}

/// `package.json#scripts.test`.
pub struct Key<'a> {
    pub file: &'a str,
    pub dotted: &'a str,
    format: Format,
}

/// The text is not JSON or TOML.
pub struct Unreadable;

impl<'a> Key<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        name.match_indices('#').find_map(|(at, _)| {
            let (file, dotted) = (&name[..at], &name[at + 1..]);
            let format = match file.rsplit_once('.')?.1 {
                "json" | "jsonc" => Format::Json,
                "toml" => Format::Toml,
                _ => return None,
            };
            Some(Self {
                file,
                dotted,
                format,
            })
        })
    }

    /// The key's value, the same however the file is laid out.
    pub fn read(&self, text: &str) -> Result<Option<Value>, Unreadable> {
        let text = text::without_bom(text);
        let whole = match self.format {
            Format::Json => parse_json(text).and_then(|root| root.to_serde_value()),
            Format::Toml => toml::from_str(text).ok(),
        };
        let whole: Value = whole.ok_or(Unreadable)?;
        let mut steps = self.steps().into_iter();
        let mut found = steps.try_fold(&whole, |at, step| at.get(step)).cloned();
        if let Some(value) = &mut found {
            value.sort_all_objects();
        }
        Ok(found)
    }

    /// `text` with the key as it is in `good`, or without the key. `None` if that cannot be done.
    pub fn mend(&self, text: &str, good: Option<&str>) -> Option<String> {
        let wanted = good.map_or(Ok(None), |good| self.read(good)).ok()?;
        let body = text::without_bom(text);
        let steps = self.steps();
        let mut mended = match self.format {
            Format::Json => mend_json(body, &steps, wanted.clone())?,
            Format::Toml => mend_toml(body, &steps, good.unwrap_or_default())?,
        };
        if body.contains("\r\n") {
            mended = mended.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        mended.insert_str(0, &text[..text.len() - body.len()]);
        (self.read(&mended).ok()? == wanted).then_some(mended)
    }

    /// A step that holds a dot is quoted, as in TOML.
    fn steps(&self) -> Vec<String> {
        match toml_edit::Key::parse(self.dotted) {
            Ok(keys) => keys.iter().map(|key| key.get().to_owned()).collect(),
            Err(_) => self.dotted.split('.').map(str::to_owned).collect(),
        }
    }
}

fn parse_json(text: &str) -> Option<CstRootNode> {
    CstRootNode::parse(text, &ParseOptions::default()).ok()
}

fn mend_json(text: &str, steps: &[String], wanted: Option<Value>) -> Option<String> {
    let root = parse_json(text)?;
    let (last, parents) = steps.split_last()?;
    let object = (parents.iter()).fold(root.object_value()?, |at, step| {
        at.object_value_or_set(step)
    });
    match (object.get(last), wanted.map(json_input)) {
        (Some(property), Some(value)) => property.set_value(value),
        (Some(property), None) => property.remove(),
        (None, Some(value)) => drop(object.append(last, value)),
        (None, None) => return Some(text.to_owned()),
    }
    Some(root.to_string())
}

fn json_input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(json_input).collect()),
        Value::Object(fields) => {
            let fields = fields.into_iter();
            CstInputValue::Object(fields.map(|(key, it)| (key, json_input(it))).collect())
        }
    }
}

fn mend_toml(text: &str, steps: &[String], good: &str) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let good: DocumentMut = text::without_bom(good).parse().ok()?;
    let wanted = (steps.iter()).try_fold(good.as_item(), |at, step| at.get(step));
    let (last, parents) = steps.split_last()?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for step in parents {
        let mut missing = toml_edit::Table::new();
        missing.set_implicit(true);
        let child = table.entry(step).or_insert(Item::Table(missing));
        table = child.as_table_like_mut()?;
    }
    match (table.get_mut(last), wanted) {
        (Some(item), Some(wanted)) => item.clone_from(wanted),
        (None, Some(wanted)) => drop(table.insert(last, wanted.clone())),
        (_, None) => drop(table.remove(last)),
    }
    Some(document.to_string())
}
