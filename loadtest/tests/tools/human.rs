//! The `human` scenario, sped up, in the run that it is for: several processes, the archive, and a rolling deploy.

use crate::generator::{Generator, LENIENT, failed_checks, number};

#[tokio::test]
#[ignore = "needs the node, redis-server and postgres"]
async fn people_play_watch_and_read_on_while_every_node_is_replaced() {
    let mut generator = Generator::with_node(&format!(
        "local human -p 20 --think 60ms --match-length 30 --spectators 4 --ladder-rate 5 --reconnect 30 -d 13 \
         --processes 2 --archive --replace-nodes --read-back 10000 --max-p99 1h --max-recovery 1h {LENIENT}"
    ));
    for stage in ["seating", "measuring", "ending matches"] {
        generator.process.logged(stage).await;
    }
    generator.process.exited().await;
    let (report, text, page) = (generator.report(), generator.process.log(), generator.file("report.html"));
    // A slow machine may not be seen to recover.
    assert!(failed_checks(&report).iter().all(|&check| check == "recovery"), "{text}");
    for words in ["Fault replace:1@3s", "Fault replace:2@9s", "spectators saw the match", "Sockets held"] {
        assert!(text.contains(words) && page.contains(words), "no {words:?} in:\n{text}");
    }
    for figure in [
        "/human/seated_again",
        "/human/actions_per_match/count",
        "/human/spectators/matches_compared",
        "/human/spectators/action_to_spectator_ms/count",
        "/human/ladder_reads/answered",
        "/human/reconnections/resumed",
        "/expected/sent away by a restarting node",
        "/outside_faults_ms/count",
        "/during_faults_ms/count",
        "/held/matches/peak",
        "/archive/copied",
    ] {
        assert!(report.pointer(figure).is_some_and(|count| number(count) > 0.0), "no {figure} in:\n{text}");
    }
    assert_eq!(report["held"]["counted_by"], "nodes");
    // More than one node's half. Some players are always away on purpose.
    assert!((14.0..=24.0).contains(&number(&report["held"]["sockets"]["peak"])), "{text}");
    assert_eq!(report["read_back"]["answered"], report["matches"]["started"]);
    assert_eq!(generator.path("tmp").read_dir().unwrap().count(), 0, "a server's folder is left");
    if cfg!(target_os = "linux") {
        let totals = report["totals"].as_array().unwrap().iter();
        let totals: Vec<_> =
            totals.map(|each| (each["role"].as_str().unwrap(), number(&each["processes"]))).collect();
        assert_eq!(totals, [("generator", 3.0), ("node", 4.0), ("redis", 1.0), ("postgres", 1.0)]);
        for process in report["processes"].as_array().unwrap() {
            assert!(!std::fs::exists(format!("/proc/{}", process["pid"])).unwrap(), "{process} is left");
        }
    }
}
