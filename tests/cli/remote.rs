//! The real `gh` against a mock of GitHub, and the real ntfy server, both on loopback.
//! `.ci/remote` installs them and runs these.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::queue::{WORK, queued};
use crate::support::{Running, Scratch, eventually, exit};

fn installed(program: &str) -> PathBuf {
    let folder = std::env::var_os("LOOPUI_TEST_REMOTE").expect("run this with .ci/remote");
    PathBuf::from(folder).join("bin").join(program)
}

const ISSUE: &str = "To see it:\r\n\r\n```py\r\nassert total([1]) == 1\r\n```";

/// Gives the project a remote, and a `gh` whose every request comes to the mock as its proxy.
/// Returns the pull requests that are opened. It refuses one while `$SIDE/down` exists.
fn github(scratch: &mut Scratch) -> Receiver<Value> {
    std::os::unix::fs::symlink(installed("gh"), scratch.side.join("bin/gh")).unwrap();
    scratch.sh(r#"git clone -q --bare . "$SIDE/remote"; git remote add origin "$SIDE/remote""#);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("http://{}", listener.local_addr().unwrap());
    let settings = [
        ("HTTP_PROXY", proxy.as_str()),
        ("HTTPS_PROXY", &proxy),
        ("GH_HOST", "github.localhost"),
        ("GH_REPO", "github.localhost/owner/app"),
        ("GH_TOKEN", "dummy"),
        ("GH_NO_UPDATE_NOTIFIER", "1"),
        ("GH_TELEMETRY", "0"),
    ];
    (scratch.env).extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let (down, (opened, pull_requests)) = (scratch.side.join("down"), mpsc::channel());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = body_of(&stream);
            let asks = |name| {
                request["query"]
                    .as_str()
                    .is_some_and(|it| it.contains(name))
            };
            let answer = if asks("IssueByNumber") && request["variables"]["number"] == 7 {
                let issue = json!({"__typename": "Issue", "title": "Totals are wrong", "body": ISSUE, "url": "http://github.localhost/owner/app/issues/7"});
                json!({"data": {"repository": {"hasIssuesEnabled": true, "issue": issue}}})
            } else if asks("RepositoryInfo") {
                json!({"data": {"repository": {"id": "R", "name": "app", "owner": {"login": "owner"}, "defaultBranchRef": {"name": "main"}}}})
            } else if asks("PullRequestForBranch") {
                json!({"data": {"repository": {"pullRequests": {"nodes": []}}}})
            } else if asks("PullRequestCreate") && !down.exists() {
                let _ = opened.send(request["variables"]["input"].clone());
                json!({"data": {"createPullRequest": {"pullRequest": {"id": "P", "url": "http://github.localhost/owner/app/pull/1"}}}})
            } else {
                json!({"errors": [{"message": "the mock refuses"}]})
            };
            let _ = write!(
                stream,
                "HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{answer}"
            );
        }
    });
    pull_requests
}

fn body_of(stream: &TcpStream) -> Value {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let lengths = head.filter_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
    let length = lengths.last().unwrap_or(0);
    serde_json::from_reader(reader.take(length)).unwrap_or_default()
}

#[test]
#[ignore = "needs gh"]
fn gh_gives_an_issue_whole() {
    let mut scratch = Scratch::new();
    let _mock = github(&mut scratch);
    let new = |number| scratch.loopui(&["new", "--issue", number, "--check", "test -f done"]);
    new("8").exits(1).mentions("the mock refuses");
    new("7").exits(0);
    scratch.role("build", "touch done").run().exits(exit::MET);
    assert_eq!(scratch.status()["goal"], "Totals are wrong");
    assert!(
        scratch
            .prompt("build", 1)
            .contains(&ISSUE.replace('\r', ""))
    );
}

#[test]
#[ignore = "needs gh"]
fn gh_opens_a_pull_request_for_each_loop_also_at_the_second_try() {
    let mut scratch = queued(&["apple"]);
    let opened = github(&mut scratch);
    scratch
        .queue("berry", &["--after", "apple"])
        .role("build", WORK);
    scratch.loopui(&["run", "--all"]).exits(exit::MET);
    scratch.write(scratch.side.join("down"), "");
    let refused = scratch.loopui(&["land", "apple", "--pr", "-m", "First try"]);
    refused.exits(1).mentions("loopui/apple is pushed");
    scratch.sh(r#"rm "$SIDE/down""#);
    scratch
        .loopui(&["land", "berry", "--pr"])
        .exits(0)
        .mentions("/pull/1");

    let opened = Vec::from_iter(opened.try_iter());
    let fields = |it: &Value| json!([it["title"], it["headRefName"], it["baseRefName"]]);
    let expected = json!([
        ["Write apple", "loopui/apple", "main"],
        ["Write berry", "loopui/berry", "loopui/apple"]
    ]);
    assert_eq!(opened.iter().map(fields).collect::<Value>(), expected);
    assert!(opened[0]["body"].as_str().unwrap().contains("Goal met"));
    let pushed = r#"git -C "$SIDE/remote" log --format=%s --name-only main..loopui/berry"#;
    assert_eq!(
        scratch.sh(pushed),
        "Write berry\n\nberry\nWrite apple\n\napple\n"
    );
    assert_eq!(
        scratch.sh("git log --format=%s; git status --porcelain"),
        "start\n"
    );
}

/// The person's side of an ntfy server.
struct Phone {
    address: String,
}

impl Phone {
    /// Points the project at a port that is free, where nothing listens yet.
    fn of(scratch: &Scratch) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = port.local_addr().unwrap().to_string();
        scratch.user_settings(&format!(
            "notify.ntfy = {{ server = 'http://{address}/', topic = 'night' }}"
        ));
        Self { address }
    }

    fn serve(&self, scratch: &Scratch) -> Running {
        let settings = scratch.side.join("server.yml");
        scratch.write(
            &settings,
            format!(
                "listen-http: {}\nvisitor-request-limit-burst: 100000\n",
                self.address
            ),
        );
        let mut server = scratch.command(installed("ntfy").to_str().unwrap());
        let server = server
            .args(["serve", "--config"])
            .arg(settings)
            .stderr(Stdio::null());
        let server = Running(server.spawn().unwrap());
        eventually("ntfy listens", || TcpStream::connect(&self.address).ok());
        server
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder().proxy(None).build().into()
    }

    /// Waits for the notice with this number among those that mention `words`.
    fn notice(&self, words: &str, number: usize) -> Value {
        eventually(words, || {
            let url = format!("http://{}/night/json?poll=1", self.address);
            let text = Self::agent()
                .get(url)
                .call()
                .ok()?
                .body_mut()
                .read_to_string()
                .ok()?;
            let line = text
                .lines()
                .filter(|line| line.contains(words))
                .nth(number - 1)?;
            serde_json::from_str(line).ok()
        })
    }

    fn post(&self, text: &str) {
        let url = format!("http://{}/night-reply", self.address);
        Self::agent().post(url).send(text).unwrap();
    }

    fn press(&self, button: &Value) {
        assert_eq!(
            button["url"],
            format!("http://{}/night-reply", self.address)
        );
        self.post(button["body"].as_str().unwrap());
    }
}

/// Each turn adds one, and a round is never enough.
fn counting_to(goal: u32) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("n", "0\n");
    scratch.contract(&[&format!("`cat n` ≥ {goal}")]).cap(1);
    scratch.role("build", "echo $N >n");
    scratch
}

#[test]
#[ignore = "needs ntfy"]
fn ntfy_takes_a_code_once_and_no_other() {
    let scratch = counting_to(6);
    let phone = Phone::of(&scratch);
    let _server = phone.serve(&scratch);
    scratch.loopui(&["doctor", "--notify"]).exits(0);
    phone.notice("a test", 1);
    scratch.run().exits(exit::CAP);
    let first = phone.notice("actions", 1)["actions"][0].clone();
    assert_eq!(first["label"], "raise the cap to 4");
    phone.press(&first);
    let second = phone.notice("actions", 2)["actions"][0].clone();

    // A used code, three wrong ones, and then one whose wall has given way to another.
    let wall = scratch.status()["wall"]["id"].clone();
    phone.press(&first);
    for wrong in [
        "raise",
        wall.as_str().unwrap(),
        &second["body"].as_str().unwrap()[1..],
    ] {
        phone.post(wrong);
    }
    scratch.loopui(&["resume"]).exits(exit::CAP);
    let third = phone.notice("actions", 3)["actions"][0].clone();
    phone.press(&second);
    phone.press(&first);
    assert_eq!(scratch.status()["cap"], 4);
    phone.press(&third);
    phone.notice("goal met", 1);
    phone.notice("Taken", 2);
    assert_eq!(scratch.status()["cap"], 7);
    assert_eq!(scratch.turns("build").len(), 6);
}

#[test]
#[ignore = "needs ntfy"]
fn ntfy_is_never_offered_a_breach_to_accept_and_the_queue_goes_on() {
    let scratch = queued(&[]);
    let phone = Phone::of(&scratch);
    let _server = phone.serve(&scratch);
    scratch
        .queue("apple", &["--paths", "apple"])
        .queue("berry", &["--after", "apple"]);
    scratch.role("build", &format!("[ $N = 1 ] && touch stray; {WORK}"));
    scratch.loopui(&["run", "--all"]).exits(exit::FORK);
    let buttons = phone.notice("actions", 1)["actions"].clone();
    assert_eq!(buttons.as_array().unwrap().len(), 1);
    assert_eq!(buttons[0]["label"], "take back what is held");
    phone.press(&buttons[0]);
    phone.notice("goal met", 2);
    assert!(scratch.has("../a project-berry/apple") && !scratch.has("../a project-berry/stray"));
}

#[test]
#[ignore = "needs ntfy"]
fn ntfy_that_is_down_harms_nothing_and_gets_the_wall_later() {
    let scratch = counting_to(2);
    let phone = Phone::of(&scratch);
    scratch
        .loopui(&["doctor", "--notify"])
        .mentions("ntfy at http://");
    scratch.run().exits(exit::CAP);
    eventually("the first try has failed", || {
        let log = scratch.sh("find ~ -name ntfy.log -exec cat {} +");
        log.contains("ntfy at").then_some(())
    });
    let _server = phone.serve(&scratch);
    phone.press(&phone.notice("actions", 1)["actions"][0]);
    phone.notice("goal met", 1);
}
