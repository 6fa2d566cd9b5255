//! Every name that the release's programs describe is still there: flags, metrics, routes and messages.

use std::collections::BTreeSet;
use std::process::Command;

use barricade_testkit::{Cluster, Node, Value, until};

use crate::builds::{Build, output_of};

type Names = BTreeSet<String>;

/// `example` is one of the release's names, to show that they were read properly.
async fn assert_kept(names_of: impl AsyncFn(Build) -> Names, example: &str) {
    let (release, today) = tokio::join!(names_of(Build::Release), names_of(Build::Today));
    assert!(release.contains(example), "{release:#?}");
    let lost: Vec<_> = release.difference(&today).collect();
    assert!(lost.is_empty(), "the release has these, and today's code does not: {lost:#?}");
}

/// From `--help`, for both programs and all their subcommands.
async fn commands_and_flags(build: Build) -> Names {
    let mut names = Names::new();
    let mut unread = vec!["barricade".to_owned(), "barricade-load".to_owned()];
    while let Some(command) = unread.pop() {
        let mut words = command.split(' ');
        let mut ask = Command::new(build.program(words.next().unwrap()));
        ask.args(words).arg("--help");
        let help = output_of(ask).await;
        for line in help.lines().map(str::trim).filter(|line| line.starts_with('-')) {
            let flags = line.split([' ', ',']).filter(|word| !word.is_empty());
            let flags = flags.take_while(|word| word.starts_with('-'));
            names.extend(flags.map(|flag| format!("{command} {flag}")));
        }
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let subcommands = listed.map_while(|line| line.split_whitespace().next());
        unread.extend(subcommands.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
    }
    names
}

#[tokio::test]
async fn every_command_and_flag_is_kept() {
    assert_kept(commands_and_flags, "barricade-load run --players").await;
}

/// A labelled metric appears with its first sample, so the node sees a result, a refusal and an outage.
async fn metrics(build: Build) -> Names {
    let mut cluster = Cluster::with(1, build.setup()).await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2").await;
    game.resign(0).await;
    game.seats[0].say("nonsense");
    game.seats[0].refused("bad_message").await;
    let ops = cluster.node(0).ops();
    let mut scrape = ops.get("/metrics").await.text;
    cluster.redis().kill();
    until("a store error", async || ops.get("/metrics").await.text.contains("store_errors_total{")).await;
    scrape += &ops.get("/metrics").await.text;

    let name = |line: &str| match line.split_once('{') {
        Some((name, labels)) => {
            let labels: Vec<_> = labels.split(',').filter_map(|label| label.split('=').next()).collect();
            format!("{name}{{{}}}", labels.join(","))
        }
        None if line.starts_with("# TYPE") => line.to_owned(),
        None => line.split(' ').next().unwrap().to_owned(),
    };
    scrape.lines().filter(|line| !line.starts_with("# HELP")).map(name).collect()
}

#[tokio::test]
async fn every_metric_keeps_its_name_type_and_labels() {
    assert_kept(metrics, "barricade_store_seconds_bucket{op,le}").await;
}

/// What tells one of a list apart from the others: a message's `type`, or a parameter's name.
fn label(item: &Value) -> Option<&str> {
    let own = item["properties"]["type"]["enum"][0].as_str().or(item["name"].as_str());
    own.or_else(|| item["allOf"].as_array()?.iter().find_map(label))
}

/// Adds the path to each value under `part`. References are followed, so schemas may be renamed.
fn flatten(document: &Value, part: &Value, path: &str, names: &mut Names) {
    match part {
        Value::Object(fields) => {
            let holds_fields = path.ends_with(" properties");
            for (key, field) in fields {
                match key.as_str() {
                    _ if holds_fields => flatten(document, field, &format!("{path} {key}"), names),
                    "info" | "title" | "summary" | "description" | "tags" | "components" | "$defs" => {}
                    "$ref" => {
                        let target = document.pointer(&field.as_str().unwrap()[1..]).unwrap();
                        flatten(document, target, path, names);
                    }
                    "oneOf" | "allOf" => flatten(document, field, path, names),
                    _ => flatten(document, field, &format!("{path} {key}"), names),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                let label = label(item).filter(|label| !path.ends_with(&format!("({label})")));
                let path = label.map_or(path.to_owned(), |label| format!("{path} ({label})"));
                flatten(document, item, &path, names);
            }
        }
        value => _ = names.insert(format!("{path} = {value}")),
    }
}

async fn routes_and_messages(build: Build) -> Names {
    let (node, mut names) = (Node::start(build.setup()).await, Names::new());
    for path in ["openapi.json", "schemas/client-message.json", "schemas/server-message.json"] {
        let document = node.api().get(&format!("/api/v1/{path}")).await.expect(200);
        flatten(&document, &document, path, &mut names);
    }
    names
}

#[tokio::test]
async fn every_route_message_and_field_is_kept() {
    let example = r#"schemas/server-message.json (acted) properties version type = "integer""#;
    let promised =
        async |build| routes_and_messages(build).await.into_iter().filter(|name| !is_demand(name)).collect();
    assert_kept(promised, example).await;
}

/// That a request must have a field is no promise to a client. Dropping it breaks nobody, and adding it does.
fn is_demand(name: &str) -> bool {
    name.contains(" requestBody ") && name.contains(" schema required = ")
}

#[tokio::test]
async fn no_released_route_demands_a_further_field() {
    let (release, today) =
        tokio::join!(routes_and_messages(Build::Release), routes_and_messages(Build::Today));
    let is_released = |name: &&String| {
        let (route, _) = name.split_once(" requestBody ").unwrap();
        release.iter().any(|old| old.starts_with(&format!("{route} ")))
    };
    let demands: Vec<_> = today.iter().filter(|name| is_demand(name)).filter(is_released).collect();
    assert!(demands.iter().any(|name| name.contains("/sign-up ")), "{demands:#?}");
    let added: Vec<_> = demands.iter().filter(|name| !release.contains(**name)).collect();
    assert!(added.is_empty(), "{added:#?}");
}
