//! Makes the bot's network from nothing, by self-play. The same arguments give the same weights.
//!
//! `cargo run --release -p barricade-engine --example tune -- ROUNDS engine/src/bot/network.bin`

mod learner;
mod self_play;

use std::process::ExitCode;

use barricade_engine::bot::Dice;
use barricade_engine::bot::network::Network;
use learner::Learner;

const GAMES_PER_ROUND: usize = 400;
/// Older lessons come from weaker play, so only the newest are kept.
const MEMORY: usize = 400_000;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (Some(Ok(rounds)), [_, path]) = (arguments.first().map(|text| text.parse::<u32>()), &arguments[..])
    else {
        eprintln!("usage: tune ROUNDS FILE");
        return ExitCode::FAILURE;
    };
    let mut dice = Dice::new(1);
    let mut learner = Learner::new(&mut dice);
    let mut lessons = Vec::new();
    for round in 1..=rounds {
        let weights = learner.weights();
        let seen = lessons.len();
        // Depth is wasted on a network that knows little, so the search grows with it.
        let positions = (200 + 15 * round).min(600);
        for _ in 0..GAMES_PER_ROUND {
            lessons.extend(self_play::game(Network::new(&weights), positions, &mut dice));
        }
        let (fresh, error) = (lessons.len() - seen, learner.error(&lessons[seen..]));
        lessons.drain(..lessons.len().saturating_sub(MEMORY));
        learner.study(&lessons, &mut dice);
        if let Err(cause) = std::fs::write(path, learner.weights()) {
            eprintln!("cannot write {path}: {cause}");
            return ExitCode::FAILURE;
        }
        println!("round {round}: {fresh} new positions, judged with an error of {error:.4}");
    }
    ExitCode::SUCCESS
}
