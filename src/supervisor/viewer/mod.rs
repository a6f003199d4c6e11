//! The screen as one attached client sees it.

mod encoder;
mod pace;

use std::time::Instant;

use crossterm::event::Event;
use ratatui::layout::{Rect, Size};

use self::encoder::{Colours, Encoder};
use self::pace::Pace;
use super::driver::Caller;
use crate::agent::{self, Agent, Choice};
use crate::base::Result;
use crate::project::Project;
use crate::screen::{Look, Mode, Request, Scene, Screen};
use crate::settings::{AgentChoice, Flags, Settings, Sources, project_commands};
use crate::status::{Live, Status};
use crate::turn::Role;

/// No real terminal is larger, and every cell costs memory.
const LARGEST: Size = Size::new(1000, 500);

pub struct Viewer {
    pub caller: Caller,
    sources: Sources,
    pub settings: Settings,
    pub screen: Screen,
    pub pace: Pace,
    /// The agent that a drive from this screen would use.
    agent: Option<Agent>,
    agent_source: AgentSource,
    encoder: Encoder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AgentSource {
    /// The settings or a flag; the last drive's agent may yet take the place of the former.
    Open,
    LastDrive,
    Person,
}

impl Viewer {
    /// Reads the client's settings and theme, and refuses bad ones.
    pub fn open(project: &Project, caller: Caller, size: Size, mode: Mode) -> Result<Self> {
        let sources = Sources::read(project, &caller.env)?;
        let settings = Settings::resolve(&sources, &caller.flags)?;
        let look = Look::load(&settings, &caller.env)?;
        let agent = match mode {
            Mode::Drive => builder(&settings, &caller)?,
            Mode::Watch | Mode::Overview => None,
        };
        let mut screen = Screen::new(look, mode, project_commands(&sources, &caller.flags)?);
        screen.offer_agents(agent::installed(&settings, &caller.env));
        Ok(Self {
            screen,
            encoder: blank(size, &caller),
            pace: Pace::default(),
            caller,
            sources,
            settings,
            agent,
            agent_source: if mode == Mode::Drive {
                AgentSource::Open
            } else {
                AgentSource::Person
            },
        })
    }

    /// Goes on with the agent that a flag gave the last drive. Returns what to say, if it does.
    pub fn adopt_agent(&mut self, status: &Status) -> Option<Result<String>> {
        if self.agent_source != AgentSource::Open || !self.caller.adopt_agent(status) {
            return None;
        }
        self.agent_source = AgentSource::LastDrive;
        let name = status.builder.as_deref().unwrap_or_default();
        Some(
            self.find_agent()
                .map(|()| format!("The agent is {name}, as in the last drive.")),
        )
    }

    /// For a new loop, which owes nothing to the last.
    pub fn drop_adopted_agent(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.agent_source, AgentSource::Person) != AgentSource::LastDrive
        {
            return Ok(());
        }
        self.caller.flags = self.caller.flags.with_agent_of(&Flags::default());
        self.find_agent()
    }

    /// The choice takes the place of any agent that a flag named.
    pub fn choose_agent(&mut self, choice: &AgentChoice) -> Result<()> {
        self.caller.flags = self.caller.flags.with_agent_of(&Flags::default());
        (self.sources.choice, self.agent_source) =
            (Some(Box::new(choice.clone())), AgentSource::Person);
        self.find_agent()
    }

    /// Takes in the agent and the settings that the form has written for a new loop.
    pub fn read_settings(&mut self, project: &Project) -> Result<()> {
        self.sources = Sources::read(project, &self.caller.env)?;
        self.find_agent()
    }

    fn find_agent(&mut self) -> Result<()> {
        self.settings = Settings::resolve(&self.sources, &self.caller.flags)?;
        self.agent = builder(&self.settings, &self.caller)?;
        self.screen
            .offer_agents(agent::installed(&self.settings, &self.caller.env));
        Ok(())
    }

    /// Fills in what the driver knows only during a drive.
    pub fn idle(&self, live: &Live) -> Live {
        Live {
            agent: self.agent.as_ref().map(|agent| agent.name().to_owned()),
            talks: self.agent.as_ref().is_some_and(Agent::is_built_in),
            skips_permissions: self.agent.is_some() && self.settings.skip_permissions,
            is_sandboxed: self.settings.sandbox.enabled,
            ..live.clone()
        }
    }

    pub fn input(&mut self, event: &Event, scene: Scene<'_>) -> Vec<Request> {
        if let Event::Resize(width, height) = *event {
            self.encoder = blank(Size { width, height }, &self.caller);
            self.pace.input(Instant::now(), false);
            return Vec::new();
        }
        let before = scene.pane.keystrokes();
        let requests = self.screen.input(event, scene);
        self.pace
            .input(Instant::now(), scene.pane.keystrokes() != before);
        requests
    }

    /// What to send the terminal, if anything has changed on it.
    pub fn draw(&mut self, scene: Scene<'_>) -> Option<String> {
        let echo = self.pace.awaits_echo().then(|| self.screen.echo(scene));
        let echo = echo.flatten();
        let cursor = if let Some(echo) = &echo {
            echo.rows.iter().for_each(|row| self.encoder.patch(row));
            echo.cursor
        } else {
            self.encoder
                .repaint(|buffer| self.screen.draw(buffer, scene))
        };
        let (frame, tick) = (
            self.encoder.take_frame(cursor),
            self.screen.next_tick(scene),
        );
        self.pace.drew(Instant::now(), frame.is_some(), tick);
        if echo.is_some() {
            // The whole screen follows.
            self.pace.change();
        }
        frame
    }
}

fn blank(Size { width, height }: Size, caller: &Caller) -> Encoder {
    let area = Rect::new(0, 0, width.min(LARGEST.width), height.min(LARGEST.height));
    Encoder::new(area, Colours::of(&caller.env))
}

/// The agent that would build. To have none installed is no fault, but a wrong name is.
fn builder(settings: &Settings, caller: &Caller) -> Result<Option<Agent>> {
    let find = |role| Agent::find(settings, role, Choice::Primary, &caller.env);
    for (&role, _) in settings.roles.iter().filter(|role| role.1.agent.is_some()) {
        find(role)?;
    }
    match find(Role::Build) {
        Ok(agent) => Ok(Some(agent)),
        Err(_) if settings.agent.agent.is_none() => Ok(None),
        Err(error) => Err(error),
    }
}
