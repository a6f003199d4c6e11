use super::*;
use crate::base::Error;

const EXAMPLE: &str = include_str!("../../.config-example");

fn layered(user: &str, project: &str, flags: &Flags) -> Result<Settings> {
    let sources = Sources {
        user: Some(("config.toml".into(), user.to_owned())),
        project: Some(project.to_owned()),
        ..Sources::default()
    };
    Settings::resolve(&sources, flags)
}

fn read(project: &str) -> Result<Settings> {
    layered("", project, &Flags::default())
}

fn agent_settings(agent: &str, model: Option<&str>) -> AgentSettings {
    AgentSettings {
        agent: Some(AgentRef::Named(agent.to_owned())),
        model: model.map(str::to_owned),
        args: Vec::new(),
    }
}

#[test]
fn a_picked_agent_builds_whatever_the_files_say_and_a_flag_overrides_it() {
    let choice = AgentChoice {
        agent: "codex".into(),
        model: Some("small".into()),
    };
    let sources = Sources {
        project: Some("agent = 'claude'\nmodel = 'big'\nroles.build.agent = 'aider'\nroles.review.agent = 'gemini'".into()),
        choice: Some(Box::new(choice)),
        ..Sources::default()
    };
    let settings = Settings::resolve(&sources, &Flags::default()).unwrap();
    assert_eq!(settings.agent, agent_settings("codex", Some("small")));
    assert_eq!(
        Vec::from_iter(settings.roles),
        [(Role::Review, agent_settings("gemini", None))]
    );
    let flags = Flags {
        agent: Some("aider".into()),
        ..Flags::default()
    };
    assert_eq!(
        Settings::resolve(&sources, &flags).unwrap().agent,
        agent_settings("aider", None)
    );
}

#[test]
fn the_example_shows_the_defaults() {
    let rows = crate::keys::GROUPS.iter().flat_map(|group| group.rows);
    let keys = rows.map(|row| {
        (
            row.name.into(),
            row.keys.split(' ').map(Into::into).collect(),
        )
    });
    let defaults = Settings {
        keys: keys.collect(),
        ..Settings::default()
    };
    assert_eq!(read(EXAMPLE).unwrap(), defaults);
}

#[test]
fn the_example_leaves_no_setting_out() {
    for table in ["", "[notify]", "[fallback]", "[agents.x]", "[roles]"] {
        let error = toml::from_str::<Layer>(&format!("{table}\nx = 1")).err();
        let message = error.unwrap().message().to_owned();
        let known: Vec<_> = message.split('`').skip(3).step_by(2).collect();
        assert!(!known.is_empty(), "{message}");
        for key in known {
            let shown = match table {
                "[roles]" => EXAMPLE.contains(key),
                _ => [format!("{key} = "), format!("[{key}"), format!(".{key}]")]
                    .iter()
                    .any(|form| EXAMPLE.contains(form)),
            };
            assert!(shown, "{table} {key}");
        }
    }
}

#[test]
fn flags_are_over_the_project_and_the_project_over_the_user() {
    let user = "turn_timeout = '1m'\ncheck_timeout = '2m'\nmax_wait = '1h 30m'\n\
                [notify]\ncommand = 'x'\nbell = false\n[keys]\npause = 'x'";
    let project = "turn_timeout = '3m'\ncheck_timeout = '90s'\n\
                   [notify]\ncommand = ''\n[keys]\nhalt = ['y', 'z']";
    let flags = Flags {
        turn_timeout: Some(Duration::from_secs(5)),
        ..Flags::default()
    };
    let settings = layered(user, project, &flags).unwrap();
    let spans = [
        settings.turn_timeout,
        settings.check_timeout,
        settings.max_wait,
    ];
    assert_eq!(spans.map(|span| span.as_secs()), [5, 90, 5400]);
    assert_eq!(
        (settings.notify.command, settings.notify.bell),
        (None, false)
    );
    assert_eq!(settings.keys["pause"], ["x"]);
    assert_eq!(settings.keys["halt"], ["y", "z"]);
}

#[test]
fn a_model_stays_with_the_agent_that_it_was_chosen_for() {
    let user = "agent = 'claude'\nmodel = 'big'\n\
                [roles.reflect]\nmodel = 'small'\n[roles.review]\nagent = 'gemini'";
    let settings = layered(user, "", &Flags::default()).unwrap();
    assert_eq!(
        settings.roles[&Role::Reflect],
        agent_settings("claude", Some("small"))
    );
    assert_eq!(
        settings.roles[&Role::Review],
        agent_settings("gemini", None)
    );

    let settings = layered(user, "agent = 'codex'", &Flags::default()).unwrap();
    assert_eq!(settings.agent, agent_settings("codex", None));
    assert_eq!(Vec::from_iter(settings.roles.into_keys()), [Role::Review]);

    let flags = Flags {
        agent: Some("claude".to_owned()),
        ..Flags::default()
    };
    let settings = layered(user, "", &flags).unwrap();
    assert_eq!(settings.agent, agent_settings("claude", Some("big")));
    assert_eq!(Vec::from_iter(settings.roles.into_keys()), [Role::Reflect]);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"));
    assert_eq!(read(saved.trim_end()), read(EXAMPLE));
}

#[test]
fn a_fault_is_told_with_its_place_and_the_next_step() {
    for (text, cause, next) in [
        (
            "[notify]\ncomand = 'x'",
            "2: unknown key `comand`",
            "`command`?",
        ),
        ("turn-timeout = '1m'", "1: unknown key", "`turn_timeout`?"),
        ("\n[roles.planner]", "2: unknown key `planner`", "`plan`?"),
        (
            "[notify]\ntheme = 'dark'",
            "2: unknown key",
            "above the first",
        ),
        ("agent_cmd = 'x'", "1: unknown key", "[agents.mine]"),
        ("max_wait = 90", "1: max_wait = 90: expected a time", "docs"),
        ("max_wait = '0s'", "more than zero", "docs"),
        ("max_wait = '9999999999y'", "at most a year", "docs"),
        ("[agents.mine]\ncommand = ' '", "2: command", "docs"),
        (
            "```toml\nmouse = true\n```",
            "1: a Markdown code fence",
            "delete",
        ),
        ("pause_at = 101", "from 1 to 100", "docs"),
        ("[keys]\npause = 1", "2: pause = 1: expected a key", "docs"),
        ("\r\ntheme = “dark”", "2: curly quotes", "straight"),
        ("theme\u{a0}= 'dark'", "1: an invisible character", "again"),
        (
            "<<<<<<< HEAD\nmouse = true",
            "1: a merge conflict",
            "resolve",
        ),
        ("theme = dark", "1: ", "name = \"text\""),
    ] {
        let Error { message, hint, .. } = read(text).unwrap_err();
        assert!(message.starts_with(".loopui.toml:"), "{message}");
        assert!(message.contains(cause), "{text}: {message}");
        assert!(hint.as_ref().unwrap().contains(next), "{text}: {hint:?}");
    }
}
