//! `loopui hook`: what an agent's CLI calls before a tool runs, and to tell of its turn.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Context;
use crate::agent::veto::{self, VetoRules};
use crate::base::error::Blame;
use crate::base::{At, Error, Result, file, limits, text};
use crate::contract::Contract;
use crate::project::Project;

/// Every CLI with hooks takes this status, and no other, as a refusal.
const REFUSED: u8 = 2;
const INPUT_BYTES: u64 = 64 * 1024 * 1024;

/// Veto an agent's tool call before it runs
#[derive(clap::Args)]
#[command(
    after_help = r#"Reads the call as JSON on standard input. It exits 0 to allow it, and 2, with
the reason on standard error, to refuse it or when it cannot tell. loopui sets
this up for each turn.

Examples:
  echo '{"tool_name": "Bash", "tool_input": {"command": "git push -f"}}' | loopui hook
  loopui hook stop </dev/null"#
)]
pub struct Options {
    /// The folder of the turn that asks [default: $LOOPUI_TURN, else the contract's rules]
    #[arg(long, value_name = "DIR")]
    turn: Option<PathBuf>,
    #[command(subcommand)]
    kind: Option<Kind>,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// A Stop hook for your own Claude Code: it keeps the session going until the checks pass
    #[command(after_help = r#"Example, in .claude/settings.json:
  {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "loopui hook stop", "timeout": 1800}]}]}}"#)]
    Stop,
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    if let Some(Kind::Stop) = options.kind {
        return super::hook_stop::run(context);
    }
    let turn = options.turn;
    let turn = turn.or_else(|| context.env.get(veto::TURN).map(PathBuf::from));
    let refusing = |error: Error| Error {
        blame: Blame::Usage,
        message: format!("loopui cannot judge this call, so it is refused: {error}"),
        ..error
    };
    let mut input = read_input().map_err(refusing)?;
    let event = input["hook_event_name"].as_str();
    let is_call = matches!(event, Some("PreToolUse" | "BeforeTool"))
        || (event.is_none() && input["cost"].is_null());
    if is_call {
        return judge(context, turn.as_deref(), &input).map_err(refusing);
    }
    if let (Some(turn), Some(fields)) = (turn, input.as_object_mut()) {
        fields.remove("prompt");
        veto::relay(&turn, &input)?;
    }
    Ok(0)
}

fn read_input() -> Result<Value> {
    let hint = "see `loopui hook --help`";
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(Error::usage("its input is a terminal").hint(hint));
    }
    let mut bytes = Vec::new();
    let read = stdin.lock().take(INPUT_BYTES).read_to_end(&mut bytes);
    read.at("read", "standard input".as_ref())?;
    serde_json::from_slice(&bytes)
        .map_err(|fault| Error::usage(format!("its input is not JSON: {fault}")).hint(hint))
}

fn judge(context: &Context, turn: Option<&Path>, call: &Value) -> Result<u8> {
    if !call["tool_name"].is_string() {
        return Err(Error::usage("its input has no `tool_name`").hint("see `loopui hook --help`"));
    }
    let rules = match turn {
        Some(turn) => VetoRules::load(turn)?,
        None => contract_rules(context)?,
    };
    let veto = rules.judge(call)?;
    // A CLI's sandbox may make the turn's folder read-only. The verdict stands all the same.
    let _ = turn.map(|turn| match &veto {
        Some(veto) => veto.record(turn, call),
        None => veto::relay(turn, &json!({"hook_event_name": "PreToolUse"})),
    });
    let Some(veto) = veto else { return Ok(0) };
    eprintln!("{}", text::plain(&veto.reason()));
    Ok(REFUSED)
}

/// Outside a turn the `protect:` globs have not been expanded to files, so only plain paths count.
fn contract_rules(context: &Context) -> Result<VetoRules> {
    let project = context.project()?;
    let scope = contract(&project)?.map(|contract| contract.terms().scope.clone());
    let scope = scope.unwrap_or_default();
    Ok(VetoRules::new(&project, scope.safety, &scope.protect))
}

pub fn contract(project: &Project) -> Result<Option<Contract>> {
    let path = project.contract();
    let text = file::read_text(&path, limits::CONTRACT_BYTES)?;
    let parse = |text: String| Contract::parse(&text).map_err(|fault| fault.in_file(&path));
    text.map(parse).transpose()
}
