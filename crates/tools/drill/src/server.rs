//! Finding the server program.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

const NAMES: [&str; 2] = ["redis-server", "valkey-server"];
/// The first version with `bind-source-addr`, by which a server keeps to its own address.
const OLDEST: u32 = 7;
const INSTALL: &str = "install one with `apt install redis-server`, `dnf install valkey` or \
    `conda install -c conda-forge valkey-server`, or name one with --server";

/// A `redis-server` or `valkey-server` program.
#[derive(Clone, Debug)]
pub struct Server {
    pub(crate) path: PathBuf,
    /// Such as `Redis 7.0.15`.
    pub version: String,
}

impl Server {
    /// The `given` program, or else the first on `PATH`.
    ///
    /// # Errors
    /// If there is none, or it is something else or too old.
    pub fn find(given: Option<&Path>) -> Result<Server, Error> {
        let found = match given {
            Some(name) => which::which(name)
                .map_err(|_| format!("there is no program {}; {INSTALL}", name.display())),
            None => (NAMES.iter().find_map(|name| which::which(name).ok()))
                .ok_or_else(|| format!("there is no {} on PATH; {INSTALL}", NAMES.join(" or "))),
        };
        // Links stay as they are, since the program goes by the name that it was called by.
        let path = std::path::absolute(found.map_err(Error::Refused)?)?;
        let refusal = |why| Error::Refused(format!("{} {why}; {INSTALL}", path.display()));
        let output = Command::new(&path).arg("--version").stdin(Stdio::null()).output();
        let output = output.map_err(|error| refusal(format!("does not start: {error}")))?;
        let version = read_version(&String::from_utf8_lossy(&output.stdout)).map_err(refusal)?;
        Ok(Server { path, version })
    }
}

/// Reads `Redis server v=7.0.15 sha=...`. Valkey 7 calls itself only `Server`.
fn read_version(banner: &str) -> Result<String, String> {
    let read = || {
        let (name, rest) = banner.split_once(" v=")?;
        let name = match name {
            "Redis server" => "Redis",
            "Valkey server" | "Server" => "Valkey",
            _ => return None,
        };
        let number = rest.split_whitespace().next()?;
        Some((format!("{name} {number}"), number.split('.').next()?.parse::<u32>().ok()?))
    };
    match read() {
        Some((version, OLDEST..)) => Ok(version),
        Some((version, _)) => Err(format!("is {version}, and a drill needs {OLDEST}.0 or later")),
        None => Err("is no Redis or Valkey server".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_banners_of_both_servers_and_refuses_the_rest() {
        assert_eq!(read_version("Redis server v=8.8.0 sha=46690297:0").unwrap(), "Redis 8.8.0");
        assert_eq!(read_version("Valkey server v=9.1.0 sha=30d80890:0").unwrap(), "Valkey 9.1.0");
        assert!(read_version("Redis server v=6.2.7 sha=0").unwrap_err().contains("7.0 or later"));
        assert!(read_version("redis-cli 7.0.15").unwrap_err().contains("no Redis"));
    }
}
