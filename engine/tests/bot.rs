//! How the bot behaves, and the line protocol that serves it. Strength is measured by the arena.

use std::collections::{HashMap, HashSet};

use barricade_engine::bot::network::Network;
use barricade_engine::bot::{self, Dice, Effort, Level};
use barricade_engine::{Action, BySeat, Game, Position, Seat, line};

type Player<'a> = &'a dyn Fn(&Game, u64) -> Action;

fn game(actions: &str) -> Game {
    line::replay(actions.split_whitespace()).unwrap()
}

fn level(level: u8) -> impl Fn(&Game, u64) -> Action {
    move |game, seed| bot::best(game, Level::new(level).unwrap(), seed).unwrap()
}

fn play_out(mut game: Game, players: [Player; 2], seed: u64) -> Game {
    while game.position().winner().is_none() {
        assert!(game.actions().len() < 400, "no end: {:?}", game.actions());
        game.play(players[game.position().turn().index()](&game, seed)).unwrap();
    }
    game
}

/// How many of 20 games `one` wins, with each seat in turn.
fn wins(one: Player, other: Player) -> usize {
    let won = |&seed: &u64| {
        let (players, seat) =
            if seed % 2 == 0 { ([one, other], Seat::First) } else { ([other, one], Seat::Second) };
        play_out(Game::default(), players, seed).position().winner() == Some(seat)
    };
    (0..20).filter(won).count()
}

fn wanderer(game: &Game, seed: u64) -> Action {
    let moves: Vec<_> = game.position().pawn_moves().collect();
    Action::Pawn(Dice::new(seed << 16 | game.actions().len() as u64).pick(&moves).unwrap())
}

/// Looks no further than its own action: runs, unless it is behind and a barricade gains steps.
fn beginner(game: &Game, _: u64) -> Action {
    let (position, seat) = (game.position(), game.position().turn());
    let lead =
        |position: &Position| i32::from(position.distance(seat.other())) - i32::from(position.distance(seat));
    let worth = |&action: &Action| match action {
        Action::Pawn(_) => 2 * lead(&position.play_unchecked(action)),
        Action::Barricade(_) if lead(position) < 0 => 2 * lead(&position.play_unchecked(action)) + 1,
        Action::Barricade(_) => i32::MIN,
    };
    position.legal_actions().into_iter().max_by_key(worth).unwrap()
}

#[test]
fn a_beginner_beats_level_1_which_beats_aimless_play() {
    assert!(wins(&beginner, &level(1)) >= 14);
    assert_eq!(wins(&level(1), &wanderer), 20);
}

#[test]
fn the_quick_levels_each_beat_the_one_below() {
    assert!(wins(&level(2), &level(1)) >= 14);
    assert!(wins(&level(3), &level(2)) >= 14);
}

#[test]
fn the_network_beats_the_bare_count_of_steps_and_barricades() {
    let with = |network| {
        move |game: &Game, seed| bot::choose(game, Effort::full(500), network, seed).unwrap().action
    };
    assert!(wins(&with(Network::built_in()), &with(Network::new(&[0; bot::network::BYTES]))) >= 15);
}

#[test]
fn a_seed_repeats_a_game_and_other_seeds_vary_the_opening() {
    let played = |seed| play_out(Game::default(), [&level(3), &level(3)], seed);
    assert_eq!(played(1), played(1));
    let opening = |seed| {
        let mut game = Game::default();
        (0..8).for_each(|_| game.play(level(4)(&game, seed)).unwrap());
        game.actions().to_vec()
    };
    assert!((0..6).map(opening).collect::<HashSet<_>>().len() >= 3);
}

#[test]
fn a_search_keeps_to_its_budget() {
    let choice = bot::choose(&game("e2 e8 e3 e7"), Effort::full(5_000), Network::built_in(), 0).unwrap();
    assert_eq!(choice.searched, 5_000);
}

#[test]
fn every_level_takes_a_win_and_the_searching_ones_stop_a_loss() {
    let about_to_win = "e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8";
    for number in 1..=5 {
        assert_eq!(level(number)(&game(&format!("{about_to_win} a6")), 0).to_string(), "e9");
    }
    for number in 3..=4 {
        assert!(["d8h", "e8h"].contains(&level(number)(&game(about_to_win), 0).to_string().as_str()));
    }
}

#[test]
fn the_bot_ends_a_game_against_someone_who_never_advances() {
    let staller = |game: &Game, _| {
        let seat = game.position().turn();
        let moves = game.position().pawn_moves().map(Action::Pawn);
        moves.max_by_key(|&action| game.position().play_unchecked(action).distance(seat)).unwrap()
    };
    for number in 1..=3 {
        assert_eq!(wins(&level(number), &staller), 20);
    }
}

#[test]
fn an_opponent_without_barricades_is_beaten_by_the_shortest_route() {
    let spent = game("e2 a1h e3 a2h e4 a3h e5 a4h d5 a5h c5 a6h d5 h1h e5 h2h f5 h3h g5 h4h");
    let shuffler =
        |game: &Game, _| Action::Pawn(game.position().pawn_moves().min_by_key(|to| to.file()).unwrap());
    for number in 1..=5 {
        let end = play_out(spent.clone(), [&level(number), &shuffler], 0);
        assert_eq!(end.actions().len() - spent.actions().len(), 7, "level {number}: {:?}", end.actions());
    }
}

/// Whether the seat to move can force a win in at most `actions`, by plain minimax.
fn wins_within(position: &Position, actions: usize, known: &mut HashMap<(Position, usize), bool>) -> bool {
    if let Some(&wins) = known.get(&(*position, actions)) {
        return wins;
    }
    let after =
        |position: Position| position.pawn_moves().map(move |to| position.play_unchecked(Action::Pawn(to)));
    let wins = actions > 0
        && after(*position).any(|next| {
            next.winner().is_some()
                || (actions > 2 && after(next).all(|reply| wins_within(&reply, actions - 2, known)))
        });
    known.insert((*position, actions), wins);
    wins
}

#[test]
fn races_are_won_as_fast_and_lost_as_slowly_as_minimax_allows() {
    let mut dice = Dice::new(5);
    for _ in 0..12 {
        let mut start = Game::default();
        while start.position().barricades_left() != BySeat([0, 0]) {
            start.play(dice.pick(&start.position().legal_actions()).unwrap()).unwrap();
        }
        let end = play_out(start.clone(), [&level(5), &level(5)], 0);
        // From the winner's first turn on, the game must last exactly as long as its fastest forced win.
        let turns = end.turns().enumerate().skip(start.actions().len());
        let (played, (position, _)) =
            { turns }.find(|(_, (at, _))| Some(at.turn()) == end.position().winner()).unwrap();
        let (length, known) = (end.actions().len() - played, &mut HashMap::new());
        assert!(wins_within(&position, length, known) && !wins_within(&position, length - 1, known));
    }
}

#[test]
fn review_finds_the_action_that_threw_the_game_away() {
    let position = *game("e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6").position();
    let review = |address: &str| bot::review(&position, address.parse().ok()).unwrap();
    assert_eq!(review("e7").best.action.to_string(), "e9");
    assert!(review("e7").played < review("e7").best.score);
    assert_eq!(review("e9").played, review("").best.score);
    assert_eq!(bot::review(&position.play("e9".parse().unwrap()).unwrap(), None), None);
}

#[test]
fn each_line_gets_its_answer() {
    let won = "e2 d9 e3 c9 e4 b9 e5 a9 e6 a8 e7 a7 e8 a6 e9";
    assert!(line::answer("legal").starts_with("a1h a1v a2h "));
    assert_eq!(line::answer(&format!("legal {won}")), "");
    assert_eq!(line::answer("perft 0"), "1");
    assert_eq!(line::answer(" PERFT  2 \r"), "16677");
    assert_eq!(line::answer("best 3 seed=9 e2 E8"), level(3)(&game("e2 e8"), 9).to_string());
    assert!(line::answer("best 1").parse::<Action>().is_ok());
    for (line, cause) in [
        ("", "the commands are"),
        ("go", "the commands are"),
        ("perft", "needs a depth"),
        ("perft -1", "needs a depth"),
        ("perft 9", "try a smaller depth"),
        ("best", "1 to 5"),
        ("best 6", "1 to 5"),
        ("best 1 seed=x", "whole number"),
        ("legal e2 zz", "action 2 (\"zz\"): an address is"),
        ("best 1 e3h e3v", "action 2 (\"e3v\"): a barricade may not cross"),
        (&format!("best 1 {won}"), "the game is over"),
    ] {
        let answer = line::answer(line);
        assert!(answer.starts_with("error: ") && answer.contains(cause), "{line}: {answer}");
    }
}
