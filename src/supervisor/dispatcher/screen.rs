//! The dispatcher's dealings with the screen: who has it, when it is drawn, and what it asks for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::chores::{self, Kind};
use super::drive::Asker;
use super::peers::PeerId;
use super::{Dispatcher, Event};
use crate::base::{Error, Result};
use crate::engine::Resume;
use crate::project::Project;
use crate::report;
use crate::screen::{Answer, Mode, Request, Scene};
use crate::supervisor::driver::{Caller, Command};
use crate::supervisor::viewer::Viewer;
use crate::supervisor::wire::{Down, Up};

/// The one client that has the screen.
pub struct Seat {
    pub peer: PeerId,
    viewer: Box<Viewer>,
    /// It asked for a drive, which waits for the first status.
    starting: bool,
    /// It closes once the drive has ended.
    quitting: bool,
}

impl Dispatcher {
    pub(super) fn heard_from_screen(&mut self, peer: PeerId, message: Up) {
        if let Up::Attach {
            caller,
            size,
            start,
        } = message
        {
            let project = self.project.clone();
            let mode = if self.driver.is_some() {
                Mode::Drive
            } else {
                Mode::Watch
            };
            return self.chores.start(Kind::Other, move |_, post| {
                let viewer = Viewer::open(&project, caller, size.into(), mode);
                post.send(Event::Seated(peer, viewer.map(Box::new), start));
                Ok(())
            });
        }
        let Some(seat) = self.seat.as_mut().filter(|seat| seat.peer == peer) else {
            return;
        };
        match message {
            Up::Input(event) => self.consult(|viewer, scene| viewer.input(&event, scene)),
            Up::Shown => seat.viewer.pace.shown(),
            Up::Ink(ink, colour) => self.sight.pane.set_ink(ink, colour),
            Up::Trouble(error) => self.tell(Answer::Said(Err(error))),
            Up::Attach { .. } | Up::Command(_) => {}
        }
    }

    /// The newest client gets the screen, since the last may sit behind a dead connection.
    pub(super) fn seat(&mut self, peer: PeerId, viewer: Result<Box<Viewer>>, starting: bool) {
        let viewer = match viewer {
            Ok(viewer) if self.peers.has(peer) => viewer,
            refused => return self.peers.send(peer, &Down::Closed(refused.map(|_| None))),
        };
        self.unseat(Down::Closed(Ok(Some(
            "The screen has moved to another terminal.".into(),
        ))));
        let (mouse, bell) = (viewer.settings.mouse, viewer.settings.notify.bell);
        self.seat = Some(Seat {
            peer,
            viewer,
            starting,
            quitting: false,
        });
        self.tell_client(&Down::Attached { mouse, bell });
        if let Some(beacon) = self.sight.beacon() {
            self.tell_client(&Down::Beacon(beacon));
        }
        self.refresh();
    }

    pub(super) fn unseat(&mut self, farewell: Down) {
        if let Some(seat) = self.seat.take() {
            self.peers.send(seat.peer, &farewell);
            self.sight.pane.leave();
            self.chores.cancel(None);
        }
    }

    pub(super) fn close_if_quitting(&mut self) {
        if self.drive.is_none() && self.seat.as_ref().is_some_and(|seat| seat.quitting) {
            self.unseat(Down::Closed(Ok(None)));
        }
    }

    pub(super) fn tell_client(&self, message: &Down) {
        if let Some(seat) = &self.seat {
            self.peers.send(seat.peer, message);
        }
    }

    pub(super) fn tell(&mut self, answer: Answer) {
        self.consult(|viewer, scene| viewer.screen.answer(answer, scene));
        self.redraw();
    }

    /// Shows the screen a new status.
    pub(super) fn refresh(&mut self) {
        let Some(seat) = self.seat.as_mut().filter(|_| self.sight.status.is_some()) else {
            return;
        };
        let starting = std::mem::take(&mut seat.starting);
        let hosted = self
            .guest
            .take()
            .map(|job| chores::host(&job, &self.sight.pane));
        match hosted {
            Some(Ok(chore)) => self.chores.start(Kind::Other, chore),
            Some(Err(error)) => self.unseat(Down::Closed(Err(error))),
            None => {}
        }
        self.consult(|viewer, scene| viewer.screen.refresh(scene));
        if starting {
            self.carry_out(Request::Drive);
        }
        self.redraw();
    }

    pub(super) fn redraw(&mut self) {
        if let Some(seat) = &mut self.seat {
            seat.viewer.pace.change();
        }
    }

    /// Returns when the next frame will be due.
    pub(super) fn draw_if_due(&mut self) -> Option<Instant> {
        let now = Instant::now();
        self.sight.status.as_ref()?;
        if self.seat.as_ref()?.viewer.pace.due(now)? <= now
            && let Some(frame) = self.with_viewer(Viewer::draw).flatten()
        {
            self.tell_client(&Down::Frame(frame));
        }
        self.seat.as_ref()?.viewer.pace.due(now)
    }

    fn consult(&mut self, ask: impl FnOnce(&mut Viewer, Scene<'_>) -> Vec<Request>) {
        for request in self.with_viewer(ask).unwrap_or_default() {
            self.carry_out(request);
        }
    }

    /// A fault in the screen closes the screen, and the drive goes on.
    fn with_viewer<T>(&mut self, work: impl FnOnce(&mut Viewer, Scene<'_>) -> T) -> Option<T> {
        let viewer = &mut self.seat.as_mut()?.viewer;
        let mut scene = self.sight.scene()?;
        let idle = (self.drive.is_none()).then(|| viewer.idle(scene.live));
        scene.live = idle.as_ref().unwrap_or(scene.live);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(viewer, scene)));
        if outcome.is_err() {
            let hint =
                "any drive goes on: `loopui status` shows it, and `loopui` opens the screen again";
            self.unseat(Down::Closed(Err(
                Error::failure("the screen failed").hint(hint)
            )));
        }
        outcome.ok()
    }

    fn carry_out(&mut self, request: Request) {
        let (Some(seat), Some(status)) = (&mut self.seat, self.sight.status.clone()) else {
            return;
        };
        let caller = seat.viewer.caller.clone();
        let (project, pane) = (self.project.clone(), self.sight.pane.clone());
        let mut command = |command| self.command(command, Asker::Screen(None));
        match request {
            Request::Drive if status.pausing => command(Command::Pause),
            Request::Drive => command(Command::Start {
                caller,
                once: false,
                resume: status.wall.as_ref().map(|_| Resume::default()),
            }),
            Request::Pause => command(Command::Pause),
            Request::Halt => command(Command::Halt(String::new())),
            Request::RetryNow => command(Command::RetryNow),
            Request::RunChecks => command(Command::RunChecks(caller)),
            Request::Note(note) => {
                let asker = Asker::Screen(Some("Noted for the agent's next turn."));
                self.command(Command::Note(note), asker);
            }
            Request::Amend(amendment) => command(Command::Amend(amendment)),
            Request::Settle(settle) => command(Command::Settle(caller, settle)),
            Request::Undo(_) | Request::Talk if self.drive.is_some() => {
                let refusal =
                    Error::usage("the loop is being driven").hint("pause or halt it first");
                self.tell(Answer::Said(Err(refusal)));
            }
            Request::Undo(turn) => self.chores.start(Kind::Other, move |_, post| {
                let said = report::undo(&project, &caller.env, &status, turn);
                post.send(Event::Told(Answer::Said(said)));
                Ok(())
            }),
            Request::Talk => self.chores.start(Kind::Other, move |cancel, _| {
                chores::talk(&project, &caller, &status, &pane, cancel)
            }),
            Request::Lookup(query) => self.chores.start(Kind::Other, move |_, post| {
                let text = report::lookup(&project, &caller.env, &status, &query);
                post.send(Event::Told(Answer::Lookup(query, text)));
                Ok(())
            }),
            Request::Errand(errand) => self.chores.start(Kind::Errand, move |cancel, post| {
                let answer = |answer| post.send(Event::Told(Answer::Inquiry(answer)));
                errand.run(&project, &caller.env, &caller.flags, &pane, cancel, &answer);
                Ok(())
            }),
            Request::CancelErrands => self.chores.cancel(Some(Kind::Errand)),
            Request::Armed(armed) => self.drive_armed(armed, caller),
            Request::Edit => self.tell_client(&Down::Edit(project.contract())),
            Request::Copy(text) => self.tell_client(&Down::Copy(text)),
            Request::Suspend => {
                pane.leave();
                self.tell_client(&Down::Suspend);
            }
            Request::Detach => self.detach(),
            Request::Quit => {
                self.seat.iter_mut().for_each(|seat| seat.quitting = true);
                self.interrupt();
                self.close_if_quitting();
            }
        }
    }

    fn drive_armed(&mut self, project: Project, caller: Caller) {
        if project.root != self.project.root {
            return self.unseat(Down::Move {
                project,
                start: true,
            });
        }
        self.sight.log.clear();
        let start = Command::Start {
            caller,
            once: false,
            resume: None,
        };
        self.command(start, Asker::Screen(None));
    }

    fn detach(&mut self) {
        let word = "The loop goes on. `loopui` comes back to it, and `loopui halt` stops it.";
        self.unseat(Down::Closed(Ok(self
            .drive
            .as_ref()
            .map(|_| word.to_owned()))));
    }
}
