//! Stands between the parser and the terminal.
//!
//! Only what is listed here gets through. Titles, links, underline colours and the clipboard do
//! not: the pane shows none of them, and each would let a command grow its memory.

use alacritty_terminal::Term;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, Handler, KeyboardModes, KeyboardModesApplyBehavior,
    LineClearMode, Mode, NamedColor, PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};

use super::history::{self, History};
use super::pending::Pending;
use super::{Ink, QueryReplies, view};

const KITTY_DEPTH: usize = 32;

pub struct FilteredTerm {
    pub term: Term<QueryReplies>,
    pub history: History,
    pub replies: QueryReplies,
    pub inks: [[u8; 3]; 2],
    pending: Pending,
    /// The kitty keyboard flags of the main and the alternate screen. The terminal's own stack
    /// panics when it is full.
    kitty: [Vec<u8>; 2],
}

impl FilteredTerm {
    pub fn new(mut term: Term<QueryReplies>, replies: QueryReplies) -> Self {
        history::trim(term.grid_mut());
        Self {
            term,
            history: History::default(),
            replies,
            inks: [[0xe5; 3], [0; 3]],
            pending: Pending::default(),
            kitty: Default::default(),
        }
    }

    pub fn kitty_flags(&self) -> u8 {
        self.kitty[self.screen()].last().copied().unwrap_or(0)
    }

    fn screen(&self) -> usize {
        self.is_alternate().into()
    }

    pub fn is_alternate(&self) -> bool {
        self.term.mode().contains(TermMode::ALT_SCREEN)
    }

    pub fn flush(&mut self) {
        self.pending.write(&mut self.term, &mut self.history);
    }

    /// Not inlined, so that the parser's loop holds only the usual case.
    #[inline(never)]
    fn print(&mut self, c: char) {
        self.pending.push(c);
        if self.pending.is_full() {
            self.flush();
        }
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $kind:ty),*);)*) => {$(
        fn $name(&mut self, $($argument: $kind),*) {
            self.flush();
            self.term.$name($($argument),*);
            self.history.take_from(self.term.grid_mut());
        }
    )*};
}

impl Handler for FilteredTerm {
    #[inline(always)]
    fn input(&mut self, c: char) {
        match c {
            ' '..='~' if !self.pending.is_full() => self.pending.push(c),
            '\x7f' => {}
            _ => self.print(c),
        }
    }

    fn carriage_return(&mut self) {
        self.print('\r');
    }

    fn linefeed(&mut self) {
        self.print('\n');
    }

    #[inline(always)]
    fn terminal_attribute(&mut self, attribute: Attr) {
        if !matches!(attribute, Attr::UnderlineColor(_)) {
            self.pending.end_run(&self.term);
            self.term.terminal_attribute(attribute);
        }
    }

    fn reset_state(&mut self) {
        self.flush();
        self.kitty = Default::default();
        self.term.reset_state();
        self.history.clear();
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        self.flush();
        if matches!(mode, ClearMode::Saved) && !self.is_alternate() {
            self.history.clear();
        }
        self.term.clear_screen(mode);
        self.history.take_from(self.term.grid_mut());
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, terminator: &str) {
        let usual = match u8::try_from(index) {
            Ok(index) => view::xterm_colour(index),
            _ if index == NamedColor::Background as usize => self.inks[Ink::Background as usize],
            _ => self.inks[Ink::Foreground as usize],
        };
        let colour = self.term.colors()[index].map_or(usual, |Rgb { r, g, b }| [r, g, b]);
        let channels = colour
            .map(|level| format!("{level:02x}{level:02x}"))
            .join("/");
        self.replies
            .push(format!("\x1b]{prefix};rgb:{channels}{terminator}"));
    }

    fn text_area_size_pixels(&mut self) {
        let (height, width) = (self.term.screen_lines() * 16, self.term.columns() * 8);
        self.replies.push(format!("\x1b[4;{height};{width}t"));
    }

    fn report_keyboard_mode(&mut self) {
        self.replies.push(format!("\x1b[?{}u", self.kitty_flags()));
    }

    fn push_keyboard_mode(&mut self, mode: KeyboardModes) {
        let stack = &mut self.kitty[self.screen()];
        if stack.len() == KITTY_DEPTH {
            stack.remove(0);
        }
        stack.push(mode.bits());
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        let stack = &mut self.kitty[self.screen()];
        stack.truncate(stack.len().saturating_sub(count.into()));
    }

    fn set_keyboard_mode(&mut self, mode: KeyboardModes, how: KeyboardModesApplyBehavior) {
        let now = KeyboardModes::from_bits_truncate(self.kitty_flags());
        self.pop_keyboard_modes(1);
        self.push_keyboard_mode(match how {
            KeyboardModesApplyBehavior::Replace => mode,
            KeyboardModesApplyBehavior::Union => now | mode,
            KeyboardModesApplyBehavior::Difference => now - mode,
        });
    }

    forward! {
        backspace();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        decaln();
        delete_chars(count: usize);
        delete_lines(count: usize);
        device_status(query: usize);
        erase_chars(count: usize);
        goto(line: i32, column: usize);
        goto_col(column: usize);
        goto_line(line: i32);
        identify_terminal(kind: Option<char>);
        insert_blank(count: usize);
        insert_blank_lines(count: usize);
        move_backward(count: usize);
        move_backward_tabs(count: u16);
        move_down(count: usize);
        move_down_and_cr(count: usize);
        move_forward(count: usize);
        move_forward_tabs(count: u16);
        move_up(count: usize);
        move_up_and_cr(count: usize);
        newline();
        put_tab(count: u16);
        report_mode(mode: Mode);
        report_private_mode(mode: PrivateMode);
        reset_color(index: usize);
        restore_cursor_position();
        reverse_index();
        save_cursor_position();
        scroll_down(count: usize);
        scroll_up(count: usize);
        set_active_charset(index: CharsetIndex);
        set_color(index: usize, colour: Rgb);
        set_horizontal_tabstop();
        set_mode(mode: Mode);
        set_private_mode(mode: PrivateMode);
        set_scrolling_region(top: usize, bottom: Option<usize>);
        set_tabs(interval: u16);
        text_area_size_chars();
        unset_mode(mode: Mode);
        unset_private_mode(mode: PrivateMode);
    }
}
