//! Which server a program is.

/// The first version with `bind-source-addr`, by which a server keeps to its own address.
const OLDEST: u32 = 7;

/// Reads `Redis server v=7.0.15 sha=...`. Valkey 7 calls itself only `Server`.
pub(crate) fn read(banner: &str) -> Result<String, String> {
    let parse = || {
        let (name, rest) = banner.split_once(" v=")?;
        let name = match name {
            "Redis server" => "Redis",
            "Valkey server" | "Server" => "Valkey",
            _ => return None,
        };
        let number = rest.split_whitespace().next()?;
        Some((format!("{name} {number}"), number.split('.').next()?.parse::<u32>().ok()?))
    };
    match parse() {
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
        assert_eq!(read("Redis server v=8.8.0 sha=46690297:0").unwrap(), "Redis 8.8.0");
        assert_eq!(read("Valkey server v=9.1.0 sha=30d80890:0").unwrap(), "Valkey 9.1.0");
        assert!(read("Redis server v=6.2.7 sha=0").unwrap_err().contains("7.0 or later"));
        assert!(read("redis-cli 7.0.15").unwrap_err().contains("no Redis"));
    }
}
