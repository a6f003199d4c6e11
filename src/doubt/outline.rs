//! The structure that any text shows without a parser: its words, and what each line is nested in.

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_alphanumeric() || "_.-:".contains(c);
    let words = text.split(move |c| !is_part(c));
    words
        .map(|word| word.trim_end_matches([':', '.']))
        .filter(|word| !word.is_empty())
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The index of this line, then those of the lines that it is indented under, innermost first.
pub fn nesting<'a>(lines: &'a [&str], at: usize) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(Some(at), |&inner| {
        let depth = Some(indent(lines[inner])).filter(|&depth| depth > 0)?;
        // A closing bracket continues the line that opened it.
        let opens = |line: &str| !line.trim().is_empty() && !line.trim().starts_with([')', '#']);
        (0..inner).rfind(|&outer| opens(lines[outer]) && indent(lines[outer]) < depth)
    })
}

/// The lines that are indented under this one.
pub fn block<'a>(lines: &'a [&'a str], at: usize) -> &'a [&'a str] {
    let rest = &lines[at + 1..];
    let is_inside = |line: &&&str| {
        line.trim().is_empty() || line.starts_with('#') || indent(line) > indent(lines[at])
    };
    &rest[..rest.iter().take_while(is_inside).count()]
}

pub fn extension(path: &str) -> &str {
    let base = crate::snapshot::name::base(path);
    base.rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    let base = crate::snapshot::name::base(path);
    base.split('.').next().unwrap_or(base)
}
