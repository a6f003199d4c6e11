//! The dispatcher's dealings with the screen: who has it, when it is drawn, and what it asks for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::background::{self, Kind, Printed, own_command};
use super::drive::Asker;
use super::peers::PeerId;
use super::{Dispatcher, Input, loops};
use crate::base::{Cancel, Error, Result};
use crate::engine::{Author, Note};
use crate::import;
use crate::project::Project;
use crate::report::{self, History, Undo};
use crate::screen::{Arrival, FirstStep, LoopRequest, Mode, Origin, Request, Response, Scene};
use crate::status::LoopState;
use crate::supervisor::driver::{Caller, Command};
use crate::supervisor::viewer::Viewer;
use crate::supervisor::wire::{Down, Up};

/// The one client that has the screen.
pub struct ScreenClient {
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

    fn carry_out(&mut self, request: Request) {
        let (Some(client), Some(status)) = (&mut self.client, self.latest.status.clone()) else {
            return;
        };
        let is_for_new_loop = matches!(status.state, LoopState::None | LoopState::Done);
        let prepared = match &request {
            Request::ChooseAgent(choice) => client.viewer.choose_agent(choice),
            Request::FormIo(_) if is_for_new_loop => client.viewer.drop_adopted_agent(),
            _ => Ok(()),
        };
        if let Err(error) = prepared {
            return self.tell(Response::Outcome(Err(error)));
        }
        let caller = client.viewer.caller.clone();
        let (project, pane) = (self.project.clone(), self.latest.pane.clone());
        let mut command = |command| self.command(command, Asker::Screen(None));
        match request {
            Request::Drive if status.pausing => command(Command::Pause),
            Request::Drive => command(Command::Start {
                caller,
                once: false,
                resume: status.wall.as_ref().map(|_| Box::default()),
            }),
            Request::Pause => command(Command::Pause),
            Request::Halt => command(Command::Halt(String::new())),
            Request::RetryNow => command(Command::RetryNow),
            Request::RunChecks => command(Command::RunChecks(caller)),
            Request::Note(text) => {
                let author = Author::Person;
                let asker = Asker::Screen(Some("Noted for the agent's next turn."));
                self.command(Command::Note(Note { author, text }), asker);
            }
            Request::ChooseAgent(choice) => {
                let asker = Asker::Screen(Some("That agent takes the next turn."));
                self.command(Command::ChooseAgent(choice), asker);
            }
            Request::Amend(amendment) => command(Command::Amend(amendment)),
            Request::Settle(settle) => command(Command::Settle(caller, settle)),
            Request::Undo(_) | Request::TakeBack(_) | Request::Talk if self.drive.is_some() => {
                let refusal =
                    Error::usage("the loop is being driven").hint("pause or halt it first");
                self.tell(Response::Outcome(Err(refusal)));
            }
            Request::Undo(turn) => self.respond(move |_| {
                Ok(Response::Outcome(report::undo(
                    &project,
                    &caller.env,
                    &status,
                    turn,
                )))
            }),
            Request::Talk => self.background.start(Kind::Other, move |cancel, _| {
                background::talk(&project, &caller, &status, &pane, cancel)
            }),
            Request::Lookup(query) => self.respond(move |_| {
                let text = report::lookup(&project, &caller.env, &status, &query);
                Ok(Response::Lookup(query, text))
            }),
            Request::Changes => self.respond(move |_| {
                Ok(Response::Changes(report::changes(
                    &project,
                    &caller.env,
                    &status,
                )))
            }),
            Request::TakeBack(path) => self.respond(move |_| {
                let history = History::open(&project, &caller.env, &status)?.only(vec![path]);
                Undo::plan(history, None)?.apply(&project)?;
                Ok(Response::TakenBack)
            }),
            Request::Recheck => self.respond(move |cancel| {
                let printed = own_command(&project.root, &caller, &["check"], cancel);
                let Printed { passed, output } = printed.unwrap_or_else(|error| Printed {
                    passed: false,
                    output: error.message,
                });
                Ok(Response::Rechecked { passed, output })
            }),
            Request::FollowUp(tasks) => self.respond(move |cancel| match &status.terms {
                Some(terms) if status.state == LoopState::Done => Ok(Response::FollowedUp(Some(
                    import::follow_up(&project, &caller.env, terms, &tasks)?,
                ))),
                _ => {
                    for task in &tasks {
                        own_command(
                            &project.root,
                            &caller,
                            &["task", "add", "--", &task.goal],
                            cancel,
                        )?
                        .into_result()?;
                    }
                    Ok(Response::FollowedUp(None))
                }
            }),
            Request::Overview(first) => {
                let (checkout, origin) = (project.checkout(), Origin::Loop(project));
                self.close_screen(Down::Overview {
                    checkout,
                    arrival: Arrival { origin, first },
                });
            }
            Request::NewLoopInCheckout => self.move_screen(project, Some(FirstStep::NewLoop)),
            Request::Loop(project, LoopRequest::Open(first)) => self.move_screen(project, first),
            Request::Loop(project, request) => {
                self.background.start(Kind::Other, move |_, inbox| {
                    let outcome = loops::carry_out(&project, caller, request);
                    inbox.send(Input::ForScreen(Response::LoopFree(project)));
                    inbox.send(Input::ForScreen(Response::Outcome(outcome)));
                    Ok(())
                })
            }
            Request::FormIo(io) => self.background.start(Kind::Form, move |cancel, inbox| {
                let answer = |answer| inbox.send(Input::ForScreen(Response::Inquiry(answer)));
                io.run(
                    (&project, &caller.folder),
                    &caller.env,
                    &caller.flags,
                    &pane,
                    cancel,
                    &answer,
                );
                Ok(())
            }),
            Request::CancelFormIo => self.background.cancel(Some(Kind::Form)),
            Request::DriveNew(created) => self.drive_new(created, caller),
            Request::Edit => self.edit(&status, None),
            Request::EditTask(slug) => self.edit(&status, Some(slug)),
            Request::Copy(text) => self.tell_client(&Down::Copy(text)),
            Request::Suspend => {
                pane.leave();
                self.tell_client(&Down::Suspend);
            }
            Request::Detach => self.detach(),
            Request::Quit => {
                self.client
                    .iter_mut()
                    .for_each(|client| client.quitting = true);
                self.interrupt();
                self.close_if_quitting();
            }
        }
    }

    /// Does blocking work on a thread, and tells the screen its response or its error.
    fn respond(&mut self, work: impl FnOnce(&Cancel) -> Result<Response> + Send + 'static) {
        self.background.start(Kind::Other, move |cancel, inbox| {
            work(cancel).map(|response| inbox.send(Input::ForScreen(response)))
        });
    }

    fn drive_new(&mut self, project: Project, caller: Caller) {
        if project.root != self.project.root {
            return self.move_screen(project, Some(FirstStep::Drive));
        }
        self.latest.log.clear();
        // The drive reads the same files, and reports any fault in them.
        let _ = (self.client.as_mut()).map(|it| it.viewer.read_choice(&project));
        let start = Command::Start {
            caller,
            once: false,
            resume: None,
        };
        self.command(start, Asker::Screen(None));
    }

    fn detach(&mut self) {
        let word = "The loop goes on. `loopui` comes back to it, and `loopui halt` stops it.";
        self.close_screen(Down::Closed(Ok(self
            .drive
            .as_ref()
            .map(|_| word.to_owned()))));
    }
}
