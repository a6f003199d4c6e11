//! One process a project: it drives the loop, hosts the pane and draws the screen.
//!
//! Every command talks to it over a [`Link`], even one that runs it on a thread of its own.

pub mod client;
mod dispatcher;
pub mod driver;
mod launch;
mod link;
mod socket;
mod viewer;
mod watcher;
mod wire;

pub use self::launch::{ARGUMENT, Place, main, overview, reach, watch};
pub use self::link::Link;
use crate::project::lock;
pub use crate::project::lock::{is_alive, is_driving, live_project};
