//! What an export says of a player, their matches aside. Every field is named here, so that none that is added to
//! a stored record gets out by itself.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    http::read_permit::READ_AHEAD,
    model::{
        AccountState, Link, MatchId, Message, Millis, Name, Player, PlayerId, ReportReason, Role, Sanction,
        Strike, StrikeCause,
    },
    protocol::PlayerView,
    store::{PlayerRecords, Result, Store},
};

#[derive(Serialize, ToSchema)]
#[schema(as = ExportSummary)]
pub struct Summary {
    exported_at: u64,
    player: PlayerView,
    state: AccountState,
    created_at: u64,
    #[schema(required)]
    last_seen: Option<u64>,
    /// When the player came from each of the networks that are remembered.
    arrivals: Vec<u64>,
    #[schema(value_type = Option<String>, required)]
    role: Option<Role>,
    /// Those that the player gave up, and those that the staff took.
    #[schema(value_type = Vec<String>)]
    earlier_names: Vec<Name>,
    #[schema(required)]
    renamed_at: Option<u64>,
    /// When the recovery code was made.
    #[schema(required)]
    recovery_made_at: Option<u64>,
    links: Vec<ExportedLink>,
    strikes: Vec<ExportedStrike>,
    sanctions: Vec<ExportedSanction>,
    messages: Vec<Message>,
    blocks: Vec<Other>,
    #[schema(value_type = Option<String>, required)]
    live_match: Option<MatchId>,
}

#[derive(Serialize, ToSchema)]
pub struct ExportedLink {
    provider: String,
    issuer: String,
    subject: String,
    linked_at: u64,
}

#[derive(Serialize, ToSchema)]
pub struct ExportedStrike {
    #[schema(value_type = String)]
    r#match: MatchId,
    at: u64,
    cause: StrikeCause,
}

#[derive(Serialize, ToSchema)]
pub struct ExportedSanction {
    at: u64,
    action: String,
    /// Only where the player was told it. Other reasons are the staff's notes, and may be about others.
    #[schema(required)]
    reason: Option<String>,
}

/// Another player, as any page shows them.
#[derive(Clone, Serialize, ToSchema)]
#[schema(as = OtherPlayer)]
pub struct Other {
    #[schema(value_type = String)]
    id: PlayerId,
    #[schema(value_type = Option<String>, required)]
    name: Option<Name>,
}

/// A report that the player made. What came of it is the other's business.
#[derive(Serialize, ToSchema)]
pub struct ExportedReport {
    player: Other,
    #[schema(value_type = Option<String>, required)]
    r#match: Option<MatchId>,
    reason: ReportReason,
    #[schema(required)]
    text: Option<String>,
    at: u64,
    #[schema(required)]
    closed_at: Option<u64>,
}

async fn other(store: &Store, id: PlayerId) -> Result<Other> {
    Ok(Other { id, name: store.player(id).await?.as_ref().and_then(Player::shown_name) })
}

pub async fn reports(store: &Store, reporter: PlayerId, on: PlayerId) -> Result<Vec<ExportedReport>> {
    let (player, found) = tokio::try_join!(other(store, on), store.reports_between(reporter, on))?;
    let exported = found.into_iter().map(|(report, closed_at)| ExportedReport {
        player: player.clone(),
        r#match: report.match_id,
        reason: report.reason,
        text: report.text,
        at: report.at,
        closed_at,
    });
    Ok(exported.collect())
}

impl Summary {
    pub async fn read(store: &Store, records: PlayerRecords, now: Millis) -> Result<Self> {
        let earlier_names = records.names().skip(1).cloned().collect();
        let PlayerRecords { player, fair_play, moderation, access } = records;
        let blocks = stream::iter(&fair_play.blocks).map(|&id| other(store, id)).buffered(READ_AHEAD);
        let (last_seen, sightings, blocks) =
            tokio::try_join!(store.last_seen(player.id), store.sightings(player.id), blocks.try_collect())?;
        let link = |Link { provider, identity, at }| ExportedLink {
            provider,
            issuer: identity.issuer,
            subject: identity.subject,
            linked_at: at,
        };
        let strike =
            |&Strike { match_id, at, cause }: &Strike| ExportedStrike { r#match: match_id, at, cause };
        let sanction = |Sanction { at, action, reason, .. }| ExportedSanction {
            reason: reason.filter(|_| matches!(&*action, "ban" | "rename")),
            at,
            action,
        };
        Ok(Self {
            exported_at: now,
            player: PlayerView::new(&player, &fair_play),
            state: fair_play.state_of(&player),
            created_at: player.created_at,
            last_seen,
            arrivals: sightings.iter().map(|sighting| sighting.at).collect(),
            role: moderation.grant.map(|grant| grant.role),
            earlier_names,
            renamed_at: access.renamed_at,
            recovery_made_at: access.recovery.map(|code| code.made_at),
            links: access.links.into_iter().map(link).collect(),
            strikes: fair_play.stored_strikes().iter().map(strike).collect(),
            sanctions: moderation.sanctions.into_iter().map(sanction).collect(),
            messages: moderation.messages,
            blocks,
            live_match: player.seated_in(),
        })
    }
}
