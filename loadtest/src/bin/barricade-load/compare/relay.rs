//! The baseline: actix sockets on one event loop that pass each action to both seats, with no checks and no store.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use actix::{Actor, ActorContext, Addr, AsyncContext, Handler, StreamHandler};
use actix_web::{App, HttpRequest, HttpServer, web};
use actix_web_actors::ws;
use barricade_engine::Action;
use bytestring::ByteString;
use serde::{Deserialize, Serialize};

pub const LISTENING_AT: &str = "The relay is at ";

type Seats = Rc<RefCell<Vec<Addr<Socket>>>>;
type SeatsByMatch = web::Data<RefCell<HashMap<String, Seats>>>;

#[derive(Deserialize)]
struct Act<'a> {
    #[serde(rename = "match")]
    id: &'a str,
    version: usize,
    action: Action,
}

/// The same fields as Barricade's, so that the same bytes cross the wire.
#[derive(Serialize)]
#[serde(tag = "type", rename = "acted")]
struct Acted<'a> {
    #[serde(rename = "match")]
    id: &'a str,
    version: usize,
    seat: usize,
    action: Action,
    barricades_left: [u8; 2],
}

struct Socket(Seats);

struct Deliver(ByteString);

impl actix::Message for Deliver {
    type Result = ();
}

impl Actor for Socket {
    type Context = ws::WebsocketContext<Self>;

    fn started(&mut self, ctx: &mut Self::Context) {
        self.0.borrow_mut().push(ctx.address());
        ctx.text(r#"{"type":"hello","match":null,"queued":false}"#);
    }
}

impl Handler<Deliver> for Socket {
    type Result = ();

    fn handle(&mut self, Deliver(text): Deliver, ctx: &mut Self::Context) {
        ctx.text(text);
    }
}

impl StreamHandler<Result<ws::Message, ws::ProtocolError>> for Socket {
    fn handle(&mut self, frame: Result<ws::Message, ws::ProtocolError>, ctx: &mut Self::Context) {
        let Ok(ws::Message::Text(text)) = frame else { return ctx.stop() };
        let Ok(Act { id, version, action }) = serde_json::from_str(&text) else { return ctx.stop() };
        let acted = Acted { id, version: version + 1, seat: version % 2, action, barricades_left: [10, 10] };
        let text = ByteString::from(serde_json::to_string(&acted).expect("a message is plain data"));
        self.0.borrow().iter().for_each(|seat| seat.do_send(Deliver(text.clone())));
    }
}

pub fn serve() -> anyhow::Result<()> {
    let join =
        async |request: HttpRequest, stream: web::Payload, id: web::Path<String>, matches: SeatsByMatch| {
            let seats = matches.borrow_mut().entry(id.into_inner()).or_default().clone();
            ws::start(Socket(seats), &request, stream)
        };
    let app = move || App::new().app_data(SeatsByMatch::default()).route("/{match}", web::get().to(join));
    actix_web::rt::System::new().block_on(async {
        let server = HttpServer::new(app).workers(1).tcp_nodelay(true).bind("127.0.0.1:0")?;
        println!("{LISTENING_AT}http://{}", server.addrs()[0]);
        Ok(server.run().await?)
    })
}
