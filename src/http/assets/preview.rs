//! The title and description that a chat shows for a link to an invitation or a match.

use std::time::Duration;

use actix_web::{FromRequest, HttpRequest};
use barricade_engine::Seat;
use html_escape::encode_quoted_attribute as escape;
use tokio::time::timeout;

use super::file::File;
use crate::{
    cost::{STORE_CALL, kib_of},
    http::{Service, read_permit::ReadPermit},
    matchmaking::Invitations,
    model::{MatchRecord, Name},
    protocol::Refusal,
    settings::Site,
    store::Store,
};

/// A player is waiting for this page too, and must get it whatever the state of the store.
const FOUND_WITHIN: Duration = Duration::from_millis(300);
const START_MARK: &str = "<!-- preview -->";
const END_MARK: &str = "<!-- /preview -->";
const GAME: &str = "Race across the board and wall off your opponent.";

pub struct Preview {
    title: String,
    description: String,
}

impl Preview {
    /// For each section that has previews, words that fit all of its links.
    pub fn general() -> [(&'static str, Self); 2] {
        [("invite", "An invitation to play"), ("match", "A match of Quoridor")]
            .map(|(section, title)| (section, Self { title: title.into(), description: GAME.into() }))
    }

    /// `None` for any other page, and for what cannot be found in time.
    pub async fn find(request: &HttpRequest) -> Option<Self> {
        let found = match request.path().strip_prefix('/')?.split_once('/')? {
            ("invite", id) => timeout(FOUND_WITHIN, invitation(request, id)).await,
            ("match", id) => timeout(FOUND_WITHIN, game(request, id)).await,
            _ => return None,
        };
        found.ok()?.ok()
    }

    /// `None` if the page has no place for it.
    pub fn insert_into(&self, page: &File, site: &Site) -> Option<File> {
        let text = String::from_utf8_lossy(page.content());
        let (before, rest) = text.split_once(START_MARK)?;
        let (_, after) = rest.split_once(END_MARK)?;
        let [title, description, site] = [&self.title, &self.description, &site.name].map(escape);
        let text = format!(
            r#"{before}<title>{title} · {site}</title>
    <meta name="description" content="{description}" />
    <meta property="og:title" content="{title}" />
    <meta property="og:description" content="{description}" />
    <meta property="og:site_name" content="{site}" />
    <meta property="og:type" content="website" />
    <meta name="twitter:card" content="summary" />{after}"#
        );
        Some(page.variant(text.into()))
    }
}

fn shown(name: Option<Name>) -> String {
    name.map_or("Unnamed player".into(), |name| name.to_string())
}

async fn invitation(request: &HttpRequest, id: &str) -> Result<Preview, Refusal> {
    let _permit = ReadPermit::extract(request).await?;
    let (_, _, from) = Service::<Invitations>::of(request)?.find_open(id).await?;
    let title = format!("{} invites you to play", shown(from.name));
    Ok(Preview { title, description: format!("A friendly match of Quoridor. {GAME}") })
}

async fn game(request: &HttpRequest, id: &str) -> Result<Preview, Refusal> {
    let id = id.parse().map_err(|_| Refusal::no_such_match())?;
    let (store, permit) = (Service::<Store>::of(request)?, ReadPermit::extract(request).await?);
    let permit = permit.pay(2 * STORE_CALL).await?;
    let record = store.find_record(id).await?.filter(MatchRecord::has_started);
    let record = record.ok_or_else(Refusal::no_such_match)?;
    let names =
        store.players(record.setup.players()).await?.map(|it| shown(it.and_then(|it| it.shown_name())));
    permit.pay_afterwards(kib_of(record.version()));
    let kind = if record.setup.ranked { "ranked" } else { "friendly" };
    // Chats keep a preview, so it says nothing that a later action or a void would make wrong.
    let offer = if record.finished().is_some() { "Replay" } else { "Watch" };
    Ok(Preview {
        title: format!("{} vs {}", names[Seat::First], names[Seat::Second]),
        description: format!("{offer} this {kind} match of Quoridor, move by move."),
    })
}
