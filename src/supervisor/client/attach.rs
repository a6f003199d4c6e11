//! Shows a supervisor's screen on this terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustix::process::Signal;
use signal_hook::consts::{SIGINT, SIGQUIT};

use super::input::InputReader;
use super::signals::SignalHandler;
use super::terminal::{self, FullScreen};
use super::{editor, title};
use crate::base::{Env, Error, Result};
use crate::project::Project;
use crate::screen::Arrival;
use crate::supervisor::driver::Caller;
use crate::supervisor::link::{Link, Sender};
use crate::supervisor::wire::{Down, TerminalStatus, Up};
use crate::supervisor::{Place, overview, reach};

/// After a signal, how long a stalled terminal or an editor may keep this process.
const EXIT_WAIT: Duration = Duration::from_secs(5);

pub fn require_terminal(env: &Env) -> Result<()> {
    let hint = "without one, drive with `loopui run` and look with `loopui status`; over ssh, use `ssh -t`";
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        return Err(Error::usage("the screen needs a terminal").hint(hint));
    }
    if env.text("TERM") == Some("dumb") {
        return Err(Error::usage("the screen needs a full terminal, and TERM is dumb").hint(hint));
    }
    Ok(())
}

/// Shows the screen until it is closed. Returns the exit code, and any message to print after it.
pub fn attach(link: Link, caller: &Caller, arrival: Arrival) -> Result<(u8, Option<String>)> {
    let current = Arc::new(Mutex::new(link.sender.clone()));
    let handed_over = Arc::new(AtomicBool::new(false));
    let (sender, editing) = (current.clone(), handed_over.clone());
    // While an editor runs, Ctrl-C and Ctrl-\ are meant for it.
    let counts =
        move |signal| !(matches!(signal, SIGINT | SIGQUIT) && editing.load(Ordering::SeqCst));
    let signals = SignalHandler::set(counts, move |signal| {
        sender
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .hang_up();
        std::thread::sleep(EXIT_WAIT);
        terminal::leave_raw_mode();
        std::process::exit(128 + signal);
    })?;
    let mut client = Client {
        input: None,
        terminal: None,
        link,
        caller,
        current,
        handed_over,
        mouse: false,
        bell: false,
        terminal_status: None,
    };
    let ending = client.serve(arrival);
    drop(client);
    match signals.exit_code() {
        Some(code) => Ok((code, None)),
        None => ending.map(|word| (0, word)),
    }
}

struct Client<'a> {
    /// In this order, so that reading stops before the terminal is given back.
    input: Option<InputReader>,
    terminal: Option<FullScreen>,
    link: Link,
    caller: &'a Caller,
    /// The way to hang up, for a signal.
    current: Arc<Mutex<Sender>>,
    /// Another program has the terminal.
    handed_over: Arc<AtomicBool>,
    mouse: bool,
    bell: bool,
    terminal_status: Option<TerminalStatus>,
}

impl Client<'_> {
    fn serve(&mut self, arrival: Arrival) -> Result<Option<String>> {
        self.ask_for_screen(arrival);
        loop {
            match self.link.receive()? {
                Down::Attached { mouse, bell } => {
                    self.terminal.take_if(|_| mouse != self.mouse);
                    (self.mouse, self.bell) = (mouse, bell);
                    self.take_terminal()?;
                }
                Down::Frame(frame) => {
                    write(&frame)?;
                    self.link.sender.send(&Up::Shown);
                }
                Down::TerminalStatus(terminal_status) => {
                    write(&title::sequence(&terminal_status, self.bell))?;
                    self.terminal_status = Some(terminal_status);
                }
                Down::Copy(text) => write(&format!("\x1b]52;c;{}\x07", STANDARD.encode(text)))?,
                Down::Edit(edit) => {
                    let sender = self.link.sender.clone();
                    self.hand_over(|env| {
                        editor::edit(&edit, env).map(|text| sender.send(&Up::Edited(text)))
                    })?;
                }
                Down::Suspend => self.hand_over(|_| suspend())?,
                Down::Move { project, arrival } => {
                    self.move_to(|env| reach(&project, env, Place::Background, None), arrival)?
                }
                Down::Overview { checkout, arrival } => self.move_to(
                    |env| overview(&Project::find(&checkout, env)?, env),
                    arrival,
                )?,
                Down::Closed(ending) => return ending,
                Down::Answer(_) | Down::Underway | Down::Logged(_) | Down::Stopped(_) => {}
            }
        }
    }

    /// The terminal is kept, so the shell does not show in between and no key is lost.
    fn move_to(
        &mut self,
        connect: impl FnOnce(&Env) -> Result<Link>,
        arrival: Arrival,
    ) -> Result<()> {
        self.input = None;
        self.link = connect(&self.caller.env)?;
        *self.current.lock().unwrap_or_else(PoisonError::into_inner) = self.link.sender.clone();
        self.ask_for_screen(arrival);
        Ok(())
    }

    fn ask_for_screen(&self, arrival: Arrival) {
        let (caller, size) = (self.caller.clone(), terminal::size());
        self.link.sender.send(&Up::Attach {
            caller,
            size,
            arrival,
        });
    }

    /// The reader begins by sending the size, which brings a whole frame.
    fn take_terminal(&mut self) -> Result<()> {
        match self.terminal {
            Some(_) => write(terminal::ASK_COLOURS)?,
            None => self.terminal = Some(FullScreen::new(self.mouse)?),
        }
        self.input = Some(InputReader::start(self.link.sender.clone())?);
        let terminal_status = self.terminal_status.as_ref();
        terminal_status.map_or(Ok(()), |terminal_status| {
            write(&title::sequence(terminal_status, false))
        })
    }

    fn hand_over(&mut self, program: impl FnOnce(&Env) -> Result<()>) -> Result<()> {
        self.handed_over.store(true, Ordering::SeqCst);
        self.input = None;
        self.terminal = None;
        if let Err(error) = program(&self.caller.env) {
            self.link.sender.send(&Up::Trouble(error));
        }
        self.take_terminal()?;
        self.handed_over.store(false, Ordering::SeqCst);
        Ok(())
    }
}

fn write(text: &str) -> Result<()> {
    terminal::write(text)
        .map_err(|cause| Error::failure(format!("cannot write to the terminal: {cause}")))
}

/// Stops the whole job, as Ctrl-Z does outside raw mode, and returns at `fg`.
fn suspend() -> Result<()> {
    rustix::process::kill_current_process_group(Signal::TSTP)
        .map_err(|cause| Error::failure(format!("cannot suspend: {cause}")))
}
