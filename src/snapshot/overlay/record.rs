//! The journal of the overlay that is in place: one file, whole and synced before any other changes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::base::{At, Error, Result, file};
use crate::project::Project;
use crate::snapshot::{Content, name};

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub entries: Vec<Entry>,
    /// Those that the overlay creates.
    pub folders: BTreeSet<String>,
    pub secret: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    #[serde(serialize_with = "write", deserialize_with = "read")]
    pub real: Option<Content>,
    #[serde(serialize_with = "write", deserialize_with = "read")]
    pub laid: Option<Content>,
}

/// Not among one loop's records, since the branch may change before it is lifted. The name carries
/// the format's version.
pub fn path(project: &Project) -> PathBuf {
    project.state.join("overlay-1.json")
}

/// Locked for as long as the overlay's run goes on.
pub fn lock(project: &Project) -> Result<File> {
    file::private_folder(&project.state)?;
    let path = project.state.join("overlay.lock");
    File::create(&path).at("create", &path)
}

impl Record {
    pub fn save(&self, project: &Project) -> Result<()> {
        let path = path(project);
        let json = serde_json::to_vec(self).map_err(Into::into);
        let staged = file::staged(&path, &json.at("write", &path)?)?;
        (staged.as_file().sync_all())
            .and_then(|()| staged.persist(&path).map_err(|fault| fault.error))
            .and_then(|_| File::open(&project.state)?.sync_all())
            .at("write", &path)
    }

    pub fn load(project: &Project) -> Result<Option<Self>> {
        let path = path(project);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.at("read", &path)?,
        };
        serde_json::from_slice(&bytes).map_err(|fault| {
            Error::failure(format!("{} is damaged: {fault}", path.display())).hint(
                "some files may still be at an older version: look at `git diff`, then move it away",
            )
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stored {
    File { base64: String, mode: u32 },
    Link(String),
}

fn write<S: Serializer>(content: &Option<Content>, to: S) -> Result<S::Ok, S::Error> {
    let stored = content.as_ref().map(|content| match content {
        Content::Link(target) => Stored::Link(name::of(target)),
        Content::File { bytes, mode } => Stored::File {
            base64: STANDARD.encode(bytes),
            mode: *mode,
        },
    });
    stored.serialize(to)
}

fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Content>, D::Error> {
    Ok(match Option::deserialize(from)? {
        None => None,
        Some(Stored::Link(target)) => Some(Content::Link(name::path(&target))),
        Some(Stored::File { base64, mode }) => Some(Content::File {
            bytes: STANDARD.decode(base64).map_err(de::Error::custom)?,
            mode,
        }),
    })
}
