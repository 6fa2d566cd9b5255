//! What the home page shows of the service.

use std::time::{Duration, Instant};

use actix_web::{HttpRequest, HttpResponse, get, http::header::ContentType, web::Bytes};
use futures_util::future::try_join_all;
use serde::Serialize;
use tokio::{sync::Mutex, time::sleep};
use utoipa::ToSchema;

use super::{Service, caller::network, costs::Costs, settings};
use crate::{
    matches::MatchReader,
    protocol::{MatchView, Refusal},
    settings::Matchmaking,
    store::Store,
};

const SHOWN: usize = 6;
const FRESH: Duration = Duration::from_secs(2);
/// A lobby of ordinary matches is smaller than this, and costs nothing.
const FREE_KIB: u64 = 16;

/// However many people have the page open, the store is read once, and the answer encoded once.
#[derive(Default)]
pub struct Cache(Mutex<Option<(Instant, Result<Bytes, Refusal>)>>);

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
    let (asked_at, mut cached) = (Instant::now(), cache.0.lock().await);
    let json = match &*cached {
        Some((at, Ok(json))) if at.elapsed() < FRESH => json.clone(),
        // Those who waited for a read share its failure, or each would wait out a timeout in turn.
        Some((at, Err(refusal))) if *at > asked_at => return Err(refusal.clone()),
        _ => {
            let current = read(&store, &reader, &settings(&request).matchmaking).await;
            let encode = |current| serde_json::to_vec(&current).expect("a lobby has only string keys").into();
            cached.insert((Instant::now(), current.map(encode))).1.clone()?
        }
    };
    drop(cached);
    let units = (json.len() as u64 / 1024).saturating_sub(FREE_KIB);
    if units > 0 {
        let (costs, from) = (Costs::of(&request), network(&request));
        costs.admit(from)?;
        sleep(costs.reserve(from, units)?.unwrap_or_default()).await;
    }
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(json))
}

async fn read(store: &Store, reader: &MatchReader, matchmaking: &Matchmaking) -> Result<Lobby, Refusal> {
    // Some entries of the index are just forming, or just over.
    let (live, depths, best) =
        tokio::try_join!(store.live_count(), store.queue_depths(), store.showcase(2 * SHOWN))?;
    let found = try_join_all(best.into_iter().map(|id| reader.find_live(id))).await?;
    let views = found.iter().flatten().map(|state| reader.view(state));
    Ok(Lobby {
        playing: 2 * live,
        searching: depths.iter().sum(),
        matches: views.take(SHOWN).collect(),
        window: Window { start: matchmaking.window, per_sec: matchmaking.window_per_sec },
    })
}
