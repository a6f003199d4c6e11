//! Finds the gaps that an author left for a reader to fill, such as `<file>` or `…`.

/// The first placeholder in a command. Markup in quotes, as in `grep '<div>'`, is none.
pub fn find(command: &str) -> Option<&str> {
    if matches!(command, "TODO" | "TBD") {
        return Some(command);
    }
    if command.starts_with("...") {
        return Some("...");
    }
    let mut quote = None;
    let mut previous = ' ';
    for (at, c) in command.char_indices() {
        let rest = &command[at..];
        match (c, quote) {
            _ if previous == '\\' && quote != Some('\'') => {
                previous = '_';
                continue;
            }
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            // A here-document or a comment may hold any text.
            ('<', None) if rest.starts_with("<<") => return None,
            ('#', None) if previous.is_whitespace() => return None,
            ('…', None) => return Some("…"),
            ('{', None) if rest.starts_with("{{") => {
                let name = enclosed(&rest[2..], "}}").filter(|name| !name.starts_with('.'));
                if let Some(name) = name {
                    return Some(&rest[..name.len() + 4]);
                }
            }
            ('<', _) => {
                let name = enclosed(&rest[1..], ">").filter(|name| match quote {
                    None => !is_redirection(name, &rest[name.len() + 2..]),
                    Some(open) => {
                        previous == open && (!name.is_ascii() || name.starts_with("your"))
                    }
                });
                if let Some(name) = name {
                    return Some(&rest[..name.len() + 2]);
                }
            }
            _ => {}
        }
        previous = c;
    }
    None
}

/// The words that the text starts with, if `close` follows them.
fn enclosed<'a>(text: &'a str, close: &str) -> Option<&'a str> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !" -_./".contains(c))?;
    (end > 0 && text[end..].starts_with(close)).then_some(&text[..end])
}

/// As in `<in >out`, `<in 2>err` and `<in>out`.
fn is_redirection(name: &str, after: &str) -> bool {
    name.starts_with(' ')
        || name.trim_end_matches(['1', '2', '-']).ends_with(' ')
        || after.starts_with(char::is_alphanumeric)
        || after.starts_with("/dev/")
}
