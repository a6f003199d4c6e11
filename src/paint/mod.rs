//! The few shapes that the screen and the form are drawn with.

mod canvas;
mod field;
pub mod figure;
mod format;
mod page;
mod row;
pub mod scroll;

pub use canvas::{Canvas, Hint, Target, Targets, after, bottom, split_columns, split_rows};
pub use field::Field;
pub use format::{Format, LineStyler};
pub use page::Page;
pub use row::{fit, safe_span, spread, width};
