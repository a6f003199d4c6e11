//! The screen as a person meets it: keys in, cells and requests out.

mod commands;
mod keys;
mod loops;
mod overview;
mod review;
mod robustness;
mod scores;
mod views;
mod walls;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{Look, Mode, Request, Response, Scene, Screen};
use crate::base::Env;
use crate::engine::Logged;
use crate::keys::Key;
use crate::pane::Pane;
use crate::report::Query;
use crate::settings::Settings;
use crate::status::{Live, Status};

struct Rig {
    screen: Screen,
    world: World,
    size: (u16, u16),
    asked: Vec<Request>,
}

struct World {
    status: Status,
    live: Live,
    pane: Pane,
    log: Vec<Logged>,
    now: Timestamp,
}

impl World {
    fn scene(&self) -> Scene<'_> {
        Scene {
            status: &self.status,
            live: &self.live,
            pane: &self.pane,
            log: &self.log,
            now: self.now,
        }
    }
}

impl Rig {
    fn new(status: Status) -> Self {
        Self::with(status, Mode::Drive, &Settings::default(), Env::default())
    }

    fn with(status: Status, mode: Mode, settings: &Settings, env: Env) -> Self {
        let look = Look::load(settings, &env.with("TZ", "UTC")).unwrap();
        let live = Live {
            agent: Some("claude".to_owned()),
            talks: true,
            ..Live::default()
        };
        let world = World {
            status,
            live,
            pane: Pane::new(|| {}),
            log: Vec::new(),
            now: loops::minute(41),
        };
        let mut rig = Self {
            screen: Screen::new(look, mode, Vec::new()),
            world,
            size: (80, 24),
            asked: Vec::new(),
        };
        rig.change(|_| {});
        rig
    }

    fn wide(mut self) -> Self {
        self.size = (130, 34);
        self.cells();
        self
    }

    fn change(&mut self, change: impl FnOnce(&mut World)) -> &mut Self {
        change(&mut self.world);
        self.asked.extend(self.screen.refresh(self.world.scene()));
        self.cells();
        self
    }

    fn send(&mut self, event: &Event) -> &mut Self {
        self.asked
            .extend(self.screen.input(event, self.world.scene()));
        self.cells();
        self
    }

    /// Presses keys that are named between spaces.
    fn press(&mut self, names: &str) -> &mut Self {
        for name in names.split(' ') {
            self.send(&Event::Key(Key::parse(name).unwrap().into()));
        }
        self
    }

    fn write(&mut self, words: &str) -> &mut Self {
        for letter in words.chars() {
            self.send(&Event::Key(Key::from(letter).into()));
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.send(&Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }))
    }

    fn click(&mut self, words: &str) -> &mut Self {
        let at = self.find(words);
        self.mouse(MouseEventKind::Down(MouseButton::Left), at)
            .mouse(MouseEventKind::Up(MouseButton::Left), at)
    }

    fn receive(&mut self, response: Response) -> &mut Self {
        self.asked
            .extend(self.screen.receive(response, self.world.scene()));
        self.cells();
        self
    }

    /// Answers a lookup, which the screen must have asked for.
    fn supply(&mut self, query: Query, text: &str) -> &mut Self {
        let asked = |request: &Request| matches!(request, Request::Lookup(it) if *it == query);
        assert!(
            self.asked.iter().any(asked),
            "{query:?} not in {:?}",
            self.asked
        );
        self.asked.retain(|request| !asked(request));
        self.receive(Response::Lookup(query, Ok(text.to_owned())))
    }

    /// The requests since the last call.
    fn asked(&mut self) -> String {
        format!("{:?}", std::mem::take(&mut self.asked))
    }

    fn cells(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        self.screen.draw(&mut buffer, self.world.scene());
        buffer
    }

    fn text(&mut self) -> String {
        let mut text = String::new();
        for row in self.cells().content.chunks(usize::from(self.size.0).max(1)) {
            let (mut line, mut covered) = (String::new(), 0);
            for cell in row {
                if covered == 0 {
                    line.push_str(cell.symbol());
                    covered = cell.symbol().width();
                }
                covered = covered.saturating_sub(1);
            }
            text += line.trim_end();
            text.push('\n');
        }
        text
    }

    fn find(&mut self, words: &str) -> (u16, u16) {
        let text = self.text();
        let found = text
            .lines()
            .zip(0..)
            .find_map(|(line, row)| Some((line[..line.find(words)?].width() as u16, row)));
        found.unwrap_or_else(|| panic!("no {words:?} in\n{text}"))
    }

    fn sees(&mut self, words: &str) -> &mut Self {
        self.find(words);
        self
    }

    /// At the smallest usual size and at a large one.
    fn snapshots(&mut self, name: &str) -> &mut Self {
        for size in [(150, 45), (80, 24)] {
            self.size = size;
            self.snapshot(&format!("{name}-{}x{}", size.0, size.1));
        }
        self
    }

    fn snapshot(&mut self, name: &str) -> &mut Self {
        let text = self.text();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
        self
    }
}
