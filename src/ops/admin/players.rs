//! Finding a player, all that the staff may see of one, and accounts for load tests.

use actix_web::{
    HttpRequest, HttpResponse, get, post,
    web::{Json, Path, Query},
};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    access::{Admin, Moderator},
    input::{Lenient, Page, bad_request},
    lookup,
    reports::{self, ReportView},
};
use crate::{
    accounts::{Accounts, name_taken, parse_name},
    cluster::Tracker,
    http::{self, Body, Service, SignedInView},
    lifecycle::preview_player,
    matches::MatchReader,
    matchmaking::Queue,
    model::{
        AccountState, Ban, CREATE_PLAYER, MatchId, MatchRecord, Millis, Name, PlayerId, Role, Sanction,
        Strikes, rating,
    },
    moderation::{Analysis, Analyst, AuditLog, Flag, find_flags},
    protocol::{PlayerView, Refusal},
    store::{HistoryCursor, PlayerRecords, Result, Store},
};

const MAX_RATING: u32 = 10_000;
const MAX_QUERY_CHARS: usize = 200;

#[derive(Deserialize)]
pub struct NewPlayer {
    name: String,
    rating: Option<u32>,
}

#[post("/admin/players")]
pub async fn create(
    Admin(by): Admin,
    store: Service<Store>,
    accounts: Service<Accounts>,
    audit: Service<AuditLog>,
    Body(body): Body<Lenient<NewPlayer>>,
) -> Result<HttpResponse, Refusal> {
    let rating = body.known.rating.unwrap_or(rating::START);
    if !(rating::FLOOR..=MAX_RATING).contains(&rating) {
        return Err(bad_request(format!("rating must be {} to {MAX_RATING}, not {rating}.", rating::FLOOR)));
    }
    let name = parse_name(&body.known.name)?;
    if store.is_name_taken(&name, None).await? {
        return Err(name_taken());
    }
    let records = accounts.draft_for_load_tests(name, rating);
    let entry = body.noted_in(audit.about_player(&by, CREATE_PLAYER, &records.player, body.reason()?));
    let signed_in = audit.around(&entry, accounts.create(&records)).await?;
    Ok(HttpResponse::Created().json(SignedInView::new(&signed_in, &records.fair_play)))
}

#[derive(Serialize)]
pub struct PlayerPage {
    player: PlayerView,
    r#match: Option<MatchId>,
    searching: bool,
    online: bool,
    last_seen: Option<Millis>,
    created_at: Millis,
    state: AccountState,
    for_load_tests: bool,
    role: Option<Role>,
    ban: Option<Ban>,
    former_names: Vec<Name>,
    /// Those that the player gave up.
    earlier_names: Vec<Name>,
    providers: Vec<String>,
    strikes: Option<Strikes>,
    /// Newest first, as are the closed reports.
    sanctions: Vec<Sanction>,
    reports: Vec<ReportView>,
    closed_reports: Vec<ReportView>,
    flags: Option<Vec<FlagView>>,
}

#[derive(Serialize)]
struct FlagView {
    #[serde(flatten)]
    flag: Flag,
    opponent: Option<Name>,
}

/// `None` while the archive is away, which must not keep the staff from the rest of the page.
async fn flags(store: &Store, id: PlayerId) -> Result<Option<Vec<FlagView>>> {
    let name =
        async |flag: Flag| Ok(FlagView { flag, opponent: lookup::name_of(store, flag.opponent_id).await? });
    match find_flags(store, id).await {
        Err(_) if store.is_archive_away() => Ok(None),
        found => try_join_all(found?.into_iter().map(name)).await.map(Some),
    }
}

#[get("/admin/players/{name}")]
pub async fn show(
    _: Moderator,
    store: Service<Store>,
    tracker: Service<Tracker>,
    queue: Service<Queue>,
    name: Path<String>,
) -> Result<Json<PlayerPage>, Refusal> {
    let id = lookup::player(&store, &name).await?.id;
    let (current, records, online, last_seen, (reports, closed_reports), flags) = tokio::try_join!(
        preview_player(&store, id),
        store.records(id),
        tracker.is_online(id),
        store.last_seen(id),
        reports::open_and_closed(&store, id),
        flags(&store, id)
    )?;
    let (player, PlayerRecords { fair_play, moderation, access, .. }) =
        current.zip(records).ok_or_else(Refusal::no_such_player)?;
    Ok(Json(PlayerPage {
        player: PlayerView::new(&player, &fair_play),
        r#match: player.seated_in(),
        searching: player.ticket().is_some(),
        online,
        last_seen,
        created_at: player.created_at,
        state: fair_play.state_of(&player),
        for_load_tests: fair_play.is_for_load_tests(&player),
        role: moderation.grant.map(|grant| grant.role),
        ban: moderation.ban_of(&player),
        former_names: moderation.former_names,
        earlier_names: access.earlier_names.into_iter().map(|earlier| earlier.name).collect(),
        providers: access.links.into_iter().map(|link| link.provider).collect(),
        strikes: queue.strikes(&fair_play),
        sanctions: moderation.sanctions.into_iter().rev().collect(),
        reports,
        closed_reports,
        flags,
    }))
}

#[get("/admin/players/{name}/matches")]
pub async fn history(
    _: Moderator,
    store: Service<Store>,
    reader: Service<MatchReader>,
    request: HttpRequest,
    name: Path<String>,
    page: Query<Page>,
) -> Result<Json<Value>, Refusal> {
    let (after, limit) = page.read::<HistoryCursor>(&http::limits(&request))?;
    let mut entries = store.whole_history(lookup::player(&store, &name).await?.id, after, limit + 1).await?;
    let next = (entries.split_off(limit.min(entries.len())).len() == 1)
        .then(|| entries[limit - 1].cursor.to_string());
    let read = async |entry| match reader.find_entry(entry).await? {
        Some(state) => lookup::view(&store, &reader, &state).await.map(Some),
        None => Ok(None),
    };
    let matches: Vec<_> = try_join_all(entries.iter().map(read)).await?.into_iter().flatten().collect();
    Ok(Json(json!({"matches": matches, "next": next})))
}

#[get("/admin/players/{name}/analysis")]
pub async fn analysis(
    _: Moderator,
    store: Service<Store>,
    analyst: Service<Analyst>,
    name: Path<String>,
) -> Result<Json<Analysis>, Refusal> {
    analyst.analyse(lookup::player(&store, &name).await?.id).await.map(Json)
}

#[derive(Deserialize)]
pub struct Search {
    q: String,
}

/// A name, a former name, an id, or a link that ends in one.
#[get("/admin/search")]
pub async fn search(
    _: Moderator,
    store: Service<Store>,
    query: Query<Search>,
) -> Result<Json<Value>, Refusal> {
    if query.q.chars().count() > MAX_QUERY_CHARS {
        return Err(bad_request(format!("q has {MAX_QUERY_CHARS} characters at most.")));
    }
    let path = query.q.trim().split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let text = percent_encoding::percent_decode_str(path.rsplit(['/', ':', '@']).next().unwrap_or_default())
        .decode_utf8_lossy();
    let (id, mut players) = (text.to_ascii_lowercase().parse::<MatchId>().ok(), Vec::new());
    if let Ok(name) = text.parse() {
        players.extend(store.name_holder(&name).await?);
    }
    let mut matches = Vec::new();
    if let Some(id) = id {
        players.extend(store.player(PlayerId(id.0)).await?);
        matches.extend(store.find_record(id).await?.filter(MatchRecord::has_started).map(|record| record.id));
    }
    let players: Vec<_> =
        players.iter().map(|player| json!({"id": player.id, "name": player.name})).collect();
    Ok(Json(json!({"players": players, "matches": matches})))
}
