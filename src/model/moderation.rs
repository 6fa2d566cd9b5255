//! What moderation keeps about a player, beside their own record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{EntryId, MatchId, Millis, Name, Player, ScoreChange, fair_play::push_bounded};

const MAX_SANCTIONS: usize = 50;
const MAX_FORMER_NAMES: usize = 20;
const MAX_MESSAGES: usize = 10;
/// A message counts every voided match, and names the last few.
const MAX_MATCHES_NAMED: usize = 5;

/// Its lists are oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moderation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
    /// It only describes a ban. The player's record says whether there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    ban: Option<Ban>,
    /// The player's generation of tokens under that ban. Another means that the first release has banned them anew.
    #[serde(skip_serializing_if = "Option::is_none")]
    ban_generation: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sanctions: Vec<Sanction>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<Name>,
    /// Those that the player has yet to see.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    last_message: u64,
    /// When a result was last taken back from the player.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voided_at: Option<Millis>,
    /// What a later release has added.
    #[serde(flatten)]
    unknown: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Moderator,
    Admin,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub role: Role,
    /// The entry that made the player staff. Their staff tokens name it, so a new grant revives no old token.
    pub entry: EntryId,
}

/// The default stands for a ban by the first release, which kept nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ban {
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sanction {
    pub entry: EntryId,
    pub at: Millis,
    pub by: String,
    /// As in the audit log.
    pub action: String,
    pub reason: Option<String>,
    pub detail: serde_json::Map<String, serde_json::Value>,
}

/// Something that the staff did to the player's account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = AccountMessage)]
pub struct Message {
    /// Higher for each later message.
    pub id: u64,
    /// Unix milliseconds.
    pub at: u64,
    #[serde(flatten)]
    pub content: Content,
}

/// More kinds may come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schema(as = AccountMessageContent)]
pub enum Content {
    /// Results were taken back. The changes are what that did to the player's scores, in all.
    Voided {
        count: u64,
        /// The last five at most.
        #[schema(value_type = Vec<String>)]
        matches: Vec<MatchId>,
        rating_change: i32,
        trophy_change: i32,
    },
    Renamed {
        #[schema(value_type = String)]
        name: Name,
        reason: String,
    },
}

impl Moderation {
    /// The player's role, unless they are banned or deleted.
    pub fn grant_of(&self, player: &Player) -> Option<Grant> {
        self.grant.filter(|_| player.may_play())
    }

    pub fn ban_of(&self, player: &Player) -> Option<Ban> {
        let described = self.ban.clone().filter(|_| self.ban_generation == Some(player.token_generation));
        (player.banned && player.name.is_some()).then(|| described.unwrap_or_default())
    }

    /// Call this with the player as they now are, also after any change to their generation of tokens.
    pub fn set_ban(&mut self, ban: Option<Ban>, player: &Player) {
        self.ban_generation = ban.as_ref().map(|_| player.token_generation);
        self.ban = ban;
    }

    /// False if the record has it already, as it does when a write is repeated.
    pub fn add_sanction(&mut self, sanction: &Sanction) -> bool {
        let is_new = self.sanctions.iter().all(|earlier| earlier.entry != sanction.entry);
        if is_new {
            push_bounded(&mut self.sanctions, sanction.clone(), MAX_SANCTIONS);
        }
        is_new
    }

    pub fn on_renamed(&mut self, old: Name, new: Name, reason: String, at: Millis) {
        self.former_names.retain(|name| *name != old && name.folded() != new.folded());
        if old.folded() != new.folded() {
            push_bounded(&mut self.former_names, old, MAX_FORMER_NAMES);
        }
        self.messages.retain(|message| !matches!(message.content, Content::Renamed { .. }));
        self.add_message(at, Content::Renamed { name: new, reason });
    }

    /// Voids that the player has yet to see share one message.
    pub fn on_voided(&mut self, id: MatchId, change: ScoreChange, at: Millis) {
        self.voided_at = Some(at);
        let unseen =
            self.messages.iter().position(|message| matches!(message.content, Content::Voided { .. }));
        let (count, mut matches, rating, trophies) =
            match unseen.map(|index| self.messages.remove(index).content) {
                Some(Content::Voided { count, matches, rating_change, trophy_change }) => {
                    (count, matches, rating_change, trophy_change)
                }
                _ => Default::default(),
            };
        push_bounded(&mut matches, id, MAX_MATCHES_NAMED);
        let (rating_change, trophy_change) =
            (rating.saturating_add(change.rating), trophies.saturating_add(change.trophies));
        self.add_message(at, Content::Voided { count: count + 1, matches, rating_change, trophy_change });
    }

    fn add_message(&mut self, at: Millis, content: Content) {
        self.last_message += 1;
        push_bounded(&mut self.messages, Message { id: self.last_message, at, content }, MAX_MESSAGES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unseen_voids_share_one_message_that_counts_them_all() {
        let mut record = Moderation::default();
        (1..=7).for_each(|id| record.on_voided(MatchId(id), ScoreChange { rating: 10, trophies: -30 }, id));
        let matches = (3..=7).map(MatchId).collect();
        let content = Content::Voided { count: 7, matches, rating_change: 70, trophy_change: -210 };
        assert_eq!(record.messages, [Message { id: 7, at: 7, content }]);
    }

    #[test]
    fn fields_of_a_later_release_are_kept() {
        let text = r#"{"last_message":3,"later":[1]}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Moderation>(text).unwrap()).unwrap(), text);
    }
}
