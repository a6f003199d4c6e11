//! Refuses a tool call before it runs. The hook is a process of its own, so it and the turn
//! talk through files in the turn's folder.

mod repeats;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) use self::repeats::Repeats;
use super::event::{items, words};
use crate::base::{At, Env, Error, Result, Secrets, file};
use crate::project::Project;
use crate::shell::safety::{Danger, Policy};
use crate::shell::{self, Calls};
use crate::snapshot::name::without_dots;

/// Set during a turn, to its folder.
pub const TURN: &str = "LOOPUI_TURN";
/// What the hook was told, other than tool calls.
pub const EVENTS: &str = "events.jsonl";
const RULES: &str = "rules.json";
const VETOES: &str = "vetoes.jsonl";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct VetoRules {
    version: u32,
    root: PathBuf,
    safety: Policy,
    /// From the root.
    protected: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Veto {
    Action(Danger),
    Write(String),
}

impl VetoRules {
    pub fn new(project: &Project, safety: Policy, protected: &[String]) -> Self {
        let contract = project.contract();
        let contract = contract.strip_prefix(&project.root).unwrap_or(&contract);
        Self {
            version: VERSION,
            root: project.root.clone(),
            safety,
            protected: [protected, &[contract.to_string_lossy().into_owned()]].concat(),
        }
    }

    pub(super) fn save(mut self, folder: &Path) -> Result<()> {
        // JSON holds only text.
        self.root = self.root.to_string_lossy().into_owned().into();
        file::write_json(&folder.join(RULES), &self)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(RULES);
        let text = file::read_text(&path, 64 * 1024 * 1024)?.unwrap_or_default();
        let rules = serde_json::from_str::<Self>(&text).ok();
        rules.filter(|it| it.version == VERSION).ok_or_else(|| {
            Error::failure(format!("{} holds no rules of this loopui", path.display()))
                .hint("halt the loop and resume it")
        })
    }

    /// Judges a hook's input, as any of the CLIs words it.
    pub fn judge(&self, call: &Value) -> Result<Option<Veto>> {
        let tool = words(&call["tool_name"]).to_lowercase();
        let input = &call["tool_input"];
        let named = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
        let command = match &input["command"] {
            Value::Array(_) => shlex::try_join(items(&input["command"]).iter().map(words)).ok(),
            _ => named(&["command", "cmd", "patchText"]).map(str::to_owned),
        };
        let (mut written, mut removed) = (Vec::new(), Vec::new());
        if let Some(command) = &command {
            if tool.contains("patch") || command.starts_with("apply_patch") {
                written.extend(patched_files(command));
            }
            if !tool.contains("patch") {
                let calls = Calls::of(command);
                if calls.too_deep {
                    return Err(Error::usage("its commands are nested too deeply to read")
                        .hint("write it with less nesting"));
                }
                if let Some(danger) = self.safety.command(command) {
                    return Ok(Some(Veto::Action(danger)));
                }
                written.extend(shell::written_files(command));
                removed = removed_trees(&calls);
            }
        }
        let writes = ["write", "edit", "replace", "delete"];
        if writes.iter().any(|verb| tool.contains(verb)) {
            let path = named(&["file_path", "filePath", "notebook_path", "path"]);
            written.extend(path.map(str::to_owned));
        }
        let dir = self.root.join(words(&call["cwd"]));
        let dir = dir.join(named(&["workdir", "dir_path"]).unwrap_or_default());
        let file = written.iter().find_map(|it| self.protects(&dir.join(it)));
        let mut trees = removed.iter().map(|it| dir.join(it));
        let file = file.or_else(|| trees.find_map(|it| self.protects_under(&it)));
        Ok(file.cloned().map(Veto::Write))
    }

    fn protects(&self, path: &Path) -> Option<&String> {
        // By its name, and by what that leads to through links.
        let forms = [Some(without_dots(path)), path.canonicalize().ok()];
        forms.into_iter().flatten().find_map(|path| {
            let path = path.strip_prefix(&self.root).ok()?.to_str()?;
            self.protected.iter().find(|it| *it == path)
        })
    }

    fn protects_under(&self, folder: &Path) -> Option<&String> {
        let folder = without_dots(folder);
        let folder = folder.strip_prefix(&self.root).ok()?;
        self.protected
            .iter()
            .find(|it| Path::new(it).starts_with(folder))
    }
}

impl Veto {
    /// What the agent is told.
    pub fn reason(&self) -> String {
        let (what, instead) = match self {
            Self::Action(Danger { class, action }) => (
                format!("`{action}` is an always-halt action ({class}), which needs a person"),
                "If the task cannot be done without it, stop and reply `blocked` with kind `safety`.",
            ),
            Self::Write(path) => (
                format!("{path} is protected, and only a person may change it"),
                "Change the code instead. If the file itself is wrong, stop and reply `blocked`.",
            ),
        };
        format!(
            "loopui refused this call: {what}. {instead} \
             Do not try again or work around it: that ends the turn and stops the loop."
        )
    }

    pub fn record(&self, folder: &Path, call: &Value) -> Result<()> {
        let refusal = serde_json::json!([self, call["tool_use_id"].as_str()]);
        append(&folder.join(VETOES), &refusal)
    }
}

/// Passes a hook's event on to the turn.
pub fn relay(folder: &Path, event: &Value) -> Result<()> {
    append(&folder.join(EVENTS), event)
}

/// In one write, since hooks run side by side.
fn append(path: &Path, value: &Value) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    let line = Secrets::of(&Env::current()).mask(&format!("{value}\n"));
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .at("write", path)
}

/// What `rm -r` is given, where the text says plainly.
fn removed_trees(calls: &Calls) -> Vec<PathBuf> {
    let mut trees = Vec::new();
    for call in &calls.all {
        if call.program() == "rm" && !call.place.elsewhere && call.has(&["-r", "-R", "--recursive"])
        {
            let paths = call
                .operands(&[])
                .into_iter()
                .filter(|path| !path.is_empty());
            trees.extend(paths.map(|path| Path::new(&*call.place.dir).join(path)));
        }
    }
    trees.retain(|path| !path.to_string_lossy().contains(['$', '~']));
    trees
}

fn patched_files(patch: &str) -> impl Iterator<Item = String> {
    patch.lines().filter_map(|line| {
        let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(": ")?;
        let verbs = ["Add File", "Update File", "Delete File", "Move to"];
        verbs.contains(&verb).then(|| path.trim().to_owned())
    })
}
