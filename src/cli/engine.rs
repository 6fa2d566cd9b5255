//! `barricade engine` and `barricade replay`.

use std::{
    fs::File,
    io::{BufRead, Read, Write, stdin, stdout},
    path::Path,
};

use anyhow::{Context, Result};
use barricade_engine::{line, record};

pub fn answer_lines() -> Result<()> {
    let mut answers = stdout().lock();
    for question in stdin().lock().split(b'\n') {
        let question = question.context("cannot read standard input")?;
        writeln!(answers, "{}", line::answer(&String::from_utf8_lossy(&question)))?;
    }
    Ok(())
}

pub fn replay(path: &Path) -> Result<()> {
    let read = || {
        let source: Box<dyn Read> =
            if path == Path::new("-") { Box::new(stdin()) } else { Box::new(File::open(path)?) };
        // One byte more than a record may have, so that a longer one is refused and not cut.
        let mut bytes = Vec::new();
        source.take(record::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let record = record::parse(&read().with_context(|| format!("cannot read {}", path.display()))?)?;
    if let Some(note) = record.note {
        eprintln!("note: {note}");
    }
    let addresses: Vec<_> = record.actions.iter().map(ToString::to_string).collect();
    Ok(writeln!(stdout(), "{}", addresses.join(" "))?)
}
