//! `local` starts what it needs, reports, and leaves nothing behind.

use barricade_testkit::Signal;

use crate::generator::{Generator, LENIENT};

fn assert_nothing_is_left(generator: &Generator, servers: usize) {
    assert_eq!(generator.path("tmp").read_dir().unwrap().count(), 0, "Redis's folder is left");
    if cfg!(target_os = "linux") {
        let report = generator.report();
        let processes = report["processes"].as_array().unwrap();
        assert_eq!(processes.len(), 1 + servers);
        for process in processes {
            assert!(!std::fs::exists(format!("/proc/{}", process["pid"])).unwrap(), "{process} is left");
        }
    }
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn one_command_runs_a_cluster_and_writes_a_self_contained_report() {
    let mut generator = Generator::with_node(&format!(
        "local steady --nodes 3 -p 6 --think 100ms -d 3 --max-p99 1h {LENIENT}"
    ));
    assert!(generator.exits_with(0).await.contains("Passed."));
    assert_eq!(generator.report()["urls"].as_array().unwrap().len(), 3);
    let page = generator.file("report.html");
    assert_eq!(page.matches("<svg").count(), 6);
    for outside in ["<script", "<link", "src=", "url(", "NaN"] {
        assert!(!page.contains(outside), "the page has {outside}");
    }
    assert_nothing_is_left(&generator, 4);
}

#[tokio::test]
#[ignore = "needs the node and redis-server"]
async fn an_interrupted_run_writes_its_report_and_ends_what_it_started() {
    for signal in [Signal::Int, Signal::Term] {
        let mut generator =
            Generator::with_node(&format!("local steady --nodes 1 -p 2 --think 100ms -d 5m {LENIENT}"));
        generator.process.logged("measuring").await;
        generator.process.signal(signal);
        generator.exits_with(130).await;
        let report = generator.report();
        assert_eq!(
            (&report["outcome"], &report["matches"]["unfinished"]),
            (&"interrupted".into(), &0.into())
        );
        assert!(generator.file("report.html").contains(">Interrupted<"));
        assert_nothing_is_left(&generator, 2);
    }
}
