//! Whether the new loop can run in loopui's sandbox, and turning that on for the project.

use super::{IoContext, Respond, lock};
use crate::agent::{self, Level};
use crate::base::{Error, Result, file, limits, text};
use crate::check::{Check, Verdict};
use crate::contract::Terms;
use crate::project::Project;
use crate::settings::{PROJECT_FILE, Sources};

/// Whether the settings leave the choice to the form.
pub fn is_open(context: &IoContext<'_>) -> Result<bool> {
    let Sources { project, .. } = context.sources()?;
    let table: toml::Table =
        toml::from_str(text::without_bom(&project.unwrap_or_default())).unwrap_or_default();
    Ok(!table.contains_key("sandbox") && !context.settings()?.sandbox.enabled)
}

/// An error says what differs inside. `outside` has each check's verdict from its first run.
pub fn try_inside(
    context: &IoContext<'_>,
    terms: &Terms,
    outside: &[(Check, Verdict)],
    respond: Respond<'_>,
) -> Result<()> {
    let _alone = lock(context.project, "checks")?;
    let mut settings = context.settings()?;
    settings.sandbox.enabled = true;
    let (project, env) = (context.project, context.env);
    let runner = context.runner(&settings)?;
    let mut found =
        agent::preflight(project, &settings, env, terms, runner.sandbox.as_ref()).into_iter();
    let is_obstacle =
        |topic, level| topic == "login" || (topic, level) == ("sandbox", Level::Problem);
    if let Some(obstacle) = found.find(|it| is_obstacle(it.topic, it.level)) {
        return Err(Error::usage(obstacle.to_string()));
    }
    for (check, before) in outside {
        let Some(inside) = context.run_check(&runner, check, respond)? else {
            return Err(Error::failure("the trial was stopped"));
        };
        let result = |it: &Verdict| (it.outcome.clone(), it.tests_run, it.environment.is_some());
        if result(&inside) != result(before) {
            let why = inside
                .environment
                .map_or(inside.headline, |it| it.to_string());
            let why = text::line(&why, 300);
            return Err(Error::usage(format!("{} differs inside: {why}", check.id)));
        }
    }
    Ok(())
}

pub fn turn_on(project: &Project) -> Result<()> {
    let path = project.root.join(PROJECT_FILE);
    let old = file::read_text(&path, limits::SETTINGS_BYTES)?.unwrap_or_default();
    let gap = if old.trim().is_empty() { "" } else { "\n\n" };
    let new = format!("{gap}[sandbox]\nenabled = true\n");
    let new = if old.contains("\r\n") {
        new.replace('\n', "\r\n")
    } else {
        new
    };
    file::write(project.writable(&path)?, [old.trim_end(), &new].concat())
}
