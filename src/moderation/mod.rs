//! What the staff do: explain a result, take it back, and deal with players. Every change goes into the audit log.

mod analysis;
mod audit;
mod ban_list;
mod census;
mod explain;
mod flags;
mod parts;
mod report_queue;
mod sanctions;
mod scope;
mod staff;
mod undo;

pub use analysis::{Analysis, Analyst};
pub use audit::{Actor, AuditLog};
pub use ban_list::BanList;
pub use census::Counts;
pub use explain::{Explanation, explain};
pub use flags::{Flag, find_flags};
pub use parts::ModerationParts;
pub use report_queue::ReportQueue;
pub use sanctions::Sanctions;
pub use scope::Plan;
pub use staff::{STAFF_TOKEN_MS, Staff};
pub use undo::Undo;
