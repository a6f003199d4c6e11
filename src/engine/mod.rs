//! The loop's rules. No I/O and no clock: events and the time go in, effects come out.

mod fact;
mod record;
mod request;

pub use fact::{Fact, Logged};
pub use record::{Finding, FindingState, Question, Regression, TurnRecord};
pub use request::{Amendment, Resume, Settle, Stop};
