//! The answer to each question, in the shapes that `web/engine/engine.js` declares.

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

pub fn game(request: &[u8]) -> Result<Game, String> {
    line::replay(text(request).split_whitespace())
}

/// Scripts encode their strings as UTF-8.
pub fn text(request: &[u8]) -> &str {
    str::from_utf8(request).unwrap_or_default()
}

fn seat(seat: Seat) -> Json {
    Json::plain(&seat.index())
}
