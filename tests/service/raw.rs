//! Connections spoken byte by byte, for clients that misbehave.

use std::net::SocketAddr;

use barricade_testkit::within;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

pub const HANDSHAKE: &str = "GET /api/v1/ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n\
    Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

/// Connects with the smallest receive buffer, so that not reading soon shows, and sends `text`.
pub async fn send(address: SocketAddr, text: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1).unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

/// An anonymous WebSocket that has read as far as the start of its `hello`.
pub async fn websocket(address: SocketAddr) -> TcpStream {
    let mut stream = send(address, HANDSHAKE).await;
    read_until(&mut stream, "hello").await;
    stream
}

/// A short text frame, masked with zeros.
pub fn text_frame(text: &str) -> Vec<u8> {
    assert!(text.len() < 126);
    [&[0x81, 0x80 | text.len() as u8, 0, 0, 0, 0], text.as_bytes()].concat()
}

pub async fn read_until(stream: &mut TcpStream, text: &str) {
    let mut bytes = Vec::new();
    while !String::from_utf8_lossy(&bytes).contains(text) {
        let read = within(text, stream.read_buf(&mut bytes)).await.unwrap();
        assert_ne!(read, 0, "closed before {text:?}: {}", String::from_utf8_lossy(&bytes));
    }
}

/// Whatever arrives until the node closes or resets the connection.
pub async fn read_to_close(stream: &mut TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = within("the node to close the connection", stream.read_to_end(&mut bytes)).await;
    bytes
}

/// Many shells start with room for only 1,024.
pub fn allow_many_descriptors() {
    let allowed = rlimit::increase_nofile_limit(16_384).unwrap();
    assert!(allowed >= 8192, "this test needs 8,192 descriptors, and the hard limit is {allowed}");
}
