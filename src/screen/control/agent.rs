//! Picking the agent and its model, for the form's loop or for the next turn.

use crate::keys::Key;
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Menu, Prompt, Subject};
use crate::screen::scene::Request;
use crate::screen::state::State;
use crate::settings::AgentChoice;

impl State {
    pub(super) fn ask_for_agent(&mut self, cx: Context<'_>) {
        if self.agents.is_empty() {
            return self.say("No agent is installed, or named in the settings.", cx);
        }
        let mut menu = Menu::new("Which agent?", "");
        for (AgentChoice { agent, .. }, number) in self.agents.iter().zip(1..) {
            let key = char::from_digit(number, 10).map(Key::from);
            menu = menu.choice(key, agent, Chosen::Agent(agent.clone()));
        }
        self.open_dialog(menu);
    }

    pub(super) fn ask_for_model(&mut self, agent: String) {
        let known = self.agents.iter().find(|it| it.agent == agent);
        let model = known.and_then(|it| it.model.clone()).unwrap_or_default();
        let body = format!("The name that {agent} knows it by. Leave it empty for the default.");
        self.open_dialog(Prompt::new(
            Subject::Model(agent),
            "Which model?",
            &body,
            &model,
        ));
    }

    pub(super) fn choose_agent(&mut self, choice: AgentChoice, cx: Context<'_>) {
        self.dialog = None;
        match self.form() {
            Some(_) => self.with_form(cx, |form| form.choose_agent(choice)),
            None => self.ask(Request::ChooseAgent(choice)),
        }
    }
}
