//! The engine's exports to `web/engine/engine.js`: a request goes in as bytes, and JSON comes out.
//!
//! The caller writes its request at [`request`], calls one of the questions, and reads as many bytes as that
//! returned at [`answer`]. A game is its addresses with spaces between.

mod answers;
mod json;
#[cfg(feature = "study")]
mod study;

use std::cell::RefCell;

use answers::Answer;
use json::Json;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes room for a request of `length` bytes.
#[unsafe(no_mangle)]
pub extern "C" fn request(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = vec![0; length];
        buffer.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn answer() -> *const u8 {
    BUFFER.with_borrow(|buffer| buffer.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn position() -> usize {
    ask(answers::position)
}

#[unsafe(no_mangle)]
pub extern "C" fn distances() -> usize {
    ask(answers::distances)
}

#[unsafe(no_mangle)]
pub extern "C" fn check() -> usize {
    ask(answers::check)
}

#[unsafe(no_mangle)]
pub extern "C" fn openings() -> usize {
    ask(|_| Ok(answers::openings()))
}

#[cfg(feature = "study")]
#[unsafe(no_mangle)]
pub extern "C" fn read_record() -> usize {
    ask(|record| Ok(study::read_record(record)))
}

#[cfg(feature = "study")]
#[unsafe(no_mangle)]
pub extern "C" fn write_record() -> usize {
    ask(study::write_record)
}

#[cfg(feature = "study")]
#[unsafe(no_mangle)]
pub extern "C" fn best(level: u32, seed: u32) -> usize {
    ask(|game| study::best(game, level, seed))
}

#[cfg(feature = "study")]
#[unsafe(no_mangle)]
pub extern "C" fn analyse(index: usize) -> usize {
    ask(|game| study::analyse(game, index))
}

fn ask(question: impl FnOnce(&[u8]) -> Answer) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let field = match question(buffer) {
            Ok(value) => ("value", value),
            Err(cause) => ("error", Json::text(&cause)),
        };
        *buffer = Json::object(&[field]).into_bytes();
        buffer.len()
    })
}
