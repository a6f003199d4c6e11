//! File names as text. A byte that is not UTF-8 is written `\xNN`, so every name can come back.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

pub fn encode(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        match chunk.valid() {
            valid if valid.contains('\\') => name.push_str(&valid.replace(r"\x", r"\x5cx")),
            valid => name.push_str(valid),
        }
        for byte in chunk.invalid() {
            let _ = write!(name, r"\x{byte:02x}");
        }
    }
    name
}

pub fn of(path: impl AsRef<OsStr>) -> String {
    encode(path.as_ref().as_encoded_bytes())
}

/// The name of a path from the root, which it lies under.
pub fn under(root: &Path, path: &Path) -> String {
    of(path.strip_prefix(root).unwrap_or(path))
}

pub fn decode(name: &str) -> Vec<u8> {
    let mut parts = name.split(r"\x");
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..2).map(|hex| u8::from_str_radix(hex, 16)) {
            Some(Ok(byte)) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            _ => bytes.extend(br"\x".iter().chain(part.as_bytes())),
        }
    }
    bytes
}

pub fn path(name: &str) -> PathBuf {
    OsString::from_vec(decode(name)).into()
}

/// The names as git reads them with `-z`.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Vec<u8> {
    let terminated = |name: S| decode(name.as_ref()).into_iter().chain([0]);
    names.into_iter().flat_map(terminated).collect()
}

/// The fields that git prints with `-z`.
pub fn split(output: &[u8]) -> impl Iterator<Item = String> {
    let fields = output.split(|&byte| byte == 0);
    fields.filter(|field| !field.is_empty()).map(encode)
}

/// For `a/b/c`: `a`, then `a/b`.
pub fn folders(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end])
}

/// Whether any of the names is in this folder.
pub fn any_under(names: &BTreeSet<String>, folder: &str) -> bool {
    let prefix = format!("{folder}/");
    let first = names.range(prefix.clone()..).next();
    first.is_some_and(|name| name.starts_with(&prefix))
}

/// The last part of a path.
pub fn base(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, base)| base)
}

pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        path
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_name_comes_back(
            bytes in prop::collection::vec(prop::sample::select(&b"\\x5cf\xff\xc3\xa9/"[..]), 0..12)
        ) {
            prop_assert_eq!(decode(&encode(&bytes)), bytes);
        }
    }
}
