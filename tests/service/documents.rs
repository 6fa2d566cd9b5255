//! The reference pages name everything that a real node has.

use std::collections::BTreeSet;

use barricade_testkit::{Cluster, Node, Setup, Value};

const PROTOCOL: &str = include_str!("../../docs/protocol.md");
const OPERATIONS: &str = include_str!("../../docs/operations.md");
const SECURITY: &str = include_str!("../../docs/security.md");
const DEFAULTS: &str = include_str!("../../config/default.toml");

/// The words between backticks, without any `{labels}`.
fn quoted(text: &str) -> BTreeSet<&str> {
    text.split('`').skip(1).step_by(2).map(|word| word.split('{').next().unwrap()).collect()
}

/// Every value of every `enum` in a schema.
fn enumerated(schema: &Value) -> Vec<&str> {
    match schema {
        Value::Object(fields) => {
            let own = fields.get("enum").and_then(Value::as_array).into_iter().flatten();
            own.filter_map(Value::as_str).chain(fields.values().flat_map(enumerated)).collect()
        }
        Value::Array(items) => items.iter().flat_map(enumerated).collect(),
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn the_protocol_page_names_every_route_message_and_code() {
    let node = Node::start(Setup::default()).await;
    let documented = quoted(PROTOCOL);
    for path in ["openapi.json", "schemas/client-message.json", "schemas/server-message.json"] {
        let schema = node.api().get(&format!("/api/v1/{path}")).await.expect(200);
        assert!(enumerated(&schema).len() > 10);
        for word in enumerated(&schema) {
            assert!(documented.contains(word), "{word} of {path} is not documented");
        }
        for route in schema["paths"].as_object().into_iter().flat_map(|paths| paths.keys()) {
            let route = route.strip_prefix("/api/v1").unwrap();
            assert!(["`", "?"].iter().any(|end| PROTOCOL.contains(&format!("{route}{end}"))), "{route}");
        }
    }
}

#[tokio::test]
async fn the_operations_page_lists_exactly_the_metrics_of_a_node_in_mid_match() {
    let cluster = Cluster::embedded(Setup::default()).await;
    cluster.game("ada", "bob").await.play("e2").await;
    let scrape = cluster.node(0).ops().get("/metrics").await.text;
    let served: BTreeSet<_> = scrape
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
        .filter(|name| name.starts_with("barricade_"))
        .collect();
    let rows = OPERATIONS.lines().filter(|line| line.starts_with("| `barricade_"));
    let documented: BTreeSet<_> = rows.flat_map(|row| quoted(row.split('|').nth(1).unwrap())).collect();
    assert_eq!(documented, served);
}

#[tokio::test]
async fn the_security_page_lists_every_limit_with_its_default_and_its_label() {
    let section = DEFAULTS.split("[limits]").nth(1).unwrap().lines().filter(|line| !line.starts_with('#'));
    for (key, default) in section.filter_map(|line| line.split_once(" = ")) {
        let row = SECURITY.lines().find(|line| line.starts_with(&format!("| `{key}` |")));
        let stated = row.and_then(|row| row.split('|').nth(2)).map(|cell| cell.trim().replace(',', ""));
        assert_eq!(stated.as_deref(), Some(default), "limits.{key}");
    }
    let metrics = Node::start(Setup::default()).await.metrics().await;
    let series = metrics.samples.iter().map(|(series, _)| series);
    let labels: Vec<_> =
        series.filter_map(|name| name.strip_prefix("barricade_limits_hit_total{limit=\"")).collect();
    assert!(labels.len() > 10);
    for label in labels {
        assert!(SECURITY.contains(&format!("| `{}` |\n", label.trim_end_matches("\"}"))), "{label}");
    }
}
