//! A view of the file that keeps its writes in memory. After a failed write redb must repair the file before it
//! reads again, and this lets it do so on a disk that takes no writes.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use redb::{BackendError, StorageBackend};

const BLOCK: u64 = 4096;

#[derive(Debug)]
pub struct Overlay(Mutex<Blocks>);

#[derive(Debug)]
struct Blocks {
    file: File,
    /// How much of the file shows through. Past it, whatever was not written is zero.
    file_len: u64,
    len: u64,
    written: BTreeMap<u64, Vec<u8>>,
}

impl Blocks {
    fn get(&mut self, number: u64) -> io::Result<Vec<u8>> {
        if let Some(block) = self.written.get(&number) {
            return Ok(block.clone());
        }
        let mut block = Vec::with_capacity(BLOCK as usize);
        self.file.seek(SeekFrom::Start(number * BLOCK))?;
        (&self.file).take(self.file_len.saturating_sub(number * BLOCK).min(BLOCK)).read_to_end(&mut block)?;
        block.resize(BLOCK as usize, 0);
        Ok(block)
    }
}

/// Cuts a range at the blocks' edges: each block's number, and the part's place in the block and in the range.
fn parts(offset: u64, len: usize) -> impl Iterator<Item = (u64, usize, std::ops::Range<usize>)> {
    let end = offset + len as u64;
    (offset / BLOCK..end.div_ceil(BLOCK)).map(move |number| {
        let (from, to) = (offset.max(number * BLOCK), end.min((number + 1) * BLOCK));
        (number, (from % BLOCK) as usize, (from - offset) as usize..(to - offset) as usize)
    })
}

impl Overlay {
    pub fn on(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        Ok(Self(Mutex::new(Blocks { file, file_len: len, len, written: BTreeMap::new() })))
    }

    fn blocks(&self) -> MutexGuard<'_, Blocks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl StorageBackend for Overlay {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.blocks().len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let mut blocks = self.blocks();
        if offset + out.len() as u64 > blocks.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        for (number, start, part) in parts(offset, out.len()) {
            out[part.clone()].copy_from_slice(&blocks.get(number)?[start..][..part.len()]);
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut blocks = self.blocks();
        for (number, start, part) in parts(offset, data.len()) {
            let mut block = blocks.get(number)?;
            block[start..][..part.len()].copy_from_slice(&data[part]);
            blocks.written.insert(number, block);
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut blocks = self.blocks();
        (blocks.len, blocks.file_len) = (len, blocks.file_len.min(len));
        blocks.written.split_off(&len.div_ceil(BLOCK));
        if let Some(last) = blocks.written.get_mut(&(len / BLOCK)) {
            last[(len % BLOCK) as usize..].fill(0);
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_like_a_file_that_was_changed_and_leaves_the_real_one_alone() {
        let (file, mut model) = (tempfile::NamedTempFile::new().unwrap(), vec![1; 10_000]);
        std::fs::write(&file, &model).unwrap();
        let overlay = Overlay::on(file.path()).unwrap();
        overlay.write(4000, &[2; 5000]).unwrap();
        model[4000..9000].fill(2);
        for len in [8500, 20_000] {
            overlay.set_len(len as u64).unwrap();
            model.resize(len, 0);
        }
        let mut read = vec![9; 19_900];
        overlay.read(100, &mut read).unwrap();
        assert_eq!(read, model[100..]);
        assert!(overlay.read(101, &mut read).is_err());
        assert_eq!(std::fs::read(&file).unwrap(), [1; 10_000]);
    }
}
