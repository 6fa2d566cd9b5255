//! The answers about records and from the bot, which are most of the module's weight.

use barricade_engine::Seat;
use barricade_engine::bot::{self, Level, Score};
use barricade_engine::record::{self, RecordError};

use crate::answers::{Answer, game, text};
use crate::json::Json;

pub fn read_record(request: &[u8]) -> Json {
    match record::parse_text(text(request)) {
        Ok(record) => Json::object(&[
            ("ok", Json::plain(&true)),
            ("actions", Json::texts(record.actions)),
            ("note", Json::or_null(record.note.map(|note| Json::text(&note)))),
        ]),
        Err(error) => {
            let (number, text) = match &error {
                RecordError::TooLarge | RecordError::Empty | RecordError::Action { number: 0, .. } => None,
                RecordError::Action { number, text, .. } => Some((Json::plain(number), Json::text(text))),
            }
            .unzip();
            Json::object(&[
                ("ok", Json::plain(&false)),
                ("message", Json::text(&error)),
                ("number", Json::or_null(number)),
                ("text", Json::or_null(text)),
            ])
        }
    }
}

pub fn write_record(request: &[u8]) -> Answer {
    Ok(Json::text(&record::write(game(request)?.actions())))
}

pub fn best(request: &[u8], level: u32, seed: u32) -> Answer {
    let level = Level::new(level.try_into().unwrap_or(0)).map_err(|bad| bad.to_string())?;
    Ok(Json::or_null(bot::best(&game(request)?, level, seed.into()).map(|action| Json::text(&action))))
}

/// Chances are in millionths, which spares the module the code that prints fractions.
pub fn analyse(request: &[u8], index: usize) -> Answer {
    let game = game(request)?;
    let (position, played) = match game.turns().nth(index) {
        Some((position, action)) => (position, Some(action)),
        None if index == game.actions().len() => (*game.position(), None),
        None => return Err(format!("the game has no position {index}")),
    };
    let review = bot::review(&position, played);
    let millionths = |score: Score| (score.chance() * 1e6) as u32;
    let (best, played) =
        review.map_or((0, 0), |review| (millionths(review.best.score), millionths(review.played)));
    Ok(Json::object(&[
        ("evaluation", Json::plain(&if position.turn() == Seat::First { best } else { 1_000_000 - best })),
        ("best", Json::or_null(review.map(|review| Json::text(&review.best.action)))),
        ("loss", Json::plain(&best.saturating_sub(played))),
    ]))
}
