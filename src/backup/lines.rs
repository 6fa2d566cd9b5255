//! A backup's framing: a header, entries and an end line. Each line closes with a checksum of the
//! file so far, so the first line that was changed, lost or moved is the one that fails.

use std::io::ErrorKind;

use anyhow::{Context, Result, bail, ensure};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};

use super::entry::{Counts, Ending, Entry, Header, ServiceNotes, VERSION, WholePlayer};
use crate::model::WholeMatch;

const BUFFER: usize = 256 * 1024;
/// Bounds the memory for a file that is not a backup and has no line breaks. No real match is this long.
const MAX_LINE_BYTES: u64 = 64 * 1024 * 1024;
const CHECKSUM_SUFFIX_LEN: usize = r#","check":"01234567"}"#.len();

/// Adds `start`, a line without its checksum, to the running hash. Returns the text that ends that line.
fn checksum_suffix(sum: &mut Sha256, start: &[u8]) -> String {
    sum.update(start);
    format!(r#","check":"{}"}}"#, HEXLOWER.encode(&sum.clone().finalize()[..4]))
}

pub struct Writer<W> {
    output: BufWriter<W>,
    sum: Sha256,
    pub counts: Counts,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    pub async fn start(output: W, header: Header) -> Result<Self> {
        let output = BufWriter::with_capacity(BUFFER, output);
        let mut writer = Self { output, sum: Sha256::new(), counts: Counts::default() };
        writer.write(Entry::Backup(header)).await?;
        Ok(writer)
    }

    pub async fn write(&mut self, entry: Entry) -> Result<()> {
        self.counts.add(&entry);
        let mut line = serde_json::to_string(&entry)?;
        line.pop();
        line += &checksum_suffix(&mut self.sum, line.as_bytes());
        line.push('\n');
        Ok(self.output.write_all(line.as_bytes()).await?)
    }

    pub async fn finish(mut self, notes: ServiceNotes) -> Result<Counts> {
        self.write(Entry::End(Ending { counts: self.counts, notes })).await?;
        self.output.flush().await?;
        Ok(self.counts)
    }
}

pub enum Item {
    Player(Box<WholePlayer>),
    Match(Box<WholeMatch>),
}

pub struct Reader<R> {
    input: BufReader<R>,
    sum: Sha256,
    are_accounts_first: bool,
    has_ended: bool,
    /// The number of the line that was read last.
    pub line: u64,
    /// Empty until the end line is read.
    pub notes: ServiceNotes,
    pub counts: Counts,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub async fn start(input: R) -> Result<(Self, Header)> {
        let input = BufReader::with_capacity(BUFFER, input);
        let mut reader = Self {
            input,
            sum: Sha256::new(),
            are_accounts_first: false,
            has_ended: false,
            line: 0,
            notes: ServiceNotes::default(),
            counts: Counts::default(),
        };
        let header = reader.header().await.context("line 1")?;
        reader.are_accounts_first = header.accounts_first;
        Ok((reader, header))
    }

    /// `None` after the end line, once its counts are checked.
    pub async fn next(&mut self) -> Result<Option<Item>> {
        if self.has_ended {
            return Ok(None);
        }
        self.item().await.with_context(|| format!("line {}", self.line))
    }

    async fn header(&mut self) -> Result<Header> {
        let line = self.read_line().await?;
        let Ok(Entry::Backup(header)) = serde_json::from_slice(&line) else {
            bail!("this is not the start of a Barricade backup");
        };
        ensure!(
            header.version <= VERSION,
            "the backup has version {}, and this release reads up to version {VERSION}; run a newer release",
            header.version
        );
        self.verify(&line)?;
        Ok(header)
    }

    async fn item(&mut self) -> Result<Option<Item>> {
        let line = self.read_line().await?;
        self.verify(&line)?;
        let entry = serde_json::from_slice(&line).context("this is no entry of a backup")?;
        self.counts.add(&entry);
        match entry {
            Entry::Player(_) if self.are_accounts_first && self.counts.matches > 0 => {
                bail!("an account follows a match, though the first line says that none does")
            }
            Entry::Player(account) => Ok(Some(Item::Player(account.into_player()?.into()))),
            Entry::Match(game) => Ok(Some(Item::Match(game.into_match()?.into()))),
            Entry::Backup(_) => bail!("a second backup starts here"),
            Entry::End(Ending { counts, notes }) => {
                (self.notes, self.has_ended) = (notes, true);
                ensure!(counts == self.counts, "the backup should hold {counts}, and holds {}", self.counts);
                loop {
                    let rest = self.read_line().await?;
                    if rest.is_empty() {
                        return Ok(None);
                    }
                    ensure!(rest.trim_ascii().is_empty(), "there is more after the end of the backup");
                }
            }
        }
    }

    /// With its line break. Empty at the end of the file.
    async fn read_line(&mut self) -> Result<Vec<u8>> {
        self.line += 1;
        let mut line = Vec::new();
        match (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
            // From the decompressor.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => bail!("the backup is cut off here"),
            read => read.context("cannot read it")?,
        };
        Ok(line)
    }

    fn verify(&mut self, line: &[u8]) -> Result<()> {
        let text = line.trim_ascii_end();
        let (start, end) = text.split_at(text.len().saturating_sub(CHECKSUM_SUFFIX_LEN));
        if end != checksum_suffix(&mut self.sum, start).as_bytes() {
            ensure!(line.ends_with(b"\n"), "the backup is cut off here");
            bail!("the checksum is wrong: this line was changed, or one before it is missing");
        }
        Ok(())
    }
}
