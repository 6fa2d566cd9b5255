//! The name of one version of the page.

use std::{fmt, str::FromStr};

use data_encoding::HEXLOWER;

use super::ids::UnknownId;

/// The start of the hash of all the page's files, written as 12 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BuildId(pub [u8; 6]);

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&HEXLOWER.encode(&self.0))
    }
}

impl FromStr for BuildId {
    type Err = UnknownId;

    fn from_str(text: &str) -> Result<Self, UnknownId> {
        let bytes = HEXLOWER.decode(text.as_bytes()).map_err(|_| UnknownId)?;
        bytes.try_into().map(Self).map_err(|_| UnknownId)
    }
}
