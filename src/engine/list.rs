//! Edits to the task list. The person's is what differs from the list as the last turn or check
//! left it, and applies. What differs after a turn or a check is only remembered.

use std::collections::HashMap;
use std::sync::Arc;

use super::queue::is_reordered;
use super::{Phase, Settle, State, Step};
use crate::base::Result;
use crate::base::text::listed;
use crate::task::{Draft, ListItem, Listing, Origin, Place, Plan, SeenItem, Task, Tick};

impl State {
    /// Nothing of the loop's is running.
    pub fn is_at_rest(&self) -> bool {
        !self.is_driving() || matches!(self.phase, Phase::Waiting { .. })
    }

    /// Until a first drive, the plans themselves say how the list read when they were made.
    fn items_as_planned(&self) -> Option<Arc<[SeenItem]>> {
        let item = |task: &Task| {
            let plan = task.plan.as_ref()?;
            Some(SeenItem {
                key: plan.list_item()?,
                task: Some(task.slug.clone()),
                tick: Tick::Open,
                digest: plan.list_digest()?,
                needs: task.needs().map(String::from).collect(),
            })
        };
        let is_new = self.trees.now.is_none() && self.meter.spent.turns == 0;
        is_new.then(|| self.open_tasks().filter_map(item).collect())
    }

    /// Those of the names that are members' slugs.
    fn members_among(&self, names: &[String]) -> Vec<String> {
        let slugs = names.iter().filter(|name| self.task(name).is_some());
        slugs.cloned().collect()
    }

    fn set_needs(&mut self, slug: &str, names: &[String]) {
        let needs = self.members_among(names);
        if let Some(plan) = self.task_mut(slug).and_then(|task| task.plan.as_mut()) {
            *plan = Arc::new(plan.needing(&needs));
        }
    }
}

impl Step<'_> {
    pub(super) fn listed(&mut self, listing: Result<Listing>) {
        let state = &mut *self.state;
        let listing = match listing {
            Ok(listing) => listing,
            Err(error) => {
                let fault = Some(error.message);
                if std::mem::replace(&mut state.list_items.fault, fault.clone()) != fault
                    && state.is_driving()
                {
                    self.warn_of_list_fault();
                }
                return;
            }
        };
        let is_persons = state.is_at_rest() && !state.list_items.exposed;
        state.list_items.exposed &= !state.is_at_rest();
        state.list_items.fault = None;
        let planned = state.items_as_planned();
        let is_first = planned.is_some();
        match planned.or(state.list_items.seen.clone()) {
            Some(before) if is_persons => self.take_list_edit(&before, &listing, is_first),
            Some(before) if !is_first => self.warn_of_deleted_items(&before, &listing),
            _ => {}
        }

        let items = &mut self.state.list_items;
        let opening = crc32fast::hash(listing.opening.as_bytes());
        let before = items.seen_opening.replace(opening);
        if before.is_none() || (is_persons && before != Some(opening)) {
            items.opening = listing.opening;
        }
        items.seen = Some(listing.items.iter().map(|item| item.seen.clone()).collect());
        let is_new =
            |item: &ListItem| item.seen.task.is_none() && !items.declined.contains(&item.seen.key);
        items.new = listing
            .items
            .into_iter()
            .filter(is_new)
            .map(|item| item.draft)
            .collect();
    }

    /// What loopui has just ticked must not be taken for the person's edit.
    pub(super) fn list_written(&mut self, listing: Result<Listing>) {
        self.state.list_items.exposed |= listing.is_ok();
        self.listed(listing);
    }

    pub(super) fn warn_of_list_fault(&mut self) {
        if let Some(fault) = self.state.list_items.fault.clone() {
            self.warn(format!(
                "{fault}; until that is mended, no edit of the list applies"
            ));
        }
    }

    fn warn_of_deleted_items(&mut self, before: &[SeenItem], listing: &Listing) {
        let now = by_task(listing.items.iter().map(|item| (&item.seen, ())));
        let slugs = before.iter().filter_map(|item| item.task.as_ref());
        let gone = slugs.filter(|slug| {
            !now.contains_key(slug) && self.state.task(slug).is_some_and(Task::is_open)
        });
        if let gone @ [_, ..] = &Vec::from_iter(gone.cloned())[..] {
            self.warn(format!(
                "the list lost {} while a turn or check ran, which changes nothing; `loopui task skip` drops a task",
                listed(gone)
            ));
        }
    }

    fn take_list_edit(&mut self, before: &[SeenItem], listing: &Listing, is_first: bool) {
        let old = by_task(before.iter().map(|item| (item, item)));
        let new = by_task(listing.items.iter().map(|item| (&item.seen, item)));
        for task in self.state.tasks.members.clone() {
            let (old, new) = (old.get(&task.slug).copied(), new.get(&task.slug).copied());
            if old != new.map(|item| &item.seen) && !(is_first && old.is_none()) {
                self.take_item_edit(&task, old, new, is_first);
            }
        }
        let slugs = listing
            .items
            .iter()
            .filter_map(|item| item.seen.task.as_ref());
        if is_reordered(
            before.iter().filter_map(|item| item.task.as_ref()),
            slugs.clone(),
        ) {
            let is_open = |slug: &&String| self.state.task(slug).is_some_and(Task::is_open);
            let slugs: Vec<_> = slugs.filter(is_open).cloned().collect();
            self.state.reorder(&slugs);
        }
    }

    fn take_item_edit(
        &mut self,
        task: &Task,
        old: Option<&SeenItem>,
        new: Option<&ListItem>,
        is_first: bool,
    ) {
        let slug = &task.slug;
        // A deleted item counts as left out.
        let was = old.map_or(Tick::LeftOut, |item| item.tick);
        let is = match new.map_or(Tick::LeftOut, |item| item.seen.tick) {
            // The list may have come with a parent ticked above open parts.
            Tick::Above if is_first => Tick::Open,
            tick => tick,
        };
        match (&task.place, was, is) {
            _ if was == is => {}
            (Place::Backlog | Place::Active, _, Tick::LeftOut) => {
                return self.skip(slug, "the person took it off the list");
            }
            (Place::Backlog | Place::Active, _, Tick::Done)
            | (Place::Backlog | Place::Active, Tick::Open, Tick::Above) => {
                return self.take_as_done(slug, "ticked by a person");
            }
            (Place::Sealed { .. }, Tick::Done, Tick::Open | Tick::Above)
            | (Place::Dropped, Tick::LeftOut, Tick::Open) => {
                self.reopen(slug);
                self.person(format!("opened {slug} again in the list"));
            }
            _ => {}
        }
        let is_open = self.state.task(slug).is_some_and(Task::is_open);
        let (Some(new), Some(plan), true) = (new, &task.plan, is_open) else {
            return;
        };
        let digest = old.map(|item| item.digest).or(plan.list_digest());
        if digest.is_some_and(|digest| digest != new.seen.digest) {
            self.correct(task, plan, old, new);
        }
        let needs = |item: &SeenItem| self.state.members_among(&item.needs);
        if old.is_some_and(|old| old.needs != new.seen.needs && needs(old) != needs(&new.seen)) {
            self.state.set_needs(slug, &new.seen.needs);
        }
    }

    /// Plans the task afresh from its item. What a turn took out of that item stays in the plan.
    fn correct(&mut self, task: &Task, plan: &Plan, old: Option<&SeenItem>, new: &ListItem) {
        let planned = plan.list_digest();
        let seen = old.map(|item| item.digest).or(planned).unwrap_or_default();
        let mut draft = new.draft.clone();
        if seen.same_verify(new.seen.digest) {
            draft.verify = task.verify().iter().map(ToString::to_string).collect();
        }
        let (number, tdd) = (plan.number().unwrap_or(0), plan.tdd() == Some(true));
        let compose = |draft: &Draft| Plan::compose(draft, &task.slug, number, Origin::Person, tdd);
        if planned.is_some_and(|planned| !planned.same_words(seen)) {
            let lost = plan.asks_beyond(&compose(&draft));
            if !lost.is_empty() {
                draft.goal += "\n\nBefore a turn changed it, the item also said this. It holds unless the text above says otherwise:\n";
                draft.goal += &lost.join("\n");
            }
        }
        let needs: Vec<_> = task.needs().map(String::from).collect();
        let plan = compose(&draft).needing(&needs);
        self.reopen(&task.slug);
        if let Some(task) = self.state.task_mut(&task.slug) {
            task.plan = Some(Arc::new(plan));
        }
        self.person(format!("corrected {} in the list", task.slug));
    }

    pub(super) fn settle_items(&mut self, settle: Settle) {
        let items = &mut self.state.list_items;
        let new = std::mem::take(&mut items.new);
        if settle == Settle::Discard || new.is_empty() {
            return items
                .declined
                .extend(new.into_iter().filter_map(|item| item.list_item));
        }
        let mut seen = items.seen.as_deref().unwrap_or_default().to_vec();
        self.state.keep_present_order();
        let mut slugs = HashMap::new();
        for draft in &new {
            let slug = self.add_approved(draft);
            slugs.extend(draft.list_item.iter().map(|key| (key, slug.clone())));
        }
        // From the end, so that the item which follows a new one is in its place already.
        let mut next: Option<String> = None;
        for item in seen.iter_mut().rev() {
            let is_new = item.task.is_none();
            item.task = item.task.take().or(slugs.get(&item.key).cloned());
            let Some(task) = item
                .task
                .as_ref()
                .and_then(|slug| self.state.task(slug))
                .filter(|it| it.is_open())
            else {
                continue;
            };
            let (slug, mut needs) = (
                task.slug.clone(),
                Vec::from_iter(task.needs().map(String::from)),
            );
            let had = needs.len();
            for name in &mut item.needs {
                let added = slugs.get(name);
                added.into_iter().for_each(|slug| name.clone_from(slug));
                needs.extend((is_new || added.is_some()).then(|| name.clone()));
            }
            if needs.len() > had {
                self.state.set_needs(&slug, &needs);
            }
            if let Some(next) = next.replace(slug.clone()).filter(|_| is_new) {
                self.state
                    .amend(|terms| put_before(terms.tasks.get_or_insert_default(), &slug, &next));
            }
        }
        self.state.sort_members();
        self.state.list_items.seen = Some(seen.into());
    }

    /// A turn has moved the list, as a plan's last item often asks.
    pub(super) fn list_moved(&mut self, path: String) {
        self.warn(format!("the task list has moved to {path}"));
        self.state
            .amend(|terms| terms.task_list = Some(path.clone()));
        self.state.list_items.has_moved = true;
    }
}

fn by_task<'a, T>(items: impl Iterator<Item = (&'a SeenItem, T)>) -> HashMap<&'a String, T> {
    items
        .filter_map(|(seen, item)| Some((seen.task.as_ref()?, item)))
        .collect()
}

fn put_before(members: &mut Vec<String>, slug: &str, next: &str) {
    members.retain(|it| it != slug);
    let at = members.iter().position(|it| it == next);
    members.insert(at.unwrap_or(members.len()), slug.to_owned());
}
