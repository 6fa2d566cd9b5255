//! `barricade engine` without the server: quick to build, for work on the bot.

use std::io::{self, Write};

fn main() -> io::Result<()> {
    io::stdin()
        .lines()
        .try_for_each(|line| writeln!(io::stdout(), "{}", barricade_engine::line::answer(&line?)))
}
