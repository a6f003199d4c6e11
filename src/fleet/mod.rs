//! A repository's many loops: the list of them, the night's queue, and what the morning does.

mod list;

pub use self::list::{Loop, everywhere, find, loops};
