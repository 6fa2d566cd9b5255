//! A recovery code: 100 random bits, in letters and digits that are hard to misread. That is too many to guess from
//! its hash, so the hash need not be a slow one.

use data_encoding::BASE64URL_NOPAD;
use serde::Serialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;

use crate::{
    model::{Millis, PlayerId, RecoveryHash},
    store::PlayerRecords,
};

/// Crockford's Base32.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const GROUPS: usize = 5;
const GROUP_LENGTH: usize = 4;

#[derive(Serialize)]
#[serde(transparent)]
pub struct RecoveryCode(String);

/// The same for every way to type one code.
fn digest(player: PlayerId, text: &str) -> String {
    // The saved file has it after a label.
    let text = text.rsplit(':').next().unwrap_or(text);
    let symbols = text.nfkc().flat_map(char::to_uppercase).filter(|symbol| symbol.is_alphanumeric());
    let plain = symbols.map(|symbol| match symbol {
        'O' => '0',
        // A Turkish keyboard has the dotted capital.
        'I' | 'İ' | 'L' => '1',
        other => other,
    });
    let hash = Sha256::new().chain_update(player.to_bytes()).chain_update(plain.collect::<String>());
    BASE64URL_NOPAD.encode(&hash.finalize())
}

impl RecoveryCode {
    pub fn random() -> Self {
        let symbol = |_| char::from(ALPHABET[rand::random_range(0..ALPHABET.len())]);
        let group = |()| (0..GROUP_LENGTH).map(symbol).collect::<String>();
        Self([(); GROUPS].map(group).join("-"))
    }

    pub fn hash(&self, player: PlayerId, made_at: Millis) -> RecoveryHash {
        RecoveryHash { sha256: digest(player, &self.0), made_at }
    }

    pub fn opens(records: &PlayerRecords, typed: &str) -> bool {
        let typed = digest(records.player.id, typed);
        records.access.recovery.as_ref().is_some_and(|it| it.sha256.as_bytes().ct_eq(typed.as_bytes()).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_reads_the_same_however_it_is_typed_or_pasted() {
        let of = |text| digest(PlayerId(1), text);
        for typed in [
            "10ab-cdef",
            "Code: 10AB-CDEF",
            " 10AB CDEF\r\n",
            "\u{feff}lOab\u{2013}cd\u{a0}ef",
            "ｉｏａｂcdef",
            "ıoABCDEF",
        ] {
            assert_eq!(of(typed), of("10AB-CDEF"), "{typed:?}");
        }
        assert_ne!(of("10AB-CDE"), of("10AB-CDEF"));
        assert_ne!(digest(PlayerId(2), "10AB-CDEF"), of("10AB-CDEF"));
    }
}
