//! `local` deals each fault, overloads and floods, and reports what that cost.

use barricade_testkit::{Value, json};

use crate::generator::{Generator, LENIENT, failed_checks, number};

/// The checks that a slow machine can fail.
const TIMED: [&str; 6] = [
    "recovery",
    "throughput held",
    "Redis was overloaded",
    "play beside a flood",
    "no lease was lost",
    "every leaver forfeited",
];

fn local(arguments: &str) -> Generator {
    Generator::with_node(&format!("local {arguments} --max-p99 1h {LENIENT}"))
}

/// Waits for the end of a run that lost nothing, and whose three reports have `headings`.
async fn finish(mut generator: Generator, headings: &[&str]) -> Value {
    // Stage by stage, so that no one wait spans the whole run.
    for stage in ["seating", "measuring", "ending matches"] {
        generator.process.logged(stage).await;
    }
    let status = generator.process.exited().await.code();
    assert!(matches!(status, Some(0 | 1)), "{status:?}");
    let (report, text, page) = (generator.report(), generator.process.log(), generator.file("report.html"));
    assert!(failed_checks(&report).iter().all(|check| TIMED.contains(check)), "{text}");
    for heading in headings {
        assert!(text.contains(heading) && page.contains(heading), "no {heading:?} in:\n{text}");
    }
    assert!(!text.contains("NaN") && !page.contains("NaN"), "{text}");
    report
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_stall_holds_up_actions_and_is_reported_with_its_cost() {
    let generator = local("rate -p 20 --rate 20 -d 12 --max-recovery 1h --fault stall:3s@3s");
    let report = finish(generator, &["Fault stall:3s@3s", "Recovery", "Refused", "Extra commands"]).await;
    let fault = &report["faults"][0];
    assert!(number(&fault["ended_secs"]) - number(&fault["began_secs"]) >= 3.0, "{fault}");
    // A match has one action in flight.
    assert!((1.0..=10.0).contains(&number(&fault["actions_waiting"])), "{fault}");
    assert!(fault["extra_redis_commands_per_waiting_action"].is_number(), "{fault}");
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn players_move_on_as_every_first_node_is_replaced() {
    let faults = "--fault add@1s --fault drain:1@2s --fault kill:2@3s";
    let generator = local(&format!("rate -p 12 --rate 12 -d 15 --max-recovery 1h {faults}"));
    let report = finish(generator, &["Fault add@1s", "Fault drain:1@2s", "Fault kill:2@3s"]).await;
    for cause in ["sent away by a restarting node", "cut off by a node that was killed or drained"] {
        assert!(report["expected"][cause].is_number(), "{}", report["expected"]);
    }
    assert!(number(&report["read_back"]["answered"]) >= 6.0);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn players_who_only_think_show_the_commands_of_an_empty_nodes_death() {
    let generator = local("steady -n 1 -p 10 --think 1h -d 9 --fault add@1s --fault kill:2@5s");
    let report = finish(generator, &["Fault kill:2@5s", " a player"]).await;
    assert_eq!((&report["outcome"], &report["acts_sent"]), (&json!("passed"), &json!(0)));
    assert!(report["faults"][1]["extra_redis_commands_per_player"].is_number());
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn churn_under_a_stall_times_the_leavers_countdowns() {
    let churn = "churn -n 1 -p 40 --think 20ms --churn 0,0,30 --abandon-secs 2";
    let generator = local(&format!("{churn} -d 12 --max-recovery 1h --fault stall:1s@2s"));
    let report = finish(generator, &["Leaving to forfeit", "every leaver forfeited"]).await;
    let timed = number(&report["time_to_forfeit_ms"]["count"]);
    assert!((1.0..=number(&report["matches"]["ended"]["abandonment"])).contains(&timed), "{timed}");
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn a_flood_sends_each_message_and_compares_it_with_ping() {
    let generator =
        local("flood -n 1 -p 10 --rate 40 -d 8 --strangers 4 --stranger-rate 5 --match-actions 90");
    let report = finish(generator, &["strangers who send ping", "strangers who send watch"]).await;
    let [quiet, floods @ ..] = &report["flood"]["messages"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!((&quiet["message"], &quiet["sent"]), (&json!("nothing"), &json!(0)));
    assert_eq!(floods.iter().map(|flood| &flood["message"]).collect::<Vec<_>>(), ["ping", "sync", "watch"]);
    for flood in floods {
        assert!(number(&flood["sent"]) > 0.0 && number(&flood["answered"]) > 0.0, "{flood}");
        assert!(flood["p99_over_ping"].is_number() && flood["sockets_lost"] == 0, "{flood}");
    }
    assert_eq!(floods[0]["p99_over_ping"], 1.0);
}

/// These read `/proc`, as a throttle does.
#[cfg(target_os = "linux")]
mod linux {
    use std::fs::read_to_string;

    use barricade_testkit::{Signal, eventually, until};

    use super::*;

    fn status(pid: &str) -> String {
        read_to_string(format!("/proc/{pid}/status")).unwrap_or_default()
    }

    /// Waits until the generator's Redis is stopped, and returns its process id.
    async fn stopped_redis(generator: &Generator) -> String {
        generator.process.logged("measuring").await;
        // Redis starts each line of its log with its id.
        let pid = generator.file("redis.log").split(':').next().unwrap().to_owned();
        eventually("Redis to be stopped", async || status(&pid).contains("T (stopped)").then(|| pid.clone()))
            .await
    }

    #[tokio::test]
    #[ignore = "needs the node and redis-server"]
    async fn an_interrupt_lets_a_stalled_or_throttled_redis_go_and_every_match_ends() {
        for fault in ["stall:5m@1s", "throttle:1%:5m@1s"] {
            let mut generator = local(&format!("rate -n 1 -p 20 --rate 100 -d 10m --fault {fault}"));
            let redis = stopped_redis(&generator).await;
            generator.process.signal(Signal::Int);
            generator.exits_with(130).await;
            assert_eq!(generator.report()["matches"]["unfinished"], 0);
            assert_eq!(status(&redis), "");
        }
    }

    #[tokio::test]
    #[ignore = "needs the node and redis-server"]
    async fn a_stalled_redis_does_not_outlive_a_killed_generator() {
        let mut generator = local("steady -n 1 -p 2 -d 10m --fault stall:5m@1s");
        let redis = stopped_redis(&generator).await;
        generator.process.kill();
        let has_ended = |status: String| status.is_empty() || status.contains("Z (zombie)");
        until("Redis to end", async || has_ended(status(&redis))).await;
    }

    #[tokio::test]
    #[ignore = "needs the node and redis-server"]
    async fn overload_finds_a_capacity_and_offers_three_times_that() {
        let generator = local("overload -n 1 -p 200 -d 4 --throttle 2% --grace 18");
        for stage in ["ageing matches", "settling", "finding capacity"] {
            generator.process.logged(stage).await;
        }
        let report = finish(generator, &["Redis throttled to 2% of a core", "Went through"]).await;
        let overload = &report["overload"];
        let capacity = number(&overload["capacity_per_sec"]);
        assert!(capacity > 0.0 && number(&overload["through_per_sec"]) > 0.0, "{overload}");
        assert_eq!((number(&overload["offered_per_sec"]) / capacity * 100.0).round(), 300.0);
        assert_eq!(overload["refusals_without_retry_in_ms"], 0);
    }
}
