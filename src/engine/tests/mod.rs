//! Whole drives against a simulated project, with no I/O.

mod doubts;
mod edits;
mod guards;
mod lanes;
mod nights;
mod progress;
mod properties;
mod restarts;
mod rounds;
mod tasks;
mod walls;
mod world;

use world::World;
