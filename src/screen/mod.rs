//! The screen: plain data in, cells and requests out. It does no I/O.
//!
//! `state` is what the screen remembers, `control` changes it, and `view` draws it.

mod ability;
mod commands;
mod control;
mod look;
mod mark;
mod offer;
mod overlay;
mod overview;
mod review;
mod scene;
mod state;
#[cfg(test)]
mod tests;
mod view;

use std::time::Duration;

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

pub use look::Look;
pub use scene::{Arrival, FirstStep, Landing, LoopRequest, Mode, Origin, Request, Response, Scene};
use state::State;

use crate::pane::Echo;
use crate::settings::{AgentChoice, ListedCommand};

pub struct Screen {
    look: Look,
    mode: Mode,
    state: State,
}

impl Screen {
    pub fn new(look: Look, mode: Mode, project_commands: Vec<ListedCommand>) -> Self {
        Self {
            look,
            mode,
            state: State::new(mode, project_commands),
        }
    }

    pub fn offer_agents(&mut self, agents: Vec<AgentChoice>) {
        self.state.agents = agents;
    }

    pub fn arrive(&mut self, Arrival { origin, first }: Arrival) {
        if let Origin::Loop(project) = &origin {
            self.state.overview.selected = Some(project.forge.clone());
        }
        (self.state.origin, self.state.first_step) = (origin, first);
    }

    pub fn origin(&self) -> Origin {
        self.state.origin.clone()
    }

    /// To be called first, and after each new status: it may open the form or the report.
    pub fn refresh(&mut self, scene: Scene<'_>) -> Vec<Request> {
        self.state.follow_status(self.look.at(scene, self.mode));
        self.state.take_requests(self.look.at(scene, self.mode))
    }

    pub fn input(&mut self, event: &Event, scene: Scene<'_>) -> Vec<Request> {
        self.state.input(event, self.look.at(scene, self.mode));
        self.state.take_requests(self.look.at(scene, self.mode))
    }

    pub fn receive(&mut self, response: Response, scene: Scene<'_>) -> Vec<Request> {
        self.state.receive(response, self.look.at(scene, self.mode));
        self.state.take_requests(self.look.at(scene, self.mode))
    }

    /// Draws on a blank buffer, and returns where the terminal's cursor belongs.
    pub fn draw(&mut self, buffer: &mut Buffer, scene: Scene<'_>) -> Option<Position> {
        let cx = self.look.at(scene, self.mode);
        self.state.follow_pane(cx);
        view::draw(buffer, &mut self.state, cx)
    }

    /// What the agent has changed since the last drawing, if the person is typing to it.
    pub fn echo(&self, scene: Scene<'_>) -> Option<Echo> {
        view::echo(&self.state, self.look.at(scene, self.mode))
    }

    /// How soon a clock or a spinner changes. `None` while nothing moves by itself.
    pub fn next_tick(&self, scene: Scene<'_>) -> Option<Duration> {
        view::next_tick(&self.state, self.look.at(scene, self.mode))
    }
}
