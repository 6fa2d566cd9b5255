//! A running program, asked for its actions over its standard input and output.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use barricade_engine::Game;

/// Only there to end a run whose program hangs; the arena has no clock.
const PATIENCE: Duration = Duration::from_secs(3_600);

pub struct Program {
    name: &'static str,
    level: String,
    child: Child,
    input: ChildStdin,
    answers: Receiver<String>,
    times: Vec<Duration>,
    /// How many games it lost by an illegal or unreadable action.
    pub forfeits: u32,
}

impl Program {
    /// `command` is a program and its arguments, with spaces between.
    pub fn start(name: &'static str, level: &str, command: &str) -> Result<Program, String> {
        let mut words = command.split_whitespace();
        let mut child = Command::new(words.next().unwrap_or_default())
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|cause| format!("cannot start {command:?}: {cause}"))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Program { name, level: level.into(), child, input, answers, times: Vec::new(), forfeits: 0 })
    }

    /// Its answer to `best`. A program that stops or answers with an error ends the run: that is no lost game.
    pub fn best(&mut self, game: &Game) -> Result<String, String> {
        let line = game
            .actions()
            .iter()
            .fold(format!("best {}", self.level), |line, action| format!("{line} {action}"));
        let asked = Instant::now();
        let answer =
            writeln!(self.input, "{line}").ok().and_then(|()| self.answers.recv_timeout(PATIENCE).ok());
        self.times.push(asked.elapsed());
        match answer {
            Some(answer) if !answer.starts_with("error:") => Ok(answer),
            Some(error) => Err(format!("{} answered {line:?} with {error:?}", self.name)),
            None => Err(format!("{} did not answer {line:?}", self.name)),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = self.times.iter().sum::<Duration>() / self.times.len().max(1) as u32;
        let longest = self.times.iter().max().copied().unwrap_or_default();
        write!(f, "{}: {mean:.1?} an action, {longest:.1?} at most; {} forfeits", self.name, self.forfeits)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Either fails only if the program has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
