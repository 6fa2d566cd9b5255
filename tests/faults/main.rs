//! Real nodes on real Redis servers, under each fault that docs/reliability.md lists.

mod bus;
mod bystanders;
mod chaos;
mod checker;
mod clock;
mod crash;
mod deploy;
mod failover;
mod fair_play;
mod halfway;
mod idle;
mod isolation;
mod managed;
mod outage;
mod overload;
mod pause;
mod population;
mod rewind;
mod stall;
mod supervision;
mod table;
mod timelines;
mod timing;
mod topologies;
mod undo;
mod unheard;
