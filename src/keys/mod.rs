//! Which key does what: the table's defaults under the user's `[keys]`.

mod action;
mod key;

use std::collections::BTreeMap;

pub use action::{Action, FormAction, GROUPS, Layer, Motion, ReviewAction, Row, TaskAction, View};
pub use key::Key;

use crate::base::{Error, Result};

/// The default has no keys at all.
#[derive(Clone, Default)]
pub struct Keymap(Vec<Binding>);

#[derive(Clone)]
struct Binding {
    row: &'static Row,
    layers: &'static [Layer],
    keys: Vec<Key>,
}

impl Binding {
    fn shares_a_layer(&self, other: &Self) -> bool {
        self.layers.iter().any(|layer| other.layers.contains(layer))
    }
}

impl Keymap {
    pub fn new(own: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let mut bindings = Vec::new();
        for group in GROUPS {
            for row in group.rows {
                let read = |name| parse(row, name);
                let keys: Result<_> = match own.get(row.name) {
                    Some(names) => names.iter().map(String::as_str).map(read).collect(),
                    None => row.keys.split(' ').map(read).collect(),
                };
                bindings.push(Binding {
                    row,
                    layers: group.layers,
                    keys: keys?,
                });
            }
        }
        let mut keymap = Self(bindings);
        keymap.give_way(|row| own.contains_key(row.name));
        own.keys().try_for_each(|name| keymap.check_name(name))?;
        keymap.check_clashes()?;
        keymap.check_essential_keys()?;
        Ok(keymap)
    }

    pub fn action(&self, key: Key, layer: Layer) -> Option<Action> {
        self.0
            .iter()
            .find(|binding| binding.layers.contains(&layer) && binding.keys.contains(&key))
            .map(|binding| binding.row.action)
    }

    pub fn keys(&self, action: Action) -> &[Key] {
        let binding = self.0.iter().find(|binding| binding.row.action == action);
        binding.map_or(&[], |binding| &binding.keys)
    }

    pub fn first(&self, action: Action) -> Option<Key> {
        self.keys(action).first().copied()
    }

    /// The key to tell a person about. An action with none is still in the help.
    pub fn name(&self, action: Action) -> String {
        self.first(action)
            .map_or_else(|| "·".to_owned(), |key| key.to_string())
    }

    fn give_way(&mut self, is_own: impl Fn(&Row) -> bool) {
        let (own, defaults): (Vec<_>, Vec<_>) = self.0.iter_mut().partition(|it| is_own(it.row));
        for default in defaults.into_iter().filter(|it| it.row.gives_way) {
            for other in &own {
                if default.shares_a_layer(other) {
                    default.keys.retain(|key| !other.keys.contains(key));
                }
            }
        }
    }

    fn check_name(&self, name: &str) -> Result<()> {
        let names = self.0.iter().map(|binding| binding.row.name);
        match names.min_by_key(|known| strsim::damerau_levenshtein(known, name)) {
            Some(nearest) if nearest != name => {
                let hint = format!("the nearest is `{nearest}`; .config-example lists them all");
                Err(refusal(&format!("there is no action `{name}`"), &hint))
            }
            _ => Ok(()),
        }
    }

    fn check_clashes(&self) -> Result<()> {
        for (index, one) in self.0.iter().enumerate() {
            for other in &self.0[..index] {
                if one.shares_a_layer(other)
                    && let Some(key) = one.keys.iter().find(|key| other.keys.contains(key))
                {
                    let (first, second) = (other.row.name, one.row.name);
                    let clash = format!("`{key}` is the key of both `{first}` and `{second}`");
                    return Err(refusal(&clash, "give one another key, or none with []"));
                }
            }
        }
        Ok(())
    }

    /// Without these, a person could be stuck in the pane or the form.
    fn check_essential_keys(&self) -> Result<()> {
        use FormAction::{Back, Focus, Next};
        for Binding { row, keys, .. } in &self.0 {
            let needs = match row.action {
                Action::Quit if keys.is_empty() => "a key",
                Action::Agent if keys.is_empty() || keys.iter().any(|key| key.is_typed()) => {
                    "a key that nobody types to an agent"
                }
                Action::Form(Next | Back | Focus(1))
                    if keys.iter().all(|key| key.is_printable()) =>
                {
                    "a key that types nothing in a text field"
                }
                _ => continue,
            };
            let hint = "use ctrl, alt or a function key, such as ctrl-a; or remove the line";
            return Err(refusal(&format!("`{}` needs {needs}", row.name), hint));
        }
        Ok(())
    }
}

fn parse(row: &Row, name: &str) -> Result<Key> {
    let hint = "keys are written like x, X, ctrl-x, alt-x, enter, space, pageup or f5";
    Key::parse(name)
        .ok_or_else(|| refusal(&format!("`{name}`, for `{}`, is no key", row.name), hint))
}

fn refusal(cause: &str, hint: &str) -> Error {
    Error::usage(format!("[keys] in the settings: {cause}")).hint(hint)
}

#[cfg(test)]
mod tests {
    use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

    use super::*;

    fn rebound(name: &str, keys: &[&str]) -> Result<Keymap> {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Keymap::new(&BTreeMap::from([(name.to_owned(), keys)]))
    }

    #[test]
    fn a_key_is_the_same_in_every_encoding() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        for (code, modifiers, action) in [
            (KeyCode::Char('5'), KeyModifiers::CONTROL, Action::Agent),
            (KeyCode::Char(']'), KeyModifiers::CONTROL, Action::Agent),
            (KeyCode::Char('?'), KeyModifiers::SHIFT, Action::Help),
            (KeyCode::Char('B'), KeyModifiers::SHIFT, Action::Best),
            (KeyCode::Char('b'), KeyModifiers::SHIFT, Action::Best),
            (KeyCode::BackTab, KeyModifiers::SHIFT, Action::PreviousView),
            (KeyCode::Tab, KeyModifiers::SHIFT, Action::PreviousView),
        ] {
            let key = Key::from(&KeyEvent::new(code, modifiers));
            assert_eq!(keymap.action(key, Layer::Main), Some(action), "{key}");
        }
    }

    #[test]
    fn a_rebound_action_loses_its_default_key() {
        let keymap = rebound("halt", &["H", "F9"]).unwrap();
        assert_eq!(keymap.action('H'.into(), Layer::Main), Some(Action::Halt));
        assert_eq!(keymap.action('h'.into(), Layer::Main), None);
        assert_eq!(keymap.keys(Action::Halt)[1].to_string(), "f9");
    }

    #[test]
    fn a_key_of_the_form_is_free_for_any_other_action() {
        for (name, key) in [("down", "ctrl-n"), ("agent", "ctrl-t"), ("up", "ctrl-p")] {
            assert!(rebound(name, &[key]).is_ok(), "{name}");
        }
    }

    #[test]
    fn a_key_that_was_free_in_release_1_can_still_be_taken() {
        for (name, taken) in [
            ("halt", "rphnceduNt+wabs!yxB1234567890zvJKjkgG/?q"),
            ("down", "rphnceduNt+wabs!yxB1234567890zvJKjkgG/?ql"),
            ("form-add", "edJKtp+yusrw"),
        ] {
            for key in ('!'..='~').filter(|&key| !taken.contains(key)) {
                assert!(
                    rebound(name, &[&key.to_string()]).is_ok(),
                    "{name} {key}: use `later`"
                );
            }
        }
    }

    #[test]
    fn a_bad_binding_says_what_is_wrong() {
        for (name, keys, words) in [
            ("hlat", &["H"][..], "the nearest is `halt`"),
            ("halt", &["ctl-h"], "`ctl-h`, for `halt`, is no key"),
            ("halt", &[""], "is no key"),
            ("halt", &["p"], "both `pause` and `halt`"),
            ("agent", &["A"], "nobody types"),
            ("agent", &[], "nobody types"),
            ("quit", &[], "needs a key"),
            ("form-next", &["n"], "types nothing in a text field"),
            ("form-add", &["e"], "both `form-add` and `form-edit`"),
        ] {
            let error = rebound(name, keys).err().unwrap();
            let said = format!("{error} {}", error.hint.as_ref().unwrap());
            assert!(said.contains(words), "{said}");
        }
    }
}
