//! The only place that knows colours: styles by what they mean.

use ratatui::style::Style;

#[derive(Clone, Debug, Default)]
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
}
