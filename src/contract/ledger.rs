//! The bullets of `## Check progress`: which check or task each entry belongs to.

use std::collections::{HashMap, HashSet};

use super::Entry;
use super::entry::Record;
use super::list::{ListEditor, Wanted};
use super::members::is_slug;
use super::outline::{Bullet, Outline, Part};

/// A bullet, which in another tool's ledger may cover several checks: `C2–C5: not run`.
pub struct Row<'a> {
    bullet: &'a Bullet<'a>,
    /// What follows the id.
    text: String,
    /// How many ids it names, superseded ones too.
    named: usize,
    pub entries: Vec<Entry>,
}

pub fn read<'a>(outline: &'a Outline<'a>, checks: &[&str]) -> Vec<Row<'a>> {
    let places: HashMap<_, _> = checks
        .iter()
        .enumerate()
        .map(|(at, id)| (id.to_lowercase(), at))
        .collect();
    let place = |name: &str| places.get(&name.trim().to_lowercase()).copied();
    let several = |names: &str| match names.split_once(['–', '—', '~', '-']) {
        Some((from, to)) => checks.get(place(from)?..=place(to)?).map(<[_]>::to_vec),
        None => names
            .split([',', '·', '/'])
            .map(|name| Some(checks[place(name)?]))
            .collect(),
    };
    let mut rows = Vec::new();
    for bullet in &outline.section(Part::Ledger).bullets {
        let text = outline.text_at_margin(bullet);
        let Some((name, rest)) = text.split_once([':', '：']) else {
            continue;
        };
        let name = name.trim_matches(['*', '`', ' ']);
        let rest = rest
            .strip_prefix("** ")
            .unwrap_or(rest)
            .trim_start_matches(' ');
        let record = Record::parse(rest);
        let ids = match place(name)
            .map(|at| vec![checks[at]])
            .or_else(|| several(name))
        {
            // A slug such as `c1-c2` is no range.
            Some(ids) if ids.len() == 1 || !is_slug(name) || name != name.to_lowercase() => ids,
            _ if is_slug(name) && record.has_result() => vec![name],
            _ => continue,
        };
        let entries = ids.iter().map(|id| record.entry(id)).collect();
        rows.push(Row {
            bullet,
            text: rest.to_owned(),
            named: ids.len(),
            entries,
        });
    }
    // Where an id has several lines, the last is the newest.
    let mut seen = HashSet::new();
    for row in rows.iter_mut().rev() {
        row.entries.retain(|entry| seen.insert(entry.id.clone()));
    }
    rows
}

pub fn write(
    mut editor: ListEditor<'_>,
    rows: &[Row<'_>],
    mut entries: &[Entry],
    keep_ranges: bool,
) {
    let mut by_first: HashMap<_, _> = rows
        .iter()
        .filter_map(|row| Some((row.entries.first()?.id.as_str(), row)))
        .collect();
    let mut wanted = Vec::new();
    while let Some(entry) = entries.first() {
        let mut taken = 1;
        let line = |old: &str| format!("{}: {}", entry.id, Record::parse(old).rewritten(entry));
        wanted.push(match by_first.remove(entry.id.as_str()) {
            Some(row)
                if entries.starts_with(&row.entries)
                    && row.named == row.entries.len()
                    && (keep_ranges || row.named == 1) =>
            {
                taken = row.entries.len();
                Wanted::Same(row.bullet)
            }
            Some(row) => Wanted::Changed(row.bullet, line(&row.text)),
            None => Wanted::New(line("")),
        });
        entries = &entries[taken..];
    }
    editor.set(&Vec::from_iter(rows.iter().map(|row| row.bullet)), wanted);
}
