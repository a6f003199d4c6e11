//! The driver's thread: each message becomes events, then a record, and only then effects.

mod effects;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};

use super::jobs::{Progress, Workshop};
use super::kit::Kit;
use super::scribe::Scribe;
use super::{Answer, Caller, Command, Message, Update};
use crate::agent;
use crate::base::{Cancel, Env, Error, Result};
use crate::engine::{Effect, Event, Fact, Finish, Order, Reach, Resume};
use crate::notice::Awake;
use crate::pane::Pane;
use crate::project::Project;
use crate::status::Live;

pub struct Desk {
    project: Project,
    pane: Pane,
    inbox: Sender<Message>,
    update: Box<dyn Fn(Update) + Send + Sync>,
    /// `None` after a failure to read or write, so that the next message starts from the disk.
    scribe: Option<Scribe>,
    drive: Option<Drive>,
    live: Live,
    /// Commands that wait for the present drive to stop, and answers that do.
    deferred: VecDeque<(Command, Answer)>,
    halts: Vec<Answer>,
    quitting: bool,
}

struct Drive {
    workshop: Arc<Workshop>,
    /// The job in hand.
    job: Option<Cancel>,
    /// It has got past any standing wall.
    began: bool,
    /// The disk failed it, and it ends once its job has.
    failure: Option<Error>,
    _awake: Option<Awake>,
}

impl Drive {
    /// False where it only runs the checks, or tidies files.
    fn is_full(&self) -> bool {
        matches!(self.workshop.kit.rules.reach, Reach::Goal | Reach::Once)
    }
}

impl Desk {
    pub fn new(
        project: Project,
        pane: Pane,
        inbox: Sender<Message>,
        update: Box<dyn Fn(Update) + Send + Sync>,
    ) -> Self {
        let (deferred, halts, live) = (VecDeque::new(), Vec::new(), Live::default());
        Self {
            project,
            pane,
            inbox,
            update,
            scribe: None,
            drive: None,
            live,
            deferred,
            halts,
            quitting: false,
        }
    }

    pub fn serve(mut self, messages: &Receiver<Message>) {
        self.reload();
        while let Ok(message) = messages.recv() {
            match message {
                Message::Command(command, answer) => self.command(command, answer),
                Message::Reload(on_its_way) => {
                    on_its_way.store(false, Ordering::SeqCst);
                    self.reload();
                }
                Message::Progress(progress) => self.progress(progress),
                Message::Finished(finish) => self.finished(*finish),
                Message::Quit => {
                    self.quitting = true;
                    if self.drive.is_some() {
                        self.command(Command::Interrupt, Box::new(drop));
                    }
                }
            }
            while self.drive.is_none()
                && !self.quitting
                && let Some((command, answer)) = self.deferred.pop_front()
            {
                self.command(command, answer);
            }
            if self.quitting && self.drive.is_none() {
                return;
            }
        }
    }

    fn reload(&mut self) {
        let failing = self
            .drive
            .as_ref()
            .is_some_and(|drive| drive.failure.is_some());
        if !failing && self.scribe.as_ref().is_none_or(Scribe::may_have_news) {
            let written = self.catch_up().and_then(|()| self.write());
            self.act(written);
        }
    }

    fn command(&mut self, command: Command, answer: Answer) {
        let starts = matches!(command, Command::Start { .. } | Command::Settle(..));
        if starts && self.drive.as_ref().is_some_and(|drive| !drive.is_full()) {
            return self.deferred.push_back((command, answer));
        }
        if let Some(error) = self.drive.as_ref().and_then(|drive| drive.failure.clone()) {
            return answer(Err(error));
        }
        let is_halt = matches!(command, Command::Halt(_));
        if let Err(error) = self.catch_up() {
            self.fail(error.clone());
            return answer(Err(error));
        }
        let obeyed = self.obey(command);
        let written = self.write();
        match obeyed.and(written.clone()) {
            Ok(()) if is_halt && self.drive.is_some() => self.halts.push(answer),
            Err(error) => {
                // A start that is refused was no drive.
                self.drive.take_if(|drive| !drive.began);
                answer(Err(error));
            }
            Ok(()) => answer(Ok(())),
        }
        self.act(written);
    }

    fn catch_up(&mut self) -> Result<()> {
        if self.scribe.is_none() {
            self.scribe = Some(Scribe::open(&self.project)?);
        }
        self.scribe.as_mut().map_or(Ok(()), Scribe::catch_up)
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Start {
                caller,
                once,
                resume,
            } => self.start(caller, if once { Reach::Once } else { Reach::Goal }, resume),
            Command::RunChecks(caller) => self.start(caller, Reach::Checks, None),
            Command::Settle(caller, settle) => {
                self.order(Order::Settle(settle))?;
                let state = self
                    .scribe
                    .as_ref()
                    .and_then(|scribe| scribe.books.open_loop());
                let discards = state.is_some_and(|state| state.guard.discarding.is_some());
                if discards && self.drive.is_none() {
                    self.start(caller, Reach::Files, None)
                } else {
                    Ok(())
                }
            }
            Command::Pause => self.order(Order::Pause),
            Command::Halt(reason) => self.order(Order::Halt(reason)),
            Command::Interrupt if self.drive.is_some() => self.order(Order::Interrupt),
            Command::RetryNow => self.order(Order::RetryNow),
            Command::Note(note) => self.order(Order::Note(note)),
            Command::Amend(amendment) => self.order(Order::Amend(amendment)),
            Command::Interrupt => Ok(()),
        }
    }

    /// The scribe, if there is a loop to give orders to.
    fn open_loop(&mut self) -> Result<&mut Scribe> {
        let driving = self.drive.is_some();
        let none = self.project.no_contract();
        let scribe = self.scribe.as_mut().ok_or(none.clone())?;
        match (&scribe.books.fault, scribe.books.open_loop()) {
            _ if driving => Ok(scribe),
            (Some(fault), _) => Err(fault.clone()),
            (None, None) => Err(none),
            (None, Some(_)) => Ok(scribe),
        }
    }

    fn order(&mut self, order: Order) -> Result<()> {
        let scribe = self.open_loop()?;
        scribe.books.feed(Event::Order(order));
        match scribe
            .books
            .effects
            .pop_if(|effect| matches!(effect, Effect::Refuse(_)))
        {
            Some(Effect::Refuse(error)) => Err(error),
            _ => scribe.adopt(),
        }
    }

    fn start(&mut self, caller: Caller, reach: Reach, resume: Option<Resume>) -> Result<()> {
        let project = self.project.clone();
        let Some(state) = &self.open_loop()?.books.state else {
            return Ok(());
        };
        let kit = Kit::pack(&project, state, caller, reach, resume.as_ref())?;
        self.order(Order::Start {
            rules: kit.rules.clone(),
            sources: kit.sources.clone(),
            resume,
        })?;
        let warnings = kit
            .warnings
            .iter()
            .map(|text| Effect::Log(Fact::Warning { text: text.clone() }));
        self.open_loop()?.books.effects.extend(warnings);
        let awake =
            (kit.settings.keep_awake && reach != Reach::Files).then(|| Awake::hold(&kit.env));
        let workshop = Workshop::new(kit, self.pane.clone());
        self.drive = Some(Drive {
            workshop,
            job: None,
            began: false,
            failure: None,
            _awake: awake,
        });
        Ok(())
    }

    fn progress(&mut self, progress: Progress) {
        match progress {
            Progress::Warning(text) => return self.log(vec![Fact::Warning { text }]),
            Progress::Check(check) => self.live.check = Some(check),
            Progress::Agent(agent::Progress::NeedsYou(dialog)) => {
                if let Some(dialog) = dialog.as_ref().filter(|_| self.live.needs_you.is_none()) {
                    let text = format!(
                        "the agent needs you: {}",
                        crate::base::text::line(dialog, 300)
                    );
                    self.log(vec![Fact::Warning { text }]);
                    self.notify(Some(dialog));
                }
                self.live.needs_you = dialog;
            }
            Progress::Agent(agent::Progress::Usage(usage)) => {
                self.live.usage = usage;
                if let Some(scribe) = &mut self.scribe {
                    scribe.books.feed(Event::Used(usage));
                    if !scribe.books.effects.is_empty() {
                        let written = self.write();
                        self.act(written);
                    }
                }
            }
        }
        (self.update)(Update::Live(self.live.clone()));
    }

    fn finished(&mut self, finish: Result<Finish>) {
        self.live = Live {
            agent: self.live.agent.take(),
            skips_permissions: self.live.skips_permissions,
            ..Live::default()
        };
        (self.update)(Update::Live(self.live.clone()));
        let Some(drive) = &mut self.drive else {
            return;
        };
        drive.job = None;
        if let Some(error) = drive.failure.take() {
            return self.fail(error);
        }
        let written = self.catch_up().and_then(|()| {
            self.scribe
                .iter_mut()
                .for_each(|scribe| scribe.books.feed(Event::Finished(finish.clone())));
            self.write()
        });
        self.act(written);
    }

    fn write(&mut self) -> Result<()> {
        let env = self
            .drive
            .as_ref()
            .map_or_else(Env::current, |drive| drive.workshop.kit.env.clone());
        self.scribe
            .as_mut()
            .map_or(Ok(()), |scribe| scribe.commit(&env))
    }
}
