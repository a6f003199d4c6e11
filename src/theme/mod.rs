//! The only place that knows colours: styles by what they mean.

mod style;

use std::collections::BTreeMap;
use std::path::Path;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};
use toml::Spanned;

use crate::base::{Error, Result, file, text};

const BUILT_IN: [(&str, &str); 4] = [
    ("terminal", include_str!("../../themes/terminal.toml")),
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../themes/high-contrast.toml"),
    ),
];
const FILE_BYTES: usize = 64 * 1024;

/// themes/terminal.toml says what each style is for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Theme {
    pub text: Style,
    pub dim: Style,
    pub title: Style,
    pub border: Style,
    pub focus: Style,
    pub selected: Style,
    pub accent: Style,
    pub key: Style,
    pub pass: Style,
    pub fail: Style,
    pub warn: Style,
    pub added: Style,
    pub removed: Style,
}

impl Theme {
    /// The theme of this name: the user's own from `folder`, else a built-in one.
    pub fn load(name: &str, folder: Option<&Path>) -> Result<Self> {
        let path = folder.map(|folder| folder.join(format!("{name}.toml")));
        if let Some(path) = &path
            && let Some(source) = file::read_text(path, FILE_BYTES)?
        {
            let base = Self::built_in(name).unwrap_or_else(Self::terminal);
            return base.overridden(&source, path);
        }
        Self::built_in(name).ok_or_else(|| {
            let own = path.map(|path| format!(", or write {}", path.display()));
            Error::usage(format!("there is no theme `{name}`")).hint(format!(
                "use {}{}",
                names(),
                own.unwrap_or_default()
            ))
        })
    }

    pub fn terminal() -> Self {
        Self::built_in("terminal").unwrap_or_default()
    }

    /// For `NO_COLOR`: weight and reversal alone tell things apart.
    pub fn colourless() -> Self {
        let mut theme = Self::terminal();
        for (_, style) in theme.roles() {
            (style.fg, style.bg) = (None, None);
        }
        theme
    }

    /// Gives the colours of `text` to every cell that has the terminal's own.
    pub fn fill(&self, buffer: &mut Buffer) {
        if self.text.fg.is_none() && self.text.bg.is_none() {
            return;
        }
        for cell in &mut buffer.content {
            if cell.fg == Color::Reset {
                cell.fg = self.text.fg.unwrap_or_default();
            }
            if cell.bg == Color::Reset {
                cell.bg = self.text.bg.unwrap_or_default();
            }
        }
    }

    fn built_in(name: &str) -> Option<Self> {
        let (_, source) = BUILT_IN.iter().find(|row| row.0 == name)?;
        Self::default().overridden(source, Path::new(name)).ok()
    }

    /// This theme, or the `base` that `source` names, with the styles that `source` sets.
    fn overridden(mut self, source: &str, path: &Path) -> Result<Self> {
        let source = text::without_bom(source);
        let fault = |offset: usize, message: &str| {
            let line = source.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
            Error::usage(format!("{}:{line}: {message}", path.display()))
        };
        let mut entries: BTreeMap<String, Spanned<String>> =
            toml::from_str(source).map_err(|error| {
                fault(error.span().map_or(0, |span| span.start), error.message())
                    .hint(r#"each line reads like: fail = "bold red""#)
            })?;
        if let Some(base) = entries.remove("base") {
            self = Self::built_in(base.as_ref()).ok_or_else(|| {
                let message = format!("there is no built-in theme `{base}`");
                fault(base.span().start, &message).hint(format!("use {}", names()))
            })?;
        }
        for (name, words) in entries {
            let at = words.span().start;
            let mut roles = self.roles();
            let Some((_, style)) = roles.iter_mut().find(|role| role.0 == name) else {
                let known = roles.map(|role| role.0).join(", ");
                return Err(fault(at, &format!("a theme has no style `{name}`"))
                    .hint(format!("the styles are {known}")));
            };
            **style = style::parse(words.as_ref()).map_err(|word| {
                fault(at, &format!("`{word}` is no colour or attribute")).hint(style::HINT)
            })?;
        }
        Ok(self)
    }

    fn roles(&mut self) -> [(&'static str, &mut Style); 13] {
        [
            ("text", &mut self.text),
            ("dim", &mut self.dim),
            ("title", &mut self.title),
            ("border", &mut self.border),
            ("focus", &mut self.focus),
            ("selected", &mut self.selected),
            ("accent", &mut self.accent),
            ("key", &mut self.key),
            ("pass", &mut self.pass),
            ("fail", &mut self.fail),
            ("warn", &mut self.warn),
            ("added", &mut self.added),
            ("removed", &mut self.removed),
        ]
    }
}

fn names() -> String {
    BUILT_IN.map(|row| row.0).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own(name: &str, source: &str) -> Result<Theme> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(format!("{name}.toml")), source).unwrap();
        Theme::load(name, Some(folder.path()))
    }

    #[test]
    fn each_built_in_theme_sets_every_style() {
        for (name, source) in BUILT_IN {
            let table: toml::Table = toml::from_str(source).unwrap();
            for (role, _) in Theme::load(name, None).unwrap().roles() {
                assert!(table.contains_key(role), "{name} lacks {role}");
            }
        }
    }

    #[test]
    fn a_theme_of_ones_own_overrides_only_what_it_names() {
        let pass = Style::new().fg(Color::Blue);
        let over = |base| Theme {
            pass,
            ..Theme::load(base, None).unwrap()
        };
        assert_eq!(own("mine", "pass = 'blue'").unwrap(), over("terminal"));
        assert_eq!(own("dark", "pass = 'blue'").unwrap(), over("dark"));
        let based = "\u{feff}pass = 'Blue'\r\nbase = 'light'\r\n";
        assert_eq!(own("mine", based).unwrap(), over("light"));
    }

    #[test]
    fn a_fault_names_its_line() {
        for (line, fault) in [
            ("pas = 'red'", "mine.toml:2: a theme has no style `pas`"),
            ("pass = 'bold rde'", "mine.toml:2: `rde` is no colour"),
            ("pass = 3", "mine.toml:2: invalid type"),
            ("base = 'x'", "mine.toml:2: there is no built-in theme `x`"),
        ] {
            let error = own("mine", &format!("# mine\n{line}")).unwrap_err();
            assert!(error.message.contains(fault), "{error}");
        }
        let unknown = Theme::load("solar", None).unwrap_err();
        assert!(unknown.hint.unwrap().contains("high-contrast"));
    }

    #[test]
    fn without_colour_focus_selection_and_failure_still_stand_out() {
        let mut theme = Theme::colourless();
        assert_ne!(theme.focus, theme.border);
        assert_ne!(theme.selected, theme.text);
        assert_ne!(theme.fail, theme.pass);
        assert!(theme.roles().iter().all(|role| role.1.fg.is_none()));
    }
}
