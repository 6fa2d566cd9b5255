//! A certificate authority, and a certificate of its for loopback, made with `openssl` for one test.

use std::process::Command;

use tempfile::TempDir;

pub struct Certificates {
    folder: TempDir,
}

impl Certificates {
    pub fn make() -> Self {
        let folder = TempDir::new().unwrap();
        let request = |arguments: &str| {
            let mut openssl = Command::new("openssl");
            openssl.args("req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '));
            let output = openssl.args(arguments.split_whitespace()).current_dir(&folder).output();
            let output = output.expect("openssl is on PATH");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        };
        request("-subj /CN=authority -keyout ca.key -out ca.pem");
        request(
            "-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key
             -addext basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1",
        );
        Self { folder }
    }

    pub fn authority(&self) -> String {
        self.path("ca.pem")
    }

    /// The options of a server that speaks TLS on `port`, and to other servers.
    pub fn options(&self, port: u16) -> Vec<String> {
        let options = [
            ("--tls-port", port.to_string()),
            ("--tls-cert-file", self.path("server.pem")),
            ("--tls-key-file", self.path("server.key")),
            ("--tls-ca-cert-file", self.authority()),
            ("--tls-auth-clients", "no".into()),
            ("--tls-replication", "yes".into()),
            ("--tls-cluster", "yes".into()),
        ];
        options.into_iter().flat_map(|(name, value)| [name.into(), value]).collect()
    }

    pub fn path(&self, file: &str) -> String {
        self.folder.path().join(file).display().to_string()
    }
}
