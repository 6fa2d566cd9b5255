//! Plays two programs that speak the engine's line protocol against each other, and reports the score.
//!
//! `cargo run --release -p barricade-engine --example arena -- GAMES LEVEL 'COMMAND' LEVEL 'COMMAND' [SEED]`

mod program;
mod referee;
mod tally;

use std::process::ExitCode;

use barricade_engine::bot::Dice;
use barricade_engine::{BySeat, Seat, record};
use program::Program;
use tally::Tally;

const USAGE: &str = "usage: arena GAMES LEVEL_A 'COMMAND_A' LEVEL_B 'COMMAND_B' [SEED]
Each opening is played twice with the seats swapped, so GAMES is even. For example:
  arena 100 3 'barricade engine' 2 'barricade engine'";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    run(&arguments).map_or_else(
        |cause| {
            eprintln!("{cause}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &[String]) -> Result<(), String> {
    let [games, level_a, command_a, level_b, command_b, rest @ ..] = arguments else {
        return Err(USAGE.into());
    };
    let games = games.parse::<u32>().ok().filter(|&games| games > 0 && games % 2 == 0).ok_or(USAGE)?;
    let mut dice = Dice::new(match rest {
        [] => 1,
        [seed] => seed.parse().map_err(|_| USAGE)?,
        _ => return Err(USAGE.into()),
    });
    let mut a = Program::start("A", level_a, command_a)?;
    let mut b = Program::start("B", level_b, command_b)?;

    let mut tally = Tally::default();
    for _ in 0..games / 2 {
        let opening = referee::opening(&mut dice);
        for seat in Seat::BOTH {
            let players = BySeat(if seat == Seat::First { [&mut a, &mut b] } else { [&mut b, &mut a] });
            let (game, ending) = referee::play(opening.clone(), players)?;
            tally.add(ending.winner().map(|winner| winner == seat));
            let record = record::write(game.actions());
            println!("{{game {}, A in seat {}: {ending}}} {record}", tally.games(), seat.index());
        }
    }
    println!("{tally}\n{a}\n{b}");
    Ok(())
}
