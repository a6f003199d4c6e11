//! A contract or settings may have come with a clone, so nothing of theirs runs before it is shown.

use std::collections::HashSet;

use super::look::Context;
use super::overlay::{Chosen, Menu};
use super::scene::{Mode, Request};
use super::state::State;
use crate::paint::Page;
use crate::settings::ListedCommand;
use crate::task::{Place, Verify};

impl State {
    /// Every command that a drive would run, until the first drive on this machine has begun.
    fn first_commands(&self, cx: Context<'_>) -> Vec<ListedCommand> {
        let status = cx.status;
        let has_run = cx.is_driving() || !status.turns.is_empty() || status.checked_tree.is_some();
        if has_run || cx.mode == Mode::Watch || status.terms.is_none() {
            return Vec::new();
        }
        let to_do =
            (status.tasks.iter()).filter(|it| matches!(it.place, Place::Backlog | Place::Active));
        let verifies = to_do
            .filter_map(|task| task.plan.as_ref())
            .flat_map(|plan| plan.verify());
        let verifies = verifies.filter_map(|verify| match verify {
            Verify::Own(check) => Some(("Verify", check)),
            Verify::Named(_) => None,
        });
        let checks = status.checks.iter().map(|it| (&*it.check.id, &it.check));
        let mut seen = HashSet::new();
        let own = checks.chain(verifies).filter_map(|(by, check)| {
            let command = &check.probe()?.command;
            seen.insert(command)
                .then(|| (by.to_owned(), command.clone()))
        });
        self.project_commands.iter().cloned().chain(own).collect()
    }

    /// Lists them on a page whose first `rows` show. If they fit, they count as shown.
    pub(super) fn list_commands(&mut self, page: &mut Page<'_>, rows: usize, cx: Context<'_>) {
        let commands = self.first_commands(cx);
        if commands.is_empty() {
            return;
        }
        page.heading("It runs these commands on this machine, as you");
        for (by, command) in &commands {
            page.field(by, command, cx.theme.accent);
        }
        if page.height() <= rows {
            self.shown_commands = commands;
        }
    }

    /// True if the commands have been shown. If not, it shows them, and a yes goes on to `then`.
    pub(super) fn commands_were_shown(&mut self, then: Chosen, cx: Context<'_>) -> bool {
        let commands = self.first_commands(cx);
        if commands.iter().all(|it| self.shown_commands.contains(it)) {
            return true;
        }
        let lines = commands
            .iter()
            .map(|(by, command)| format!("{by}: {command}\n"));
        let menu = Menu::new(
            "Run these commands on this machine?",
            String::from_iter(lines),
        );
        let yes = Chosen::AcceptCommands(commands, Box::new(then));
        let menu = menu.choice(Some('y'.into()), "read on; at the end, run them", yes);
        self.open_dialog(menu.no("no"));
        false
    }

    /// The pending requests. One that would run commands not yet shown waits for a dialog instead.
    pub(super) fn take_requests(&mut self, cx: Context<'_>) -> Vec<Request> {
        let mut requests = std::mem::take(&mut self.requests);
        requests.retain(|request| {
            !runs_commands(request) || self.commands_were_shown(Chosen::Ask(request.clone()), cx)
        });
        requests
            .iter()
            .for_each(|it| self.overview.note_request(it));
        requests
    }
}

fn runs_commands(request: &Request) -> bool {
    matches!(
        request,
        Request::Drive | Request::RunChecks | Request::Settle(_) | Request::Talk
    )
}
