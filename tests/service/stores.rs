//! Runs one test on each kind of store.

use barricade_testkit::{Cluster, Setup};

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    /// One node. `cluster.node(1)` is then node 0.
    Embedded,
    /// Two nodes on one redis-server.
    Redis,
}

impl Store {
    pub async fn start(self) -> Cluster {
        self.with(Setup::default()).await
    }

    pub async fn with(self, setup: Setup) -> Cluster {
        match self {
            Self::Embedded => Cluster::embedded(setup).await,
            Self::Redis => Cluster::with(2, setup).await,
        }
    }

    /// With one setting changed.
    pub async fn setting(self, key: &str, value: impl std::fmt::Display) -> Cluster {
        self.with(Setup::default().set(key, value)).await
    }
}

/// Makes the tests `NAME::embedded` and `NAME::redis` of each `async fn NAME(Store)`.
macro_rules! on_both_stores {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn embedded() {
                super::$name(crate::stores::Store::Embedded).await;
            }

            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn redis() {
                super::$name(crate::stores::Store::Redis).await;
            }
        }
    )+};
}
