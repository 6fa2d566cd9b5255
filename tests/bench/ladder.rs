//! A large ladder on the embedded store: `cargo bench --bench ladder`. docs/performance.md has the method and the
//! results. It exits 1 if a target is missed.

use std::cell::Cell;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use barricade::model::Player;
use barricade::settings::Sources;
use barricade::store::Store;
use barricade_testkit::{Api, Cluster, Game, Setup, steps::friendly};
use futures_util::{StreamExt, future::join_all, stream};
use tokio::sync::oneshot;
use tokio::time::{interval, sleep};

const PLAYERS: u32 = 200_000;
const ROUNDS: usize = 7;
const READS_PER_ROUND: usize = 20;
const READERS: usize = 32;
const MATCHES: usize = 10;
const ACTIONS_PER_ROUND: usize = 100;
const ACT_EVERY: Duration = Duration::from_millis(20);

/// The best-rated is first, and the worst-rated last, each alone with their rating. The rest share 2,000 ratings.
fn name(number: u32) -> String {
    format!("ranked{number}x")
}

async fn fill(folder: &Path) {
    let flags = vec![("store.data_dir".into(), folder.display().to_string())];
    let store = Store::open(&Sources { flags, ..Sources::default() }.load().unwrap().store).unwrap();
    let add = async |number| {
        let rating = match number {
            0 => 3000,
            _ if number == PLAYERS - 1 => 100,
            _ => 500 + number % 2000,
        };
        let player =
            Player { wins: 1, revision: 1, ..Player::new(name(number).parse().unwrap(), None, rating, 0) };
        assert!(store.create_player(&player).await.unwrap());
        store.rank(&player).await.unwrap();
    };
    stream::iter(0..PLAYERS).for_each_concurrent(1000, add).await;
}

async fn time(api: &Api, path: &str) -> Duration {
    // Within the node's allowance for costly requests, or this would time that.
    sleep(Duration::from_millis(15)).await;
    let began = Instant::now();
    let reply = api.get(path).await;
    let took = began.elapsed();
    reply.expect(200);
    took
}

async fn last_against_first(api: &Api, [first, last]: &[String; 2]) -> f64 {
    let mut took = [Duration::ZERO; 2];
    for _ in 0..READS_PER_ROUND {
        took = [took[0] + time(api, first).await, took[1] + time(api, last).await];
    }
    took[1].div_duration_f64(took[0])
}

/// From when an action is sent until both seats have it.
async fn p99(games: &mut [Game]) -> Duration {
    let play = async |(game, number): (&mut Game, u32)| {
        sleep(ACT_EVERY * number / MATCHES as u32).await;
        let (mut ticks, mut times) = (interval(ACT_EVERY), Vec::new());
        for _ in 0..ACTIONS_PER_ROUND {
            ticks.tick().await;
            let began = Instant::now();
            game.shuffle_to(game.version + 1).await;
            times.push(began.elapsed());
        }
        times
    };
    let mut times = join_all(games.iter_mut().zip(0..).map(play)).await.concat();
    times.sort();
    times[times.len() * 99 / 100]
}

/// Returns how many pages were served. On the players' thread, the readers would delay them by themselves.
#[tokio::main(flavor = "current_thread")]
async fn read_until(url: &str, stopped: oneshot::Receiver<()>) -> u32 {
    let (http, served) = (barricade_load::http_client().unwrap(), Cell::new(0));
    let read = async |_| {
        loop {
            http.get(url).send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
            served.update(|served| served + 1);
        }
    };
    tokio::select! {
        _ = join_all((0..READERS).map(read)) => unreachable!(),
        _ = stopped => served.get(),
    }
}

fn verdict(what: &str, mut ratios: Vec<f64>, most: f64) -> bool {
    ratios.sort_by(f64::total_cmp);
    let (median, least, greatest) = (ratios[ratios.len() / 2], ratios[0], ratios[ratios.len() - 1]);
    let word = if median <= most { "ok    " } else { "MISSED" };
    println!("{word} {what}: {median:.2} ({least:.2}–{greatest:.2}), at most {most}");
    median <= most
}

#[actix_web::main]
async fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    fill(folder.path()).await;
    let began = Instant::now();
    let cluster = Cluster::embedded(Setup::default().set("store.data_dir", folder.path().display())).await;
    let (api, memory) = (cluster.node(0).api(), cluster.metric("process_resident_memory_bytes").await);
    println!(
        "With {PLAYERS} ranked players, the node is ready in {:.1?} and takes {:.0} MB.",
        began.elapsed(),
        memory / 1e6
    );
    assert_eq!(api.get("/api/v1/ladder").await.expect(200)["total"], PLAYERS);

    let pages = [0, PLAYERS - 20].map(|offset| format!("/api/v1/ladder?limit=20&offset={offset}"));
    let ranks = [0, PLAYERS - 1].map(|number| format!("/api/v1/players/{}", name(number)));
    let mut games = Vec::new();
    for number in 0..MATCHES {
        let [host, guest] = [format!("host{number}"), format!("guest{number}")];
        games.push(friendly(&cluster, &cluster.player(&host).await, &cluster.player(&guest).await).await);
    }
    let (mut of_pages, mut of_ranks, mut of_play) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        of_pages.push(last_against_first(&api, &pages).await);
        of_ranks.push(last_against_first(&api, &ranks).await);
    }
    for _ in 0..ROUNDS {
        let alone = p99(&mut games).await;
        let (stop, stopped) = oneshot::channel();
        let url = format!("{}{}", cluster.node(0).url(), pages[1]);
        let readers = std::thread::spawn(move || read_until(&url, stopped));
        let beside_readers = p99(&mut games).await;
        drop(stop);
        let served = readers.join().unwrap();
        println!("p99 is {alone:.1?} alone, and {beside_readers:.1?} while {served} last pages are read.");
        of_play.push(beside_readers.div_duration_f64(alone));
    }
    let verdicts = [
        verdict("The last page against the first", of_pages, 3.0),
        verdict("The last player's rank against the first's", of_ranks, 3.0),
        verdict("Players' p99 beside 32 readers, against none", of_play, 1.5),
    ];
    if verdicts.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
