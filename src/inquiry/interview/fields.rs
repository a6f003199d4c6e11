//! The text fields on the page: the step's own, or those of an item that is being edited.

use super::{Interview, Step};
use crate::inquiry::editor::Editor;

/// The fields on the page, and what they are for.
pub struct Fields {
    pub editor: Editor,
    /// `None` for the step's own; else they edit the item at this place, or add one past the last.
    pub item: Option<usize>,
}

impl Interview {
    pub(super) fn editor(&self) -> Option<&Editor> {
        self.fields.as_ref().map(|fields| &fields.editor)
    }

    /// The text of a field.
    pub(super) fn typed(&self, index: usize) -> String {
        self.editor()
            .map(|editor| editor.value(index))
            .unwrap_or_default()
    }

    /// The text of a field, on one line.
    pub(super) fn typed_line(&self, index: usize) -> String {
        self.editor()
            .map(|editor| editor.line(index))
            .unwrap_or_default()
    }

    pub(super) fn edited_item(&self) -> Option<usize> {
        self.fields.as_ref()?.item
    }

    pub(super) fn edit_item(&mut self, item: usize, editor: Editor) {
        self.fields = Some(Fields {
            editor,
            item: Some(item),
        });
    }

    pub(super) fn close_item(&mut self) {
        self.fields = None;
        if let Some((stage, reply)) = self.postponed.take() {
            self.hear(stage, reply);
        }
    }

    /// Copies the step's own fields to the sheet, so that the draft has them at every key.
    pub(super) fn take_down(&mut self) {
        match self.step {
            Step::Goal => {
                self.sheet.goal = self.typed_line(0);
                self.sheet.list = Some(self.typed_line(1)).filter(|list| !list.is_empty());
            }
            Step::Limits => {
                (self.sheet.never, self.sheet.speed) = (self.typed_line(0), self.typed_line(1))
            }
            _ => {}
        }
    }
}
