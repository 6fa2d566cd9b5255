//! What a match shows beside its players' names, and its own record does not hold.

use barricade_engine::{BySeat, Seat};

use crate::{
    model::{FairPlay, FriendlyBecause, MatchNotes, MatchRecord, Name},
    protocol::MatchView,
    store::{Result, Store},
};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Labels {
    pub bots: BySeat<bool>,
    pub guests: BySeat<bool>,
    pub friendly_because: Option<FriendlyBecause>,
    pub is_voided: bool,
}

impl Labels {
    pub fn of_players(records: BySeat<&FairPlay>) -> Self {
        let (bots, guests) = (records.map(|it| it.bot), records.map(FairPlay::is_recorded_guest));
        Self { bots, guests, ..Self::default() }
    }

    pub async fn read(store: &Store, record: &MatchRecord) -> Result<Self> {
        Self::read_with(store, record, None).await
    }

    /// `archived` are the notes that came from the archive with the record, which spares asking it again.
    pub async fn read_with(
        store: &Store,
        record: &MatchRecord,
        archived: Option<&MatchNotes>,
    ) -> Result<Self> {
        let ([first, second], id) = (record.setup.players().0.map(|id| store.fair_play(id)), record.id);
        let why = async {
            match archived {
                Some(notes) => Ok(notes.friendly_because),
                None if record.setup.ranked => Ok(None),
                None if record.finished().is_some() => Box::pin(store.friendly_because(id)).await,
                None => store.stored_friendly_because(id).await,
            }
        };
        let voided = async {
            match archived {
                Some(notes) => store.is_archived_void(id, notes).await,
                None if record.finished().is_some() => Ok(Box::pin(store.voided(id)).await?.is_some()),
                None => Ok(false),
            }
        };
        let (first, second, friendly_because, is_voided) = tokio::try_join!(first, second, why, voided)?;
        Ok(Self { friendly_because, is_voided, ..Self::of_players(BySeat([&first, &second])) })
    }

    /// The names to show, with the labels.
    pub async fn read_with_names(
        store: &Store,
        record: &MatchRecord,
    ) -> Result<(BySeat<Option<Name>>, Self)> {
        let (players, labels) =
            tokio::try_join!(store.players(record.setup.players()), Self::read(store, record))?;
        Ok((players.map(|player| player?.shown_name()), labels))
    }

    pub fn add_to(self, view: &mut MatchView) {
        view.friendly_because = self.friendly_because;
        view.result = view.result.map(|result| if self.is_voided { result.voided() } else { result });
        for seat in Seat::BOTH {
            (view.players[seat].bot, view.players[seat].guest) = (self.bots[seat], self.guests[seat]);
        }
    }
}
