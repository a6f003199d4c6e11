//! The one table behind dispatch, the footer, the help, `[keys]` and the docs.

use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Run,
    Pause,
    Halt,
    Note,
    RunChecks,
    Edit,
    Diff,
    Undo,
    Talk,
    PickAgent,
    NewLoop,
    Overview,
    Land,
    RunQueue,
    Abandon,
    Raise,
    Widen,
    Answer,
    Bind,
    SignOff,
    Allow,
    Accept,
    Discard,
    Best,
    Task(TaskAction),
    Show(View),
    NextView,
    PreviousView,
    Open,
    Zoom,
    Scrollback,
    DetailDown,
    DetailUp,
    Agent,
    Move(Motion),
    Search,
    Back,
    Help,
    Suspend,
    Quit,
    Left,
    Right,
    NextMatch,
    PreviousMatch,
    Select,
    Copy,
    Review(ReviewAction),
    Form(FormAction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewAction {
    /// Goes this many files on.
    File(isize),
    Hunk(isize),
    TakeBack,
    Comment,
    Send,
    Checks,
    Land,
    Zoom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskAction {
    Add,
    Skip,
    Retry,
    /// Moves the selected task this many places on.
    Move(isize),
    Edit,
}

/// Each page of the form offers some of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormAction {
    Next,
    Back,
    /// Goes to the field this many places on.
    Focus(isize),
    Toggle,
    Add,
    Edit,
    Delete,
    /// Moves the selected task this many places on.
    Reorder(isize),
    Try,
    Judge,
    Tighten,
    HoldOut,
    Yes,
    Undo,
    Skip,
    AskAgain,
    Worktree,
    After,
    Sandbox,
    Agent,
    StartOver,
}

/// What the main area shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum View {
    #[default]
    Agent,
    Checks,
    Ledger,
    Tension,
    Wall,
    Tasks,
    Timeline,
    Log,
    Findings,
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Down,
    Up,
    PageDown,
    PageUp,
    Top,
    Bottom,
}

/// Where keys are read. One key may do different things in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Main,
    /// An opened text, or the pane's history.
    Reading,
    Review,
    Form,
}

pub struct Group {
    pub title: &'static str,
    pub layers: &'static [Layer],
    pub rows: &'static [Row],
}

pub struct Row {
    pub action: Action,
    /// Its name under `[keys]`.
    pub name: &'static str,
    /// The default keys, between spaces.
    pub keys: &'static str,
    pub help: &'static str,
    /// A default key gives way where the settings use it for another action.
    pub gives_way: bool,
}

const fn row(action: Action, name: &'static str, keys: &'static str, help: &'static str) -> Row {
    Row {
        action,
        name,
        keys,
        help,
        gives_way: false,
    }
}

/// For an action added after release 1, whose keys a person may have been using for others.
const fn later(action: Action, name: &'static str, keys: &'static str, help: &'static str) -> Row {
    Row {
        gives_way: true,
        ..row(action, name, keys, help)
    }
}

#[rustfmt::skip]
pub const GROUPS: &[Group] = &[
    Group { title: "The loop", layers: &[Layer::Main], rows: &[
        row(Action::Run,       "run",        "r", "Start, resume, or retry now during a wait"),
        row(Action::Pause,     "pause",      "p", "Pause after this turn"),
        row(Action::Halt,      "halt",       "h", "End the turn now and set a wall"),
        row(Action::Note,      "note",       "n", "Leave a note for the agent's next turn"),
        row(Action::RunChecks, "run-checks", "c", "Run the checks now"),
        row(Action::Edit,      "edit",       "e", "Open the contract in $EDITOR"),
        row(Action::Diff,      "diff",       "d", "Review the loop's changes, or show the selected turn's"),
        row(Action::Undo,      "undo",       "u", "Take back the last change, or from the selected turn on"),
        row(Action::Talk,      "talk",       "t", "Talk to the agent, outside the loop"),
        later(Action::PickAgent, "pick-agent", "m", "Change the agent and the model, from the next turn"),
        row(Action::NewLoop,   "new-loop",   "N", "Begin a new loop"),
    ] },
    Group { title: "Many loops", layers: &[Layer::Main], rows: &[
        later(Action::Overview, "all-loops", "A", "Show all loops"),
        later(Action::Land,     "land",      "L", "Land the finished loop"),
        later(Action::RunQueue, "run-queue", "Q", "Among all loops: run the queue, now or later"),
        later(Action::Abandon,  "abandon",   "D", "Among all loops: abandon the selected one"),
    ] },
    Group { title: "At a wall", layers: &[Layer::Main], rows: &[
        row(Action::Raise,   "raise",    "+", "Raise the cap, or the budget that ran out"),
        row(Action::Widen,   "widen",    "w", "Widen the scope"),
        row(Action::Answer,  "answer",   "a", "Answer the question, or record a decision"),
        row(Action::Bind,    "bind",     "b", "Edit a check, or bind the unbound ones"),
        row(Action::SignOff, "sign-off", "s", "Sign off a check or a task that a person judges"),
        row(Action::Allow,   "allow",    "!", "Allow the one always-halt action"),
        row(Action::Accept,  "accept",   "y", "Accept what is held"),
        row(Action::Discard, "discard",  "x", "Discard what is held"),
        row(Action::Best,    "best",     "B", "Go back to the turn with the most checks green"),
    ] },
    Group { title: "Tasks", layers: &[Layer::Main], rows: &[
        later(Action::Task(TaskAction::Add),      "task-add",   "i",            "Add a task"),
        later(Action::Task(TaskAction::Skip),     "task-skip",  "S",            "Skip the selected task"),
        later(Action::Task(TaskAction::Retry),    "task-retry", "R",            "Have it built again"),
        later(Action::Task(TaskAction::Move(-1)), "task-up",    "< shift-up",   "Run it earlier"),
        later(Action::Task(TaskAction::Move(1)),  "task-down",  "> shift-down", "Run it later"),
        later(Action::Task(TaskAction::Edit),     "task-edit",  "E",            "Open its plan in $EDITOR"),
    ] },
    Group { title: "Views", layers: &[Layer::Main], rows: &[
        row(Action::Show(View::Agent),    "show-agent",    "1",         "The agent's pane"),
        row(Action::Show(View::Checks),   "show-checks",   "2",         "Checks"),
        row(Action::Show(View::Ledger),   "show-ledger",   "3",         "Ledger"),
        row(Action::Show(View::Tension),  "show-tension",  "4",         "Tension"),
        row(Action::Show(View::Wall),     "show-wall",     "5",         "Wall"),
        row(Action::Show(View::Tasks),    "show-tasks",    "6",         "Tasks"),
        row(Action::Show(View::Timeline), "show-timeline", "7",         "Timeline of turns"),
        row(Action::Show(View::Log),      "show-log",      "8",         "Log"),
        row(Action::Show(View::Findings), "show-findings", "9",         "Review and polish findings"),
        row(Action::Show(View::Report),   "show-report",   "0",         "Report"),
        row(Action::NextView,             "next-view",     "tab",       "Next view"),
        row(Action::PreviousView,         "previous-view", "shift-tab", "Previous view"),
        row(Action::Open,                 "open",          "enter",     "Type to the agent, or open what is selected"),
        row(Action::Zoom,                 "zoom",          "z",         "Give the view the whole screen, or give it back"),
        row(Action::Scrollback,           "scrollback",    "v",         "Select and copy from the pane's history"),
        row(Action::DetailDown,           "detail-down",   "J",         "Scroll the details down"),
        row(Action::DetailUp,             "detail-up",     "K",         "Scroll the details up"),
    ] },
    Group { title: "Everywhere", layers: &[Layer::Main, Layer::Reading, Layer::Review], rows: &[
        row(Action::Agent,                  "agent",     "ctrl-]",          "Leave the agent's pane, or enter it"),
        row(Action::Move(Motion::Down),     "down",      "j down",          "Down"),
        row(Action::Move(Motion::Up),       "up",        "k up",            "Up"),
        row(Action::Move(Motion::PageDown), "page-down", "pagedown ctrl-d", "A page down"),
        row(Action::Move(Motion::PageUp),   "page-up",   "pageup ctrl-u",   "A page up"),
        row(Action::Move(Motion::Top),      "top",       "g home",          "To the top"),
        row(Action::Move(Motion::Bottom),   "bottom",    "G end",           "To the bottom"),
        row(Action::Search,                 "search",    "/",               "Search"),
        row(Action::Back,                   "back",      "esc",             "Go back"),
        row(Action::Help,                   "help",      "?",               "Show the keys"),
        row(Action::Suspend,                "suspend",   "ctrl-z",          "Suspend the screen; the loop goes on"),
        row(Action::Quit,                   "quit",      "q ctrl-c",        "Close the text, or leave loopui"),
    ] },
    Group { title: "In a text or the pane's history", layers: &[Layer::Reading], rows: &[
        row(Action::Left,          "left",           "h left shift-tab", "Previous tab, or cursor left"),
        row(Action::Right,         "right",          "l right tab",      "Next tab, or cursor right"),
        row(Action::Select,        "select",         "v space",          "Begin a selection in the pane"),
    ] },
    Group { title: "In a text, the history or the review", layers: &[Layer::Reading, Layer::Review], rows: &[
        row(Action::NextMatch,     "next-match",     "n",                "Next match"),
        row(Action::PreviousMatch, "previous-match", "N",                "Previous match"),
        row(Action::Copy,          "copy",           "y",                "Copy the text, the selection or the line"),
    ] },
    Group { title: "In the review", layers: &[Layer::Review], rows: &[
        later(Action::Review(ReviewAction::File(1)),  "review-next-file",     "tab J l right",      "Next file"),
        later(Action::Review(ReviewAction::File(-1)), "review-previous-file", "shift-tab K h left", "Previous file"),
        later(Action::Review(ReviewAction::Hunk(1)),  "review-next-hunk",     "] space",            "Next hunk"),
        later(Action::Review(ReviewAction::Hunk(-1)), "review-previous-hunk", "[",                  "Previous hunk"),
        later(Action::Review(ReviewAction::TakeBack), "review-take-back",     "u",                  "Take back the file"),
        later(Action::Review(ReviewAction::Comment),  "review-comment",       "a enter",            "Comment on the line, or change the comment"),
        later(Action::Review(ReviewAction::Send),     "review-send",          "r",                  "Make each comment a task for the agent"),
        later(Action::Review(ReviewAction::Checks),   "review-checks",        "c",                  "Run the checks again"),
        later(Action::Review(ReviewAction::Land),     "review-land",          "L",                  "Land the loop"),
        later(Action::Review(ReviewAction::Zoom),     "review-zoom",          "z",                  "Hide the list, or show it"),
    ] },
    Group { title: "In the form", layers: &[Layer::Form], rows: &[
        row(Action::Form(FormAction::Next),        "form-next",           "enter",     "Next page, or keep what was typed"),
        row(Action::Form(FormAction::Back),        "form-back",           "esc",       "Previous page, or cancel"),
        row(Action::Form(FormAction::Focus(1)),    "form-next-field",     "tab",       "Next field"),
        row(Action::Form(FormAction::Focus(-1)),   "form-previous-field", "shift-tab", "Previous field"),
        row(Action::Form(FormAction::Toggle),      "form-toggle",         "space",     "Take the check in, or leave it out"),
        row(Action::Form(FormAction::Add),         "form-add",            "a",         "Add a check or a task"),
        row(Action::Form(FormAction::Edit),        "form-edit",           "e",         "Edit what is selected"),
        row(Action::Form(FormAction::Delete),      "form-delete",         "d",         "Delete the task"),
        row(Action::Form(FormAction::Reorder(1)),  "form-move-down",      "J",         "Move the task down"),
        row(Action::Form(FormAction::Reorder(-1)), "form-move-up",        "K",         "Move the task up"),
        row(Action::Form(FormAction::Try),         "form-try",            "t ctrl-t",  "Run the check"),
        row(Action::Form(FormAction::Judge),       "form-judge",          "p ctrl-p",  "Have a person judge the check"),
        row(Action::Form(FormAction::Tighten),     "form-tighten",        "+",         "Tighten a flaky or empty check"),
        later(Action::Form(FormAction::HoldOut),   "form-hold-out",       "h",         "Add held-out tests"),
        row(Action::Form(FormAction::Yes),         "form-yes",            "y",         "Accept what the page offers"),
        row(Action::Form(FormAction::Undo),        "form-undo",           "u",         "Take back an accepted rewrite"),
        row(Action::Form(FormAction::Skip),        "form-skip",           "s",         "Skip the agent's turn, or stop the checks"),
        row(Action::Form(FormAction::AskAgain),    "form-ask-again",      "r",         "Ask the agent again"),
        row(Action::Form(FormAction::Worktree),    "form-worktree",       "w",         "Work here, in a worktree, or in the queue"),
        later(Action::Form(FormAction::After),     "form-after",          "b",         "Build on another loop's result"),
        later(Action::Form(FormAction::Sandbox),   "form-sandbox",        "x",         "Try the sandbox, or go without"),
        later(Action::Form(FormAction::Agent),     "form-agent",          "m ctrl-o",  "Pick the agent and the model"),
        row(Action::Form(FormAction::StartOver),   "form-start-over",     "ctrl-n",    "Throw the draft away"),
    ] },
];

impl From<ReviewAction> for Action {
    fn from(action: ReviewAction) -> Self {
        Self::Review(action)
    }
}

impl From<FormAction> for Action {
    fn from(action: FormAction) -> Self {
        Self::Form(action)
    }
}

impl View {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Motion {
    /// How many rows it goes down, where `page` of them show.
    pub fn rows(self, page: u16) -> isize {
        let page = page.saturating_sub(1).max(1) as isize;
        match self {
            Self::Down => 1,
            Self::Up => -1,
            Self::PageDown => page,
            Self::PageUp => -page,
            Self::Top => -isize::MAX,
            Self::Bottom => isize::MAX,
        }
    }
}
