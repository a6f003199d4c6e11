//! The last page's lines on what a new worktree gets besides the tracked files.

use super::LoopForm;
use super::scope::read_paths;
use crate::contract::patterns;
use crate::inquiry::draft::Preparation;
use crate::inquiry::fields::Fields;
use crate::inquiry::page::FormPage;
use crate::keys::FormAction;
use crate::paint::Field;

impl LoopForm {
    /// What the person typed, else what the settings or the project's files suggest.
    pub(super) fn preparation(&self) -> Preparation {
        let proposed = self.state.info.as_ref().map(|info| &info.preparation);
        let chosen = self.draft.preparation.as_ref().or(proposed);
        chosen.cloned().unwrap_or_default()
    }

    pub(super) fn has_shown_setup(&self) -> bool {
        let setup = self.preparation().setup;
        self.worktree().is_none() || setup.is_empty() || self.viewport.has_shown(&setup)
    }

    pub(super) fn edit_preparation(&mut self) {
        let Preparation { setup, copy } = self.preparation();
        let fields = [
            Field::new("Setup", &setup, "nothing"),
            Field::new("Ignored files to copy", &patterns::write(&copy), "none"),
        ];
        self.edit_item(0, Fields::new(fields));
    }

    pub(super) fn keep_preparation(&mut self) {
        match read_paths(&self.fields.text(1)) {
            Ok(copy) => {
                let setup = self.fields.text(0);
                self.draft.preparation = Some(Preparation { setup, copy });
                self.close_item();
            }
            Err(why) => self.state.say(why),
        }
    }

    pub(super) fn write_preparation(&self, page: &mut FormPage<'_>) {
        let (Preparation { setup, copy }, theme) = (self.preparation(), page.theme);
        let edit = self.state.key(FormAction::Edit);
        page.showing(&setup, |page| match setup.as_str() {
            "" => page
                .body
                .field("Setup", &format!("none; {edit} adds one"), theme.dim),
            command => page.body.field("Setup", command, theme.accent),
        });
        if !copy.is_empty() {
            page.body.field("Copies", &copy.join(", "), theme.accent);
        }
    }
}
