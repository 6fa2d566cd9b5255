//! Where each simulated player connects next. One who has just waited for a hung node tries another,
//! as a load balancer would have them do, or they could spend a whole short countdown on it.

use std::sync::Mutex;

use barricade_load::{Event, NodeUrl, Nodes, Parting};

pub struct Routes {
    all: Mutex<Vec<NodeUrl>>,
    by_player: Vec<Nodes>,
}

impl Routes {
    pub fn new(players: usize) -> Self {
        Self { all: Mutex::default(), by_player: (0..players).map(|_| Nodes::default()).collect() }
    }

    pub fn of(&self, player: usize) -> Nodes {
        self.by_player[player].clone()
    }

    pub fn replace(&self, nodes: impl IntoIterator<Item = NodeUrl>) {
        let mut all = self.all.lock().unwrap();
        *all = nodes.into_iter().collect();
        self.by_player.iter().for_each(|own| own.replace(all.clone()));
    }

    pub fn learn(&self, player: usize, event: Event<'_>) {
        let failed = match event {
            Event::ConnectFailed { node, .. } | Event::Disconnected { node, parting: Parting::Silent } => {
                Some(node)
            }
            Event::Disconnected { .. } => None,
            _ => return,
        };
        let all = self.all.lock().unwrap();
        self.by_player[player]
            .replace(all.iter().filter(|&node| all.len() == 1 || Some(node) != failed).cloned());
    }
}
