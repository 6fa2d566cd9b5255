//! The routes under `/admin`, for the staff and for whoever holds `ops.token`.

mod access;
mod audit;
mod input;
mod lookup;
mod matches;
mod players;
mod reports;
mod sanctions;
mod service;
mod session;
mod undo;

pub use access::log_refusals;
use actix_web::{
    middleware::from_fn,
    web::{ServiceConfig, scope},
};

/// Add these last: no route after them is reached.
pub fn routes(config: &mut ServiceConfig) {
    config.service(scope("").wrap(from_fn(access::identify_first)).configure(handlers));
}

fn handlers(config: &mut ServiceConfig) {
    config
        .service((session::sign_in, session::sign_out, session::me, session::staff, session::set_role))
        .service((players::create, players::show, players::history, players::analysis, players::search))
        .service((sanctions::ban, sanctions::unban, sanctions::bans, sanctions::rename, sanctions::delete))
        .service(sanctions::reset_password)
        .service((undo::void_span, undo::void_match, undo::refund))
        .service((matches::show, matches::timeline, matches::end))
        .service((reports::list, reports::close, reports::close_all, audit::list))
        .service((
            service::nodes,
            service::overview,
            service::put_notice,
            service::lift_notice,
            service::accept_loss,
        ));
}
