//! What the user typed, and what the environment adds to it.

use failsim_remote::{Address, Environment, variable};

use crate::error::Error;

/// The schemes of the URLs that lead to a connection. Those with a second `s` mean TLS.
pub const SCHEMES: [&str; 4] = ["redis", "rediss", "valkey", "valkeys"];
const SENTINEL_PORT: u16 = 26379;

/// It has no `Debug`, and neither has anything that holds one.
#[derive(Clone)]
pub(crate) struct Login {
    pub(crate) user: Option<String>,
    pub(crate) password: String,
}

pub(crate) struct Target {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) uses_tls: bool,
    /// For the typed address, and for the Sentinels that it names.
    pub(crate) login: Option<Login>,
    /// For the data nodes that it names.
    pub(crate) node_login: Option<Login>,
}

impl Target {
    pub(crate) fn new(url: &str, environment: Environment) -> Result<Self, Error> {
        let variable = |name| variable(environment, name);
        let Address { scheme, host, port, rest, user, password } =
            Address::parse(url, &SCHEMES).map_err(Error::Url)?;
        // The number of a database does no harm.
        if !rest.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Error::Url("goes on after the port, but a master is named with --master"));
        }
        let password =
            password.or_else(|| variable("REDISCLI_AUTH").or(variable("VALKEYCLI_AUTH")));
        let login = Login::of(user.or(variable("FAILSIM_USER")), password);
        let node_login = Login::of(variable("FAILSIM_NODE_USER"), variable("FAILSIM_NODE_AUTH"));
        Ok(Self {
            host,
            port: port.unwrap_or(SENTINEL_PORT),
            uses_tls: ["rediss", "valkeys"].contains(&scheme.as_str()),
            node_login: node_login.or(login.clone()),
            login,
        })
    }
}

impl Login {
    /// A user without a password may be one that needs none.
    fn of(user: Option<String>, password: Option<String>) -> Option<Self> {
        (user.is_some() || password.is_some())
            .then(|| Self { user, password: password.unwrap_or_default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(url: &str, variables: &[(&str, &str)]) -> String {
        let environment = |name: &str| {
            variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string())
        };
        let Target { host, port, uses_tls, login, node_login } =
            Target::new(url, &environment).unwrap();
        let [login, node_login] = [login, node_login].map(|login| match login {
            Some(Login { user, password }) => format!("{}:{password}", user.unwrap_or_default()),
            None => "-".into(),
        });
        format!("{host} {port} {uses_tls} {login} {node_login}")
    }

    #[test]
    fn the_url_comes_before_the_environment() {
        let auth = [("REDISCLI_AUTH", "e")];
        assert_eq!(shown("redis://a", &[]), "a 26379 false - -");
        assert_eq!(shown("VALKEYS://[::1]:7/0", &auth), "::1 7 true :e :e");
        assert_eq!(shown("rediss://p%40@a:7", &auth), "a 7 true :p@ :p@");
        assert_eq!(shown("valkey://u:@a", &auth), "a 26379 false u:e u:e");
        assert_eq!(shown("redis://u:p/#?@:x@a", &[]), "a 26379 false u:p/#?@:x u:p/#?@:x");
        let nodes = [("FAILSIM_NODE_USER", "n"), ("FAILSIM_NODE_AUTH", "q")];
        assert_eq!(shown("redis://u:p@a", &nodes), "a 26379 false u:p n:q");
    }

    #[test]
    fn a_bad_url_is_not_quoted() {
        for url in
            ["redis://u:hunter2", "redis://a?password=hunter2", "redis://hunter2@", "hunter2"]
        {
            let error = Target::new(url, &|_| None).err().unwrap().to_string();
            assert!(error.starts_with("the URL") && !error.contains("hunter2"), "{error}");
        }
    }
}
