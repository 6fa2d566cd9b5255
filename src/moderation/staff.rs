//! Roles, and the tokens that the staff sign in for. Those are apart from players' tokens, and neither opens the
//! other's routes.

use std::rc::Rc;

use futures_util::future::try_join_all;

use super::Actor;
use crate::{
    accounts::{Accounts, Source, hash_token, new_token},
    model::{EntryId, Grant, Player, PlayerId, Role},
    protocol::{Code, Refusal},
    store::{PlayerRecords, Result, StaffSession, Store, TokenHash},
};

pub const STAFF_TOKEN_MS: u64 = 12 * 3_600_000;

pub struct Staff {
    store: Store,
    accounts: Rc<Accounts>,
}

fn actor(player: &Player, grant: Grant) -> Option<Actor> {
    Some(Actor { name: player.name.as_ref()?.as_str().into(), id: Some(player.id), role: grant.role })
}

impl Staff {
    pub(super) fn new(store: Store, accounts: Rc<Accounts>) -> Self {
        Self { store, accounts }
    }

    /// Returns a new token, and whose it is.
    pub async fn sign_in(
        &self,
        name: &str,
        password: &str,
        source: &Source,
    ) -> Result<(String, Actor), Refusal> {
        let player = self.accounts.verify(name, password, source).await?;
        let no_role = || Refusal::new(Code::Forbidden, "This account has no role. An admin can give it one.");
        let grant = self.store.moderation(player.id).await?.grant_of(&player).ok_or_else(no_role)?;
        let session =
            StaffSession { player: player.id, generation: player.token_generation, grant: grant.entry };
        let token = new_token();
        self.store.put_staff_session(hash_token(&token), &session, STAFF_TOKEN_MS).await?;
        Ok((token, actor(&player, grant).ok_or_else(no_role)?))
    }

    pub async fn sign_out(&self, token: TokenHash) -> Result<()> {
        self.store.end_staff_session(token).await
    }

    /// The role is read at every request, so it ends at once, as the token does with a ban or a new password.
    pub async fn authenticate(&self, token: TokenHash) -> Result<Option<Actor>> {
        let Some(session) = self.store.staff_session(token).await? else { return Ok(None) };
        let is_current = |(player, grant): &(Player, Grant)| {
            (player.token_generation, grant.entry) == (session.generation, session.grant)
        };
        Ok(self
            .member(session.player)
            .await?
            .filter(is_current)
            .and_then(|(player, grant)| actor(&player, grant)))
    }

    async fn member(&self, id: PlayerId) -> Result<Option<(Player, Grant)>> {
        let (player, moderation) = tokio::try_join!(self.store.player(id), self.store.moderation(id))?;
        Ok(player.and_then(|player| Some(moderation.grant_of(&player)?).map(|grant| (player, grant))))
    }

    pub async fn set_role(&self, id: PlayerId, role: Option<Role>, entry: EntryId) -> Result<()> {
        if role.is_some() {
            self.store.list_staff(id).await?;
        }
        let change = |PlayerRecords { moderation, .. }: &mut PlayerRecords| {
            let entry = moderation.grant.map_or(entry, |grant| grant.entry);
            moderation.grant = role.map(|role| Grant { role, entry });
        };
        self.store.update_records(id, change).await.map(drop)
    }

    /// By name. A banned member is listed too, since the role outlasts the ban.
    pub async fn list(&self) -> Result<Vec<(Player, Role)>> {
        let records =
            try_join_all(self.store.listed_staff().await?.into_iter().map(|id| self.store.records(id)))
                .await?;
        let with_role = |records: PlayerRecords| Some((records.player, records.moderation.grant?.role));
        let mut staff: Vec<_> = records.into_iter().flatten().filter_map(with_role).collect();
        // The first release deletes an account, and leaves its role.
        staff.retain(|(player, _)| player.name.is_some());
        staff.sort_by_cached_key(|(player, _)| player.name.as_ref().map(|name| name.folded()));
        Ok(staff)
    }
}
