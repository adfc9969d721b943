//! Finding etcd and PostgreSQL, and reading the versions of all three programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first with `failsafe_mode`, and with `primary` in the names of its settings.
const OLDEST_PATRONI: u32 = 3;
/// Where packages put PostgreSQL's programs, which they leave off `PATH`.
const POSTGRES_PLACES: [&str; 2] =
    ["/usr/lib/postgresql/*/bin/postgres", "/usr/pgsql-*/bin/postgres"];

/// Names all three with their versions, or says what is amiss. `banner` is Patroni's.
pub(crate) fn versions(banner: &str) -> Result<String, String> {
    let patroni = banner.trim().strip_prefix("patroni ").ok_or("is not Patroni")?;
    if major(patroni) < Some(OLDEST_PATRONI) {
        return Err(format!("is Patroni {patroni}, and a drill needs {OLDEST_PATRONI}.0 or later"));
    }
    let etcd = version_of(Path::new("etcd")).ok_or("needs etcd, which is not on PATH")?;
    let postgres = postgres().and_then(|program| version_of(&program));
    let postgres = postgres.ok_or("needs the PostgreSQL server, which is not installed")?;
    Ok(format!("Patroni {patroni} with etcd {etcd} and PostgreSQL {postgres}"))
}

/// The server on `PATH`, or else the newest that a package has installed.
pub(crate) fn postgres() -> Option<PathBuf> {
    let packaged = POSTGRES_PLACES.iter().flat_map(|place| glob::glob(place)).flatten().flatten();
    let newest = || packaged.max_by_key(|program| major(&version_of(program)?));
    which::which("postgres").ok().or_else(newest)?.canonicalize().ok()
}

/// The first word that `--version` prints which begins with a digit.
fn version_of(program: &Path) -> Option<String> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?;
    let banner = String::from_utf8_lossy(&output.stdout);
    banner.split_whitespace().find(|word| major(word).is_some()).map(str::to_owned)
}

pub(crate) fn major(version: &str) -> Option<u32> {
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_programs_and_old_versions_are_refused() {
        assert_eq!(versions("etcd Version: 3.4.23").unwrap_err(), "is not Patroni");
        assert!(versions("patroni 2.1.7\n").unwrap_err().contains("needs 3.0 or later"));
    }
}
