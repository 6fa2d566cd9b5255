//! When the waiting seat may nudge or walk away, and when a nudge runs out, as plain functions of the time.
//!
//! Times are milliseconds of play: a clock of the node's that stands still while the store is away.

use std::time::Duration;

use crate::{
    model::TurnAge,
    protocol::{Code, Refusal, Waiting},
    settings::Settings,
};

/// It can be negative, since a turn may have begun before this node did.
pub type PlayTime = i64;

/// After a fault or a drain, the seat to move has at least this share of a time left, in which to come back.
const GRACE_DIVISOR: u64 = 10;

/// The default has both off.
#[derive(Clone, Copy, Debug, Default)]
pub struct TurnRules {
    pub nudge_after_ms: Option<u64>,
    pub walk_away_after_ms: Option<u64>,
    pub answer_ms: u64,
}

impl From<&Settings> for TurnRules {
    fn from(Settings { matches, .. }: &Settings) -> Self {
        let unless_off = |secs: u64| (secs > 0).then_some(secs * 1000);
        Self {
            nudge_after_ms: unless_off(matches.nudge_after_secs),
            walk_away_after_ms: unless_off(matches.walk_away_after_secs),
            answer_ms: matches.abandon_secs * 1000,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TurnTimer {
    began: PlayTime,
    answered: PlayTime,
    nudged: Option<PlayTime>,
    stopped: Option<PlayTime>,
}

fn too_early(message: &'static str, wait_ms: u64) -> Refusal {
    Refusal::new(Code::TooEarly, message).retry_after(Duration::from_millis(wait_ms))
}

impl TurnTimer {
    pub fn start(now: PlayTime) -> Self {
        Self { began: now, answered: now, nudged: None, stopped: None }
    }

    /// Goes on from where an earlier owner had got to.
    pub fn resume(age: TurnAge, since_nudge_ms: Option<u64>, now: PlayTime) -> Self {
        let back = |ms: u64| now.saturating_sub_unsigned(ms);
        let (began, answered) = (back(age.lasted_ms), back(age.since_answer_ms));
        Self { began, answered, nudged: since_nudge_ms.map(back), stopped: None }
    }

    pub fn age(&self, version: u64, now: PlayTime) -> TurnAge {
        TurnAge {
            version,
            lasted_ms: self.since(self.began, now),
            since_answer_ms: self.since(self.answered, now),
        }
    }

    pub fn since_nudge(&self, now: PlayTime) -> Option<u64> {
        self.nudged.map(|at| self.since(at, now))
    }

    fn since(&self, then: PlayTime, now: PlayTime) -> u64 {
        self.stopped.unwrap_or(now).saturating_sub(then).max(0) as u64
    }

    pub fn view(&self, rules: TurnRules, now: PlayTime) -> Waiting {
        let left = |length: u64, from| length.saturating_sub(self.since(from, now));
        Waiting {
            nudge_after_ms: rules.nudge_after_ms,
            walk_away_after_ms: rules.walk_away_after_ms,
            nudge_in_ms: rules.nudge_after_ms.map(|length| left(length, self.answered)),
            walk_away_in_ms: rules.walk_away_after_ms.map(|length| left(length, self.began)),
            forfeit_in_ms: self.nudged.map(|at| left(rules.answer_ms, at)),
        }
    }

    /// When the nudge that is yet to be answered was made, or its countdown last started again.
    pub fn nudged_at(&self) -> Option<PlayTime> {
        self.nudged
    }

    pub fn deadline(&self, rules: TurnRules) -> Option<PlayTime> {
        self.nudged.filter(|_| self.stopped.is_none()).map(|at| at.saturating_add_unsigned(rules.answer_ms))
    }

    pub fn nudge(&mut self, rules: TurnRules, now: PlayTime) -> Result<(), Refusal> {
        let view = self.view(rules, now);
        match view.nudge_after_ms.zip(view.nudge_in_ms) {
            None => return Err(Refusal::new(Code::TooEarly, "Nudges are turned off on this server.")),
            Some((after_ms, _)) if self.nudged.is_some() => {
                return Err(too_early("Your opponent has been asked already.", after_ms));
            }
            Some((_, 0)) => self.nudged = Some(now),
            Some((_, left_ms)) => return Err(too_early("Let your opponent think a little longer.", left_ms)),
        }
        Ok(())
    }

    /// With no nudge to answer it changes nothing, so a repeat is harmless, and a flood puts no nudge off.
    pub fn answer(&mut self, now: PlayTime) {
        if self.nudged.take().is_some() {
            self.answered = self.stopped.unwrap_or(now);
        }
    }

    pub fn check_walk_away(&self, rules: TurnRules, now: PlayTime) -> Result<(), Refusal> {
        match self.view(rules, now).walk_away_in_ms {
            None => Err(Refusal::new(Code::TooEarly, "Walking away is turned off on this server.")),
            Some(0) => Ok(()),
            Some(left_ms) => Err(too_early("This turn has not yet been long enough to walk away.", left_ms)),
        }
    }

    /// No time passes while the service may be what keeps the seat to move away.
    pub fn set_stopped(&mut self, is_stopped: bool, rules: TurnRules, now: PlayTime) {
        if is_stopped {
            self.stopped.get_or_insert(now);
        } else if self.stopped.is_some() {
            *self = Self::resume(self.age(0, now), self.since_nudge(now), now);
            self.allow_for_fault(rules, now);
        }
    }

    /// A drain closes sockets only for a moment, so a nudge's countdown does not start again.
    pub fn allow_for_drain(&mut self, rules: TurnRules, now: PlayTime) {
        let most_spent = rules.answer_ms - rules.answer_ms / GRACE_DIVISOR;
        let earliest = self.stopped.unwrap_or(now).saturating_sub_unsigned(most_spent);
        self.nudged = self.nudged.map(|at| at.max(earliest));
    }

    /// A nudge's countdown starts again. The turn keeps its age, or stalling would outlast every fault, but
    /// the seat to move gets time to come back before it can be walked away from.
    pub fn allow_for_fault(&mut self, rules: TurnRules, now: PlayTime) {
        let at = self.stopped.unwrap_or(now);
        self.nudged = self.nudged.map(|_| at);
        if let Some((length, left @ 1..)) =
            rules.walk_away_after_ms.zip(self.view(rules, now).walk_away_in_ms)
        {
            self.began = self.began.saturating_add_unsigned((length / GRACE_DIVISOR).saturating_sub(left));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULES: TurnRules =
        TurnRules { nudge_after_ms: Some(120), walk_away_after_ms: Some(900), answer_ms: 90 };

    fn wait(outcome: Result<(), Refusal>) -> Option<u128> {
        outcome.err().map(|refusal| refusal.retry_after.unwrap().as_millis())
    }

    fn nudged_at(now: PlayTime) -> TurnTimer {
        let mut timer = TurnTimer::start(0);
        timer.nudge(RULES, now).unwrap();
        timer
    }

    #[test]
    fn a_nudge_waits_its_time_from_the_start_of_the_turn_and_again_from_each_answer() {
        let mut timer = TurnTimer::start(0);
        timer.answer(100);
        assert_eq!([119, 120, 121].map(|now| wait(timer.nudge(RULES, now))), [Some(1), None, Some(120)]);
        assert_eq!(timer.deadline(RULES), Some(210));
        timer.answer(200);
        assert_eq!((timer.deadline(RULES), wait(timer.nudge(RULES, 300))), (None, Some(20)));
    }

    #[test]
    fn an_answer_does_not_put_off_walking_away() {
        let mut timer = nudged_at(800);
        timer.answer(850);
        assert_eq!([899, 900].map(|now| wait(timer.check_walk_away(RULES, now))), [Some(1), None]);
    }

    #[test]
    fn what_is_turned_off_is_refused_with_no_time_to_wait() {
        let (mut timer, off) = (TurnTimer::start(0), TurnRules::default());
        for refusal in [timer.nudge(off, 9999), timer.check_walk_away(off, 9999)].map(Result::unwrap_err) {
            assert_eq!((refusal.code, refusal.retry_after), (Code::TooEarly, None));
        }
    }

    #[test]
    fn another_owner_goes_on_with_the_same_times_whatever_its_clock() {
        let timer = nudged_at(150);
        assert_eq!(
            TurnTimer::resume(timer.age(0, 170), timer.since_nudge(170), 5).view(RULES, 15),
            timer.view(RULES, 180)
        );
    }

    #[test]
    fn a_fault_restarts_a_nudge_and_leaves_a_tenth_of_a_time_that_had_not_run_out() {
        let left = [200, 899, 900].map(|now| {
            let mut timer = nudged_at(150);
            timer.allow_for_fault(RULES, now);
            let view = timer.view(RULES, now);
            (view.forfeit_in_ms.unwrap(), view.walk_away_in_ms.unwrap())
        });
        assert_eq!(left, [(90, 700), (90, 90), (90, 0)]);
    }

    #[test]
    fn no_time_passes_while_it_is_stopped() {
        let mut timer = nudged_at(150);
        timer.set_stopped(true, RULES, 200);
        assert_eq!((timer.deadline(RULES), wait(timer.check_walk_away(RULES, 5000))), (None, Some(700)));
        timer.set_stopped(false, RULES, 5000);
        assert_eq!(
            (timer.deadline(RULES), wait(timer.check_walk_away(RULES, 5000))),
            (Some(5090), Some(700))
        );
    }
}
