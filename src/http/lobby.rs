//! What the home page shows of the service.

use std::time::{Duration, Instant};

use actix_web::{HttpRequest, HttpResponse, get};
use futures_util::future::try_join_all;
use serde::Serialize;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use super::{Service, settings};
use crate::{
    matches::MatchReader,
    protocol::{MatchView, Refusal},
    settings::Matchmaking,
    store::Store,
};

const SHOWN: usize = 6;
const FRESH: Duration = Duration::from_secs(2);

/// However many people have the page open, the store is read once.
#[derive(Default)]
pub struct Cache(Mutex<Option<(Instant, Lobby)>>);

#[derive(Serialize, ToSchema)]
pub struct Lobby {
    playing: u64,
    searching: u64,
    /// The highest-rated live matches.
    matches: Vec<MatchView>,
    window: Window,
}

/// A ticket's Elo window, and what it gains each second.
#[derive(Serialize, ToSchema)]
pub struct Window {
    start: u32,
    per_sec: u32,
}

/// How many are playing and searching, and matches to watch. Up to 2 s old.
#[utoipa::path(responses((status = 200, description = "The lobby.", body = Lobby)))]
#[get("/api/v1/lobby")]
pub async fn lobby(
    store: Service<Store>,
    reader: Service<MatchReader>,
    request: HttpRequest,
) -> Result<HttpResponse, Refusal> {
    let cache: &Cache = request.app_data().expect("the public listener is given the cache");
    let mut cached = cache.0.lock().await;
    let (_, current) = match &*cached {
        Some(fresh @ (at, _)) if at.elapsed() < FRESH => fresh,
        _ => cached.insert((Instant::now(), read(&store, &reader, &settings(&request).matchmaking).await?)),
    };
    Ok(HttpResponse::Ok().json(current))
}

async fn read(store: &Store, reader: &MatchReader, matchmaking: &Matchmaking) -> Result<Lobby, Refusal> {
    // Some entries of the index are just forming, or just over.
    let (live, depths, best) =
        tokio::try_join!(store.live_count(), store.queue_depths(), store.showcase(2 * SHOWN))?;
    let found = try_join_all(best.into_iter().map(|id| reader.find(id))).await?;
    let views = found.iter().flatten().map(|state| reader.view(state));
    Ok(Lobby {
        playing: 2 * live,
        searching: depths.iter().sum(),
        matches: views.filter(|view| view.result.is_none()).take(SHOWN).collect(),
        window: Window { start: matchmaking.window, per_sec: matchmaking.window_per_sec },
    })
}
