//! What a wall means, and what a person can do about it.

mod allowance;
mod offer;
mod story;

pub use allowance::Allowance;
pub use offer::{best_turn, lacks_members, offers, open_decisions, unbound, unsigned};
pub use story::{concerned, entries, shows_something, why};
