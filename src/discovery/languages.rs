//! Each language's usual commands, for a project whose task runner names none.

use super::Stage::{Build, Lint, Test, Typecheck};
use super::{ProjectFiles, Source, Stage};

pub const SOURCES: &[Source] = &[
    typescript, cargo, python, go, maven, gradle, dotnet, ruby, php,
];

fn typescript(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let tsc = project.shared("node_modules/.bin/tsc")?;
    (stage == Typecheck && project.has("tsconfig.json")).then(|| tsc + " --noEmit")
}

fn cargo(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let manifest = project.read(&["Cargo.toml"])?;
    let all = if manifest.lines().any(|line| line.trim() == "[workspace]") {
        " --workspace"
    } else {
        ""
    };
    Some(match stage {
        Lint if project.can_run("cargo-clippy") => format!("cargo clippy{all} --all-targets"),
        Lint => return None,
        Test => format!("cargo test{all}"),
        Typecheck => format!("cargo check{all}"),
        Build => format!("cargo build{all}"),
    })
}

fn python(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    const MANIFESTS: [&str; 6] = [
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "requirements.txt",
        "requirements-dev.txt",
        "pytest.ini",
    ];
    let loose_tests = project.has_name(|name| name.starts_with("test_") && name.ends_with(".py"));
    if !project.has_any(&MANIFESTS) && !loose_tests {
        return None;
    }
    // A linter that is merely on this machine is not the project's own.
    let adopted = |tool: &str| {
        MANIFESTS.iter().any(|file| project.mentions(file, tool))
            || project.has_name(|name| name.trim_start_matches('.').starts_with(tool))
    };
    let tool = |name: &str, arguments: &str| {
        let program = python_program(project, name).or_else(|| {
            (project.can_run(name) && (stage == Test || adopted(name))).then(|| name.to_owned())
        });
        Some(program? + arguments)
    };
    match stage {
        Lint => tool("ruff", " check .").or_else(|| tool("flake8", &flake8_excludes(project))),
        Test => tool("pytest", "").or_else(|| {
            let python = python_program(project, "python").unwrap_or_else(|| "python3".into());
            let start = match ["tests", "test"].iter().find(|folder| project.has(folder)) {
                Some(folder) if !project.has(&format!("{folder}/__init__.py")) => {
                    format!(" discover -s {folder}")
                }
                None if !loose_tests => return None,
                _ => String::new(),
            };
            Some(format!("{python} -m unittest{start}"))
        }),
        Typecheck => tool("mypy", " .").or_else(|| tool("pyright", "")),
        Build => None,
    }
}

/// Unlike ruff, flake8 reads installed packages unless it is told not to.
fn flake8_excludes(project: &ProjectFiles<'_>) -> String {
    let settings = [".flake8", "setup.cfg", "tox.ini"];
    // The option would take the place of the project's own list.
    let has_own = (settings.iter()).any(|file| {
        project.mentions(file, "extend-exclude") || project.mentions(file, "extend_exclude")
    });
    let is_read = |folder: &&str| {
        project.has(folder) && !settings.iter().any(|file| project.mentions(file, folder))
    };
    let folders: Vec<_> = [".venv", "venv", "node_modules"]
        .into_iter()
        .filter(is_read)
        .collect();
    match has_own || folders.is_empty() {
        true => String::new(),
        false => format!(" --extend-exclude={}", folders.join(",")),
    }
}

/// How to run a program of the project's own environment.
fn python_program(project: &ProjectFiles<'_>, name: &str) -> Option<String> {
    let installed = [".venv", "venv"].map(|venv| format!("{venv}/bin/{name}"));
    installed
        .into_iter()
        .find_map(|path| project.shared(&path))
        .or_else(|| {
            let manager = ["uv", "poetry"].into_iter().find(|manager| {
                let lock = format!("{manager}.lock");
                let locked = name == "python" || project.mentions("pyproject.toml", name);
                project.shared(&lock).is_some() && project.can_run(manager) && locked
            })?;
            Some(format!("{manager} run {name}"))
        })
}

fn go(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let command = match stage {
        Lint => project
            .can_run("golangci-lint")
            .then_some("golangci-lint run"),
        Test => Some("go test ./..."),
        Typecheck => Some("go vet ./..."),
        Build => Some("go build ./..."),
    };
    command.filter(|_| project.has("go.mod")).map(String::from)
}

fn wrapper(project: &ProjectFiles<'_>, script: &str, otherwise: &str) -> String {
    match project.shared(script) {
        Some(own) if own == script => format!("./{own}"),
        found => found.unwrap_or_else(|| otherwise.to_owned()),
    }
}

fn maven(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let program = wrapper(project, "mvnw", "mvn");
    test_or_build(stage, &program, "-B test", "-B package -DskipTests")
        .filter(|_| project.has("pom.xml"))
}

fn gradle(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let program = wrapper(project, "gradlew", "gradle");
    test_or_build(stage, &program, "test", "build -x test").filter(|_| {
        project.has_name(|name| name.ends_with(".gradle") || name.ends_with(".gradle.kts"))
    })
}

fn dotnet(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let endings = [".sln", ".slnx", ".csproj", ".fsproj"];
    test_or_build(stage, "dotnet", "test", "build")
        .filter(|_| project.has_name(|name| endings.iter().any(|ending| name.ends_with(ending))))
}

fn test_or_build(stage: Stage, program: &str, test: &str, build: &str) -> Option<String> {
    match stage {
        Test => Some(format!("{program} {test}")),
        Build => Some(format!("{program} {build}")),
        Lint | Typecheck => None,
    }
}

fn ruby(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let gems = project.read(&["Gemfile"])?;
    let command = match stage {
        Lint if gems.contains("rubocop") => "bundle exec rubocop",
        Test if gems.contains("rspec") || project.has("spec") => "bundle exec rspec",
        Test if project.has("Rakefile") => "bundle exec rake test",
        _ => return None,
    };
    Some(command.into())
}

fn php(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let packages = project.read(&["composer.json"])?;
    let command = match stage {
        Test if packages.contains("pestphp/pest") => "vendor/bin/pest",
        Test => "vendor/bin/phpunit",
        Typecheck if packages.contains("phpstan") => "vendor/bin/phpstan analyse",
        _ => return None,
    };
    Some(command.into())
}
