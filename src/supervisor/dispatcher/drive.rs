//! The dispatcher's dealings with the driver: commands in, news out.

use super::peers::PeerId;
use super::{Dispatcher, Input, latest};
use crate::base::{Error, Result};
use crate::engine::{Author, Note, Stop};
use crate::project::Project;
use crate::screen::Response;
use crate::status::LoopState;
use crate::supervisor::driver::{Command, Driver, Update};
use crate::supervisor::lock::DriveMark;
use crate::supervisor::wire::{Down, TerminalStatus, Up};

/// From a start's being asked for until it is refused, or the drive stops.
pub struct Drive {
    starter: Asker,
    underway: bool,
    _mark: DriveMark,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    Peer(PeerId),
    /// With what to say if it goes well.
    Screen(Option<&'static str>),
    Nobody,
}

impl Dispatcher {
    /// Puts a new driver on this forge root.
    pub(super) fn start_driver(&mut self, project: Project) -> Result<()> {
        self.generation += 1;
        let (generation, inbox) = (self.generation, self.inbox.clone());
        self.latest.log = latest::recent_facts(&project);
        let update = move |update| inbox.send(Input::Update(generation, update));
        self.driver = Some(Driver::spawn(
            project.clone(),
            self.latest.pane.clone(),
            update,
        )?);
        self.project = project;
        Ok(())
    }

    pub(super) fn files_changed(&mut self, project: &Project) {
        if *project != self.project
            && let Err(error) = self.follow_root()
        {
            self.tell(Response::Outcome(Err(error)));
        }
        if let Some(driver) = &self.driver {
            driver.reload();
        }
    }

    /// Goes where the checked-out branch leads, unless there is work in hand here.
    fn follow_root(&mut self) -> Result<()> {
        let busy = self
            .latest
            .status
            .as_ref()
            .is_some_and(|status| status.activity.is_some());
        if busy || self.drive.is_some() || self.unanswered > 0 {
            return Ok(());
        }
        match Project::find(&self.project.root, &self.env)? {
            found if found == self.project => Ok(()),
            found => self.start_driver(found),
        }
    }

    pub(super) fn command(&mut self, command: Command, asker: Asker) {
        if let Err(refusal) = self.admit(&command, asker) {
            return self.reply(asker, Err(refusal));
        }
        let Some(driver) = &self.driver else { return };
        let (inbox, start) = (self.inbox.clone(), matches!(command, Command::Start { .. }));
        if start {
            self.background.cancel(None);
            driver.set_busy(!self.background.are_done());
        }
        self.unanswered += 1;
        driver.send(command, move |answer| {
            inbox.send(Input::Answered {
                asker,
                start,
                answer,
            })
        });
    }

    /// A turn or a check may halt the loop and leave a note as itself. All else is a person's to do.
    pub(super) fn heard_from_turn(&mut self, peer: PeerId, message: Up) {
        let refusal = Error::usage("that cannot be done from inside a turn or a check")
            .hint("a person does it, in a terminal of their own");
        match message {
            Up::Command(Command::Note(Note { text, .. })) => {
                let author = Author::Agent;
                self.command(Command::Note(Note { author, text }), Asker::Peer(peer));
            }
            Up::Command(halt @ Command::Halt(_)) => self.command(halt, Asker::Peer(peer)),
            Up::Command(_) => self.peers.send(peer, &Down::Answer(Err(refusal))),
            _ => self.peers.send(peer, &Down::Closed(Err(refusal))),
        }
    }

    fn admit(&mut self, command: &Command, asker: Asker) -> Result<()> {
        if self.driver.is_none() {
            return Err(Error::usage("this screen only watches").hint("drive with `loopui`"));
        }
        self.follow_root()?;
        if matches!(command, Command::Start { .. }) {
            if self.drive.is_some() {
                return Err(Error::usage("this loop is already being driven")
                    .hint("see it with `loopui`, or stop it with `loopui halt`"));
            }
            self.drive = Some(Drive {
                starter: asker,
                underway: false,
                _mark: DriveMark::set(&self.project)?,
            });
        }
        Ok(())
    }

    pub(super) fn answered(&mut self, asker: Asker, start: bool, answer: Result<()>) {
        self.unanswered -= 1;
        if start && answer.is_err() {
            self.end_drive();
        }
        self.reply(asker, answer);
    }

    fn reply(&mut self, asker: Asker, answer: Result<()>) {
        match (asker, answer) {
            (Asker::Peer(peer), answer) => self.peers.send(peer, &Down::Answer(answer)),
            (Asker::Screen(_), Err(refusal)) => self.tell(Response::Outcome(Err(refusal))),
            (Asker::Screen(Some(said)), Ok(())) => self.tell(Response::Outcome(Ok(said.into()))),
            _ => {}
        }
    }

    pub(super) fn interrupt(&mut self) {
        if self.drive.is_some() {
            self.command(Command::Interrupt, Asker::Nobody);
        }
    }

    pub(super) fn update(&mut self, update: Update) {
        let before = self.latest.terminal_status();
        let mut stop = None;
        match update {
            Update::Status(status) => {
                let going = matches!(status.state, LoopState::Running | LoopState::Waiting);
                if let Some(drive) = self.drive.as_mut().filter(|drive| going && !drive.underway) {
                    drive.underway = true;
                    self.tell_follower(&Down::Underway);
                }
                self.latest.status = Some(status);
                self.refresh();
            }
            Update::Live(live) => self.latest.live = live,
            Update::Logged(logged) => {
                self.tell_follower(&Down::Logged(logged.clone()));
                self.latest.remember(logged);
            }
            Update::Stopped(reason) => stop = Some(reason),
        }
        self.update_terminals(before.as_ref());
        if let Some(stop) = stop {
            if let Stop::Failed(error) = &stop {
                self.tell(Response::Outcome(Err(error.clone())));
            }
            self.tell_follower(&Down::Stopped(stop));
            self.end_drive();
        }
        self.redraw();
    }

    fn end_drive(&mut self) {
        self.drive = None;
        // The branch may have changed meanwhile.
        self.watcher.look();
        self.close_if_quitting();
    }

    fn tell_follower(&self, message: &Down) {
        if let Some(Drive {
            starter: Asker::Peer(peer),
            ..
        }) = self.drive
        {
            self.peers.send(peer, message);
        }
    }

    /// Tells the terminals of a change, and rings if it ends a spell of work.
    fn update_terminals(&self, before: Option<&TerminalStatus>) {
        let Some(now) = self
            .latest
            .terminal_status()
            .filter(|now| Some(now) != before)
        else {
            return;
        };
        let was_working = before.is_some_and(|before| before.state == TerminalStatus::WORKING);
        let bell = was_working
            && [TerminalStatus::BLOCKED, TerminalStatus::DONE].contains(&now.state.as_str());
        let message = Down::TerminalStatus(TerminalStatus { bell, ..now });
        self.tell_follower(&message);
        self.tell_client(&message);
    }
}
