//! Carries out what the screen asks for: as a command to the driver, or as work on a thread.

use super::background::{self, Kind, Printed, own_command};
use super::drive::Asker;
use super::{Dispatcher, Input, loops};
use crate::base::{Cancel, Error, Result};
use crate::engine::{Author, Note};
use crate::import;
use crate::project::Project;
use crate::report::{self, History, Undo};
use crate::screen::{Arrival, FirstStep, LoopRequest, Origin, Request, Response};
use crate::status::LoopState;
use crate::supervisor::driver::{Caller, Command};
use crate::supervisor::wire::Down;

impl Dispatcher {
    pub(super) fn carry_out(&mut self, request: Request) {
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
                let undone = report::undo(&project, &caller.env, &status, turn);
                Ok(Response::Outcome(undone))
            }),
            Request::Talk => self.background.start(Kind::Other, move |cancel, _| {
                background::talk(&project, &caller, &status, &pane, cancel)
            }),
            Request::Lookup(query) => self.respond(move |_| {
                let text = report::lookup(&project, &caller.env, &status, &query);
                Ok(Response::Lookup(query, text))
            }),
            Request::Changes => self.respond(move |_| {
                let changes = report::changes(&project, &caller.env, &status);
                Ok(Response::Changes(changes))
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
                        let add = ["task", "add", "--", &task.goal];
                        own_command(&project.root, &caller, &add, cancel)?.into_result()?;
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
                if let Some(client) = &mut self.client {
                    client.quitting = true;
                }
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
        let _ = (self.client.as_mut()).map(|it| it.viewer.read_settings(&project));
        let start = Command::Start {
            caller,
            once: false,
            resume: None,
        };
        self.command(start, Asker::Screen(None));
    }

    fn detach(&mut self) {
        let word = "The loop goes on. `loopui` comes back to it, and `loopui halt` stops it.";
        let word = self.drive.is_some().then(|| word.to_owned());
        self.close_screen(Down::Closed(Ok(word)));
    }
}
