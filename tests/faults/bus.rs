//! Pub/sub that is cut, silently dead or losing messages, while every other command works.

use std::time::Instant;

use barricade_testkit::{Flow, Links, Proxy, shuffle, until};

use crate::{
    checker::audit,
    outage::proxied_match,
    timing::{brisk, figure, impatient},
};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Cut,
    Silent,
    Lossy,
}

impl Fault {
    /// Does `deed` while the fault holds. Only a lossy link needs mending from outside.
    async fn during(self, proxy: &Proxy, deed: impl AsyncFnOnce()) {
        let lost = proxy.lost();
        match self {
            Self::Cut => until("a subscription to cut", async || proxy.cut(Links::PubSub) > 0).await,
            Self::Silent => {
                until("a subscription to silence", async || proxy.silence(Links::PubSub) > 0).await
            }
            Self::Lossy => proxy.set(Flow::LosingMessages),
        }
        deed().await;
        if let Self::Lossy = self {
            until("a message to be lost", async || proxy.lost() > lost).await;
            proxy.set(Flow::Open);
        }
    }
}

async fn heals_mid_match(fault: Fault) {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 2).await;
    let (id, host, guest) = (table.id.clone(), table.host, table.guest);

    // A command is lost on its way to the owner.
    table.turn_to(guest).await;
    let act = async || table.seats[guest].act(&id, table.version, shuffle(table.version));
    fault.during(&proxies[0], act).await;
    table.play_on(1).await;

    // An action is lost on its way to the opponent, who has no reason to ask.
    let version = table.version;
    fault
        .during(&proxies[1], async || {
            table.seats[host].act(&id, version, shuffle(version));
            table.seats[host].reaches(&id, version + 1).await;
        })
        .await;
    table.version += 1;
    table.seats[guest].reaches(&id, version + 1).await;
    table.finish(cluster.node(1)).await;
}

/// On a cluster of its own, since the healing of an earlier loss could find this one by chance.
async fn heals_the_last_message(fault: Fault) {
    let (_redis, cluster, proxies, mut table) = proxied_match(brisk(), 2).await;
    let (id, host, guest) = (table.id.clone(), table.host, table.guest);

    let mut ended = Instant::now();
    fault
        .during(&proxies[1], async || {
            table.seats[host].about("resign", &id);
            table.seats[host].expect("ended").await;
            ended = Instant::now();
            // Settlement's messages are lost too, so that none follows to show the gap.
            audit(cluster.node(0), &table.players).await;
        })
        .await;
    assert_eq!(table.seats[guest].result(&id).await["winner"], guest);
    figure(&format!("pub/sub {fault:?}, until a match's lost last message is made good"), ended);
    audit(cluster.node(1), &table.players).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_cut_subscription_heals() {
    heals_mid_match(Fault::Cut).await;
    heals_the_last_message(Fault::Cut).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_silently_dead_subscription_heals() {
    heals_mid_match(Fault::Silent).await;
    heals_the_last_message(Fault::Silent).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn messages_lost_on_a_healthy_subscription_are_made_good() {
    heals_mid_match(Fault::Lossy).await;
    heals_the_last_message(Fault::Lossy).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_return_that_the_owner_never_heard_of_still_saves_the_seat() {
    let (_redis, cluster, proxies, mut table) = proxied_match(impatient(), 2).await;
    table.leave(table.guest, cluster.node(1)).await;

    proxies[0].set(Flow::LosingMessages);
    let guest = table.guest;
    table.seats[guest] = cluster.connect(1, &table.players[guest]).await;
    tokio::time::sleep(crate::timing::countdown() * 5 / 4).await;
    proxies[0].set(Flow::Open);
    table.finish(cluster.node(0)).await;
}
