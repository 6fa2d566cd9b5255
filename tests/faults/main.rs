//! Real nodes on real Redis servers, under each fault that docs/reliability.md lists.

mod bus;
mod chaos;
mod checker;
mod crash;
mod deploy;
mod failover;
mod halfway;
mod isolation;
mod outage;
mod pause;
mod rewind;
mod supervision;
mod table;
mod timing;
mod topologies;
mod unheard;
