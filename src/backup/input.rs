//! Opens a backup for reading, compressed or not, and checks one from end to end.

use std::path::Path;

use anyhow::Result;
use async_compression::tokio::bufread::GzipDecoder;
use tokio::{
    fs::File,
    io::{AsyncBufReadExt, AsyncRead, BufReader},
};

use super::{
    entry::{Counts, Header},
    lines::{Item, Reader},
    progress::Progress,
    stdio::is_standard,
};
use crate::model::Millis;

pub type Input = Reader<Box<dyn AsyncRead + Unpin>>;

/// The first byte of every gzip file, and of no JSON.
const GZIP: u8 = 0x1f;
const BUFFER: usize = 256 * 1024;

pub async fn open(path: &Path) -> Result<(Input, Header)> {
    let bytes: Box<dyn AsyncRead + Unpin> =
        if is_standard(path) { Box::new(tokio::io::stdin()) } else { Box::new(File::open(path).await?) };
    let mut bytes = BufReader::with_capacity(BUFFER, bytes);
    if bytes.fill_buf().await?.first() != Some(&GZIP) {
        return Reader::start(Box::new(bytes) as _).await;
    }
    let mut unpacked = GzipDecoder::new(bytes);
    // Or whatever follows the first would be passed over.
    unpacked.multiple_members(true);
    Reader::start(Box::new(unpacked) as _).await
}

pub struct Checked {
    pub counts: Counts,
    /// When its last match ended.
    pub newest: Millis,
}

pub async fn check(path: &Path) -> Result<Checked> {
    let (mut reader, header) = open(path).await?;
    let (progress, mut newest) = (Progress::new("Checking", header.players), 0);
    while let Some(item) = reader.next().await? {
        if let Item::Match(whole) = item {
            newest = newest.max(whole.record.ended_at().unwrap_or_default());
        }
        progress.show(reader.counts);
    }
    Ok(Checked { counts: reader.counts, newest })
}
