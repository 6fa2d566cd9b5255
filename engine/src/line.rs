//! The line protocol of `barricade engine`: one line in, one line out.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};

use crate::bot::{self, BadLevel};
use crate::{Action, Game, Illegal, record};

/// Deep enough for any race; with barricades in hand each action of depth costs a hundred times more.
const MAX_DEPTH: u8 = 32;
/// The most sequences that `perft` sets out to count: about an hour's work.
const MAX_SEQUENCES: f64 = 5e12;

/// The answer to one line, without a line break. Anything wrong is answered by `error: ` and the cause.
///
/// ```
/// assert_eq!(barricade_engine::line::answer("perft 1 e2 e8"), "132");
/// ```
pub fn answer(line: &str) -> String {
    run(line).unwrap_or_else(|cause| format!("error: {cause}"))
}

fn run(line: &str) -> Result<String, String> {
    let mut words = line.trim_start_matches('\u{feff}').split_whitespace().peekable();
    match words.next().map(str::to_ascii_lowercase).as_deref() {
        Some("legal") => {
            let legal = replay(words)?.position().legal_actions();
            Ok(legal.iter().map(Action::to_string).collect::<Vec<_>>().join(" "))
        }
        Some("perft") => {
            let depth = words.next().and_then(|word| word.parse().ok()).filter(|&depth| depth <= MAX_DEPTH);
            let depth = depth.ok_or_else(|| format!("perft needs a depth from 0 to {MAX_DEPTH}"))?;
            perft(&replay(words)?, depth)
        }
        Some("best") => {
            let level = words.next().unwrap_or_default().parse().map_err(|bad: BadLevel| bad.to_string())?;
            let seed = match words.next_if(|word| word.starts_with("seed=")) {
                Some(word) => {
                    word["seed=".len()..].parse().map_err(|_| "a seed is a whole number, as in seed=7")?
                }
                None => RandomState::new().hash_one(()),
            };
            let action = bot::best(&replay(words)?, level, seed);
            action.map(|action| action.to_string()).ok_or_else(|| Illegal::GameOver.to_string())
        }
        _ => Err("the commands are legal [ACTIONS], perft DEPTH [ACTIONS] and best LEVEL [ACTIONS]".into()),
    }
}

/// Refuses a count that would never come back, judging by how the first two actions branch.
fn perft(game: &Game, depth: u8) -> Result<String, String> {
    let position = game.position();
    if (position.perft(2) as f64).powf(f64::from(depth) / 2.0) > MAX_SEQUENCES {
        return Err(format!(
            "perft {depth} would take hours or more from this position; try a smaller depth"
        ));
    }
    Ok(position.perft(depth).to_string())
}

/// The game that these addresses make, or what is wrong with the first that fails.
///
/// ```
/// use barricade_engine::line;
///
/// assert_eq!(line::replay(["e2", "e8"].into_iter())?.actions().len(), 2);
/// assert!(line::replay(["e2", "e2"].into_iter()).unwrap_err().starts_with("action 2"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replay<'a>(words: impl Iterator<Item = &'a str>) -> Result<Game, String> {
    let mut game = Game::default();
    for word in words {
        let number = game.actions().len() + 1;
        let fault = |cause: &dyn Display| format!("action {number} (\"{}\"): {cause}", record::shown(word));
        game.play(word.parse().map_err(|bad| fault(&bad))?).map_err(|rule| fault(&rule))?;
    }
    Ok(game)
}
