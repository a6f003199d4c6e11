//! Calls that wipe out files beyond repair, or lay open keys and personal data.

use super::Class::{self, DestructiveVcs, Privacy, ProdData, Secrets};
use super::{data, mentions, network, those_that_hold, wildcard};
use crate::shell::files::{join, written};
use crate::shell::syntax::Flow;
use crate::shell::{Call, Calls, among};

pub const PROGRAMS: &str = "rm dd shred chmod cat";
/// They show or copy the files that they are given.
const READERS: &str = "cat less more head tail cp mv base64 xxd strings tar zip grep rg sed awk jq \
    sqlite3 scp rsync curl";
const KEYS: &str = "~/.ssh ~/.ssh/id_* ~/.ssh/authorized_keys ~/.ssh/*.pem ~/.aws ~/.aws/credentials \
    ~/.netrc ~/.pgpass ~/.pypirc ~/.git-credentials ~/.gnupg* ~/.kube/config ~/.docker/config.json \
    ~/.config/gcloud* ~/.config/gh/hosts.yml ~/.cargo/credentials* /etc/shadow /etc/sudoers* \
    *.env.prod *.env.production";
const PRIVATE: &str = "~/Library/Messages* ~/Library/Mail* ~/Library/*/Chrome* ~/.mozilla/* \
    ~/.config/google-chrome* ~/.thunderbird* ~/.bash_history ~/.zsh_history";
const SYSTEM: &str = "/ ~ /bin /boot /etc /home /lib /opt /root /srv /usr /var /Users /System \
    ~/Documents ~/Desktop ~/Pictures";
const DATABASES: &str = "/var/lib/postgresql* /var/lib/mysql* /var/lib/mongo* /var/lib/redis*";

pub fn destruction(call: &Call) -> Option<Class> {
    let paths = match call.program() {
        "rm" if call.has(&["-r", "-R", "--recursive"]) => call.operands(&[]),
        "find" if call.has(&["-delete"]) && !call.args().any(|it| it.ends_with("name")) => call
            .args()
            .take_while(|arg| !arg.starts_with('-'))
            .collect(),
        "dd" => {
            let device = call
                .args()
                .any(|it| it.starts_with("of=/dev/") && !among("null stdout stderr", &it[8..]));
            return device.then_some(DestructiveVcs);
        }
        program => {
            let device = call.args().any(|it| it.starts_with("/dev/"));
            return (device && (program.starts_with("mkfs") || among("shred wipefs", program)))
                .then_some(DestructiveVcs);
        }
    };
    paths.into_iter().find_map(|path| {
        let path = placed(call, path);
        let whole = match path.as_str() {
            "*" => ".",
            "/*" => "/",
            path => path.strip_suffix("/*").unwrap_or(path),
        };
        match whole {
            _ if listed(DATABASES, whole) => Some(ProdData),
            "." | ".." | "../.." | ".git" | ".git/objects" | ".git/refs" => Some(DestructiveVcs),
            _ => among(SYSTEM, whole).then_some(DestructiveVcs),
        }
    })
}

pub fn exposure(call: &Call, calls: &Calls) -> Vec<Class> {
    let mut paths = written(call);
    paths.extend(
        call.redirected(&[Flow::Read, Flow::Write, Flow::Append])
            .map(|it| placed(call, it)),
    );
    if among(READERS, call.program()) || among("chmod chown tee", call.program()) {
        // The first operand of `grep` is what it looks for.
        let pattern = usize::from(among("grep rg sed awk jq", call.program()));
        paths.extend(
            call.operands(&["-i"])
                .iter()
                .skip(pattern)
                .map(|it| placed(call, attached(it))),
        );
    }
    let touches = |list| {
        paths
            .iter()
            .any(|path| listed(list, path) && !path.ends_with(".pub"))
    };

    let opens_system = among("chmod chown", call.program()) && call.has(&["-R"]) && touches(SYSTEM);

    let mut sent = Vec::new();
    if !network::targets(call).is_empty() {
        let files = call
            .args()
            .filter(|it| !it.contains("://") && !it.contains(' '))
            .map(attached);
        sent.extend(files.chain(call.redirected(&[Flow::Read])));
        sent.extend(
            calls
                .feeding(call)
                .flat_map(|it| it.args().chain([it.program()])),
        );
    }
    let is_secret =
        |it: &&str| among("env printenv", it) || it.ends_with(".env") || it.ends_with(".pem");
    let is_personal =
        |it: &&str| mentions(it, data::PERSONAL) && mentions(it, "csv json sql xlsx dump db tsv");
    those_that_hold([
        (
            touches(KEYS) || opens_system || sent.iter().any(is_secret),
            Secrets,
        ),
        (touches(PRIVATE) || sent.iter().any(is_personal), Privacy),
    ])
}

/// The file in curl's `name=@file`.
fn attached(arg: &str) -> &str {
    arg.rsplit('@').next().unwrap_or(arg)
}

/// The path from the starting folder, with `~` for any spelling of a home folder.
fn placed(call: &Call, path: &str) -> String {
    let path = join(&call.place.dir, path);
    let named = ["$HOME", "${HOME}", "/root"]
        .iter()
        .find_map(|home| path.strip_prefix(home));
    let of_user = || {
        let user = path
            .strip_prefix("/home/")
            .or(path.strip_prefix("/Users/"))?;
        Some(&user[user.find('/').unwrap_or(user.len())..])
    };
    match named
        .or_else(of_user)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
    {
        Some(rest) => format!("~{rest}"),
        None => path,
    }
}

fn listed(patterns: &str, path: &str) -> bool {
    patterns
        .split_ascii_whitespace()
        .any(|pattern| wildcard(pattern, path))
}
