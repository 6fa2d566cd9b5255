//! The two builds under test: the release, as `scripts/build-release` left it, and today's code.

use std::path::PathBuf;
use std::process::Command;

use barricade_testkit::{Process, Setup, barricade};

#[derive(Clone, Copy)]
pub enum Build {
    Release,
    Today,
}

impl Build {
    /// `barricade` or `barricade-load`.
    pub fn program(self, name: &str) -> PathBuf {
        match self {
            Self::Release => release_folder().join("bin").join(name),
            Self::Today => PathBuf::from(barricade().get_program()).with_file_name(name),
        }
    }

    /// Where rustdoc's JSON of the libraries is.
    pub fn api_folder(self) -> PathBuf {
        match self {
            Self::Release => release_folder().join("doc"),
            Self::Today => folder_in("BARRICADE_API"),
        }
    }

    pub fn setup(self) -> Setup {
        self.running(Setup::default())
    }

    /// `setup`, with this build's node.
    pub fn running(self, setup: Setup) -> Setup {
        setup.program(self.program("barricade"))
    }
}

fn release_folder() -> PathBuf {
    folder_in("BARRICADE_RELEASE")
}

fn folder_in(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("no {variable}: run `scripts/test release`")).into()
}

/// A file or folder of the release's source.
pub fn released(path: &str) -> PathBuf {
    release_folder().join("source").join(path)
}

/// Runs a command that must succeed, and returns all that it printed.
pub async fn output_of(command: Command) -> String {
    let mut process = Process::spawn(command);
    assert!(process.exited().await.success());
    process.log()
}

#[test]
fn a_release_that_is_missing_from_the_history_is_a_clear_stop() {
    let mut build = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build-release"));
    let output = build.arg("1".repeat(40)).output().unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8_lossy(&output.stderr).contains("git fetch --unshallow"));
}

/// Makes the tests `NAME::release_then_today` and `NAME::today_then_release` of `async fn NAME(Build, Build)`.
macro_rules! both_ways {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::builds::Build::{Release, Today};

            #[tokio::test]
            async fn release_then_today() {
                super::$name(Release, Today).await;
            }

            #[tokio::test]
            async fn today_then_release() {
                super::$name(Today, Release).await;
            }
        }
    )+};
}
