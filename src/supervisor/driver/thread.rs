//! The driver's thread: each message becomes events, then a record, and only then effects.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};

use super::jobs::{JobRunner, JobUpdate};
use super::recorder::Recorder;
use super::setup::Setup;
use super::{Caller, Command, Message, Respond, Update, shared_limit};
use crate::agent;
use crate::base::{Cancel, Env, Error, Result, Secrets, text};
use crate::engine::{Effect, Event, Fact, Finish, Order, Reach, Resume, Start};
use crate::notice::Awake;
use crate::pane::Pane;
use crate::project::Project;
use crate::status::Live;

pub struct DriverThread {
    pub project: Project,
    pane: Pane,
    pub inbox: Sender<Message>,
    pub update: Box<dyn Fn(Update) + Send + Sync>,
    /// `None` after a failure to read or write, so that the next message starts from the disk.
    pub recorder: Option<Recorder>,
    pub drive: Option<Drive>,
    pub live: Live,
    /// Every command goes through here, and so all take effect in the order given.
    queue: VecDeque<(Command, Respond)>,
    busy: bool,
    /// Answers that wait for the present drive to stop.
    pub halts: Vec<Respond>,
    quitting: bool,
}

pub struct Drive {
    pub runner: Arc<JobRunner>,
    /// The job in hand.
    pub job: Option<Cancel>,
    /// It has got past any standing wall.
    pub began: bool,
    /// The disk failed it, and it ends once its job has.
    pub failure: Option<Error>,
    _awake: Option<Awake>,
}

/// The last job's thread may still hold the runner, and the next drive must find the ports free.
impl Drop for Drive {
    fn drop(&mut self) {
        self.runner.setup.services.stop();
    }
}

impl Drive {
    pub fn takes_turns(&self) -> bool {
        self.runner.setup.rules.reach.takes_turns()
    }
}

impl DriverThread {
    pub fn new(
        project: Project,
        pane: Pane,
        inbox: Sender<Message>,
        update: Box<dyn Fn(Update) + Send + Sync>,
    ) -> Self {
        Self {
            project,
            pane,
            inbox,
            update,
            recorder: None,
            drive: None,
            live: Live::default(),
            queue: VecDeque::new(),
            busy: false,
            halts: Vec::new(),
            quitting: false,
        }
    }

    pub fn serve(mut self, messages: &Receiver<Message>) {
        self.reload();
        while let Ok(message) = messages.recv() {
            match message {
                Message::Command(command, answer) => self.enqueue(command, answer),
                Message::Busy(busy) => self.busy = busy,
                Message::Reload(on_its_way) => {
                    on_its_way.store(false, Ordering::SeqCst);
                    self.reload();
                }
                Message::Progress(progress) => self.progress(progress),
                Message::Finished(finish) => self.finished(finish),
                Message::Quit => {
                    self.quitting = true;
                    if self.drive.is_some() {
                        self.command(Command::Interrupt, Box::new(drop));
                    }
                }
            }
            while !self.quitting
                && !self.must_wait()
                && let Some((command, answer)) = self.queue.pop_front()
            {
                self.command(command, answer);
            }
            if self.quitting && self.drive.is_none() {
                return;
            }
        }
    }

    fn enqueue(&mut self, command: Command, answer: Respond) {
        // A stop does not wait for the checks that hold up the commands before it.
        if matches!(command, Command::Halt(_) | Command::Interrupt) && self.must_wait() {
            self.command(Command::Interrupt, Box::new(drop));
        }
        self.queue.push_back((command, answer));
    }

    /// Whether the next command needs the project to itself, and something brief has it.
    fn must_wait(&self) -> bool {
        let is_taken = self
            .drive
            .as_ref()
            .map_or(self.busy, |it| !it.takes_turns());
        is_taken
            && matches!(
                self.queue.front(),
                Some((Command::Start { .. } | Command::Settle(..), _))
            )
    }

    fn reload(&mut self) {
        let failing = self
            .drive
            .as_ref()
            .is_some_and(|drive| drive.failure.is_some());
        if !failing && self.recorder.as_ref().is_none_or(Recorder::may_have_news) {
            let written = self.catch_up().and_then(|()| self.write());
            self.act(written);
        }
    }

    fn command(&mut self, command: Command, answer: Respond) {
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
        if self.recorder.is_none() {
            self.recorder = Some(Recorder::open(&self.project)?);
        }
        self.recorder.as_mut().map_or(Ok(()), Recorder::catch_up)
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Start {
                caller,
                once,
                resume,
            } => self.start(
                caller,
                if once { Reach::Once } else { Reach::Goal },
                resume.map(|it| *it),
            ),
            Command::RunChecks(caller) => self.start(caller, Reach::Checks, None),
            Command::Settle(caller, settle) => {
                self.order(Order::Settle(settle))?;
                let discards =
                    (self.open_loop()?.stored).state_is(|it| it.guard.discarding.is_some());
                if discards && self.drive.is_none() {
                    self.start(caller, Reach::Files, None)
                } else {
                    Ok(())
                }
            }
            Command::Pause => self.order(Order::Pause),
            Command::Halt(reason) => self.order(Order::Halt(reason)),
            Command::Interrupt if self.drive.is_some() => self.order(Order::Interrupt),
            Command::RetryNow => {
                (self.drive.iter()).for_each(|it| shared_limit::forget(&it.runner.setup));
                self.order(Order::RetryNow)
            }
            Command::Note(note) => self.order(Order::Note(note)),
            Command::Amend(amendment) => self.order(Order::Amend(amendment)),
            Command::ChooseAgent(choice) => {
                let state = self.open_loop()?.stored.state.as_ref();
                let budget = state.map(|it| it.pin.budget).unwrap_or_default();
                if let Some(Drive { runner, .. }) = &self.drive {
                    runner.setup.choose_agent(&choice, budget)?;
                }
                choice.clone().save(&self.project)?;
                self.order(Order::Builder(choice.agent))
            }
            Command::Interrupt => Ok(()),
        }
    }

    /// The recorder, if there is a loop to give orders to.
    fn open_loop(&mut self) -> Result<&mut Recorder> {
        let driving = self.drive.is_some();
        let none = self.project.no_contract();
        let recorder = self.recorder.as_mut().ok_or(none.clone())?;
        match (&recorder.stored.fault, recorder.stored.open_loop()) {
            _ if driving => Ok(recorder),
            (Some(fault), _) => Err(fault.clone()),
            (None, None) => Err(none),
            (None, Some(_)) => Ok(recorder),
        }
    }

    fn order(&mut self, mut order: Order) -> Result<()> {
        order.mask(&Secrets::of(&self.env()));
        let recorder = self.open_loop()?;
        recorder.stored.feed(Event::Order(order));
        match recorder
            .stored
            .effects
            .pop_if(|effect| matches!(effect, Effect::Refuse(_)))
        {
            Some(Effect::Refuse(error)) => Err(error),
            _ => recorder.adopt(),
        }
    }

    fn start(&mut self, caller: Caller, reach: Reach, resume: Option<Resume>) -> Result<()> {
        let project = self.project.clone();
        let Some(state) = &self.open_loop()?.stored.state else {
            return Ok(());
        };
        let setup = Setup::new(&project, state, caller, reach, resume.as_ref())?;
        self.order(Order::Start(Box::new(Start {
            rules: setup.rules.clone(),
            sources: setup.sources.clone(),
            resume,
        })))?;
        let warnings = setup
            .warnings
            .iter()
            .map(|text| Effect::Log(Fact::Warning { text: text.clone() }));
        self.open_loop()?.stored.effects.extend(warnings);
        let awake =
            (setup.settings.keep_awake && reach != Reach::Files).then(|| Awake::hold(&setup.env));
        let runner = JobRunner::new(setup, self.pane.clone());
        self.drive = Some(Drive {
            runner,
            job: None,
            began: false,
            failure: None,
            _awake: awake,
        });
        Ok(())
    }

    fn progress(&mut self, progress: JobUpdate) {
        match progress {
            JobUpdate::Warning(text) => return self.log(vec![Fact::Warning { text }]),
            JobUpdate::ListMoved(path) => {
                if let Some(recorder) = &mut self.recorder {
                    recorder.stored.feed(Event::ListMoved(path));
                }
            }
            JobUpdate::Check(check) => self.live.check = Some(check),
            JobUpdate::Agent(agent::TurnUpdate::NeedsYou(dialog)) => {
                if let Some(dialog) = dialog.as_ref().filter(|_| self.live.needs_you.is_none()) {
                    let text = format!("the agent needs you: {}", text::line(dialog, 300));
                    self.log(vec![Fact::Warning { text }]);
                    self.notify(Some(dialog));
                }
                self.live.needs_you = dialog;
            }
            JobUpdate::Agent(agent::TurnUpdate::Usage(usage)) => {
                self.live.usage = usage;
                if let Some(recorder) = &mut self.recorder {
                    recorder.stored.feed(Event::Used(usage));
                    if !recorder.stored.effects.is_empty() {
                        let written = self.write();
                        self.act(written);
                    }
                }
            }
        }
        (self.update)(Update::Live(self.live.clone()));
    }

    fn finished(&mut self, finish: Box<Finish>) {
        self.live = Live {
            agent: self.live.agent.take(),
            skips_permissions: self.live.skips_permissions,
            is_sandboxed: self.live.is_sandboxed,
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
        let runner = Arc::clone(&drive.runner);
        let written = self.catch_up().and_then(|()| {
            if let Some(Recorder { stored, .. }) = &mut self.recorder {
                let heard = shared_limit::heard(&runner.setup);
                heard.into_iter().for_each(|limit| stored.feed(limit));
                stored.feed(Event::Finished(finish));
                (stored.state.iter()).for_each(|state| shared_limit::tell(&runner.setup, state));
            }
            self.write()
        });
        self.act(written);
    }

    fn env(&self) -> Env {
        let drive = self.drive.as_ref();
        drive.map_or_else(Env::current, |drive| drive.runner.setup.env.clone())
    }

    fn write(&mut self) -> Result<()> {
        let env = self.env();
        self.recorder
            .as_mut()
            .map_or(Ok(()), |recorder| recorder.commit(&env))
    }
}
