//! More work on a loop that has met its goal.

use super::create;
use crate::base::{Env, Result};
use crate::contract::Terms;
use crate::project::Project;
use crate::settings::AgentChoice;
use crate::task::Draft;

/// Writes a loop of these tasks, with the finished one's goal, checks, scope, decisions and agent.
pub fn follow_up(
    project: &Project,
    env: &Env,
    finished: &Terms,
    tasks: &[Draft],
) -> Result<Project> {
    let terms = Terms {
        started: None,
        tasks: Some(Vec::new()),
        task_list: None,
        polish: None,
        ..finished.clone()
    };
    let agent = AgentChoice::read(project)?;
    let project = create(project, env, terms, tasks)?;
    agent.map_or(Ok(()), |agent| agent.save(&project))?;
    Ok(project)
}
