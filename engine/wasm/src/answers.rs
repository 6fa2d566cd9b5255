//! The answer to each question, in the shapes that `web/engine/engine.js` declares.

use barricade_engine::bot::{self, Level, Score};
use barricade_engine::record::{self, RecordError};
use barricade_engine::{Action, Game, Illegal, Opening, Seat, line};

use crate::json::Json;

pub type Answer = Result<Json, String>;

pub fn position(request: &[u8]) -> Answer {
    let game = game(request)?;
    let position = game.position();
    let barricades =
        game.turns().filter(|(_, action)| matches!(action, Action::Barricade(_))).map(|(before, action)| {
            Json::object(&[("address", Json::text(&action)), ("seat", seat(before.turn()))])
        });
    Ok(Json::object(&[
        ("turn", seat(position.turn())),
        ("winner", Json::or_null(position.winner().map(seat))),
        ("pawns", Json::texts(position.pawns())),
        ("barricades", Json::list(barricades)),
        ("barricadesLeft", Json::list(position.barricades_left().map(|left| Json::plain(&left)))),
        ("legal", Json::texts(position.legal_actions())),
        ("routes", Json::list(Seat::BOTH.map(|seat| Json::texts(position.route(seat))))),
        ("opening", Json::or_null(Opening::of(game.actions()).map(|opening| Json::text(&opening.name())))),
    ]))
}

pub fn distances(request: &[u8]) -> Answer {
    let game = game(request)?;
    let positions = game.turns().map(|(before, _)| before).chain([*game.position()]);
    Ok(Json::list(
        positions.map(|position| Json::list(Seat::BOTH.map(|seat| Json::plain(&position.distance(seat))))),
    ))
}

/// The request is a game, a line break, and the action in question.
pub fn check(request: &[u8]) -> Answer {
    let (actions, action) = text(request).split_once('\n').unwrap_or_default();
    let game = game(actions.as_bytes())?;
    let refusal = |rule: &str, message: Json, cut: Option<Seat>| {
        Json::object(&[
            ("rule", Json::text(&rule)),
            ("message", message),
            ("seat", Json::or_null(cut.map(seat))),
        ])
    };
    Ok(Json::or_null(match action.parse().map(|action| game.position().check(action)) {
        Ok(Ok(())) => None,
        Ok(Err(rule @ Illegal::CutsRoute(cut))) => Some(refusal(rule.code(), Json::text(&rule), Some(cut))),
        Ok(Err(rule)) => Some(refusal(rule.code(), Json::text(&rule), None)),
        Err(bad) => Some(refusal("bad_address", Json::text(&bad), None)),
    }))
}

pub fn openings() -> Json {
    Json::list(Opening::ALL.map(|opening| {
        Json::object(&[("name", Json::text(&opening.name())), ("actions", Json::texts(opening.example()))])
    }))
}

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

fn game(request: &[u8]) -> Result<Game, String> {
    line::replay(text(request).split_whitespace())
}

/// Scripts encode their strings as UTF-8.
fn text(request: &[u8]) -> &str {
    str::from_utf8(request).unwrap_or_default()
}

fn seat(seat: Seat) -> Json {
    Json::plain(&seat.index())
}
