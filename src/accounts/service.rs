//! Signing up and in, and changing and ending accounts.

use std::{rc::Rc, sync::Arc};

use tokio::task::spawn_blocking;

use super::{
    Network, Source, Tokens,
    attempts::AttemptLimits,
    name_filter::NameFilter,
    passwords::{self, Passwords},
    sign_in,
};
use crate::{
    cluster::{Clock, ClusterParts, Tracker},
    failpoint, lifecycle,
    metrics::{FairPlayEvent, METRICS},
    model::{Name, Player, PlayerId, rating},
    protocol::{Code, Refusal},
    settings::{LiveLimits, Settings},
    store::{PlayerRecords, Result, Store, StoreError, TokenHash},
};

pub struct Accounts {
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    passwords: Passwords,
    attempts: AttemptLimits,
    name_filter: Arc<NameFilter>,
    tokens: Rc<Tokens>,
}

/// A player with a new token.
pub struct SignedIn {
    pub token: String,
    pub player: Player,
}

pub(crate) fn name_taken() -> Refusal {
    Refusal::new(Code::NameTaken, "That name, or one that looks like it, is taken.")
}

fn credentials_changed() -> Refusal {
    Refusal::new(Code::BadCredentials, "The account changed while the password was being checked.")
}

/// Hashing takes a while, and a reset, a ban or another change that lands meanwhile must stand.
fn has_same_credentials(now: &Player, then: &Player) -> bool {
    (&now.password, now.token_generation) == (&then.password, then.token_generation)
}

pub(crate) fn parse_name(text: &str) -> Result<Name, Refusal> {
    text.parse::<Name>().map_err(|error| Refusal::new(Code::InvalidName, error.to_string()))
}

impl Accounts {
    /// Starts the threads that hash passwords.
    pub(crate) fn from_parts(
        cluster: &ClusterParts,
        settings: &Settings,
        limits: &LiveLimits,
    ) -> std::io::Result<Rc<Self>> {
        let rules = &settings.fair_play;
        sign_in::publish_outcomes();
        Ok(Rc::new(Self {
            store: cluster.store.clone(),
            clock: cluster.clock.clone(),
            tracker: cluster.tracker.clone(),
            passwords: Passwords::start(limits.clone(), &cluster.supervisor)?,
            attempts: AttemptLimits::new(cluster.store.clone(), cluster.clock.clone(), limits.clone()),
            name_filter: Arc::new(NameFilter::new(
                rules.name_filter,
                &rules.refused_names,
                &rules.allowed_names,
            )),
            tokens: Rc::new(Tokens::new(
                cluster.store.clone(),
                cluster.clock.clone(),
                settings.accounts.token_idle_secs * 1000,
            )),
        }))
    }

    pub(crate) fn tokens(&self) -> &Rc<Tokens> {
        &self.tokens
    }

    /// The token's player, unless it has ended.
    pub async fn authenticate(&self, token: TokenHash) -> Result<Option<Player>> {
        self.tokens.authenticate(token).await
    }

    /// Ends the token, and its sockets on every node.
    pub async fn sign_out(&self, player: PlayerId, token: TokenHash) -> Result<()> {
        self.revoke(player, self.store.end_session(token)).await
    }

    pub async fn find(&self, name: &str) -> Result<Player, Refusal> {
        let name = name.parse().map_err(|_| Refusal::no_such_player())?;
        self.store.player_named(&name).await?.ok_or_else(Refusal::no_such_player)
    }

    /// As [`Accounts::find`], for a public page, which a banned player has left.
    pub(crate) async fn find_shown(&self, name: &str) -> Result<Player, Refusal> {
        Some(self.find(name).await?).filter(Player::may_play).ok_or_else(Refusal::no_such_player)
    }

    pub async fn sign_up(&self, name: &str, password: &str, from: Network) -> Result<SignedIn, Refusal> {
        let name = parse_name(name)?;
        passwords::check(password)?;
        if self.store.player_named(&name).await?.is_some() {
            return Err(name_taken());
        }
        self.attempts.count_sign_up(from).await?;
        self.check_name(name.clone()).await?;
        let hash = self.passwords.hash(password, Some(from)).await?;
        let created = self.create(Player::new(name, Some(hash), rating::START, self.clock.now())).await;
        created.inspect(|_| METRICS.sign_ups.inc())
    }

    /// It can take milliseconds, so it comes after the limit on sign-ups, and runs off the event loop.
    async fn check_name(&self, name: Name) -> Result<(), Refusal> {
        let filter = self.name_filter.clone();
        let verdict =
            spawn_blocking(move || filter.check(&name)).await.map_err(|_| Refusal::unavailable())?;
        verdict.map_err(|refused| {
            FairPlayEvent::NameRefused.count();
            Refusal::new(Code::InvalidName, refused.to_string())
        })
    }

    /// An account that only its token opens, for load tests. An operator may give it any name.
    pub async fn create_without_password(&self, name: &str, rating: u32) -> Result<SignedIn, Refusal> {
        self.create(self.draft_without_password(parse_name(name)?, rating)).await
    }

    pub(crate) fn draft_without_password(&self, name: Name, rating: u32) -> Player {
        Player::new(name, None, rating, self.clock.now())
    }

    pub(crate) async fn create(&self, player: Player) -> Result<SignedIn, Refusal> {
        if !self.store.create_player(&player).await? {
            return Err(name_taken());
        }
        Ok(SignedIn { token: self.tokens.issue(&player).await?, player })
    }

    pub async fn sign_in(&self, name: &str, password: &str, source: &Source) -> Result<SignedIn, Refusal> {
        let player = self.verify(name, password, source).await?;
        Ok(SignedIn { token: self.tokens.issue(&player).await?, player })
    }

    /// The player whose name and password these are, unless they are banned.
    pub(crate) async fn verify(
        &self,
        name: &str,
        password: &str,
        source: &Source,
    ) -> Result<Player, Refusal> {
        let outcome = self.find_by_password(name, password, source).await;
        sign_in::count(outcome.as_ref().err());
        outcome
    }

    async fn find_by_password(&self, name: &str, password: &str, source: &Source) -> Result<Player, Refusal> {
        let name = name.parse::<Name>().ok();
        let folded = name.as_ref().map(Name::folded).unwrap_or_default();
        let is_given = |name: &Name| name.folded() == folded;
        let mut player = match &name {
            Some(name) => self.store.name_holder(name).await?,
            None => None,
        };
        // Somebody who was renamed while away knows only the old name.
        let new_name = player.as_ref().and_then(|player| player.name.clone()).filter(|own| !is_given(own));
        if let Some(holder) = player.as_ref().filter(|_| new_name.is_some())
            && !self.store.moderation(holder.id).await?.former_names.iter().any(is_given)
        {
            player = None;
        }
        self.check_password(&folded, player.as_ref(), password, source).await?;
        let player = player.ok_or_else(credentials_changed)?;
        if player.banned {
            let ban = self.store.moderation(player.id).await?.ban_of(&player).unwrap_or_default();
            return Err(sign_in::banned(&ban, self.clock.now()));
        }
        new_name.map_or(Ok(player), |name| Err(sign_in::renamed(&name)))
    }

    /// For changes that a stolen token alone must not make.
    pub async fn confirm(&self, player: &Player, password: &str, source: &Source) -> Result<(), Refusal> {
        let name = player.name.as_ref().map(Name::folded).unwrap_or_default();
        self.check_password(&name, Some(player), password, source).await.map_err(
            |refusal| match refusal.code {
                Code::BadCredentials => Refusal::new(Code::BadCredentials, "Wrong password."),
                _ => refusal,
            },
        )?;
        let current = self.store.player(player.id).await?;
        failpoint::reach("accounts.confirmed");
        current
            .filter(|current| has_same_credentials(current, player))
            .map(drop)
            .ok_or_else(credentials_changed)
    }

    async fn check_password(
        &self,
        name: &str,
        player: Option<&Player>,
        password: &str,
        source: &Source,
    ) -> Result<(), Refusal> {
        let hash = player.and_then(|player| player.password.as_deref());
        self.attempts
            .limit_guess(name, player, source, self.passwords.verify(password, hash, source.network))
            .await
    }

    /// Ends every token but `keep`, and their sockets.
    pub async fn set_password(
        &self,
        id: PlayerId,
        password: &str,
        keep: Option<TokenHash>,
        from: Option<Network>,
    ) -> Result<Player, Refusal> {
        self.replace_password(id, password, keep, from, |_| true).await
    }

    /// As [`Accounts::set_password`], for `player` as they were when their old password was confirmed.
    pub(crate) async fn change_password(
        &self,
        player: &Player,
        password: &str,
        keep: TokenHash,
        from: Network,
    ) -> Result<Player, Refusal> {
        let is_allowed = |current: &Player| has_same_credentials(current, player);
        self.replace_password(player.id, password, Some(keep), Some(from), is_allowed).await
    }

    async fn replace_password(
        &self,
        id: PlayerId,
        password: &str,
        keep: Option<TokenHash>,
        from: Option<Network>,
        is_allowed: impl Fn(&Player) -> bool,
    ) -> Result<Player, Refusal> {
        let hash = Some(self.passwords.hash(password, from).await?);
        let change = |PlayerRecords { player, moderation, .. }: &mut PlayerRecords| {
            if player.name.is_some() && player.password != hash && is_allowed(player) {
                let ban = moderation.ban_of(player);
                player.password.clone_from(&hash);
                player.token_generation += 1;
                moderation.set_ban(ban, player);
            }
        };
        let changing = async {
            let player = self.update(id, change).await?;
            if player.password != hash && !is_allowed(&player) {
                return Err(credentials_changed());
            }
            if let Some(token) = keep {
                self.tokens.carry_over(token, &player).await?;
            }
            Ok(player)
        };
        self.revoke(id, changing).await
    }

    /// A ban ends the player's tokens, and hides them from the ladders while it lasts.
    pub async fn set_banned(&self, id: PlayerId, banned: bool) -> Result<(), Refusal> {
        let change = |records: &mut PlayerRecords| records.player.set_banned(banned);
        self.revoke(id, async { Ok(self.store.rank(&self.change_status(id, change).await?).await?) }).await
    }

    /// Erases all but the scores and the id, which stay for the matches that it played.
    pub async fn delete(&self, player: &Player) -> Result<(), Refusal> {
        self.erase(player, |_| true).await
    }

    /// As [`Accounts::delete`], for `player` as they were when their password was confirmed.
    pub(crate) async fn delete_own(&self, player: &Player) -> Result<(), Refusal> {
        self.erase(player, |current| has_same_credentials(current, player)).await
    }

    async fn erase(&self, player: &Player, is_allowed: impl Fn(&Player) -> bool) -> Result<(), Refusal> {
        self.revoke(player.id, self.erase_records(player, is_allowed)).await
    }

    /// All that is in the player's records goes in one write, and a repeat finishes the rest.
    async fn erase_records(
        &self,
        player: &Player,
        is_allowed: impl Fn(&Player) -> bool,
    ) -> Result<(), Refusal> {
        let (mut names, mut ban) = (Vec::from_iter(player.name.clone()), None);
        let erase = |records: &mut PlayerRecords| {
            let PlayerRecords { player, moderation, .. } = &*records;
            if player.name.is_none() || is_allowed(player) {
                ban = moderation.ban_of(player).or(ban.take());
                names.extend(player.name.iter().chain(&moderation.former_names).cloned());
                records.erase();
            }
        };
        let erased = self.change_status(player.id, erase).await?;
        if erased.name.is_some() {
            return Err(credentials_changed());
        }
        self.store.rank(&erased).await?;
        self.store.erase_sightings(player.id).await?;
        for name in &names {
            self.store.release_name(name, player.id).await?;
        }
        match ban {
            Some(ban) => Ok(self.store.unlist_ban(player.id, &ban).await?),
            None => Ok(()),
        }
    }

    /// Makes a change that ends tokens. Their sockets close even if the store or this node fails half way.
    pub(crate) async fn revoke<T, E: From<StoreError>>(
        &self,
        player: PlayerId,
        change: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.tokens.announce_revocation(player).await;
        self.tracker.refresh_after(player, change).await
    }

    async fn change_status(
        &self,
        id: PlayerId,
        change: impl FnMut(&mut PlayerRecords),
    ) -> Result<Player, Refusal> {
        Ok(lifecycle::change_status(&self.store, id, change)
            .await?
            .ok_or_else(Refusal::no_such_player)?
            .player)
    }

    async fn update(&self, id: PlayerId, change: impl FnMut(&mut PlayerRecords)) -> Result<Player, Refusal> {
        Ok(self.store.update_records(id, change).await?.ok_or_else(Refusal::no_such_player)?.player)
    }
}
