//! A server's URL.

use percent_encoding::percent_decode_str;
use url::Url;

/// The parts of a URL. It has no `Debug`, since it may hold a password.
pub struct Address {
    /// Its scheme, in lower case.
    pub scheme: String,
    /// A name or an IP address, without brackets.
    pub host: String,
    /// Its port, if one is written.
    pub port: Option<u16>,
    /// All that follows the port, without slashes around it.
    pub rest: String,
    /// The user before the `@`.
    pub user: Option<String>,
    /// The password there. A lone word is taken for it, so that it is treated as a secret.
    pub password: Option<String>,
}

impl Address {
    /// Splits a URL with one of these schemes.
    ///
    /// # Errors
    /// What is wrong, in words that follow "the URL". None quotes it.
    pub fn parse(url: &str, schemes: &[&str]) -> Result<Self, &'static str> {
        let (scheme, rest) = url.split_once("://").ok_or("has no scheme")?;
        let scheme = scheme.to_ascii_lowercase();
        if !schemes.contains(&scheme.as_str()) {
            return Err("has an unknown scheme");
        }
        // A password may hold any character, even where it should have been escaped.
        let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        if login.to_ascii_lowercase().contains("?password=") {
            return Err("has its password after the host, where it belongs before an `@`");
        }
        // Under a scheme that the parser knows, it would drop a port such as 80.
        let place = Url::parse(&format!("any://{place}")).or(Err("has no valid host and port"))?;
        let host = place.host_str().filter(|host| !host.is_empty()).ok_or("has no host")?;
        let (user, password) = login.split_once(':').unwrap_or(("", login));
        let [user, password] = [user, password].map(|text| {
            Some(percent_decode_str(text).decode_utf8_lossy().into_owned())
                .filter(|text| !text.is_empty())
        });
        Ok(Self {
            scheme,
            host: host.trim_matches(['[', ']']).to_owned(),
            port: place.port(),
            rest: place[url::Position::BeforePath..].trim_matches('/').to_owned(),
            user,
            password,
        })
    }
}
