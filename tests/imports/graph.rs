//! Which file imports which, and the rules that are checked on that.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// For each file, the files that it imports, each with one of the paths that lead there.
#[derive(Default)]
pub struct Graph(BTreeMap<String, BTreeMap<String, String>>);

impl Graph {
    pub fn add_file(&mut self, file: &str) {
        self.0.entry(file.into()).or_default();
    }

    pub fn add_import(&mut self, from: &str, to: &str, path: &str) {
        if from != to {
            self.add_file(to);
            self.0.entry(from.into()).or_default().entry(to.into()).or_insert_with(|| path.into());
        }
    }

    pub fn without(mut self, file: &str) -> Self {
        self.0.remove(file);
        self.0.values_mut().for_each(|imports| _ = imports.remove(file));
        self
    }

    pub fn by_top_level_module(&self) -> Self {
        let mut modules = Self::default();
        for (from, to, path) in self.imports() {
            modules.add_import(top_level_module(from), top_level_module(to), path);
        }
        modules
    }

    fn imports(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0
            .iter()
            .flat_map(|(from, imports)| imports.iter().map(move |(to, path)| (&**from, &**to, &**path)))
    }

    /// One message for each module that `rows` lacks, and for each import from a higher row.
    pub fn layering_problems(&self, rows: &[&[&str]]) -> Vec<String> {
        let row = |file: &str| rows.iter().position(|row| row.contains(&top_level_module(file)));
        let unlisted = self.0.keys().filter(|file| row(file).is_none()).map(|file| top_level_module(file));
        let unlisted = BTreeSet::from_iter(unlisted).into_iter().map(|module| {
            format!(
                "`{module}` has no row: add it to ROWS in tests/imports/main.rs, below all that import it"
            )
        });
        let upward =
            self.imports().filter(|(from, to, _)| row(from).zip(row(to)).is_some_and(|(from, to)| to < from));
        let upward = upward
            .map(|(from, to, path)| format!("{from} imports `{path}` from {to}, which is in a higher row"));
        unlisted.chain(upward).collect()
    }

    /// One message for the shortest cycle through each import that is part of any.
    pub fn cycles(&self) -> Vec<String> {
        let mut cycles = BTreeSet::new();
        for mut cycle in self.imports().filter_map(|(from, to, _)| self.shortest_route(to, from)) {
            // Start at the first name, so that a cycle reads the same from whichever import it was found.
            let first = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
            cycle.rotate_left(first);
            cycle.push(cycle[0]);
            cycles.insert(cycle);
        }
        let describe = |cycle: Vec<&str>| {
            let paths: Vec<_> = cycle.windows(2).map(|pair| self.0[pair[0]][pair[1]].as_str()).collect();
            format!("a cycle: {} (by {})", cycle.join(" -> "), paths.join(", "))
        };
        cycles.into_iter().map(describe).collect()
    }

    fn shortest_route<'a>(&'a self, start: &'a str, goal: &str) -> Option<Vec<&'a str>> {
        let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::from([start]));
        while let Some(route) = routes.pop_front() {
            let last = route[route.len() - 1];
            if last == goal {
                return Some(route);
            }
            for next in self.0[last].keys().filter(|next| seen.insert(next)) {
                routes.push_back([&route[..], &[next.as_str()]].concat());
            }
        }
        None
    }
}

fn top_level_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}
