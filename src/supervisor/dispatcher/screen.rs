//! The dispatcher's dealings with the screen: who has it, and when it is drawn.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::background::{self, Kind};
use super::peers::PeerId;
use super::{Dispatcher, Input};
use crate::base::{Error, Result};
use crate::project::Project;
use crate::screen::{Arrival, FirstStep, Mode, Origin, Request, Response, Scene};
use crate::supervisor::viewer::Viewer;
use crate::supervisor::wire::{Down, Up};

/// The one client that has the screen.
pub struct ScreenClient {
    pub peer: PeerId,
    pub viewer: Box<Viewer>,
    /// It asked for a drive, which waits for the first status.
    starting: bool,
    /// It closes once the drive has ended.
    pub quitting: bool,
}

impl Dispatcher {
    pub(super) fn heard_from_screen(&mut self, peer: PeerId, message: Up) {
        if let Up::Attach {
            caller,
            size,
            arrival,
        } = message
        {
            let (project, mode) = (self.project.clone(), self.mode);
            return self.background.start(Kind::Other, move |_, inbox| {
                let viewer = Viewer::open(&project, caller, size.into(), mode);
                inbox.send(Input::ScreenOpened(peer, viewer.map(Box::new), arrival));
                Ok(())
            });
        }
        let Some(client) = self.client.as_mut().filter(|client| client.peer == peer) else {
            return;
        };
        match message {
            Up::Input(event) => self.ask_screen(|viewer, scene| viewer.input(&event, scene)),
            Up::Shown => client.viewer.pace.shown(),
            Up::Ink(ink, colour) => self.latest.pane.set_ink(ink, colour),
            Up::Edited(text) => self.edited(text),
            Up::Trouble(error) => self.tell(Response::Outcome(Err(error))),
            Up::Attach { .. } | Up::Command(_) => {}
        }
    }

    /// The newest client gets the screen, since the last may sit behind a dead connection.
    pub(super) fn open_screen(
        &mut self,
        peer: PeerId,
        viewer: Result<Box<Viewer>>,
        arrival: Arrival,
    ) {
        let mut viewer = match viewer {
            Ok(viewer) if self.peers.has(peer) => viewer,
            refused => return self.peers.send(peer, &Down::Closed(refused.map(|_| None))),
        };
        self.close_screen(Down::Closed(Ok(Some(
            "The screen has moved to another terminal.".into(),
        ))));
        let (mouse, bell) = (viewer.settings.mouse, viewer.settings.notify.bell);
        let starting = matches!(
            arrival.first,
            Some(FirstStep::Drive | FirstStep::DriveAndReview)
        );
        viewer.screen.arrive(arrival);
        self.client = Some(ScreenClient {
            peer,
            viewer,
            starting,
            quitting: false,
        });
        self.tell_client(&Down::Attached { mouse, bell });
        if let Some(terminal_status) = self.latest.terminal_status() {
            self.tell_client(&Down::TerminalStatus(terminal_status));
        }
        self.refresh();
    }

    pub(super) fn close_screen(&mut self, message: Down) {
        if let Some(client) = self.client.take() {
            self.peers.send(client.peer, &message);
            self.latest.pane.leave();
            self.background.cancel(None);
        }
    }

    /// Sends the client on to this project's supervisor.
    pub(super) fn move_screen(&mut self, project: Project, first: Option<FirstStep>) {
        let origin = match (self.mode, &self.client) {
            (Mode::Overview, _) => Origin::Overview,
            (_, client) => client
                .as_ref()
                .map(|it| it.viewer.screen.origin())
                .unwrap_or_default(),
        };
        self.close_screen(Down::Move {
            project,
            arrival: Arrival { origin, first },
        });
    }

    pub(super) fn close_if_quitting(&mut self) {
        if self.drive.is_none() && self.client.as_ref().is_some_and(|client| client.quitting) {
            self.close_screen(Down::Closed(Ok(None)));
        }
    }

    pub(super) fn tell_client(&self, message: &Down) {
        if let Some(client) = &self.client {
            self.peers.send(client.peer, message);
        }
    }

    pub(super) fn tell(&mut self, response: Response) {
        self.ask_screen(|viewer, scene| viewer.screen.receive(response, scene));
        self.redraw();
    }

    /// Shows the screen a new status.
    pub(super) fn refresh(&mut self) {
        let Some(client) = self
            .client
            .as_mut()
            .filter(|_| self.latest.status.is_some())
        else {
            return;
        };
        let starting = std::mem::take(&mut client.starting);
        let adopted = (self.latest.status.as_ref()).and_then(|it| client.viewer.adopt_agent(it));
        let hosted = self
            .hosted
            .take()
            .map(|job| background::host(&job, &self.latest.pane));
        match hosted {
            Some(Ok(work)) => self.background.start(Kind::Other, work),
            Some(Err(error)) => self.close_screen(Down::Closed(Err(error))),
            None => {}
        }
        self.ask_screen(|viewer, scene| viewer.screen.refresh(scene));
        if let Some(response) = adopted.map(Response::Outcome).or(self.latest.loops.take()) {
            self.tell(response);
        }
        if starting {
            self.carry_out(Request::Drive);
        }
        self.redraw();
    }

    pub(super) fn redraw(&mut self) {
        if let Some(client) = &mut self.client {
            client.viewer.pace.change();
        }
    }

    /// Returns when the next frame will be due.
    pub(super) fn draw_if_due(&mut self) -> Option<Instant> {
        let now = Instant::now();
        self.latest.status.as_ref()?;
        if self.client.as_ref()?.viewer.pace.due(now)? <= now
            && let Some(frame) = self.with_viewer(Viewer::draw).flatten()
        {
            self.tell_client(&Down::Frame(frame));
        }
        self.client.as_ref()?.viewer.pace.due(now)
    }

    fn ask_screen(&mut self, ask: impl FnOnce(&mut Viewer, Scene<'_>) -> Vec<Request>) {
        for request in self.with_viewer(ask).unwrap_or_default() {
            self.carry_out(request);
        }
    }

    /// A fault in the screen closes the screen, and the drive goes on.
    fn with_viewer<T>(&mut self, work: impl FnOnce(&mut Viewer, Scene<'_>) -> T) -> Option<T> {
        let viewer = &mut self.client.as_mut()?.viewer;
        let mut scene = self.latest.scene()?;
        let idle = (self.drive.is_none()).then(|| viewer.idle(scene.live));
        scene.live = idle.as_ref().unwrap_or(scene.live);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(viewer, scene)));
        if outcome.is_err() {
            let hint =
                "any drive goes on: `loopui status` shows it, and `loopui` opens the screen again";
            self.close_screen(Down::Closed(Err(
                Error::failure("the screen failed").hint(hint)
            )));
        }
        outcome.ok()
    }
}
