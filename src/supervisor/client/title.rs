//! Shows how the loop is doing in the terminal's title and status, and rings its bell.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::base::text;
use crate::supervisor::wire::TerminalStatus;

pub const SAVE_TITLE: &str = "\x1b[22;0t";
pub const RESTORE_TITLE: &str = "\x1b[23;0t";
pub const CLEAR_STATUS: &str = "\x1b]7501;state=clear\x1b\\";

/// `audible`: the person's settings allow the bell.
pub fn sequence(terminal_status: &TerminalStatus, audible: bool) -> String {
    let title = text::line(&terminal_status.title, 200);
    let state = text::line(&terminal_status.state, 20);
    let message = STANDARD.encode(&title);
    let bell = if terminal_status.bell && audible {
        "\x07"
    } else {
        ""
    };
    format!("\x1b]2;{title}\x1b\\\x1b]7501;state={state}:app=loopui:msg={message}\x1b\\{bell}")
}
