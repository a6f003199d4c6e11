//! Fingerprints of protected files and keys, with copies from which to put them back.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::manifest::{Key, Unreadable};
use super::patterns::Patterns;
use super::restore::Restorer;
use super::stamp::Stamp;
use super::store::remove_others;
use super::{Content, Fingerprints, Store, modes, name};
use crate::base::{At, Error, Result, file, limits, text};

/// A link's fingerprint is this and its target. Any other names the copy that is kept.
const LINK: &str = "link:";
const KEY: &str = "key-";
const UNREADABLE: &str = "unreadable";

pub struct Protected {
    root: PathBuf,
    copies: PathBuf,
    /// Each file's fingerprint at the last survey, so that it is not read again.
    known: HashMap<String, (Stamp, String)>,
    patterns: HashMap<Vec<String>, Patterns>,
}

impl Protected {
    pub fn new(root: &Path, copies: PathBuf) -> Self {
        Self {
            root: root.to_owned(),
            copies,
            known: HashMap::new(),
            patterns: HashMap::new(),
        }
    }

    pub fn fingerprints(
        &mut self,
        protect: &[String],
        tracked: &BTreeSet<String>,
    ) -> Result<Fingerprints> {
        let (began, last) = (SystemTime::now(), std::mem::take(&mut self.known));
        let (mut prints, mut whole) = (Fingerprints::new(), Vec::new());
        for pattern in protect {
            let Some(key) = Key::parse(pattern) else {
                whole.push(pattern.clone());
                // A key of any other kind of file stands for all of the file.
                let file = pattern.split_once('#').map(|(file, _)| file);
                whole.extend(
                    file.filter(|it| self.root.join(it).is_file())
                        .map(Into::into),
                );
                continue;
            };
            for (path, found) in self.matches(vec![key.file.to_owned()], tracked) {
                let name = format!("{path}#{}", key.dotted);
                if let Some(print) = self.print_key(&key, &name, &path, &found)? {
                    prints.insert(name, print);
                }
            }
        }
        for (path, found) in self.matches(whole, tracked) {
            let stamp = Stamp::settled(&found, began);
            let print = match last.get(&path) {
                Some((known, print)) if Some(*known) == stamp => print.clone(),
                _ => self.print_file(&path, &found)?,
            };
            if let Some(stamp) = stamp {
                self.known.insert(path.clone(), (stamp, print.clone()));
            }
            prints.insert(path, print);
        }
        Ok(prints)
    }

    pub fn prune(&mut self, wanted: &Fingerprints) -> Result<()> {
        let wanted: BTreeSet<&str> = wanted.values().map(String::as_str).collect();
        self.known.retain(|_, it| wanted.contains(it.1.as_str()));
        self.patterns.clear();
        remove_others(&self.copies, |copy| wanted.contains(copy))
    }

    fn matches(
        &mut self,
        patterns: Vec<String>,
        tracked: &BTreeSet<String>,
    ) -> Vec<(String, Metadata)> {
        let patterns = self.patterns.entry(patterns);
        let patterns = patterns.or_insert_with_key(|patterns| Patterns::new(patterns));
        patterns.find(&self.root, tracked).collect()
    }

    fn print_file(&self, path: &str, found: &Metadata) -> Result<String> {
        let place = self.root.join(name::path(path));
        let read = if found.is_symlink() {
            fs::read_link(&place).map(|target| format!("{LINK}{}", name::of(target)))
        } else if found.len() > limits::SNAPSHOT_FILE_BYTES as u64 {
            File::open(&place).and_then(hash)
        } else {
            match fs::read(&place) {
                Ok(bytes) => {
                    let print = hash(&bytes[..]).at("read", &place)?;
                    return self.keep(&print, &bytes, found).map(|()| print);
                }
                Err(error) => Err(error),
            }
        };
        read.or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::NotFound => Ok(UNREADABLE.to_owned()),
            _ => Err(error).at("read", &place),
        })
    }

    /// `None` where the manifest lacks the key. One that does not parse counts as a whole.
    fn print_key(
        &self,
        key: &Key,
        name: &str,
        path: &str,
        found: &Metadata,
    ) -> Result<Option<String>> {
        let Some(text) = self.text(path) else {
            return self.print_file(path, found).map(Some);
        };
        match key.read(&text) {
            Err(Unreadable) => self.print_file(path, found).map(Some),
            Ok(None) => Ok(None),
            Ok(Some(value)) => {
                let digest = hash(format!("{name}={value}").as_bytes()).at("read", &self.root)?;
                let print = format!("{KEY}{digest}");
                // The copy is the latest manifest in which the key had this value.
                self.keep(&print, text.as_bytes(), found)?;
                Ok(Some(print))
            }
        }
    }

    fn text(&self, path: &str) -> Option<String> {
        let place = self.root.join(name::path(path));
        file::read_text(&place, limits::SNAPSHOT_FILE_BYTES).ok()?
    }

    fn keep(&self, print: &str, bytes: &[u8], like: &Metadata) -> Result<()> {
        let copy = self.copies.join(print);
        if fs::read(&copy).is_ok_and(|kept| kept == bytes) {
            return Ok(());
        }
        file::write_with_mode(&copy, bytes, modes::of(like))
    }

    /// What the file must hold for `name` to have this fingerprint again.
    fn content(&self, name: &str, print: &str) -> Result<Content> {
        if let Some(target) = print.strip_prefix(LINK) {
            return Ok(Content::Link(name::path(target)));
        }
        Content::read(&self.copies.join(print)).map_err(|_| {
            Error::failure(format!("cannot put {name} back: loopui kept no copy of it"))
                .hint("it is oversized or was unreadable; restore it yourself")
        })
    }
}

impl Store {
    /// Whether a protected file differs from this fingerprint's only in blank lines and trailing space.
    pub fn differs_in_blanks(&self, name: &str, print: &str) -> bool {
        let lines = |text: &str| {
            let lines = text.lines().map(str::trim_end).filter(|it| !it.is_empty());
            Vec::from_iter(lines).join("\n")
        };
        let was = self.protected.content(name, print).ok();
        let was = was.as_ref().and_then(Content::text).map(lines);
        was.is_some() && was == self.protected.text(name).as_deref().map(lines)
    }

    /// Puts back a protected file or key (`None`: it did not exist), and returns where the
    /// version that it replaced was saved.
    pub fn put_back(&mut self, name: &str, print: Option<&str>) -> Result<Option<PathBuf>> {
        let protected = &self.protected;
        let mut restorer = Restorer::new(&self.project);
        let key = Key::parse(name);
        let path = key.as_ref().map_or(name, |key| key.file);
        let mended = |good: Option<&[u8]>| {
            let good = good.map(String::from_utf8_lossy);
            key.as_ref()?.mend(&protected.text(path)?, good.as_deref())
        };
        let now = restorer.mode(path);
        let content = match print.map(|it| protected.content(name, it)).transpose()? {
            Some(Content::File { bytes, mode }) => Content::File {
                bytes: mended(Some(&bytes)).map_or(bytes, String::into_bytes),
                mode: now.unwrap_or(mode),
            },
            Some(link) => link,
            None if key.is_none() => return restorer.remove(path),
            None => match mended(None) {
                Some(text) => Content::File {
                    bytes: text.into_bytes(),
                    mode: now.unwrap_or(0o644),
                },
                // A manifest that does not parse sets no key, and it is not ours to remove.
                None => return Ok(None),
            },
        };
        let modes = self.before.as_ref().and_then(|it| it.modes.as_ref());
        restorer.write(path, &content, modes)
    }
}

fn hash(mut source: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), [0; 16 * 1024]);
    loop {
        match source.read(&mut buffer)? {
            0 => break,
            length => hasher.update(&buffer[..length]),
        }
    }
    Ok(text::hex(&hasher.finalize()[..16]))
}
