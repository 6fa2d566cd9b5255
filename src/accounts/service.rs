//! Signing up and in, and changing and ending accounts.

use std::rc::Rc;

use super::{
    Network, RecoveryCode, Source, Tokens,
    admission::{Admission, name_taken, parse_name},
    attempts::AttemptLimits,
    passwords::{self, Passwords},
    sign_in,
    verifier::{Verifier, credentials_changed, has_same_credentials},
};
use crate::{
    cluster::{Clock, ClusterParts, Tracker},
    lifecycle,
    metrics::METRICS,
    model::{AccountState, Name, Player, PlayerId, rating},
    protocol::Refusal,
    settings::{LiveLimits, Settings},
    store::{PlayerRecords, Result, Store, StoreError, TokenHash},
};

pub struct Accounts {
    store: Store,
    clock: Rc<Clock>,
    tracker: Rc<Tracker>,
    tokens: Rc<Tokens>,
    pub(super) passwords: Rc<Passwords>,
    pub(super) verifier: Verifier,
    pub(crate) attempts: Rc<AttemptLimits>,
    pub(crate) admission: Admission,
}

/// A player with a new token.
pub struct SignedIn {
    pub token: String,
    pub player: Player,
}

impl Accounts {
    /// Starts the threads that hash passwords.
    pub(crate) fn from_parts(
        cluster: &ClusterParts,
        settings: &Settings,
        limits: &LiveLimits,
    ) -> std::io::Result<Rc<Self>> {
        let ClusterParts { store, clock, .. } = cluster;
        sign_in::publish_outcomes();
        let passwords = Rc::new(Passwords::start(limits.clone(), &cluster.supervisor)?);
        let attempts = Rc::new(AttemptLimits::new(store.clone(), clock.clone(), limits.clone()));
        Ok(Rc::new(Self {
            store: store.clone(),
            clock: clock.clone(),
            tracker: cluster.tracker.clone(),
            tokens: Rc::new(Tokens::new(store.clone(), clock.clone(), &settings.accounts)),
            verifier: Verifier::new(store.clone(), clock.clone(), passwords.clone(), attempts.clone()),
            admission: Admission::new(store.clone(), attempts.clone(), settings),
            passwords,
            attempts,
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

    /// Ends all the tokens that `player` had when they were read.
    pub(crate) async fn sign_out_everywhere(&self, player: &Player) -> Result<(), Refusal> {
        let end = |records: &mut PlayerRecords| {
            if records.player.token_generation == player.token_generation {
                records.end_tokens();
            }
        };
        self.revoke(player.id, self.update(player.id, end)).await.map(drop)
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
        self.sign_up_with_code(name, password, None, from).await
    }

    pub(crate) async fn sign_up_with_code(
        &self,
        name: &str,
        password: &str,
        code: Option<&RecoveryCode>,
        from: Network,
    ) -> Result<SignedIn, Refusal> {
        let (name, hash) = self.admit_with_password(name, password, None, from).await?;
        let mut records = self.draft(name, AccountState::Member);
        records.player.password = Some(hash);
        records.access.recovery = code.map(|code| code.hash(records.player.id, records.player.created_at));
        self.create(&records).await.inspect(|_| METRICS.sign_ups.inc())
    }

    /// Returns the name, and the password's hash.
    pub(super) async fn admit_with_password(
        &self,
        name: &str,
        password: &str,
        guest: Option<PlayerId>,
        from: Network,
    ) -> Result<(Name, String), Refusal> {
        self.admission.may_have_password(None)?;
        let name = parse_name(name)?;
        passwords::check(password)?;
        self.admission.admit_name(&name, guest, from).await?;
        Ok((name, self.passwords.hash(password, Some(from)).await?))
    }

    /// An account that only its token opens, for load tests. An operator may give it any name.
    pub async fn create_without_password(&self, name: &str, rating: u32) -> Result<SignedIn, Refusal> {
        self.create(&self.draft_for_load_tests(parse_name(name)?, rating)).await
    }

    pub(crate) fn draft(&self, name: Name, state: AccountState) -> PlayerRecords {
        PlayerRecords::new(Player::new(name, None, rating::START, self.clock.now()), state.into())
    }

    pub(crate) fn draft_for_load_tests(&self, name: Name, rating: u32) -> PlayerRecords {
        let mut records = self.draft(name, AccountState::LoadTest);
        records.player.rating = rating;
        records
    }

    pub(crate) async fn create(&self, records: &PlayerRecords) -> Result<SignedIn, Refusal> {
        if !self.store.create_account(records).await? {
            return Err(name_taken());
        }
        self.issue(records.player.clone()).await
    }

    pub(super) async fn issue(&self, player: Player) -> Result<SignedIn, Refusal> {
        Ok(SignedIn { token: self.tokens.issue(&player).await?, player })
    }

    pub async fn sign_in(&self, name: &str, password: &str, source: &Source) -> Result<SignedIn, Refusal> {
        self.issue(self.verify(name, password, source).await?).await
    }

    /// For an account that a provider has vouched for.
    pub(crate) async fn sign_in_vouched(&self, records: &PlayerRecords) -> Result<SignedIn, Refusal> {
        let outcome = sign_in::check_not_banned(records, self.clock.now());
        sign_in::count(outcome.as_ref().err());
        outcome?;
        self.issue(records.player.clone()).await
    }

    /// The player whose name and password these are, unless they are banned.
    pub(crate) async fn verify(
        &self,
        name: &str,
        password: &str,
        source: &Source,
    ) -> Result<Player, Refusal> {
        let outcome = self.verifier.by_password(name, password, source).await;
        sign_in::count(outcome.as_ref().err());
        outcome
    }

    /// For changes that a stolen token alone must not make.
    pub async fn confirm(&self, player: &Player, password: &str, source: &Source) -> Result<(), Refusal> {
        self.verifier.confirm(player, password, source).await
    }

    /// Ends every token but `keep`, and their sockets. Without `keep` it is a reset, which also voids the
    /// recovery code, since an intruder may have made that.
    pub async fn set_password(
        &self,
        id: PlayerId,
        password: &str,
        keep: Option<TokenHash>,
        from: Option<Network>,
    ) -> Result<Player, Refusal> {
        let hash = self.passwords.hash(password, from).await?;
        if self.store.records(id).await?.is_some_and(|records| records.state() == AccountState::Guest) {
            self.store.admit_to_ladders(id).await?;
        }
        let reset = |records: &mut PlayerRecords| {
            records.access.recovery.take_if(|_| keep.is_none());
            true
        };
        self.replace_password(id, hash, keep, reset).await
    }

    /// As [`Accounts::set_password`], for `player` as they were when they were confirmed.
    pub(crate) async fn change_password(
        &self,
        player: &Player,
        password: &str,
        keep: TokenHash,
        from: Network,
    ) -> Result<Player, Refusal> {
        self.admission.may_have_password(Some(player))?;
        let hash = self.passwords.hash(password, Some(from)).await?;
        let is_allowed = |current: &mut PlayerRecords| has_same_credentials(&current.player, player);
        self.replace_password(player.id, hash, Some(keep), is_allowed).await
    }

    /// `prepare` says whether the change may be made, and may add to it.
    pub(super) async fn replace_password(
        &self,
        id: PlayerId,
        hash: String,
        keep: Option<TokenHash>,
        prepare: impl Fn(&mut PlayerRecords) -> bool,
    ) -> Result<Player, Refusal> {
        let hash = Some(hash);
        let change = |records: &mut PlayerRecords| {
            if records.player.name.is_some() && records.player.password != hash && prepare(records) {
                records.player.password.clone_from(&hash);
                records.make_member();
                records.end_tokens();
            }
        };
        let changing = async {
            let player = self.update(id, change).await?;
            if player.password != hash {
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
        self.revoke(id, async {
            let changed = lifecycle::change_status(&self.store, id, change).await?;
            Ok(self.store.rank(&changed.ok_or_else(Refusal::no_such_player)?.player).await?)
        })
        .await
    }

    /// Erases all but the scores and the id, which stay for the matches that it played.
    pub async fn delete(&self, player: &Player) -> Result<(), Refusal> {
        self.erase(player, |_| true).await
    }

    /// As [`Accounts::delete`], for `player` as they were when they were confirmed.
    pub(crate) async fn delete_own(&self, player: &Player, state: AccountState) -> Result<(), Refusal> {
        let is_unchanged = |current: &PlayerRecords| {
            // A guest needs no confirmation, and may have signed up since.
            has_same_credentials(&current.player, player) && current.state() == state
        };
        self.erase(player, is_unchanged).await
    }

    async fn erase(
        &self,
        player: &Player,
        is_allowed: impl Fn(&PlayerRecords) -> bool,
    ) -> Result<(), Refusal> {
        let erased =
            self.revoke(player.id, lifecycle::erase_account(&self.store, player, is_allowed)).await?;
        erased.then_some(()).ok_or_else(credentials_changed)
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

    async fn update(&self, id: PlayerId, change: impl FnMut(&mut PlayerRecords)) -> Result<Player, Refusal> {
        Ok(self.store.update_records(id, change).await?.ok_or_else(Refusal::no_such_player)?.player)
    }
}
