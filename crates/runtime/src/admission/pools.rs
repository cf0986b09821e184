//! Who runs and who waits. It is plain state, with no clock and no I/O.

use std::collections::{HashSet, VecDeque};
use std::num::NonZeroU32;

use errand_net::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Ticket;

/// A guess at how long a task takes, for the estimates of a wait.
const TASK_SECONDS: f64 = 30.0;
/// While this many normal tasks wait, the heavy pool has one slot.
const CROWDED: usize = 3;

/// How many tasks run at once, and how many may wait.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Queue {
    /// Slots in the normal pool. Default 5.
    pub normal: NonZeroU32,
    /// Slots in the heavy pool. Default 3.
    pub heavy: NonZeroU32,
    /// Tasks that may wait for each pool. Default 8.
    pub depth: u32,
    /// A thread that already has this many turns is heavy. Default 8.
    pub heavy_after_turns: u32,
}

impl Default for Queue {
    fn default() -> Self {
        let slots = |count| NonZeroU32::new(count).expect("no default is zero");
        Self { normal: slots(5), heavy: slots(3), depth: 8, heavy_after_turns: 8 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Pool {
    Normal,
    Heavy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    /// It may be over `capacity` for a while, since nothing is stopped when a pool shrinks.
    pub active: usize,
    pub waiting: usize,
    pub capacity: usize,
}

/// A place in a queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub pool: Pool,
    /// From 1.
    pub position: usize,
    pub eta_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pools {
    settings: Queue,
    /// How many tasks the model can serve at once, if that is a limit.
    model_slots: Option<NonZeroU32>,
    lanes: [Lane; 2],
}

#[derive(Default, Serialize, Deserialize)]
struct Lane {
    active: HashSet<Ticket>,
    waiting: VecDeque<Ticket>,
}

impl Pools {
    pub fn new(settings: Queue) -> Self {
        Self { settings, model_slots: None, lanes: Default::default() }
    }

    /// Returns each waiter that has moved, as [`Self::leave`] does.
    pub fn configure(&mut self, settings: Queue, model_slots: Option<NonZeroU32>) -> Vec<(Ticket, Option<Place>)> {
        (self.settings, self.model_slots) = (settings, model_slots);
        self.advance(None)
    }

    /// Two pools would overfill a model that has few slots, and the extra tasks would wait unseen inside its server.
    pub fn pool_for(&self, turns: u32) -> Pool {
        if turns >= self.settings.heavy_after_turns && self.model_slots.is_none() { Pool::Heavy } else { Pool::Normal }
    }

    /// Gives a slot, or else a place in the queue. A refusal changes nothing.
    pub fn join(&mut self, pool: Pool, ticket: Ticket) -> Result<Option<Place>> {
        let PoolStatus { active, waiting, capacity } = self.status(pool);
        if waiting == 0 && active < capacity {
            self.lanes[pool as usize].active.insert(ticket);
            return Ok(None);
        }
        if waiting >= self.settings.depth as usize {
            let seconds = self.place(pool, 0).eta_seconds;
            let message = format!("Too many tasks are waiting. Try again in about {} s.", seconds.ceil());
            let retry_after_ms = Some((seconds * 1000.0).ceil() as u64);
            return Err(Error { retry_after_ms, ..Error::new(ErrorCode::QueueFull, message) });
        }
        self.lanes[pool as usize].waiting.push_back(ticket);
        Ok(Some(self.place(pool, waiting)))
    }

    /// Frees whatever `ticket` holds. Returns each waiter that has moved, with its new place, or none if it has a slot.
    pub fn leave(&mut self, ticket: Ticket) -> Vec<(Ticket, Option<Place>)> {
        self.advance(Some(ticket))
    }

    fn advance(&mut self, leaver: Option<Ticket>) -> Vec<(Ticket, Option<Place>)> {
        let mut moves = Vec::new();
        // Normal first, since its queue sets the heavy pool's size.
        for pool in [Pool::Normal, Pool::Heavy] {
            let capacity = self.status(pool).capacity;
            let Lane { active, waiting } = &mut self.lanes[pool as usize];
            let waiter = leaver.filter(|ticket| !active.remove(ticket));
            let gap = waiter.and_then(|ticket| waiting.iter().position(|it| *it == ticket));
            let mut moved_from = gap.inspect(|gap| _ = waiting.remove(*gap)).unwrap_or(usize::MAX);
            while active.len() < capacity
                && let Some(head) = waiting.pop_front()
            {
                active.insert(head);
                moves.push((head, None));
                moved_from = 0;
            }
            moves.extend(self.waiters(pool).skip(moved_from).map(|(ticket, place)| (ticket, Some(place))));
        }
        moves
    }

    pub fn is_active(&self, ticket: Ticket) -> bool {
        self.lanes.iter().any(|lane| lane.active.contains(&ticket))
    }

    pub fn waiters(&self, pool: Pool) -> impl Iterator<Item = (Ticket, Place)> {
        self.lanes[pool as usize].waiting.iter().enumerate().map(move |(ahead, it)| (*it, self.place(pool, ahead)))
    }

    pub fn status(&self, pool: Pool) -> PoolStatus {
        let capacity = match pool {
            Pool::Normal => self.settings.normal.min(self.model_slots.unwrap_or(NonZeroU32::MAX)).get() as usize,
            Pool::Heavy if self.lanes[Pool::Normal as usize].waiting.len() >= CROWDED => 1,
            Pool::Heavy => self.settings.heavy.get() as usize,
        };
        let Lane { active, waiting } = &self.lanes[pool as usize];
        PoolStatus { active: active.len(), waiting: waiting.len(), capacity }
    }

    fn place(&self, pool: Pool, ahead: usize) -> Place {
        let position = ahead + 1;
        Place { pool, position, eta_seconds: position as f64 * TASK_SECONDS / self.status(pool).capacity as f64 }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    const POOLS: [Pool; 2] = [Pool::Normal, Pool::Heavy];

    /// What each task has been told: its pool, and its position if it waits.
    type Told = BTreeMap<Ticket, (Pool, Option<usize>)>;

    fn running(told: &Told, pool: Pool) -> usize {
        told.values().filter(|it| **it == (pool, None)).count()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_sequence_breaks_capacity_order_or_positions_or_leaks_a_slot(
            (normal, heavy, depth) in (1..5u32, 1..4u32, 0..7u32),
            steps in prop::collection::vec((0..5usize, any::<Index>()), 0..150),
        ) {
            let slots = |count| NonZeroU32::new(count).unwrap();
            let mut pools = Pools::new(Queue { normal: slots(normal), heavy: slots(heavy), depth, ..Queue::default() });
            let mut told = Told::new();
            let drain = vec![(4, steps.first().map(|step| step.1)); steps.len()];
            let steps = steps.into_iter().map(|(action, index)| (action, Some(index))).chain(drain);
            for (ticket, (action, index)) in (0..).zip(steps) {
                let before = told.clone();
                if action < 3 {
                    let pool = POOLS[action / 2];
                    match pools.join(pool, ticket) {
                        Ok(place) => _ = told.insert(ticket, (pool, place.map(|place| place.position))),
                        Err(_) => prop_assert_eq!(pools.status(pool).waiting, depth as usize),
                    }
                } else if !told.is_empty() {
                    let leaver = *told.keys().nth(index.unwrap().index(told.len())).unwrap();
                    told.remove(&leaver);
                    for (moved, place) in pools.leave(leaver) {
                        let position = place.map(|place| place.position);
                        let was = std::mem::replace(&mut told.get_mut(&moved).unwrap().1, position);
                        prop_assert!(position < was, "a task only moves forward, and only a move is told");
                    }
                    prop_assert_eq!(pools.leave(leaver), []);
                }

                let normal_waiting = told.values().filter(|it| it.0 == Pool::Normal && it.1.is_some()).count();
                for (pool, capacity) in POOLS.into_iter().zip([normal, if normal_waiting >= 3 { 1 } else { heavy }]) {
                    let (active, capacity) = (running(&told, pool), capacity as usize);
                    // In the order of arrival: those that run, then 1, 2, 3.
                    let places: Vec<_> = told.values().filter(|it| it.0 == pool).map(|it| it.1).collect();
                    let waiting = places.len() - active;
                    let expected: Vec<_> = vec![None; active].into_iter().chain((1..=waiting).map(Some)).collect();
                    prop_assert_eq!(places, expected);
                    prop_assert_eq!(pools.status(pool), PoolStatus { active, waiting, capacity });
                    prop_assert!(waiting <= depth as usize && (waiting == 0 || active >= capacity));
                    let has_started = told.iter().any(|(id, it)| *it == (pool, None) && before.get(id) != Some(it));
                    prop_assert!(active <= capacity || (pool == Pool::Heavy && !has_started));
                }
            }
            prop_assert_eq!(POOLS.map(|pool| (pools.status(pool).active, pools.status(pool).waiting)), [(0, 0); 2]);
        }
    }
}
