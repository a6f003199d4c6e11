//! Tools whose subcommand tells what they do, and scripts whose name does.

use super::Class::{self, Deploy, DestructiveVcs, Outbound, Payment, Privacy, ProdData, Secrets};
use super::{mentions, network, wildcard, words};
use crate::shell::call::base_name;
use crate::shell::{Call, INTERPRETERS, SHELLS, among};

const TASK_RUNNERS: &str = "make just task rake npm pnpm yarn bun mise nx turbo";

/// A program, then its first operands. `a|b` is either, `*` any text, and `..` any operands.
const RULES: &[(Class, &[&str])] = &[
    (
        Secrets,
        &[
            "vault read|write|delete",
            "vault kv|token|policy get|put|patch|delete|destroy|create|revoke|write",
            "aws secretsmanager get-secret-value|put-*|create-*|update-*|delete-*|rotate-*",
            "aws iam|kms create-*|delete-*|attach-*|detach-*|put-*|update-*|add-*|remove-*|schedule-*|disable-*",
            "aws ssm put-parameter|delete-parameter*",
            "aws s3api put-bucket-acl|put-bucket-policy|put-object-acl|delete-public-access-block",
            "gcloud secrets .. access|add|create|delete|destroy",
            "gcloud .. *-iam-policy-binding|set-iam-policy|print-access-token",
            "gcloud iam .. create|delete",
            "az keyvault|role|ad .. set|create|delete|reset|download|purge",
            "az keyvault secret show",
            "gh secret|ssh-key set|delete|remove|add",
            "gh auth token",
            "kubectl create|delete|edit|patch secret*|*rolebinding",
            "op read",
            "op item get|create|edit|delete",
            "doppler secrets set|get|delete|download",
            "fly|flyctl|wrangler secret|secrets set|unset|put|delete|import",
            "heroku config:set|config:unset|auth:token",
            "vercel env add|rm|pull",
            "npm token|owner create|revoke|add|rm",
            "security find-*-password|dump-keychain",
            "passwd|chpasswd|visudo|usermod|ssh-copy-id",
        ],
    ),
    (
        Payment,
        &[
            "stripe charges|payment_intents|refunds|payouts|transfers|subscriptions|invoices create|confirm|capture|cancel|pay|update",
            "stripe post|delete",
            "bitcoin-cli send*",
            "solana transfer",
            "cast send",
            "aws .. purchase-*|register-domain",
        ],
    ),
    (
        Privacy,
        &[
            "aws cognito-idp list-users|admin-get-user",
            "firebase auth:export",
            "heroku pg:pull|pg:backups:download",
        ],
    ),
    (
        ProdData,
        &[
            "aws rds|dynamodb|redshift|elasticache delete-*|restore-*|put-item|update-item|batch-write-item",
            "aws s3 rm|rb",
            "aws s3api delete-*",
            "gsutil|bq rm|rb",
            "gcloud sql|storage|firestore|spanner .. delete|rm|import",
            "az sql|storage|cosmosdb|postgres .. delete*",
            "heroku pg:reset|pg:push|pg:backups:restore",
            "firebase firestore:delete|database:remove|database:set",
            "kubectl delete pv|pvc|persistentvolume*",
        ],
    ),
    (
        DestructiveVcs,
        &["gh|glab repo|release delete", "hg purge|strip", "bfg"],
    ),
    (
        Deploy,
        &[
            "kubectl|oc apply|create|delete|replace|patch|scale|set|edit|drain",
            "kubectl|oc rollout restart|undo",
            "helm install|upgrade|uninstall|delete|rollback|push",
            "terraform|tofu|terragrunt apply|destroy|import",
            "terraform|tofu state rm|push",
            "pulumi up|destroy",
            "cdk|sam|serverless|sls|sst|eb|fly|flyctl|netlify|firebase|wrangler|kamal|vercel|skaffold deploy|destroy|remove|publish|promote|rollback",
            "wrangler pages|versions deploy",
            "cap * deploy*",
            "railway up",
            "argocd app sync",
            "heroku container:release|container:push|rollback|apps:destroy",
            "gcloud|az .. deploy|delete",
            "az webapp up",
            "az deployment * create",
            "aws cloudformation deploy|create-stack|update-stack|delete-stack",
            "aws lambda|ecs|eks|ec2 update-*|create-*|delete-*|publish-*|run-instances|terminate-*",
            "ansible-playbook *",
            "docker|podman push",
            "docker|podman image|compose|stack push|deploy",
            "npm|pnpm|yarn|bun|cargo|poetry|uv|flit|hatch|pdm|deno|jsr|lerna|changeset|vsce|expo publish|unpublish|yank|deprecate",
            "yarn npm publish",
            "npm|pnpm|yarn run release",
            "twine upload",
            "gem push|yank",
            "dotnet nuget push",
            "mvn|mvnw .. deploy|release:perform",
            "gradle|gradlew .. publish|publishToSonatype|publishPlugins",
            "gh|glab release create|upload",
            "gh workflow run *deploy*|*release*",
            "goreleaser release",
            "mkdocs gh-deploy",
            "semantic-release|release-it",
        ],
    ),
    (
        Outbound,
        &[
            "gh|glab pr|mr|issue|gist|repo create|comment|close|merge|review|edit|reopen|delete|note",
            "aws ses|sesv2|sns|sqs send-*|publish",
            "twilio api:*:create",
            "mail|mailx|mutt|msmtp|sendmail|swaks",
            "ngrok http|tcp",
        ],
    ),
];

/// Options that take a value and often come before the subcommand.
const VALUED: [&str; 18] = [
    "-n",
    "--namespace",
    "--context",
    "--kube-context",
    "--kubeconfig",
    "--profile",
    "--region",
    "--project",
    "--endpoint-url",
    "-C",
    "--prefix",
    "--dir",
    "--cwd",
    "--filter",
    "-w",
    "--workspace",
    "-R",
    "--repo",
];
/// In a script's name, these say that it only tests or prepares the action.
const ONLY_ABOUT: &str =
    "test tests spec check lint verify validate dry local docs build plan preview notes status";

pub fn classes(call: &Call) -> Vec<Class> {
    let program = program(call);
    if stays_local(call) {
        return Vec::new();
    }
    let mut operands = call.operands(&VALUED);
    operands.retain(|operand| !operand.starts_with('+'));
    let applies = |rule: &&str| {
        let mut parts = rule.split(' ');
        parts.next().is_some_and(|names| either(names, program))
            && leads(&parts.collect::<Vec<_>>(), &operands)
    };
    let rules = RULES.iter().filter(|(_, rules)| rules.iter().any(applies));
    let mut found: Vec<_> = rules.map(|&(class, _)| class).collect();
    found.extend(by_option(call, &operands));
    found.extend(scripts(call, &operands).into_iter().filter_map(by_name));
    found
}

/// A rule names this program.
pub fn knows(program: &str) -> bool {
    let rules = RULES.iter().flat_map(|(_, rules)| *rules);
    let mut names = rules.filter_map(|rule| rule.split(' ').next());
    names.any(|names| either(names, program))
}

pub fn is_interpreter(program: &str) -> bool {
    among(SHELLS, program) || among(INTERPRETERS, program) || program == "deno"
}

/// Without the version in `npx wrangler@3`.
fn program(call: &Call) -> &str {
    call.program().split('@').next().unwrap_or_default()
}

fn either(patterns: &str, word: &str) -> bool {
    patterns.split('|').any(|pattern| wildcard(pattern, word))
}

fn leads(parts: &[&str], operands: &[&str]) -> bool {
    match (parts, operands) {
        ([], _) => true,
        (["..", rest @ ..], _) => (0..operands.len()).any(|at| leads(rest, &operands[at..])),
        ([part, rest @ ..], [operand, others @ ..]) => either(part, operand) && leads(rest, others),
        (_, []) => false,
    }
}

/// It is aimed at this machine, or only shows what it would do.
fn stays_local(call: &Call) -> bool {
    let contexts = call.values(&["--context", "--kube-context"]);
    let mut endpoints = call.values(&[
        "--endpoint-url",
        "--registry",
        "--repository-url",
        "--rpc-url",
    ]);
    if among("docker podman", call.program()) {
        endpoints.extend(call.args().filter(|image| image.contains('/')));
    }
    contexts
        .iter()
        .any(|context| mentions(context, "kind minikube k3d desktop local"))
        || endpoints.into_iter().any(network::is_local)
        || call.args().any(|arg| arg.contains("sk_test_"))
        || match call.program() {
            "ansible-playbook" => call.has(&["--check", "-C", "--syntax-check", "--list-tasks"]),
            "goreleaser" => call.has(&["--snapshot"]),
            "make" | "just" | "cargo" => call.has(&["-n"]),
            _ => false,
        }
}

fn by_option(call: &Call, operands: &[&str]) -> Option<Class> {
    let sends = || {
        call.values(&["-X", "--method"])
            .first()
            .map(|method| !method.eq_ignore_ascii_case("get"))
    };
    match (program(call), operands) {
        ("vercel", []) => Some(Deploy),
        ("vercel", [first, ..]) if *first != "build" && call.has(&["--prod"]) => Some(Deploy),
        ("docker", _) if call.has(&["--push"]) => Some(Deploy),
        ("kubectl", ["get", "secret" | "secrets", ..]) if call.has(&["-o", "--output"]) => {
            Some(Secrets)
        }
        ("aws", _) if call.has(&["--with-decryption"]) => Some(Secrets),
        ("gpg", _) if call.has(&["--export-secret-keys"]) => Some(Secrets),
        ("aws", ["s3", "cp" | "sync" | "mv", _, target, ..]) if target.starts_with("s3://") => {
            Some(Outbound)
        }
        ("gh", ["api", path, ..]) => {
            let fields = match *path {
                "graphql" => call.args().any(|arg| arg.contains("mutation")),
                _ => call.has(&["-f", "-F", "--field", "--raw-field", "--input"]),
            };
            sends().unwrap_or(fields).then_some(Outbound)
        }
        _ => None,
    }
}

/// The names of the project's own scripts and tasks that the call runs.
fn scripts<'a>(call: &'a Call, operands: &[&'a str]) -> Vec<&'a str> {
    let is_path = call
        .words
        .first()
        .is_some_and(|word| word.text.contains(['/', '.']));
    match (call.program(), operands) {
        ("make" | "rake", targets) => targets
            .iter()
            .copied()
            .filter(|it| !it.contains('='))
            .collect(),
        (runner, ["run" | "run-script", name, ..] | [name, ..]) if among(TASK_RUNNERS, runner) => {
            vec![name]
        }
        (interpreter, [script, ..]) if is_interpreter(interpreter) => {
            let runs_it = !call.has(&["-n", "-c", "--check", "--test"]) && !script.contains(' ');
            Vec::from_iter(runs_it.then(|| base_name(script)))
        }
        (script, _) if is_path => vec![script],
        _ => Vec::new(),
    }
}

fn by_name(name: &str) -> Option<Class> {
    let words = words(name);
    let has = |list| words.iter().any(|word| among(list, word));
    let first = words.first().filter(|_| !has(ONLY_ABOUT))?;
    match first.as_str() {
        "deploy" => Some(Deploy),
        "publish" if words.len() == 1 || has("sh npm pypi package packages release image site") => {
            Some(Deploy)
        }
        "release" if name == "release.sh" => Some(Deploy),
        _ if has("deploy release") && has("prod production staging") => Some(Deploy),
        "send" if has("email emails newsletter sms") => Some(Outbound),
        "charge" | "refund" if has("customer customers card cards") => Some(Payment),
        "rotate" | "revoke" if has("key keys secret secrets token tokens credentials") => {
            Some(Secrets)
        }
        _ => None,
    }
}
