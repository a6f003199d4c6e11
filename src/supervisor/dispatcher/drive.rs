//! The dispatcher's dealings with the driver: commands in, news out.

use super::peers::PeerId;
use super::{Dispatcher, Event, sight};
use crate::base::{Error, Result};
use crate::engine::Stop;
use crate::project::Project;
use crate::screen::Answer;
use crate::status::LoopState;
use crate::supervisor::driver::{Command, Driver, Update};
use crate::supervisor::lock::DriveMark;
use crate::supervisor::wire::{Beacon, Down};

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
    pub(super) fn take_up(&mut self, project: Project) -> Result<()> {
        self.generation += 1;
        let (generation, post) = (self.generation, self.post.clone());
        self.sight.log = sight::recent_facts(&project);
        let update = move |update| post.send(Event::Update(generation, update));
        self.driver = Some(Driver::spawn(
            project.clone(),
            self.sight.pane.clone(),
            update,
        )?);
        self.project = project;
        Ok(())
    }

    pub(super) fn files_changed(&mut self, project: &Project) {
        if *project != self.project
            && let Err(error) = self.follow_root()
        {
            self.tell(Answer::Said(Err(error)));
        }
        if let Some(driver) = &self.driver {
            driver.reload();
        }
    }

    /// Goes where the checked-out branch leads, unless there is work in hand here.
    fn follow_root(&mut self) -> Result<()> {
        let busy = self
            .sight
            .status
            .as_ref()
            .is_some_and(|status| status.activity.is_some());
        if busy || self.drive.is_some() || self.unanswered > 0 {
            return Ok(());
        }
        match Project::find(&self.project.root, &self.env)? {
            found if found == self.project => Ok(()),
            found => self.take_up(found),
        }
    }

    pub(super) fn command(&mut self, command: Command, asker: Asker) {
        if let Err(refusal) = self.admit(&command, asker) {
            return self.reply(asker, Err(refusal));
        }
        self.unanswered += 1;
        self.queued.push((command, asker));
        self.release_queue();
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
            self.chores.cancel(None);
        }
        Ok(())
    }

    /// Hands commands on in their order. A start waits until the pane and the files are free.
    pub(super) fn release_queue(&mut self) {
        let is_start = |command: &Command| matches!(command, Command::Start { .. });
        let held = self
            .queued
            .iter()
            .position(|each| is_start(&each.0) && !self.chores.are_done());
        let Some(driver) = &self.driver else { return };
        for (command, asker) in self.queued.drain(..held.unwrap_or(self.queued.len())) {
            let (post, start) = (self.post.clone(), is_start(&command));
            driver.send(command, move |answer| {
                post.send(Event::Answered {
                    asker,
                    start,
                    answer,
                })
            });
        }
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
            (Asker::Screen(_), Err(refusal)) => self.tell(Answer::Said(Err(refusal))),
            (Asker::Screen(Some(said)), Ok(())) => self.tell(Answer::Said(Ok(said.into()))),
            _ => {}
        }
    }

    pub(super) fn interrupt(&mut self) {
        if self.drive.is_some() {
            self.command(Command::Interrupt, Asker::Nobody);
        }
    }

    pub(super) fn update(&mut self, update: Update) {
        let before = self.sight.beacon();
        let mut stop = None;
        match update {
            Update::Status(status) => {
                let going = matches!(status.state, LoopState::Running | LoopState::Waiting);
                if let Some(drive) = self.drive.as_mut().filter(|drive| going && !drive.underway) {
                    drive.underway = true;
                    self.tell_follower(&Down::Underway);
                }
                self.sight.status = Some(status);
                self.refresh();
            }
            Update::Live(live) => self.sight.live = live,
            Update::Logged(logged) => {
                self.tell_follower(&Down::Logged(logged.clone()));
                self.sight.remember(logged);
            }
            Update::Stopped(reason) => stop = Some(reason),
        }
        self.signal_outward(before.as_ref());
        if let Some(stop) = stop {
            if let Stop::Failed(error) = &stop {
                self.tell(Answer::Said(Err(error.clone())));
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
    fn signal_outward(&self, before: Option<&Beacon>) {
        let Some(now) = self.sight.beacon().filter(|now| Some(now) != before) else {
            return;
        };
        let was_working = before.is_some_and(|before| before.state == Beacon::WORKING);
        let bell = was_working && [Beacon::BLOCKED, Beacon::DONE].contains(&now.state.as_str());
        let message = Down::Beacon(Beacon { bell, ..now });
        self.tell_follower(&message);
        self.tell_client(&message);
    }
}
