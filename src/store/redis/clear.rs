//! Deletes this service's keys, with no right beyond those that a node has.

use std::time::Duration;

use redis::{RedisResult, cmd, pipe};

use super::{Redis, check_out};
use crate::store::{Result, keys::is_data};

const PAGE: usize = 1000;

impl Redis {
    pub(super) async fn delete_data(&self) -> Result<()> {
        for primary in self.link.connections()?.primaries() {
            let mut cursor = 0;
            loop {
                let page = async |_: &_| -> RedisResult<u64> {
                    let (mut connection, mut scan) = (check_out(&primary.pool).await?, cmd("SCAN"));
                    scan.arg(cursor).arg("MATCH").arg(format!("{}*", self.prefix)).arg("COUNT").arg(PAGE);
                    let (next, names): (u64, Vec<Vec<u8>>) = scan.query_async(&mut connection).await?;
                    // One key a command, since they are in different slots.
                    let mut deletions = pipe();
                    for name in names {
                        if is_data(&String::from_utf8_lossy(&name[self.prefix.len()..])) {
                            deletions.del(name);
                        }
                    }
                    if !deletions.is_empty() {
                        deletions.exec_async(&mut connection).await?;
                    }
                    Ok(next)
                };
                cursor = self.link.run(Duration::ZERO, page).await?;
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(())
    }
}
