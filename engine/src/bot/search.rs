//! Alpha-beta search, deepened step by step until its budget of positions is spent.

use super::evaluation::Inputs;
use super::network::Network;
use super::ordering::{Experience, PURPOSEFUL};
use super::score::{DECISIVE, WIN};
use super::survey::Surveyor;
use super::table::{self, Bound, Entry, Table};
use super::{Choice, Score, race};
use crate::maze::goal;
use crate::{Action, BySeat, Position};

const MAX_DEPTH: i32 = 40;
/// What a position is taken to lose at most with each action of depth that is not searched.
const MARGIN: i32 = 110;

/// An action open to the root, with points added to its score for variety.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub action: Action,
    pub bonus: i32,
}

/// The scores that are still of interest: above `alpha` and below `beta`.
#[derive(Clone, Copy)]
struct Window {
    alpha: i32,
    beta: i32,
}

impl Window {
    const OPEN: Window = Window { alpha: -WIN - 1, beta: WIN + 1 };

    fn reversed(self) -> Window {
        Window { alpha: -self.beta, beta: -self.alpha }
    }

    fn is_narrow(self) -> bool {
        self.beta - self.alpha == 1
    }
}

pub(super) struct Search<'a> {
    network: Network<'a>,
    table: Table,
    surveyor: Surveyor,
    experience: Experience,
    budget: u32,
    searched: u32,
    /// The depth of the last round that was finished.
    depth: i32,
}

impl<'a> Search<'a> {
    pub fn new(network: Network<'a>, budget: u32) -> Self {
        let (table, surveyor) = (Table::new(budget), Surveyor::new(budget));
        Search { network, table, surveyor, experience: Experience::new(), budget, searched: 0, depth: 0 }
    }

    /// The best of `candidates`, unless there are none.
    pub fn run(&mut self, position: &Position, candidates: Vec<Candidate>) -> Option<Choice> {
        // The first round needs no budget, and puts the candidates in order for the others.
        let mut ranked: Vec<(i32, Candidate)> = Vec::new();
        for candidate in candidates {
            let next = position.play_unchecked(candidate.action);
            let score = -self.visit(&next, candidate.action, 0, 1, Window::OPEN)?;
            let place =
                ranked.partition_point(|&(other, by)| sweetened(other, by) >= sweetened(score, candidate));
            ranked.insert(place, (score, candidate));
        }
        self.depth = 1;
        while self.depth < MAX_DEPTH && ranked.len() > 1 && self.deepen(position, &mut ranked).is_some() {
            self.depth += 1;
        }
        let &(score, best) = ranked.first()?;
        Some(Choice { action: best.action, score: Score(score), searched: self.searched })
    }

    /// The score of one action, searched as deeply as [`Search::run`] got.
    pub fn score(&mut self, position: &Position, action: Action) -> Score {
        self.budget = self.searched + 2 * self.budget;
        let next = position.play_unchecked(action);
        let rounds = (0..self.depth).map_while(|depth| self.visit(&next, action, depth, 1, Window::OPEN));
        Score(-rounds.last().unwrap_or(0))
    }

    /// One round deeper, moving each new best to the front. `None` if the budget ran out on the way.
    fn deepen(&mut self, position: &Position, ranked: &mut [(i32, Candidate)]) -> Option<()> {
        let mut best = Window::OPEN.alpha;
        for index in 0..ranked.len() {
            let candidate = ranked[index].1;
            let alpha = if best.abs() > DECISIVE { best } else { best - candidate.bonus };
            let next = position.play_unchecked(candidate.action);
            let window = Window { alpha, ..Window::OPEN };
            let score = self.try_action(&next, candidate.action, self.depth + 1, 0, window, index)?;
            if score > alpha {
                best = sweetened(score, candidate);
                ranked[index].0 = score;
                ranked[..=index].rotate_right(1);
            }
        }
        Some(())
    }

    /// The score of the action that led to `next`. After the first, an action has to show in a narrow and
    /// shallower search that it deserves a full one.
    fn try_action(
        &mut self,
        next: &Position,
        action: Action,
        depth: i32,
        ply: i32,
        window: Window,
        tried: usize,
    ) -> Option<i32> {
        let mut probe =
            |depth, window: Window| Some(-self.visit(next, action, depth, ply + 1, window.reversed())?);
        if tried == 0 {
            return probe(depth - 1, window);
        }
        let narrow = Window { beta: window.alpha + 1, ..window };
        let reduction = ((tried.ilog2() * (depth * depth).ilog2() + 2) / 6) as i32;
        let reduction = (reduction - i32::from(!window.is_narrow())).clamp(0, (depth - 2).max(0));
        let mut score = probe(depth - 1 - reduction, narrow)?;
        if score > window.alpha && reduction > 0 {
            score = probe(depth - 1, narrow)?;
        }
        if score > window.alpha && !window.is_narrow() {
            score = probe(depth - 1, window)?;
        }
        Some(score)
    }

    /// The score of the position that `last` led to, `ply` actions from the root. `None` once out of budget.
    fn visit(
        &mut self,
        position: &Position,
        last: Action,
        depth: i32,
        ply: i32,
        mut window: Window,
    ) -> Option<i32> {
        if self.searched >= self.budget && self.depth > 0 {
            return None;
        }
        self.searched += 1;
        let seat = position.turn();
        if position.winner().is_some() {
            return Some(ply - WIN);
        }
        if position.pawn_moves().0 & goal(seat) != 0 {
            return Some(WIN - ply - 1);
        }

        let key = table::key(position);
        let known = self.table.get(key, ply);
        if let Some(entry) = known.filter(|entry| i32::from(entry.depth) >= depth) {
            let score = i32::from(entry.score);
            match entry.bound {
                Bound::Exact => return Some(score),
                Bound::AtLeast if score >= window.beta => return Some(score),
                Bound::AtMost if score <= window.alpha => return Some(score),
                _ => {}
            }
        }

        let surveys = self.surveyor.survey(position);
        let runaway = race::runaway(position, &surveys, ply);
        // Near the root a runaway is searched all the same, to find the jump that shortens it.
        if runaway.is_some() && (depth <= 0 || ply > 3) {
            return runaway;
        }
        if runaway.is_none() && (depth <= 0 || (depth <= 5 && window.is_narrow())) {
            let estimate = if position.barricades_left() == BySeat([0, 0]) {
                race::sprint(position)
            } else {
                Inputs::surveyed(position, &surveys).evaluate(self.network)
            };
            if depth <= 0 || (estimate - MARGIN * depth >= window.beta && window.beta > -DECISIVE) {
                return Some(estimate);
            }
        }

        let remembered = known.map(|entry| entry.action);
        let mut queue = self.experience.queue(position, &surveys, remembered, last, depth, ply);
        let closing = position.maze.closing();
        let (mut best, mut bound, mut tried) = (None, Bound::AtMost, 0);
        while let Some((action, rank)) = queue.pop() {
            let enough = if rank < PURPOSEFUL { 4 + 2 * depth * depth } else { 4 + 4 * depth * depth };
            if tried >= enough as usize && best.is_some_and(|(score, _)| score > -DECISIVE) {
                break;
            }
            if let Action::Barricade(barricade) = action
                && closing & barricade.bit() != 0
                && position.shut_in_by(barricade).is_some()
            {
                continue;
            }
            let score =
                self.try_action(&position.play_unchecked(action), action, depth, ply, window, tried)?;
            tried += 1;
            if best.is_none_or(|(best, _)| score > best) {
                best = Some((score, action));
            }
            if score >= window.beta {
                self.experience.reward(seat, action, last, depth, ply);
                bound = Bound::AtLeast;
                break;
            }
            if score > window.alpha {
                (window.alpha, bound) = (score, Bound::Exact);
            } else {
                self.experience.punish(seat, action, depth);
            }
        }
        // The seat to move always has a pawn move, so something was tried.
        let (score, action) = best?;
        let action = remembered.filter(|_| bound == Bound::AtMost).unwrap_or(action);
        self.table.put(key, ply, Entry { action, score: score as i16, depth: depth as i8, bound });
        Some(score)
    }
}

/// A score with the candidate's bonus, which must not blur the count of actions to a win.
fn sweetened(score: i32, candidate: Candidate) -> i32 {
    if score.abs() > DECISIVE { score } else { score + candidate.bonus }
}
