//! The bot: what it may choose from at each level, and the review of an action that was played.

mod dice;
mod evaluation;
mod level;
pub mod network;
mod ordering;
mod race;
mod score;
mod search;
mod survey;
mod table;

pub use dice::Dice;
pub use evaluation::Inputs;
pub use level::{BadLevel, Effort, Level};
pub use score::Score;

use crate::{Action, Game, Position};
use network::Network;
use race::Race;
use search::{Candidate, Search};

/// How many pawn moves that get no nearer the bot allows itself between one barricade and the next.
const PATIENCE: usize = 4;
/// For this many actions, every level chooses freely among those that are about as good as the best.
const OPENING_ACTIONS: usize = 8;
const OPENING_WHIM: u16 = 40;
const REVIEW_POSITIONS: u32 = 40_000;

/// An action, and what the position is worth with it to the seat that plays it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub action: Action,
    pub score: Score,
    /// How many positions were searched.
    pub searched: u32,
}

/// The bot's action, or `None` once the game is won. The same game, level and seed give the same action on
/// every machine.
///
/// ```
/// use barricade_engine::{Game, bot};
///
/// let (mut game, level) = (Game::default(), bot::Level::new(1)?);
/// while let Some(action) = bot::best(&game, level, 7) {
///     game.play(action)?;
/// }
/// assert!(game.position().winner().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn best(game: &Game, level: Level, seed: u64) -> Option<Action> {
    choose(game, level.effort(), Network::built_in(), seed).map(|choice| choice.action)
}

/// [`best`] with any effort and network, for tuning and measuring.
pub fn choose(game: &Game, effort: Effort, network: Network<'_>, seed: u64) -> Option<Choice> {
    let position = game.position();
    if position.winner().is_some() {
        return None;
    }
    if let Some(race) = Race::solve(position) {
        return race.best(position);
    }
    let mut dice = Dice::new(seed ^ table::key(position));
    let opening = game.actions().len() < OPENING_ACTIONS;
    let whim = if opening { effort.whim.max(OPENING_WHIM) } else { effort.whim };
    // A pawn that faces the opponent may have no way forward, and then any pawn move has to do.
    let advances = |action| advances(position, action);
    let must_advance = (effort.plain || dithering(game)) && position.actions().any(advances);
    let mut candidates = Vec::new();
    for action in position.actions() {
        let considered = match action {
            Action::Pawn(_) => !must_advance || advances(action),
            Action::Barricade(_) => {
                (!effort.plain || hinders(position, action)) && dice.below(100) < effort.notices.into()
            }
        };
        if considered {
            candidates.push(Candidate { action, bonus: dice.below(u32::from(whim) + 1) as i32 });
        }
    }
    // Between equal scores the first stands, so a lost game is still played towards the goal.
    if let Some(forward) = candidates.iter().position(|candidate| advances(candidate.action)) {
        candidates.swap(0, forward);
    }
    Search::new(network, effort.positions).run(position, candidates)
}

/// An action that was played, beside the best one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Review {
    pub best: Choice,
    /// What the position is worth with the action played; never above the best.
    pub played: Score,
}

/// Judges a legal action, or only the position if there is none. `None` once the game is won.
///
/// ```
/// use barricade_engine::{bot, line};
///
/// // The first player can win on e9, and steps aside.
/// let game = line::replay("e2 d9 e3 d8 e4 d7 e5 d6 e6 d5 e7 d4 e8 d3".split(' '))?;
/// let review = bot::review(game.position(), Some("f8".parse()?)).unwrap();
/// assert_eq!(review.best.action.to_string(), "e9");
/// assert!(review.played < review.best.score);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn review(position: &Position, played: Option<Action>) -> Option<Review> {
    if position.winner().is_some() {
        return None;
    }
    let (best, score) = if let Some(race) = Race::solve(position) {
        (race.best(position)?, played.map(|action| race.score(position, action)))
    } else {
        let mut search = Search::new(Network::built_in(), REVIEW_POSITIONS);
        let best = search
            .run(position, position.actions().map(|action| Candidate { action, bonus: 0 }).collect())?;
        let other = played.filter(|&action| action != best.action);
        (best, other.map(|action| search.score(position, action)))
    };
    Some(match played.zip(score) {
        Some((action, score)) if score >= best.score => {
            Review { best: Choice { action, score, ..best }, played: score }
        }
        _ => Review { best, played: score.unwrap_or(best.score) },
    })
}

fn advances(position: &Position, action: Action) -> bool {
    let seat = position.turn();
    matches!(action, Action::Pawn(_))
        && position.play_unchecked(action).distance(seat) < position.distance(seat)
}

/// Whether an action adds more to the opponent's route than to one's own.
fn hinders(position: &Position, action: Action) -> bool {
    let seat = position.turn();
    let lead =
        |position: &Position| i32::from(position.distance(seat.other())) - i32::from(position.distance(seat));
    lead(&position.play_unchecked(action)) > lead(position)
}

/// Whether the seat to move has used up its patience. Barricades run out, so this ends every game.
fn dithering(game: &Game) -> bool {
    let since = game.actions().iter().rposition(|action| matches!(action, Action::Barricade(_)));
    let turns = game.turns().skip(since.map_or(0, |index| index + 1));
    let own = turns.filter(|(position, _)| position.turn() == game.position().turn());
    own.filter(|(position, action)| !advances(position, *action)).nth(PATIENCE - 1).is_some()
}
