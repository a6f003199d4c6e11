//! Tells the person that the loop needs them, or is done. A notice never harms the loop.

use crate::base::Env;
use crate::settings::Notify;
use crate::status::Status;

/// Sends the desktop notice and starts `[notify] command`. It returns at once, and they may
/// outlive the supervisor, within a time limit.
pub fn send(_notify: &Notify, _env: &Env, _status: &Status, _needs_you: Option<&str>) {
    todo!()
}

/// Keeps the machine awake until dropped, where the system allows.
pub struct Awake;

impl Awake {
    pub fn hold(_env: &Env) -> Self {
        todo!()
    }
}
