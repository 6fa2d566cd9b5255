//! Invitations. These entries only say whose an invitation is and when it ends; whether it is still
//! open is in the inviter's record.

use serde::{Deserialize, Serialize};

use super::{Commit, Result, Store, codec, keys};
use crate::model::{InviteId, Millis, PlayerId};

/// An entry outlives its invitation by a day, so that a late visitor is told what became of it.
const REMEMBERED_MS: u64 = 24 * 3600 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invite {
    pub from: PlayerId,
    pub expires_at: Millis,
}

impl Store {
    pub async fn invite(&self, id: InviteId) -> Result<Option<Invite>> {
        self.get_json(&keys::invite(id)).await
    }

    pub async fn put_invite(&self, id: InviteId, invite: &Invite, now: Millis) -> Result<()> {
        let lifetime = invite.expires_at.saturating_sub(now) + REMEMBERED_MS;
        self.backend
            .write(Commit::default().set_for(&keys::invite(id), codec::to_json(invite), lifetime))
            .await
    }

    pub async fn delete_invite(&self, id: InviteId) -> Result<()> {
        self.backend.write(Commit::default().delete(&keys::invite(id))).await
    }
}
