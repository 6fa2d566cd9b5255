//! What kind of account a player has.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Player;

/// More states may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccountState {
    /// It has a generated name and one token, and plays only friendly matches.
    Guest,
    Member,
    /// Made by `POST /admin/players`.
    LoadTest,
    Deleted,
    /// It stands in for an account that a restore has lost.
    Missing,
}

impl AccountState {
    /// The first release records no state, and leaves a recorded one as it is when it deletes an account or
    /// gives it a password. Only those cases are read from the player's own record.
    pub fn of(player: &Player, recorded: Option<Self>) -> Self {
        match recorded {
            Some(state @ (Self::Deleted | Self::Missing)) => state,
            _ if player.name.is_none() => Self::Deleted,
            _ if player.password.is_some() => Self::Member,
            recorded => recorded.unwrap_or(Self::LoadTest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{AccountState::*, *};

    #[test]
    fn the_recorded_state_stands_unless_the_first_release_has_changed_the_account() {
        let bare = Player::new("ada".parse().unwrap(), None, 1200, 1);
        let with_password = Player { password: Some("hash".into()), ..bare.clone() };
        let nameless = Player { name: None, ..bare.clone() };
        for state in [Guest, Member, LoadTest] {
            let states = [&bare, &with_password, &nameless].map(|it| AccountState::of(it, Some(state)));
            assert_eq!(states, [state, Member, Deleted]);
        }
        let unrecorded = [&bare, &with_password, &nameless].map(|it| AccountState::of(it, None));
        assert_eq!(unrecorded, [LoadTest, Member, Deleted]);
        assert_eq!(AccountState::of(&nameless, Some(Missing)), Missing);
    }
}
