//! Writes finished matches to Redis as settlement leaves them. Playing them would take more than the machine has left.

use std::time::{Duration, UNIX_EPOCH};

use barricade::model::{MatchId, MatchRecord, PlayerId, Status};
use barricade::store::codec;
use barricade_testkit::Cluster;
use rand::seq::IndexedRandom;

const ACTIONS: usize = 60;
const AT_ONCE: u64 = 1000;

pub struct Feed {
    redis: redis::aio::MultiplexedConnection,
    players: Vec<PlayerId>,
    /// Of one match that was really played.
    record: MatchRecord,
    timeline: Vec<u8>,
}

impl Feed {
    pub async fn new(cluster: &mut Cluster, accounts: usize) -> Self {
        let mut game = cluster.game("ada", "bob").await;
        game.shuffle_to(ACTIONS).await;
        game.resign(0).await;
        let mut players = Vec::new();
        for number in 0..accounts {
            players.push(cluster.player(&format!("player{number}")).await.id.parse().unwrap());
        }
        let (redis, key) = (cluster.redis(), format!("barricade:m:{{{}}}", game.id));
        let log: Vec<u8> = redis.command(&["GET", &key]).await;
        Self {
            record: codec::decode_match(game.id.parse().unwrap(), &log).unwrap(),
            timeline: redis.command(&["GET", &format!("{key}:timeline")]).await,
            redis: redis.connection().await,
            players,
        }
    }

    /// They ended `age` ago. Only a node with an archive lists a match in the outbox.
    pub async fn finish(&mut self, matches: u64, age: Duration, is_listed: bool) {
        for start in (0..matches).step_by(AT_ONCE as usize) {
            let (mut writes, now) = (redis::pipe(), (UNIX_EPOCH.elapsed().unwrap() - age).as_millis() as u64);
            for number in start..matches.min(start + AT_ONCE) {
                let (id, ended_at, record) = (MatchId::random(), now - number % 50, &mut self.record);
                let Status::Finished(finished) = &mut record.status else { unreachable!() };
                (finished.ended_at, record.setup.started_at) = (ended_at, ended_at - 600_000);
                for (entrant, &player) in
                    record.setup.entrants.0.iter_mut().zip(self.players.sample(&mut rand::rng(), 2))
                {
                    entrant.id = player;
                    writes.zadd(format!("barricade:p:{{{player}}}:history"), &id.to_bytes(), ended_at);
                }
                writes.set(format!("barricade:m:{{{id}}}"), codec::encode_match(record));
                writes.set(format!("barricade:m:{{{id}}}:timeline"), &self.timeline);
                if is_listed {
                    writes.zadd("barricade:{live}:outbox", &id.to_bytes(), ended_at);
                }
            }
            writes.exec_async(&mut self.redis).await.unwrap();
        }
    }
}
