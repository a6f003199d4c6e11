//! What a command needs from its surroundings: variables and programs.

use std::collections::HashSet;

use super::among;
use super::call::{Call, Calls};
use super::files::join;
use super::syntax::{Word, name_at};

const BUILTINS: &str = ". : [ [[ (( alias bg bind break builtin caller cd command compgen continue \
    coproc declare dirs disown echo enable eval exec exit export false fg getopts hash jobs kill let \
    local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test \
    time times trap true type typeset ulimit umask unalias unset wait";
const SHELL_VARIABLES: &str = "_ EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOSTNAME HOSTTYPE \
    IFS LINENO MACHTYPE MAPFILE OLDPWD OPTARG OPTIND OSTYPE PATH PIPESTATUS PPID PWD RANDOM REPLY \
    SECONDS SHELL SHELLOPTS SHLVL SRANDOM UID";
/// Their operands name the variables that they set.
const SETTERS: &str = "export local declare typeset readonly read mapfile readarray getopts let";
/// Their `clean` removes what was built.
const BUILDERS: &str =
    "make gmake ninja just task cargo go git mvn mvnw gradle gradlew npm pnpm yarn dotnet";

impl Calls {
    /// The variables that it reads with no default and does not set, in order.
    pub fn free_variables(&self) -> Vec<&str> {
        let mut set: HashSet<&str> = self.loop_variables.iter().map(String::as_str).collect();
        set.extend(self.all.iter().flat_map(sets));
        let mut free = Vec::new();
        let is_read_here = |call: &&Call| !call.place.elsewhere || call.place.parent.is_none();
        for call in self.all.iter().filter(is_read_here) {
            let inherited = self.lineage(call).skip(1).flat_map(Call::assignments);
            let mut known: HashSet<&str> = inherited.map(|(name, _)| name).collect();
            let redirected = call.redirects.iter().map(|redirect| &redirect.word);
            let after = call.words.iter().chain(redirected).map(|it| (it, false));
            // `A=1 B=$A x` reads the new A, but `A=1 x $A` does not.
            for (word, before) in after.chain(call.prefix.iter().map(|it| (it, true))) {
                let reads = word.reads.iter().map(String::as_str);
                free.extend(reads.filter(|name| !set.contains(name) && !known.contains(name)));
                known.extend(word.assignment().filter(|_| before).map(|(name, _)| name));
            }
            if sets_anything(call) {
                break;
            }
        }
        free.retain(|name| !among(SHELL_VARIABLES, name) && !name.starts_with("BASH"));
        free
    }

    /// The programs that it cannot succeed without: names to find on `PATH` as it was at the
    /// start, and paths from the starting folder.
    pub fn needed_programs(&self) -> Vec<String> {
        let probes = self
            .all
            .iter()
            .filter(|call| among("command which type hash", call.program()));
        let mut exempt: HashSet<&str> = probes.flat_map(Call::args).collect();
        exempt.extend(self.functions.iter().map(String::as_str));
        // A program that it builds may be gone again by the end.
        let removes = self.any(|call| among("rm mv", call.program()));
        let cleans =
            |call: &Call| among(BUILDERS, call.program()) && call.args().any(|it| it == "clean");
        let built_then_cleaned = 1..self.all.iter().rposition(cleans).unwrap_or(0);
        let mut path_changed = false;
        let mut needed = Vec::new();
        for (at, call) in self.all.iter().enumerate() {
            path_changed |=
                sets_anything(call) || call.all_words().any(|it| it.text.starts_with("PATH="));
            let own = call.words.first().filter(|_| !call.place.elsewhere);
            let names = call.wrappers.iter().chain(own.map(|word| &word.text));
            for name in names
                .filter(|name| !call.place.optional && !name.contains(['$', '*', '~', '{', '?']))
            {
                if name.contains('/') {
                    let path = join(&call.place.dir, name);
                    let may_be_gone = removes || built_then_cleaned.contains(&at);
                    let known = !may_be_gone && !path.contains(['$', '~']);
                    let dot = if path.contains('/') { "" } else { "./" };
                    needed.extend(known.then(|| format!("{dot}{path}")));
                } else if !path_changed
                    && !name.is_empty()
                    && !among(BUILTINS, name)
                    && !exempt.contains(name.as_str())
                {
                    needed.push(name.clone());
                }
            }
            path_changed |=
                call.program() == "alias" || call.args().any(|arg| among("install link", arg));
        }
        needed
    }
}

/// It runs text that cannot be read here, in the same shell.
fn sets_anything(call: &Call) -> bool {
    among(". source eval", call.program())
}

fn sets(call: &Call) -> Vec<&str> {
    let mut names: Vec<&str> = match call.program() {
        "" => call.assignments().map(|(name, _)| name).collect(),
        "printf" => call.values(&["-v"]),
        setter if among(SETTERS, setter) => call.args().map(name_at).collect(),
        _ => Vec::new(),
    };
    names.extend(call.all_words().filter_map(defaulted));
    names
}

/// The variable that `${NAME:=value}` sets.
fn defaulted(word: &Word) -> Option<&str> {
    let (_, inner) = word.text.split_once("${")?;
    let name = name_at(inner);
    inner[name.len()..]
        .trim_start_matches(':')
        .starts_with('=')
        .then_some(name)
}
