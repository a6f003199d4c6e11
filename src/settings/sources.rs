//! Finds and reads the settings files and the prompt overrides.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{AgentChoice, PROJECT_FILE, PROMPTS_FOLDER};
use crate::base::{At, Env, Result, file, limits, text};
use crate::project::{self, Project};

/// The texts of the settings files and prompt overrides, in the form that the pin keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sources {
    pub project: Option<String>,
    /// By file stem.
    pub prompts: BTreeMap<String, String>,
    /// The user's own file: its path and its text.
    pub user: Option<(PathBuf, String)>,
    #[serde(skip)]
    pub choice: Option<Box<AgentChoice>>,
}

impl Sources {
    pub fn read(project: &Project, env: &Env) -> Result<Self> {
        let user = match project::config_home(env).map(|home| home.join("config.toml")) {
            Some(path) => read(&path)?.map(|text| (path, text)),
            None => None,
        };
        Ok(Self {
            project: read(&project.root.join(PROJECT_FILE))?,
            prompts: read_prompts(&project.root.join(PROMPTS_FOLDER))?,
            user,
            choice: AgentChoice::read(project)?.map(Box::new),
        })
    }

    /// The settings files, the weaker first.
    pub(super) fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        let user = self.user.iter().map(|(path, text)| (path.as_path(), text));
        let project = self.project.iter();
        user.chain(project.map(|text| (Path::new(PROJECT_FILE), text)))
            .map(|(path, text)| (path, text::without_bom(text)))
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    file::read_text(path, limits::SETTINGS_BYTES)
}

fn read_prompts(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut prompts = BTreeMap::new();
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(prompts);
        }
        entries => entries.at("read", folder)?,
    };
    for entry in entries {
        let path = entry.at("read", folder)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Editors keep their locks and swap files under hidden names.
        if let Some(stem) = name.strip_suffix(".md")
            && !name.starts_with('.')
            && let Some(text) = read(&path)?
        {
            let text = text::without_bom(&text).replace("\r\n", "\n");
            prompts.insert(stem.to_owned(), text);
        }
    }
    Ok(prompts)
}
