//! Times pages of histories over HTTP, on two services in turn, so that both meet the same machine.

use std::time::{Duration, Instant};

use barricade_testkit::Node;

const ROUNDS: usize = 7;
/// How far into its history a deep page starts.
const DEPTH: f64 = 0.8;

/// The path of each player's first page, and of a deep one.
async fn paths(node: &Node, accounts: usize) -> [Vec<String>; 2] {
    let first: Vec<_> =
        (0..accounts).map(|number| format!("/api/v1/players/player{number}/matches?limit=20")).collect();
    // Every player's history spans the same time, so one's cursor is as deep in the others'.
    let mut cursors = vec![String::new()];
    loop {
        let page =
            node.api().get(&format!("{}&cursor={}", first[0], cursors.last().unwrap())).await.expect(200);
        let Some(next) = page["next"].as_str() else { break };
        cursors.push(next.into());
    }
    let deep = &cursors[((cursors.len() - 1) as f64 * DEPTH) as usize];
    [first.clone(), first.iter().map(|path| format!("{path}&cursor={deep}")).collect()]
}

async fn time(node: &Node, path: &str) -> (Duration, usize) {
    let began = Instant::now();
    let reply = node.api().get(path).await;
    (began.elapsed(), reply.expect(200)["matches"].as_array().unwrap().len())
}

/// For the first pages and the deep ones, each round's ratio of the large service's time to the small one's, sorted.
/// A round reads more matches than a node caches, so each page comes from PostgreSQL.
pub async fn compare(small: &Node, large: &Node, accounts: usize) -> Vec<(&'static str, Vec<f64>)> {
    let (in_small, in_large, mut all) =
        (paths(small, accounts).await, paths(large, accounts).await, Vec::new());
    for (depth, paths) in ["first", "deep"].into_iter().zip(in_small.iter().zip(&in_large)) {
        let (mut ratios, mut total, mut pages) = (Vec::new(), Duration::ZERO, 0);
        for _ in 0..ROUNDS {
            let mut took = [Duration::ZERO; 2];
            for (one, other) in paths.0.iter().zip(paths.1) {
                // Only whole pages are alike.
                if let ((one, 20), (other, 20)) = (time(small, one).await, time(large, other).await) {
                    (took, pages) = ([took[0] + one, took[1] + other], pages + 1);
                }
            }
            ratios.push(took[1].div_duration_f64(took[0]));
            total += took[1];
        }
        println!("A {depth} page takes {:.2?}, over {pages} pages.", total / pages);
        ratios.sort_by(f64::total_cmp);
        all.push((depth, ratios));
    }
    all
}
