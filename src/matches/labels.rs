//! What a match shows beside its players' names, and its own record does not hold.

use barricade_engine::{BySeat, Seat};

use crate::{
    model::{FriendlyBecause, MatchRecord},
    protocol::MatchView,
    store::{Result, Store},
};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Labels {
    pub bots: BySeat<bool>,
    pub friendly_because: Option<FriendlyBecause>,
}

impl Labels {
    pub async fn read(store: &Store, record: &MatchRecord) -> Result<Self> {
        let [first, second] = record.setup.players().0.map(|id| store.fair_play(id));
        let why =
            async { if record.setup.ranked { Ok(None) } else { store.friendly_because(record.id).await } };
        let (first, second, friendly_because) = tokio::try_join!(first, second, why)?;
        Ok(Self { bots: BySeat([first.bot, second.bot]), friendly_because })
    }

    pub fn add_to(self, view: &mut MatchView) {
        view.friendly_because = self.friendly_because;
        for seat in Seat::BOTH {
            view.players[seat].bot = self.bots[seat];
        }
    }
}
