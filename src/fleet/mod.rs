//! A repository's many loops: the list of them, the night's queue, and what the morning does.

mod after;
mod land;
mod leave;
mod list;
mod mend;
mod merged;
mod pull_request;
mod queue;
mod target;
mod trees;
mod work;

pub use self::after::{enqueue, prepare};
pub use self::land::{LandOptions, Landing};
pub use self::leave::{abandon, refuse_abandoning, unlanded};
pub use self::list::{Loop, checkouts, everywhere, find, loops, read_again};
pub use self::queue::{Queue, QueueLock, WORK_LEFT};
