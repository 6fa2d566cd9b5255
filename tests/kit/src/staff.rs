//! What the staff do or look up, each in one call. Without an [`Api`] of theirs, it is done with `ops.token`.

use crate::steps::{PASSWORD, sign_up};
use crate::{Api, Node, Player, Reply, Value, json};

/// `GET /admin/{path}`.
pub async fn look_up(node: &Node, path: &str) -> Value {
    node.admin().get(&format!("/admin/{path}")).await.expect(200)
}

/// `POST /admin/{path}`.
pub async fn order(node: &Node, path: &str, body: Value) -> Reply {
    node.admin().post(&format!("/admin/{path}"), body).await
}

pub fn because(reason: &str) -> Value {
    json!({"reason": reason})
}

/// The `field` of every page of a list, read two to a page. `path` ends in `?` or `&`.
pub async fn pages(node: &Node, path: &str, field: &str) -> Value {
    let (mut all, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = look_up(node, &format!("{path}limit=2{cursor}")).await;
        all.extend_from_slice(page[field].as_array().unwrap());
        let Some(next) = page["next"].as_str() else { return all.into() };
        cursor = format!("&cursor={next}");
    }
}

/// The audit log without new accounts, newest first.
pub async fn audit(node: &Node) -> Value {
    pages(node, "audit?new_accounts=false&", "entries").await
}

pub async fn node_id(node: &Node) -> Value {
    look_up(node, "overview").await["node"].take()
}

pub async fn timeline(node: &Node, id: &str) -> Value {
    look_up(node, &format!("matches/{id}/timeline")).await
}

/// Returns the summary.
pub async fn void(node: &Node, id: &str) -> Value {
    order(node, &format!("matches/{id}/void"), because("our proxy was down")).await.expect(200)
}

pub async fn set_role(node: &Node, name: &str, role: Option<&str>) {
    let path = format!("/admin/players/{name}/role");
    node.admin().call("PUT", &path, json!({"role": role})).await.expect(204);
}

pub async fn try_staff_sign_in(ops: &Api, name: &str, password: &str) -> Reply {
    ops.post("/admin/sign-in", json!({"name": name, "password": password})).await
}

pub async fn staff_token(node: &Node, name: &str) -> String {
    try_staff_sign_in(&node.ops(), name, PASSWORD).await.expect(200)["token"].as_str().unwrap().to_owned()
}

/// Signs somebody up with a role. Returns them as a player, and their staff token.
pub async fn appoint(node: &Node, name: &str, role: &str) -> (Player, String) {
    let player = sign_up(node, name).await;
    set_role(node, name, Some(role)).await;
    (player, staff_token(node, name).await)
}
