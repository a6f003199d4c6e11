//! How a wall comes to stand, and is cleared.

use super::cause::{Cause, Wall};
use super::state::{Judged, Work};
use super::{Fact, State, Step, Stop};
use crate::turn::Usage;

impl State {
    /// `salt` keeps the id apart from those of other loops. A line that is read from the file has
    /// none, since `status` and the supervisor must give it the same id.
    pub(super) fn stand(&mut self, wall: Wall, salt: &str) {
        let walls = &mut self.walls;
        // A halt answers nothing, so the wall that it covers stands again after it.
        let is_halt = matches!(wall.cause, Cause::Halted(_));
        if let Some(old) =
            (walls.standing.take()).filter(|old| is_halt && !old.cause.is_transient())
        {
            walls.queue(old);
        }
        walls.raised = walls.raised.wrapping_add(1);
        let seed = format!("{} {} {} {salt}", self.pin.goal, walls.raised, wall.line);
        let id = format!("w{:06x}", crc32fast::hash(seed.as_bytes()) >> 8);
        self.progress.wall = Some(wall.line.clone());
        walls.standing = Some(Wall { id, ..wall });
    }
}

impl Step<'_> {
    /// Stops the drive at this wall, or at a graver one that is pending.
    pub(super) fn raise(&mut self, wall: impl Into<Wall>) {
        self.state.walls.queue(wall);
        let wall = self.state.walls.pending.remove(0);
        let line = wall.line.clone();
        self.log(Fact::Wall {
            wall: line.to_string(),
        });
        self.state.stand(wall, &self.now.timestamp().to_string());
        self.stop(Stop::Wall(line));
    }

    /// As `raise`, but before a wall that attempts ran into, one turn records what to try next.
    pub(super) fn reach_wall(&mut self, wall: Wall) {
        let drive = &self.state.drive;
        let follows_attempts = wall.cause.is_verdict() || wall.cause == Cause::RoundsSpent(0);
        if follows_attempts
            && drive.judged == Judged::Attempt
            && drive.rules.reflect
            && !drive.reflected
            && self.may_reflect()
        {
            self.state.drive.reflected = true;
            self.state.walls.queue(wall);
            self.begin(Work::Reflect);
        } else {
            self.raise(wall);
        }
    }

    fn may_reflect(&self) -> bool {
        let state = &*self.state;
        let has_subject = state.failed_task().is_some() || !state.failing().is_empty();
        has_subject && state.over_budget(Usage::default()).is_none() && self.free_agent().is_some()
    }

    /// Sets a wall from outside, and ends the turn.
    pub(super) fn halt(&mut self, wall: Wall, salt: &str) {
        let line = wall.line.clone();
        if self.state.is_driving() {
            self.log(Fact::Wall {
                wall: line.to_string(),
            });
        }
        self.state.stand(wall, salt);
        self.cut_short(Stop::Wall(line));
    }

    pub(super) fn clear_wall(&mut self) {
        let state = &mut *self.state;
        state.progress.wall = None;
        match state.walls.standing.take().map(|wall| wall.cause) {
            // With no question answered, the person wants all of them tried again.
            Some(Cause::Parked(asked)) if asked == state.ladder.parked.len() => {
                state.ladder.parked.clear();
            }
            Some(Cause::ForPerson(asked)) if asked.len() == state.ladder.parked.len() => {
                state.ladder.parked.clear();
            }
            Some(Cause::WhichPlans) => state.amend(|terms| {
                terms.tasks.get_or_insert_default();
            }),
            _ => {}
        }
    }
}
