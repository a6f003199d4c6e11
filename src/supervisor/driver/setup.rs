//! What one drive works with: its caller's environment, the settings, and the agents.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::Caller;
use crate::agent::{self, Agent, Choice, Level};
use crate::base::Secrets;
use crate::base::{Env, Error, Result, file, limits};
use crate::check::Check;
use crate::contract::Budget;
use crate::engine::{self, Reach, Resume, Rules, Settle, State, Turn};
use crate::fleet;
use crate::keeper::Sandbox;
use crate::project::{Project, Repository};
use crate::sandbox;
use crate::service::Services;
use crate::settings::{AgentChoice, Flags, Settings, Sources};
use crate::turn::Role;
use crate::worktree;

pub struct Setup {
    pub project: Project,
    pub env: Env,
    pub flags: Flags,
    pub settings: Settings,
    pub services: Services,
    pub sandbox: Option<Sandbox>,
    pub sources: Sources,
    pub rules: Rules,
    /// What the preflight found that does not stop the drive.
    pub warnings: Vec<String>,
    /// The person may change them while a job runs.
    agents: Mutex<Agents>,
}

/// By role, and by whether it is the fallback.
type Agents = BTreeMap<(Role, bool), Agent>;

impl Setup {
    pub fn new(
        project: &Project,
        state: &State,
        caller: Caller,
        reach: Reach,
        resume: Option<&Resume>,
    ) -> Result<Self> {
        let Caller { mut env, flags, .. } = caller;
        let mut sources = Sources::read(project, &env)?;
        let accepted = resume.is_some_and(|resume| resume.settle == Some(Settle::Accept));
        if state.distrusts_settings(accepted) {
            sources.project.clone_from(&state.sources.project);
            sources.prompts.clone_from(&state.sources.prompts);
        }
        let settings = Settings::resolve(&sources, &flags)?;
        let mut warnings = Vec::new();
        if reach.takes_turns() {
            warnings = fleet::prepare(project, &env, &settings)?;
        }
        warnings.extend(worktree::setup_warning(project, &settings));
        if reach != Reach::Files {
            env = worktree::environment(project, &env)?;
        }
        engine::check_prompt_names(&sources.prompts)?;
        let charter = state
            .pin
            .charter
            .as_ref()
            .map(|path| file::read_text(&project.root.join(path), limits::CONTRACT_BYTES));
        let sandbox = sandbox::of(project, &settings, &env)?;
        let sandbox =
            sandbox.map(|it| sandbox::hiding(&it, &state.pin.checks, &project.root, &env));
        let mut setup = Self {
            rules: Rules {
                reach,
                root: project.root.to_string_lossy().into_owned(),
                charter: charter.transpose()?.flatten().unwrap_or_default(),
                in_repository: Repository::at(&project.root).is_some(),
                branch: project.branch.clone(),
                forge: project.config()?,
                turn_timeout: settings.turn_timeout,
                max_wait: settings.max_wait,
                has_fallback: settings.fallback.is_some(),
                reflect: settings.reflect,
                builder: None,
                flags: Flags {
                    agent_cmd: flags
                        .agent_cmd
                        .as_ref()
                        .map(|it| Secrets::of(&env).mask(it)),
                    ..flags.clone()
                },
                problem: None,
            },
            warnings,
            services: Services::new(
                &settings.services,
                &project.root,
                &env,
                Some(project.keeper_lock()),
            )
            .in_sandbox(sandbox.as_ref()),
            sandbox,
            agents: Mutex::default(),
            project: project.clone(),
            env,
            flags,
            settings,
            sources,
        };
        let walled = state.progress.wall.is_some() && resume.is_none();
        if reach.takes_turns() && !walled {
            setup.find_agents(state)?;
        }
        Ok(setup)
    }

    fn agents_for(&self, settings: &Settings, budget: Budget) -> Result<Agents> {
        let mut agents = Agents::new();
        let choices = [
            Some(Choice::Primary),
            self.rules.has_fallback.then_some(Choice::Fallback),
        ];
        for choice in choices.into_iter().flatten() {
            for role in Role::ALL.into_iter().filter(|&role| role != Role::Inquire) {
                let agent = Agent::find(settings, role, choice, &self.env)?;
                if budget.usd.is_some() && !agent.measures_cost() {
                    let message = format!(
                        "{}: {} does not report what `budget-usd` limits",
                        self.project.contract().display(),
                        agent.name()
                    );
                    return Err(Error::usage(message)
                        .hint("use `budget-time` or `budget-turns` in its place"));
                }
                agents.insert((role, choice == Choice::Fallback), agent);
            }
        }
        Ok(agents)
    }

    pub fn choose_agent(&self, choice: &AgentChoice, budget: Budget) -> Result<()> {
        let sources = Sources {
            choice: Some(Box::new(choice.clone())),
            ..self.sources.clone()
        };
        let agents = self.agents_for(&Settings::resolve(&sources, &Flags::default())?, budget)?;
        *self.agents.lock().unwrap_or_else(PoisonError::into_inner) = agents;
        Ok(())
    }

    fn find_agents(&mut self, state: &State) -> Result<()> {
        let agents = self.agents_for(&self.settings, state.pin.budget)?;
        let builder = agents.get(&(Role::Build, false));
        self.rules.builder = builder.map(|agent| agent.name().to_owned());
        self.agents = agents.into();
        let (project, sandbox) = (&self.project, self.sandbox.as_ref());
        for diagnosis in agent::preflight(project, &self.settings, &self.env, &state.pin, sandbox) {
            match diagnosis.level {
                Level::Ok => {}
                Level::Warning => self.warnings.push(diagnosis.to_string()),
                Level::Problem => drop(
                    self.rules
                        .problem
                        .get_or_insert_with(|| diagnosis.to_string()),
                ),
            }
        }
        Ok(())
    }

    /// What is the same for two drives whose builders share a usage limit.
    pub fn account(&self, fallback: bool) -> Option<String> {
        let agents = self.agents.lock().unwrap_or_else(PoisonError::into_inner);
        Some(agents.get(&(Role::Build, fallback))?.account().to_owned())
    }

    /// These checks may have joined the contract since the drive began.
    pub fn sandbox_hiding(&self, checks: &[Check]) -> Option<Sandbox> {
        let sandbox = self.sandbox.as_ref()?;
        Some(sandbox::hiding(
            sandbox,
            checks,
            &self.project.root,
            &self.env,
        ))
    }

    pub fn agent(&self, turn: &Turn) -> Result<Agent> {
        let role = turn.work.role();
        let agents = self.agents.lock().unwrap_or_else(PoisonError::into_inner);
        agents
            .get(&(role, turn.fallback))
            .cloned()
            .ok_or_else(|| Error::failure(format!("no agent for the role {role}")))
    }
}
