//! A job comes back: its result is taken in, and the guards look at the project.

use super::cause::Cause;
use super::job::{Action, Done, Finish, Purpose};
use super::{Phase, Step};
use crate::base::Error;

impl Step<'_> {
    pub(super) fn finished(&mut self, finish: Finish) {
        if !self.state.is_driving() {
            return;
        }
        let state = &mut *self.state;
        let is_start = std::mem::replace(&mut state.phase, Phase::Housekeeping) == Phase::Starting;
        state.file.unexpose();
        state.meter.tick(self.now.timestamp());
        let (mut survey, mut mirrors) = (finish.survey, state.pin.mirrors());
        // Edits of the list are not counted as changes, but a move of it is.
        if std::mem::take(&mut state.list_items.has_moved) {
            mirrors.retain(|path| Some(path) != state.pin.task_list.as_ref());
        }
        if let Ok(survey) = &mut survey {
            survey.changes.retain(|it| !mirrors.contains(&it.path));
        }
        let pending = state.walls.pending.len();

        let (mut checks, mut doubts, mut reapplied) = (None, None, None);
        match finish.done {
            Err(error) => return self.job_failed(error),
            Ok(Done::Nothing) => {}
            Ok(Done::Turn(turn, outcome)) => self.turn_ended(&turn, &outcome, survey.as_ref().ok()),
            Ok(Done::Checks(run, checked)) => checks = Some((*run, checked)),
            Ok(Done::Search(found)) => doubts = Some(found),
            Ok(Done::Reapply(task, conflicts)) => reapplied = Some((task, conflicts)),
            Ok(Done::Restore(Purpose::Tidy, names)) => self.tell_of_tidying(&names),
            Ok(Done::Measure(measured)) => self.measured(measured),
            Ok(Done::Restore(Purpose::PutBack, saved)) => self.tell_of_breach(&saved),
            Ok(Done::Restore(Purpose::Discard, _)) => self.state.guard.discarding = None,
            Ok(Done::Restore(Purpose::TakeBack, _)) => {
                self.state.owed.take_back = None;
                self.state.note_taken_back();
            }
            Ok(Done::Commit(result)) => self.committed(result),
        }
        let survey = match survey {
            Ok(survey) => survey,
            Err(error) => return self.job_failed(error),
        };
        if finish.lost_snapshot {
            self.snapshot_lost();
        }
        if let Some((task, conflicts)) = reapplied {
            self.reapplied(&task, &conflicts, &survey.tree);
        }
        let again = (checks.as_ref()).and_then(|(run, seen)| self.learn_output(run, seen, &survey));
        if let Some(put_back) = self.inspect(&survey, is_start) {
            return self.run(Phase::Housekeeping, Action::Restore(put_back));
        }
        let goes_on =
            self.state.drive.stopping.is_none() && self.state.walls.pending.len() == pending;
        if let Some(found) = doubts.filter(|_| goes_on) {
            self.take_doubts(found, &survey);
        }
        let again = checks
            .filter(|_| goes_on)
            .and_then(|(run, seen)| again.or_else(|| self.checked(run, seen.verdicts)));
        match again {
            Some(run) => self.run_checks(run),
            None => self.proceed(),
        }
    }

    /// A job that put files back may fail for good, so the next drive does not begin with it again.
    fn job_failed(&mut self, error: Error) {
        let state = &mut *self.state;
        state.guard.give_up_restoring();
        let mut account = error.hint.unwrap_or_default();
        if state.owed.take_back.take().is_some() {
            account += "\nThe change that was to be taken back is still there.";
        }
        match state.drive.stopping.take() {
            Some(stop) => self.stop(stop),
            None => self.raise(Cause::Broken(error.message).because(&account)),
        }
    }
}
