//! A server on loopback that gives set replies, and keeps the requests.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub(crate) struct Mock {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `reply` gives all the bytes for a path.
    pub(crate) fn new(reply: impl Fn(&str) -> String + Send + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = Vec::from_iter(lines.take_while(|it| !it.is_empty())).join("\n");
                let reply = reply(request.split(' ').nth(1).unwrap_or_default());
                kept.lock().unwrap().push(request);
                // The client may hang up first.
                stream.write_all(reply.as_bytes()).ok();
            }
        });
        Mock { url, requests }
    }

    /// A member whose `/patroni` has these fields too.
    pub(crate) fn member(name: &str, version: &str, mut status: Value) -> Mock {
        status["patroni"] = json!({"name": name, "version": version, "scope": "shop"});
        Mock::new(move |_| ok(&status))
    }

    /// The typed address.
    pub(crate) fn cluster(config: Value, members: Value) -> Mock {
        let cluster = json!({"scope": "shop", "members": members});
        Mock::new(move |path| ok(if path == "/config" { &config } else { &cluster }))
    }

    /// Its entry in `/cluster`.
    pub(crate) fn entry(&self, name: &str, role: &str) -> Value {
        let api_url = format!("{}/patroni", self.url);
        let state = if role == "leader" { "running" } else { "streaming" };
        json!({"name": name, "role": role, "state": state, "host": name, "api_url": api_url})
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// As Patroni replies: the body ends with the connection.
pub(crate) fn ok(body: &Value) -> String {
    format!("HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{body}")
}
