//! What the person has chosen about the screen, and the context that every part of it works in.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::scene::{Mode, Scene};
use crate::base::{Env, Result};
use crate::engine::Logged;
use crate::keys::Keymap;
use crate::pane::Pane;
use crate::project;
use crate::settings::Settings;
use crate::status::{Live, LoopState, Status};
use crate::theme::Theme;

type Zone = LazyLock<TimeZone, Box<dyn FnOnce() -> TimeZone + Send>>;

/// The theme, the key bindings and the time zone.
pub struct Look {
    theme: Theme,
    keys: Keymap,
    /// Finding it can walk the whole zone database, so it waits until a time shows.
    zone: Zone,
}

impl Look {
    /// Reads the user's theme, if the settings name one. `env` is the client's.
    pub fn load(settings: &Settings, env: &Env) -> Result<Self> {
        let folder = project::config_home(env).map(|home| home.join("themes"));
        let theme = Theme::load(&settings.theme, folder.as_deref())?;
        let name = env.text("TZ").map(str::to_owned);
        let zone = move || {
            name.and_then(|name| TimeZone::get(&name).ok())
                .unwrap_or_else(TimeZone::system)
        };
        Ok(Self {
            theme: env.text("NO_COLOR").map_or(theme, |_| Theme::colourless()),
            keys: Keymap::new(&settings.keys)?,
            zone: LazyLock::new(Box::new(zone)),
        })
    }

    pub(super) fn at<'a>(&'a self, scene: Scene<'a>, mode: Mode) -> Context<'a> {
        Context {
            status: scene.status,
            live: scene.live,
            pane: scene.pane,
            log: scene.log,
            now: scene.now,
            mode,
            theme: &self.theme,
            keys: &self.keys,
            zone: &self.zone,
        }
    }
}

/// A scene and the look together: all that a view or a key reads and does not change.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub status: &'a Status,
    pub live: &'a Live,
    pub pane: &'a Pane,
    pub log: &'a [Logged],
    pub now: Timestamp,
    pub mode: Mode,
    pub theme: &'a Theme,
    pub keys: &'a Keymap,
    zone: &'a Zone,
}

impl Context<'_> {
    pub fn is_driving(&self) -> bool {
        matches!(self.status.state, LoopState::Running | LoopState::Waiting)
    }

    /// A moment on the person's clock, in a `strftime` format.
    pub fn local(&self, at: Timestamp, format: &str) -> String {
        self.zone.to_datetime(at).strftime(format).to_string()
    }
}
