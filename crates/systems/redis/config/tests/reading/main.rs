//! Config files in, effective values out.

mod access;
mod ansible;
mod conflicts;
mod hosting;
mod includes;
mod mapping;
mod refusals;
mod scenario;
mod secrets;
mod settings;
mod topology;

use std::fs;

use failsim_redis_config::{Error, RedisDeployment};
use failsim_system::{InputFile, Sources};
use tempfile::TempDir;

const MONITOR: &str = "sentinel monitor shop 10.0.0.1 6379 2\n";

/// A scratch folder of config files.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn read(&self, names: &[&str], master: Option<&str>) -> Result<RedisDeployment, Error> {
        RedisDeployment::read(&self.sources(names), master, None).map(|mut all| all.remove(0))
    }

    fn sources(&self, names: &[&str]) -> Sources {
        let paths = names.iter().map(|name| self.0.path().join(name));
        let files = paths.map(|path| InputFile { bytes: fs::read(&path).unwrap(), path }).collect();
        Sources { files, ..Sources::default() }
    }
}

/// Reads the texts as the files `1.conf`, `2.conf` and so on.
fn try_read(texts: &[impl AsRef<[u8]>]) -> Result<RedisDeployment, Error> {
    let names: Vec<_> = (1..=texts.len()).map(|number| format!("{number}.conf")).collect();
    let folder = names.iter().zip(texts).fold(Folder::new(), |f, (name, text)| f.with(name, text));
    folder.read(&names.iter().map(String::as_str).collect::<Vec<_>>(), None)
}

fn read(texts: &[impl AsRef<[u8]>]) -> RedisDeployment {
    try_read(texts).unwrap()
}

/// Drops the scratch folder from the paths in `text`.
fn short(text: &str) -> String {
    let prefix = std::env::temp_dir().join(".tmp").display().to_string();
    let mut parts = text.split(&prefix);
    let head = parts.next().unwrap().to_owned();
    parts.fold(head, |all, part| all + part.split_once(std::path::MAIN_SEPARATOR).unwrap().1)
}

fn notes(deployment: &RedisDeployment) -> String {
    short(&deployment.notes.iter().map(|note| format!("{note}\n")).collect::<String>())
}

/// The value of a dotted key in the deployment's scenario, as TOML.
fn key(deployment: &RedisDeployment, path: &str) -> Option<String> {
    let root = toml::Value::Table(deployment.scenario().parse().unwrap());
    path.split('.').try_fold(&root, |value, name| value.get(name)).map(toml::Value::to_string)
}

#[track_caller]
fn assert_key(deployment: &RedisDeployment, path: &str, expected: &str) {
    assert_eq!(key(deployment, path).as_deref(), Some(expected), "{path}");
}

#[track_caller]
fn assert_mentions(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

/// The file of the Sentinel on `10.0.0.own`, after it has met the given peers and two replicas.
fn running(own: u8, peers: &[u8]) -> String {
    let mut text = format!("{MONITOR}sentinel myid {own:040}\n");
    text += "sentinel known-replica shop 10.0.0.2 6379\nsentinel known-slave shop 10.0.0.3 6379\n";
    for peer in peers {
        text += &format!("sentinel known-sentinel shop 10.0.0.{peer} 26379 {peer:040}\n");
    }
    text
}
