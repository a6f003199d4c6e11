//! Which task a person means.

use super::Task;
use crate::base::{Error, Result, text};

/// By its slug, the start of that, the id that opens its title, or any part of its slug.
pub fn find<'a>(tasks: &'a [Task], name: &str) -> Result<&'a Task> {
    let name = name.trim();
    let part = name.to_lowercase().replace(' ', "-");
    let is_id = |task: &Task| {
        let first = task.title().split_whitespace().next().unwrap_or_default();
        first
            .trim_matches(|c: char| !c.is_alphanumeric())
            .eq_ignore_ascii_case(name)
    };
    let signs: [&dyn Fn(&Task) -> bool; 3] = [
        &|task| task.slug == name,
        &|task| task.slug.starts_with(&format!("{part}-")) || is_id(task),
        &|task| !part.is_empty() && task.slug.contains(&part),
    ];
    let mut found = signs
        .iter()
        .map(|sign| Vec::from_iter(tasks.iter().filter(|it| sign(it))));
    let name = text::line(name, 60);
    match found.find(|found| !found.is_empty()).unwrap_or_default()[..] {
        [task] => Ok(task),
        [] => Err(Error::usage(format!("the loop has no task \"{name}\""))
            .hint("`loopui task` lists them")),
        ref several => {
            let slugs: Vec<_> = several.iter().map(|task| task.slug.clone()).collect();
            Err(
                Error::usage(format!("\"{name}\" could be {}", text::listed(&slugs)))
                    .hint("give the whole slug"),
            )
        }
    }
}
