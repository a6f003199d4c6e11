//! The person's terminal: taken over for the screen, and given back as it was.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::title::{CLEAR_STATUS, RESTORE_TITLE, SAVE_TITLE};
use crate::base::{Error, Result};

/// The alternate screen, no wrapping, bracketed paste, focus events and unambiguous keys.
const MODES_ON: &str = "\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[?1004h\x1b[>1u";
const MODES_OFF: &str =
    "\x1b[?2026l\x1b[<u\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[m\x1b[?1049l\x1b[?25h";
const MOUSE_ON: &str = "\x1b[?1002h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1002l";
pub const ASK_COLOURS: &str = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\";
const ASK_IDENTITY: &str = "\x1b[c";
const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(1);

static IS_FULL_SCREEN: AtomicBool = AtomicBool::new(false);
/// Reports of panics, held back while the screen would hide them.
static PANICS: Mutex<String> = Mutex::new(String::new());

/// Dropping it gives the terminal back. Nothing else may read the terminal meanwhile.
pub struct FullScreen;

impl FullScreen {
    pub fn new(mouse: bool) -> Result<Self> {
        enable_raw_mode()
            .map_err(|cause| Error::failure(format!("cannot set up the terminal: {cause}")))?;
        IS_FULL_SCREEN.store(true, Ordering::SeqCst);
        let mouse = if mouse { MOUSE_ON } else { "" };
        let _ = write(&[SAVE_TITLE, MODES_ON, mouse, ASK_COLOURS].concat());
        Ok(Self)
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        let sequences = [
            MOUSE_OFF,
            MODES_OFF,
            CLEAR_STATUS,
            RESTORE_TITLE,
            ASK_IDENTITY,
        ];
        if write(&sequences.concat()).is_ok() {
            discard_input();
        }
        leave_raw_mode();
        let panics = std::mem::take(&mut *PANICS.lock().unwrap_or_else(PoisonError::into_inner));
        let _ = io::stderr().write_all(panics.as_bytes());
    }
}

/// Writes nothing, so it cannot block on a stalled terminal.
pub fn leave_raw_mode() {
    IS_FULL_SCREEN.store(false, Ordering::SeqCst);
    let _ = disable_raw_mode();
}

/// Columns and rows. A terminal that does not know its size gets the classic one.
pub fn size() -> (u16, u16) {
    let known = rustix::termios::tcgetwinsize(io::stdout()).ok();
    let known = known.map(|size| (size.ws_col, size.ws_row));
    known.filter(|size| *size != (0, 0)).unwrap_or((80, 24))
}

/// Unbuffered, so that a frame is one write.
pub fn write(text: &str) -> io::Result<()> {
    let (out, mut rest) = (io::stdout(), text.as_bytes());
    while !rest.is_empty() {
        match rustix::io::write(&out, rest) {
            Ok(written) => rest = &rest[written..],
            Err(Errno::INTR) => {}
            // An earlier program may have left the terminal non-blocking.
            Err(Errno::AGAIN) => _ = poll(&mut [PollFd::new(&out, PollFlags::OUT)], None),
            Err(cause) => return Err(cause.into()),
        }
    }
    Ok(())
}

/// Mouse reports that are still on their way would land in the shell. They all come before the
/// terminal's answer about its identity, which is `ESC [ ? … c`.
fn discard_input() {
    let (input, deadline) = (io::stdin(), Instant::now() + LONGEST_ROUND_TRIP);
    let mut sequence = Vec::new();
    while !(sequence.starts_with(b"\x1b[?") && sequence.ends_with(b"c")) {
        let left = deadline.checked_duration_since(Instant::now());
        let Some(left) = left.and_then(|left| Timespec::try_from(left).ok()) else {
            return;
        };
        let mut byte = [0];
        match poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&left)) {
            Ok(1) if rustix::io::read(&input, &mut byte) == Ok(1) => {}
            Err(Errno::INTR) => continue,
            _ => return,
        }
        if byte == [0x1b] {
            sequence.clear();
        }
        sequence.extend(byte);
    }
}

/// A panic's report is printed where it can be read: after the terminal has been given back.
pub fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let builder =
            color_eyre::config::HookBuilder::new().theme(color_eyre::config::Theme::new());
        let Ok((hook, _)) = builder.try_into_hooks() else {
            return;
        };
        let report = format!("{}\n", hook.panic_report(panic));
        if IS_FULL_SCREEN.load(Ordering::SeqCst) {
            PANICS
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push_str(&report);
        } else {
            let _ = io::stderr().write_all(report.as_bytes());
        }
    }));
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    const IN_A_TERMINAL: &str = "LOOPUI_TEST_PANICS";

    /// Runs itself again on a terminal of its own, and panics there.
    #[test]
    fn a_panic_is_reported_after_the_terminal_is_given_back() {
        if std::env::var_os(IN_A_TERMINAL).is_some() {
            install_panic_hook();
            let _full_screen = FullScreen::new(true).unwrap();
            panic!("on purpose");
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let before = pair.master.get_termios().unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]);
        command.env(IN_A_TERMINAL, "1");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut shown = Vec::new();
        // Linux ends a terminal's output with an error.
        let _ = (pair.master.try_clone_reader().unwrap()).read_to_end(&mut shown);
        assert!(!child.wait().unwrap().success());

        let shown = String::from_utf8_lossy(&shown);
        let order = [MODES_ON, MOUSE_ON, MOUSE_OFF, MODES_OFF, "on purpose"];
        let places = order.map(|text| shown.find(text).unwrap());
        assert!(places.is_sorted(), "{shown:?}");
        assert_eq!(pair.master.get_termios().unwrap(), before);
    }
}
