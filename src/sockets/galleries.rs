//! A match's spectators on this node. They hear after the seats, a few at a time, so that a crowd
//! never stands between a player and the store.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use foldhash::HashMap;
use tokio::task::yield_now;

use super::{
    Socket, Sockets,
    delivery::{Bulletin, Source},
    relay::Asker,
};
use crate::{
    cluster::{Command, Event, Snapshot},
    model::MatchId,
};

const AT_A_TIME: usize = 32;
/// A gallery that falls further behind loses the oldest news, and then gets the state.
const MOST_BEHIND: usize = 256;

pub(super) type Galleries = RefCell<HashMap<MatchId, Rc<Gallery>>>;

enum Item {
    News(Bulletin),
    State(Snapshot, Source),
}

#[derive(Default)]
pub(super) struct Gallery {
    sockets: RefCell<HashMap<u64, Rc<Socket>>>,
    backlog: RefCell<VecDeque<Item>>,
    is_passing_on: Cell<bool>,
    is_asking: Cell<bool>,
}

impl Sockets {
    fn gallery(&self, id: MatchId) -> Option<Rc<Gallery>> {
        self.galleries.borrow().get(&id).cloned()
    }

    pub(super) fn start_watching(&self, socket: &Rc<Socket>, id: MatchId) {
        if socket.watching.get() != Some(id) {
            self.stop_watching(socket);
            socket.watching.set(Some(id));
            self.galleries
                .borrow_mut()
                .entry(id)
                .or_default()
                .sockets
                .borrow_mut()
                .insert(socket.id, socket.clone());
        }
    }

    pub(super) fn stop_watching(&self, socket: &Socket) {
        let Some(id) = socket.watching.take() else { return };
        if socket.cursor(id).is_some_and(|cursor| !cursor.is_seated) {
            socket.drop_cursor(id);
        }
        if let Some(gallery) = self.gallery(id) {
            gallery.sockets.borrow_mut().remove(&socket.id);
            if gallery.sockets.borrow().is_empty() {
                self.galleries.borrow_mut().remove(&id);
            }
        }
    }

    /// Returns whether anybody here watches the match.
    pub(super) fn offer_to_gallery(self: &Rc<Self>, bulletin: Bulletin) -> bool {
        let id = bulletin.news.match_id;
        let Some(gallery) = self.gallery(id) else { return false };
        match bulletin.news.event {
            Event::Moved => self.watch_again(id),
            _ => self.add_to_backlog(id, gallery, Item::News(bulletin)),
        }
        true
    }

    /// Asks once for the whole gallery, which also makes it known to a new owner.
    pub(super) fn watch_again(self: &Rc<Self>, id: MatchId) {
        if self.gallery(id).is_some_and(|gallery| !gallery.is_asking.replace(true)) {
            self.forward(id, None, Command::Watch, Asker::Gallery, None);
        }
    }

    pub(super) fn watch_all_again(self: &Rc<Self>) {
        let watched: Vec<_> = self.galleries.borrow().keys().copied().collect();
        watched.into_iter().for_each(|id| self.watch_again(id));
    }

    pub(super) fn answer_gallery(self: &Rc<Self>, id: MatchId, state: Option<(Snapshot, Source)>) {
        let Some(gallery) = self.gallery(id) else { return };
        gallery.is_asking.set(false);
        if let Some((snapshot, source)) = state {
            self.add_to_backlog(id, gallery, Item::State(snapshot, source));
        }
    }

    fn add_to_backlog(self: &Rc<Self>, id: MatchId, gallery: Rc<Gallery>, item: Item) {
        if gallery.backlog.borrow().len() >= MOST_BEHIND {
            gallery.backlog.borrow_mut().pop_front();
        }
        gallery.backlog.borrow_mut().push_back(item);
        if !gallery.is_passing_on.replace(true) {
            actix::spawn(self.clone().pass_on(id, gallery));
        }
    }

    async fn pass_on(self: Rc<Self>, id: MatchId, gallery: Rc<Gallery>) {
        while !gallery.backlog.borrow().is_empty() {
            let items = gallery.backlog.take();
            let sockets: Vec<_> = gallery.sockets.borrow().values().cloned().collect();
            for some in sockets.chunks(AT_A_TIME) {
                yield_now().await;
                for socket in some {
                    items.iter().for_each(|item| self.pass_to(socket, id, item));
                }
            }
        }
        gallery.is_passing_on.set(false);
    }

    fn pass_to(self: &Rc<Self>, socket: &Socket, id: MatchId, item: &Item) {
        // A seat has heard already, and a socket with no cursor is about to get its own answer.
        if socket.cursor(id).is_none_or(|cursor| cursor.is_seated) {
            return;
        }
        match item {
            Item::State(snapshot, source) => self.show_if_new(socket, snapshot, *source),
            Item::News(bulletin) => self.deliver(socket, bulletin).unwrap_or_else(|_| self.watch_again(id)),
        }
    }
}
