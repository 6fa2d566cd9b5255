//! A report as one self-contained page.

use super::chart::{Series, XAxis, chart};
use super::summary::COLUMNS;
use super::{Measurements, Point, Report, figure, whole};
use crate::distribution::Percentiles;

const STYLE: &str = include_str!("report.css");

pub fn page(report: &Report) -> String {
    let run = &report.run;
    let (title, verdict) = (report.title(), report.verdict());
    let about = escape(&format!("{} · {} · generator on {}", run.ended_at, run.urls.join(", "), run.machine));
    let warnings = each(&report.warnings, |warning| format!(r#"<p class="warning">{}</p>"#, escape(warning)));
    let tiles = each(tiles(run), |(value, name)| format!("<div><b>{value}</b>{name}</div>"));
    let charts = charts(run);
    let checks = each(&report.checks, |check| {
        let (class, mark) = if check.passed { ("Passed", "ok") } else { ("Failed", "FAIL") };
        format!(
            r#"<tr><td class="{class}">{mark}</td><th>{}</th><td>{}</td></tr>"#,
            check.name,
            escape(&check.detail)
        )
    });
    let facts =
        each(report.facts(), |(name, fact)| format!("<tr><th>{name}</th><td>{}</td></tr>", escape(&fact)));
    let sections = each(report.sections(), |(heading, facts)| {
        let rows = each(facts, |(name, fact)| format!("<tr><th>{name}</th><td>{}</td></tr>", escape(&fact)));
        format!("<section><h2>{}</h2><table>{rows}</table></section>", escape(&heading))
    });
    let columns = each(COLUMNS, |column| format!("<th>{column}</th>"));
    let percentiles = each(report.percentile_rows(), |(name, cells)| {
        format!("<tr><th>{name}</th>{}</tr>", each(cells, |cell| format!("<td>{cell}</td>")))
    });
    let mut problems = each(report.problems(), |problem| format!("<li>{}</li>", escape(&problem)));
    if !problems.is_empty() {
        problems = format!("<section><h2>Problems</h2><ul>{problems}</ul></section>");
    }
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict} · {title} · Barricade load test</title>
<style>{STYLE}</style>
<header><h1>{title} <span class="verdict {verdict}">{verdict}</span></h1><p>{about}</p></header>
<main>
{warnings}
<div class="tiles">{tiles}</div>
{problems}
<div class="columns">
<section><h2>Checks</h2><table>{checks}</table></section>
<section><h2>Totals</h2><table>{facts}</table></section>
{sections}
</div>
<div class="columns">{charts}</div>
<section><h2>Percentiles</h2><table class="numbers"><tr><td></td>{columns}</tr>{percentiles}</table></section>
<p>Times run from when an action was due, so they include any wait to send it. The shaded stretch was measured, and red marks any fault.</p>
</main>
</html>
"#
    )
}

fn tiles(run: &Measurements) -> [(String, &'static str); 5] {
    let peak = |value: fn(&Point) -> u64| run.timeline.iter().map(value).max().map_or("-".into(), whole);
    [
        (peak(|point| point.sockets), "sockets at the peak"),
        (peak(|point| point.matches), "live matches at the peak"),
        (figure(run.actions_per_sec), "actions a second"),
        (
            run.action_to_opponent_ms
                .as_ref()
                .map_or("-".into(), |times| format!("{} ms", figure(times.p99))),
            "p99 action to opponent",
        ),
        (whole(run.errors.total()), "errors"),
    ]
}

fn charts(run: &Measurements) -> String {
    let end = run.measured_from_secs + run.measured_secs;
    let faults = run.faults.iter().map(|fault| (fault.began_secs, fault.ended_secs.unwrap_or(end))).collect();
    let time = XAxis::Time { measured: (run.measured_from_secs, end), faults };
    let line = |name, value: fn(&Point) -> Option<f64>| Series {
        name,
        points: run.timeline.iter().filter_map(|point| Some((point.secs, value(point)?))).collect(),
    };
    let times = [line("p50", |p| p.p50_ms), line("p99", |p| p.p99_ms), line("max", |p| p.max_ms)];
    let load = [
        line("sockets", |point| Some(point.sockets as f64)),
        line("live matches", |point| Some(point.matches as f64)),
        line("errors so far", |point| Some(point.errors as f64)),
    ];
    let mut charts = chart("Action to opponent, ms", &time, &times)
        + &chart("Actions a second", &time, &[line("actions", |point| Some(point.actions_per_sec))])
        + &chart("Load", &time, &load);

    let curve = |name, percentiles: &Percentiles| Series {
        name,
        points: percentiles
            .curve
            .iter()
            .map(|&(quantile, value)| (-(1.0 - quantile).log10(), value))
            .collect(),
    };
    let mut action =
        Vec::from_iter(run.action_to_opponent_ms.as_ref().map(|times| curve("to opponent", times)));
    action.extend(run.send_lag_ms.as_ref().map(|lag| curve("generator's send lag", lag)));
    charts += &chart("Action by percentile, ms", &XAxis::Nines, &action);
    for (title, percentiles) in
        [("Time to be seated, ms", &run.time_to_be_seated_ms), ("Rating gap, Elo", &run.rating_gap)]
    {
        charts.extend(percentiles.as_ref().map(|found| chart(title, &XAxis::Nines, &[curve(title, found)])));
    }
    charts
}

fn each<T>(items: impl IntoIterator<Item = T>, markup: impl Fn(T) -> String) -> String {
    items.into_iter().map(markup).collect()
}

/// For text between tags. Nothing from outside goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
