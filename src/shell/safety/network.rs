//! Calls that send something to another machine. Fetching is harmless.

use super::Class::{self, Outbound, Payment};
use super::mentions;
use crate::shell::wrapper::SSH_VALUED;
use crate::shell::{Call, among};

pub const PROGRAMS: &str = "curl wget http https xh ssh scp sftp rsync nc ncat netcat";
const PAYMENT_HOSTS: &str =
    "stripe paypal braintreegateway adyen squareup razorpay coinbase tosspayments";
const REMOTE_NAMES: &str = "prod production staging slack discord teams webhook stripe";
const CURL_VALUED: [&str; 25] = [
    "-X",
    "--request",
    "-H",
    "--header",
    "-d",
    "--data",
    "--data-raw",
    "--data-binary",
    "--data-urlencode",
    "--json",
    "-F",
    "--form",
    "-T",
    "--upload-file",
    "-o",
    "--output",
    "-u",
    "--user",
    "-w",
    "-b",
    "-c",
    "-A",
    "-m",
    "--max-time",
    "--cacert",
];
const SENDING: [&str; 14] = [
    "--data",
    "--data-raw",
    "--data-binary",
    "--data-urlencode",
    "--json",
    "--form",
    "--form-string",
    "--upload-file",
    "--post-data",
    "--post-file",
    "--body-data",
    "--body-file",
    "--mail-rcpt",
    "--raw",
];

pub fn classes(call: &Call) -> Vec<Class> {
    let targets = targets(call);
    let pays = targets
        .iter()
        .any(|target| mentions(host(target), PAYMENT_HOSTS) && !target.contains("sandbox"));
    match () {
        () if targets.is_empty() => Vec::new(),
        () if pays && !call.args().any(|arg| arg.contains("sk_test_")) => vec![Payment, Outbound],
        () => vec![Outbound],
    }
}

/// The other machines that the call sends to.
pub fn targets(call: &Call) -> Vec<&str> {
    let writes = |method: &&str| among("POST PUT PATCH DELETE", &method.to_uppercase());
    let remote_path = |path: &&str| {
        path.split('/')
            .next()
            .is_some_and(|start| start.contains(':'))
    };
    let mut targets = match call.program() {
        program @ ("curl" | "wget") => {
            let method = call.values(&["-X", "--request", "--method"]);
            let grouped =
                call.has(&["-X"]) && method.is_empty() && call.args().any(|arg| writes(&arg));
            let short = program == "curl" && call.has(&["-d", "-F", "-T"]);
            let body = (short || call.has(&SENDING)) && !call.has(&["-G", "--get"]);
            match grouped || method.first().map_or(body, writes) {
                true => addresses(call.operands(&CURL_VALUED)),
                false => Vec::new(),
            }
        }
        "http" | "https" | "xh" => match call.operands(&["-a"]).as_slice() {
            [method, url, ..] if writes(method) => vec![*url],
            [url, items @ ..]
                if *url != "GET"
                    && items
                        .iter()
                        .any(|it| it.contains('=') && !it.contains("==")) =>
            {
                vec![*url]
            }
            _ => Vec::new(),
        },
        "scp" | "rsync" if call.has(&["-n"]) => Vec::new(),
        "scp" | "rsync" => Vec::from_iter(
            call.operands(&["-e", "--exclude"])
                .pop()
                .filter(remote_path),
        ),
        "ssh" | "sftp" if call.has(&["-G"]) || call.args().eq(["-T", "git@github.com"]) => {
            Vec::new()
        }
        "ssh" | "sftp" => Vec::from_iter(call.operands(&SSH_VALUED).first().copied()),
        "nc" | "ncat" | "netcat" if !call.has(&["-z", "-l"]) => {
            Vec::from_iter(call.operands(&["-w", "-q"]).first().copied())
        }
        _ => Vec::new(),
    };
    // A URL in a variable is most often that of a server under test.
    let under_test = |target: &str| {
        among("curl wget http https xh", call.program())
            && host(target).starts_with('$')
            && !mentions(target, REMOTE_NAMES)
    };
    targets.retain(|target| !is_local(target) && !under_test(target));
    targets
}

/// Those of the operands that are URLs; failing that, those that may be.
fn addresses(mut operands: Vec<&str>) -> Vec<&str> {
    let explicit = operands
        .iter()
        .any(|it| it.contains("://") || it.contains("localhost"));
    operands.retain(|it| match explicit {
        true => it.contains("://"),
        false => it.contains(['.', '$']) && !it.contains(['{', ' ']) || it.starts_with('$'),
    });
    operands
}

/// The host in a URL, in `user@host:path` or in an image's name.
pub fn host(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host.split(':').next(),
    }
    .unwrap_or(host)
}

/// This machine, or a service beside it in a container network.
pub fn is_local(address: &str) -> bool {
    let host = host(address);
    host.is_empty()
        || among(
            "localhost 0.0.0.0 ::1 host.docker.internal db postgres mysql redis mongo api app web",
            host,
        )
        || host
            .parse()
            .is_ok_and(|ip: std::net::Ipv4Addr| ip.is_loopback())
        || host.ends_with(".localhost")
        || host.ends_with(".test")
}
