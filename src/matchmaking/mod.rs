//! Getting two players into a match: by the queue, an invitation or a rematch.

mod invitations;
mod matchmaker;
pub mod pairing;
mod queue;
mod rematch;
mod seating;

use std::{cell::RefCell, rc::Rc};

use foldhash::HashSet;
use tokio::sync::{Notify, Semaphore};

use crate::{
    cluster::Cluster,
    matches::{Matches, seats},
    model::{Player, PlayerId, TicketId},
    protocol::Refusal,
    settings,
    store::Store,
};

pub struct Matchmaking {
    cluster: Rc<Cluster>,
    matches: Rc<Matches>,
    settings: settings::Matchmaking,
    /// Tickets that the matchmaker has paired, and whose pairing is not decided.
    paired: RefCell<HashSet<TicketId>>,
    formations: Semaphore,
    new_ticket: Notify,
}

impl Matchmaking {
    pub fn new(cluster: Rc<Cluster>, matches: Rc<Matches>, settings: settings::Matchmaking) -> Rc<Self> {
        Rc::new(Self {
            cluster,
            matches,
            settings,
            paired: RefCell::default(),
            formations: Semaphore::new(matchmaker::AT_ONCE),
            new_ticket: Notify::new(),
        })
    }

    fn store(&self) -> &Store {
        &self.cluster.store
    }

    /// The record of a player who is asking for a match.
    async fn asker(&self, id: PlayerId) -> Result<Player, Refusal> {
        let player = seats::standing(self.store(), id).await?.filter(Player::may_play);
        let player = player.ok_or_else(Refusal::sign_in_required)?;
        match player.seated_in() {
            Some(id) => Err(Refusal::already_playing(id)),
            None => Ok(player),
        }
    }
}
