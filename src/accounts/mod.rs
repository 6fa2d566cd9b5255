//! Accounts: signing up and in, changing and ending them.

mod guesses;
mod line;
mod passwords;
mod tokens;

use std::rc::Rc;

pub use guesses::{Network, Source};
pub(crate) use line::{Line, Place};
pub use tokens::{device_proof, hash_token};

use crate::{
    cluster::Cluster,
    model::{Name, Player, PlayerId, rating},
    protocol::{Code, Refusal},
    settings::{Limits, Settings},
    store::{Durability, Store, TokenHash},
};

pub struct Accounts {
    cluster: Rc<Cluster>,
    passwords: passwords::Passwords,
    limits: Limits,
    token_idle_ms: u64,
}

/// A player with a new token.
pub struct SignedIn {
    pub token: String,
    pub player: Player,
}

fn name_taken() -> Refusal {
    Refusal::new(Code::NameTaken, "That name, or one that looks like it, is taken.")
}

fn parse_name(text: &str) -> Result<Name, Refusal> {
    text.parse::<Name>().map_err(|error| Refusal::new(Code::InvalidName, error.to_string()))
}

impl Accounts {
    pub fn new(cluster: Rc<Cluster>, settings: &Settings) -> std::io::Result<Rc<Self>> {
        let limits = settings.limits.clone();
        let passwords = passwords::Passwords::start(&limits)?;
        Ok(Rc::new(Self {
            cluster,
            passwords,
            limits,
            token_idle_ms: settings.accounts.token_idle_secs * 1000,
        }))
    }

    fn store(&self) -> &Store {
        &self.cluster.store
    }

    pub async fn find(&self, name: &str) -> Result<Player, Refusal> {
        let name = name.parse().map_err(|_| Refusal::no_such_player())?;
        self.store().player_named(&name).await?.ok_or_else(Refusal::no_such_player)
    }

    pub async fn sign_up(&self, name: &str, password: &str, from: Network) -> Result<SignedIn, Refusal> {
        let name = parse_name(name)?;
        passwords::check(password)?;
        if self.store().player_named(&name).await?.is_some() {
            return Err(name_taken());
        }
        self.count_sign_up(from).await?;
        let hash = self.passwords.hash(password, Some(from)).await?;
        self.create(Player::new(name, Some(hash), rating::START, self.cluster.now())).await
    }

    /// An account that only its token opens, for load tests.
    pub async fn create_without_password(&self, name: &str, rating: u32) -> Result<SignedIn, Refusal> {
        self.create(Player::new(parse_name(name)?, None, rating, self.cluster.now())).await
    }

    async fn create(&self, player: Player) -> Result<SignedIn, Refusal> {
        if !self.store().create_player(&player).await? {
            return Err(name_taken());
        }
        Ok(SignedIn { token: self.issue_token(&player).await?, player })
    }

    pub async fn sign_in(&self, name: &str, password: &str, source: &Source) -> Result<SignedIn, Refusal> {
        let name = name.parse::<Name>().ok();
        let player = match &name {
            Some(name) => self.store().player_named(name).await?,
            None => None,
        };
        let folded = name.map(|name| name.folded()).unwrap_or_default();
        self.check_password(&folded, player.as_ref(), password, source).await?;
        let banned = || Refusal::new(Code::Banned, "This account is banned.");
        let player = player.filter(Player::may_play).ok_or_else(banned)?;
        Ok(SignedIn { token: self.issue_token(&player).await?, player })
    }

    /// For changes that a stolen token alone must not make.
    pub async fn confirm(&self, player: &Player, password: &str, source: &Source) -> Result<(), Refusal> {
        let name = player.name.as_ref().map(Name::folded).unwrap_or_default();
        self.check_password(&name, Some(player), password, source).await
    }

    /// Ends every token but `keep`, and their sockets.
    pub async fn set_password(
        &self,
        id: PlayerId,
        password: &str,
        keep: Option<TokenHash>,
        from: Option<Network>,
    ) -> Result<Player, Refusal> {
        let hash = Some(self.passwords.hash(password, from).await?);
        let change = |player: &mut Player| {
            if player.name.is_some() && player.password != hash {
                player.password.clone_from(&hash);
                player.token_generation += 1;
            }
        };
        let player = self.update(id, change).await?;
        if let Some(token) = keep {
            self.spare_token(token, &player).await?;
        }
        self.cluster.refresh(id).await?;
        Ok(player)
    }

    /// A ban ends the player's tokens, and hides them from the ladders while it lasts.
    pub async fn set_banned(&self, id: PlayerId, banned: bool) -> Result<(), Refusal> {
        let change = |player: &mut Player| {
            if player.banned != banned {
                player.banned = banned;
                player.token_generation += u32::from(banned);
                player.revision += 1;
            }
        };
        let player = self.update(id, change).await?;
        self.store().rank(&player).await?;
        Ok(self.cluster.refresh(id).await?)
    }

    /// Erases the name and the password. The id stays, for the matches that it played.
    pub async fn delete(&self, player: &Player) -> Result<(), Refusal> {
        let erase = |player: &mut Player| {
            if player.name.take().is_some() {
                (player.password, player.invite) = (None, None);
                player.revision += 1;
            }
        };
        self.store().rank(&self.update(player.id, erase).await?).await?;
        if let Some(name) = &player.name {
            self.store().release_name(name, player.id).await?;
        }
        Ok(self.cluster.refresh(player.id).await?)
    }

    async fn update(&self, id: PlayerId, change: impl FnMut(&mut Player)) -> Result<Player, Refusal> {
        self.store()
            .update_player(id, Durability::Replicated, change)
            .await?
            .ok_or_else(Refusal::no_such_player)
    }
}
