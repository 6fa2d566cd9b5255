//! Every key. Braces are Redis Cluster hash tags: keys that change together share one.
//! No key holds text that a user chose.

use data_encoding::BASE64URL_NOPAD;
use sha2::{Digest, Sha256};

use super::Key;
use crate::model::{BuildId, ExternalId, InviteId, MatchId, NodeId, PlayerId};

/// A value: the [`Format`](super::Format).
pub fn format() -> Key {
    Key("format".into())
}

/// A value: the [`Identity`](super::Identity).
pub fn identity() -> Key {
    Key("identity".into())
}

/// Values that only say that their shard has not been emptied. So many leave hardly a shard without one.
pub fn witnesses() -> impl Iterator<Item = Key> {
    (0..64).map(|number| Key(format!("witness:{{{number}}}")))
}

/// Whether a restore deletes the key. One of another shape may be that of a service whose prefix starts with ours.
pub fn is_data(key: &str) -> bool {
    let starts = ["{", "p:{", "m:{", "token:", "invite:", "tally:"];
    key == nodes().0 || starts.iter().any(|start| key.starts_with(start))
}

/// A map from node to its [`Lease`](super::Lease).
pub fn nodes() -> Key {
    Key("nodes".into())
}

/// A map from the shape of a name to the player who holds it.
pub fn names() -> Key {
    Key("{accounts}:names".into())
}

/// A map from the shape of a name to when its holder loses it, unless they then bear that name.
pub fn name_holds() -> Key {
    Key("{accounts}:holds".into())
}

/// A value: who has claimed this identity, and when. A provider chooses the subject, so it is hashed.
pub fn link(identity: &ExternalId) -> Key {
    let hash =
        Sha256::new().chain_update(&identity.issuer).chain_update("\0").chain_update(&identity.subject);
    Key(format!("{{link:{}}}", BASE64URL_NOPAD.encode(&hash.finalize())))
}

/// A sorted set of guests, scored by when they were last known to be active.
pub fn guests() -> Key {
    Key("{accounts}:guests".into())
}

/// A sorted set of all players, scored by the top of their ids.
pub fn accounts() -> Key {
    Key("{accounts}:all".into())
}

/// A sorted set of players who have lately had a token ended, scored by when.
pub fn revocations() -> Key {
    Key("{accounts}:revoked".into())
}

/// A value: the player's record.
pub fn player(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}"))
}

/// A sorted set of the player's finished matches, scored by when they ended.
pub fn history(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:history"))
}

/// A map whose fields are the nodes on which the player has a socket.
pub fn presence(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:presence"))
}

/// An expiring value: the [`Silence`](crate::model::Silence) with which a seated player's last socket ended.
pub fn silence(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:silence"))
}

/// A value: the player's last [`Departure`](crate::model::Departure).
pub fn departure(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:left"))
}

/// An expiring value: one of the player's few latest [`Sighting`](crate::model::Sighting)s.
pub fn network(id: PlayerId, number: u64) -> Key {
    Key(format!("p:{{{id}}}:net{number}"))
}

/// A value: the key that networks are hashed with, unless the settings give one.
pub fn network_key() -> Key {
    Key("{admin}:network_key".into())
}

/// A sorted set of the players of the last 30 days, scored by when they last had a socket.
pub fn active() -> Key {
    Key("{active}:players".into())
}

/// A value: the match's [`Timeline`](crate::model::Timeline).
pub fn timeline(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}:timeline"))
}

/// A value: the player's [`FairPlay`](crate::model::FairPlay).
pub fn fair_play(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:fair_play"))
}

/// A value: the player's [`Moderation`](crate::model::Moderation).
pub fn moderation(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:moderation"))
}

/// A value: the player's [`Access`](crate::model::Access).
pub fn access(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:access"))
}

/// A map from each voided match of the player to what taking it back did to their scores.
pub fn taken_back(id: PlayerId) -> Key {
    Key(format!("p:{{{id}}}:taken_back"))
}

/// A value: [`Voided`](crate::model::Voided), if the match's result is.
pub fn voided(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}:voided"))
}

/// A map from id to [`AuditEntry`](crate::model::AuditEntry).
pub fn audit_entries() -> Key {
    Key("{admin}:audit".into())
}

/// A sorted set of the audit log's entries, scored by when they were made.
pub fn audit_order(with_new_accounts: bool) -> Key {
    Key(if with_new_accounts { "{admin}:audit:all" } else { "{admin}:audit:changes" }.into())
}

/// A map from audit entry to the [`UndoJob`](crate::model::UndoJob) that it ordered, until that is done.
pub fn undo_jobs() -> Key {
    Key("{admin}:undo".into())
}

/// A sorted set of player and start of ban, scored by the latter.
pub fn bans() -> Key {
    Key("{admin}:bans".into())
}

/// A sorted set of player and end of ban, scored by the latter.
pub fn ban_ends() -> Key {
    Key("{admin}:bans:ends".into())
}

/// A value that says that [`bans`] has those of the first release too.
pub fn all_bans_listed() -> Key {
    Key("{admin}:bans:whole".into())
}

/// A sorted set of everybody who has had a role.
pub fn staff() -> Key {
    Key("{admin}:staff".into())
}

/// A value: the [`Notice`](crate::model::Notice).
pub fn notice() -> Key {
    Key("{admin}:notice".into())
}

/// An expiring value: the live match's [`Turn`](crate::model::Turn), once there is something to keep.
pub fn turn(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}:turn"))
}

/// An expiring value: the [`TurnAge`](crate::model::TurnAge) of each match that the node runs.
pub fn turn_ages(node: NodeId) -> Key {
    Key(format!("{{{node}}}:turns"))
}

/// A value: why a match that the queue made is friendly.
pub fn friendly(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}:friendly"))
}

/// A map from the time at which the match ended to why that result is uncounted.
pub fn uncounted(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}:uncounted"))
}

/// A log: the match's record.
pub fn record(id: MatchId) -> Key {
    Key(format!("m:{{{id}}}"))
}

/// A sorted set of match and node, scored by node: the work that is left if that node dies.
pub fn duties() -> Key {
    Key("{live}:duties".into())
}

/// A sorted set of live matches, scored by the sum of their ratings.
pub fn showcase() -> Key {
    Key("{live}:showcase".into())
}

/// A sorted set of matches that are yet to be copied to the archive, scored by when they ended or were voided.
pub fn outbox() -> Key {
    Key("{live}:outbox".into())
}

/// As [`outbox`], for those that have been copied, and are yet to leave.
pub fn copied() -> Key {
    Key("{live}:copied".into())
}

/// A sorted set of players whose status is yet to be copied to the archive, scored by when to read it.
pub fn status_outbox() -> Key {
    Key("{admin}:statuses".into())
}

/// A value: the [`ArchiveLink`](super::archive_link::ArchiveLink).
pub fn archive_link() -> Key {
    Key("{admin}:archive".into())
}

/// A value: when the last backup was taken.
pub fn last_backup() -> Key {
    Key("{admin}:backup".into())
}

/// A value: the id of the backup whose matches are still being imported.
pub fn restoring() -> Key {
    Key("{admin}:restoring".into())
}

/// A sorted set of tickets, scored by when they were taken.
pub fn queue(bracket: u32) -> Key {
    Key(format!("{{queue}}:{bracket}"))
}

/// A map from ticket to its [`QueueTerms`](crate::model::QueueTerms), if it has any.
pub fn queue_terms() -> Key {
    Key("{queue}:terms".into())
}

/// A sorted set of reported player and reporter, scored by when the open report was filed.
pub fn open_reports() -> Key {
    Key("{reports}:open".into())
}

/// A map from reporter to their open [`Report`](crate::model::Report) on this player.
pub fn reports_on(id: PlayerId) -> Key {
    Key(format!("{{reports}}:on:{id}"))
}

/// A map from open report to the player whom it is about.
pub fn report_subjects() -> Key {
    Key("{reports}:subjects".into())
}

/// A value: the latest [`ClosedReport`](crate::model::ClosedReport)s on this player.
pub fn closed_reports(id: PlayerId) -> Key {
    Key(format!("{{reports}}:closed:{id}"))
}

/// An expiring value: when the player filed their reports of the last 24 hours.
pub fn reports_by(id: PlayerId) -> Key {
    Key(format!("{{reports}}:by:{id}"))
}

/// A sorted set of those whom the player has reported, scored by when.
pub fn reported_by(id: PlayerId) -> Key {
    Key(format!("{{reports}}:made:{id}"))
}

pub const LADDERS: [&str; 2] = ["{ladder}:rating", "{ladder}:trophies"];

/// A sorted set of players, scored by rating.
pub fn rating_ladder() -> Key {
    Key(LADDERS[0].into())
}

/// A sorted set of players, scored by trophies.
pub fn trophy_ladder() -> Key {
    Key(LADDERS[1].into())
}

/// A map from player to the revision of their record that the ladders show.
pub fn ladder_revisions() -> Key {
    Key("{ladder}:revisions".into())
}

/// A sorted set of the page's stored builds, scored by when they expire.
pub fn builds() -> Key {
    Key("{builds}:all".into())
}

/// An expiring value: the files of one build of the page.
pub fn build(id: BuildId) -> Key {
    Key(format!("{{builds}}:{id}"))
}

/// An expiring value: the [`Session`](super::Session).
pub fn session(token_hash: &[u8; 32]) -> Key {
    Key(format!("token:{}", BASE64URL_NOPAD.encode(token_hash)))
}

/// An expiring value: the [`StaffSession`](super::StaffSession).
pub fn staff_session(token_hash: &[u8; 32]) -> Key {
    Key(format!("token:staff:{}", BASE64URL_NOPAD.encode(token_hash)))
}

/// An expiring value: until when the token counts as freshly signed in.
pub fn fresh_sign_in(token_hash: &[u8; 32]) -> Key {
    Key(format!("token:fresh:{}", BASE64URL_NOPAD.encode(token_hash)))
}

/// An expiring value: one step of a sign-in through a provider.
pub fn pending_sign_in(step: &str, token_hash: &[u8; 32]) -> Key {
    Key(format!("token:{step}:{}", BASE64URL_NOPAD.encode(token_hash)))
}

/// An expiring value: the [`Invite`](super::Invite).
pub fn invite(id: InviteId) -> Key {
    Key(format!("invite:{id}"))
}

/// An expiring value: a count of attempts. The subject may hold a name, so it is hashed.
pub fn tally(subject: &str) -> Key {
    Key(format!("tally:{}", BASE64URL_NOPAD.encode(&Sha256::digest(subject)[..16])))
}
