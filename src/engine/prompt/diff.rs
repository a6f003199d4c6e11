//! The diff in a prompt. The engine chooses the trees, and only the snapshots can give the text.

use crate::base::text;
use crate::engine::state::{GATE, State, Work};
use crate::snapshot::Tree;
use crate::turn::template::fenced;

/// Stands for the diff until then. No other text in a prompt has such a character.
pub const PLACE: &str = "\0";
const BYTES: usize = 32_000;
const FILES: usize = 60;

/// A reviewer sees all that the loop changed. After a worse attempt, a turn sees what changed since
/// the best one.
pub fn trees_to_show(state: &State, work: &Work) -> Option<(Tree, Tree)> {
    let from = match work {
        Work::Review(lens) if lens == GATE => state.trees.first.as_ref()?,
        Work::Build(_) | Work::Plan if state.pin.measure().is_none() => {
            &state.worse_than_best()?.1.tree
        }
        _ => return None,
    };
    Some((
        from.clone(),
        state.trees.now.clone().filter(|now| now != from)?,
    ))
}

/// Where the patch is too long, its longest files are cut, so that a lock file hides no other.
pub fn with_diff(prompt: &str, patch: &str) -> String {
    const START: &str = "\ndiff --git ";
    let mut files = Vec::from_iter(patch.split(START));
    let left_out = files.split_off(files.len().min(FILES)).len();
    let size = |most: usize| files.iter().map(|file| file.len().min(most)).sum::<usize>();
    let most = (1..=FILES)
        .map(|share| BYTES / share)
        .find(|&most| size(most) <= BYTES);
    let cut = |file: &&str| match most.filter(|&most| file.len() > most) {
        Some(most) => format!(
            "{}\n[cut: read the file for the rest]",
            &file[..file.floor_char_boundary(most)]
        ),
        None => (*file).to_owned(),
    };
    let mut shown = Vec::from_iter(files.iter().map(cut)).join(START);
    if left_out > 0 {
        shown += &format!("\n[and {}]", text::count(left_out, "more file"));
    }
    prompt.replacen(PLACE, &fenced(&shown), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_is_cut_and_hides_no_other() {
        let patch = format!(
            "diff --git a/lock\n{}\ndiff --git a/code\n+the change\n",
            "+é\n".repeat(50_000)
        );
        let shown = with_diff(PLACE, &patch);
        assert!(shown.contains("[cut: ") && shown.contains("+the change") && shown.len() < BYTES);
    }
}
