//! The few shapes that every view is made of.

mod canvas;
pub mod figure;
mod page;
mod row;
pub mod scroll;

pub use canvas::{Canvas, Hint, Target, Targets, after, bottom};
pub use page::{Format, Page};
pub use row::{said, spread, width};
