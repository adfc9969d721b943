//! Asks the typed address, and then all the members that it names at once.

use std::thread;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use failsim_remote::{
    Address, Environment, Tls, end_of_round, is_this_machine, resolve, resolve_named, variable,
};
use serde_json::Value;

use crate::error::{Error, Failure};
use crate::http::Api;

/// The schemes of the URLs that lead to a connection.
pub const SCHEMES: [&str; 2] = ["http", "https"];
const USUAL_PORT: u16 = 8008;
/// What a user may have copied along with the address.
const KNOWN_PATHS: [&str; 4] = ["", "cluster", "config", "patroni"];
/// The most members that are called.
const MAX_MEMBERS: usize = 64;

/// What a running cluster says of itself. It has no `Debug`, since its settings may hold secrets.
pub struct Replies {
    /// The typed address, without any login.
    pub url: String,
    /// Its `/config`.
    pub config: Value,
    /// Its `/cluster`.
    pub cluster: Value,
    /// The `/patroni` of each member there, in the same order, or why there is none.
    pub statuses: Vec<Result<Value, String>>,
}

/// The replies of the Patroni at `url`, and of each member that it names.
///
/// # Errors
/// If that first one cannot be asked.
pub fn survey(url: &str, environment: Environment) -> Result<Replies, Error> {
    let typed = Address::parse(url, &SCHEMES).map_err(Error::Url)?;
    if !KNOWN_PATHS.contains(&typed.rest.as_str()) {
        return Err(Error::Url("goes on after the port"));
    }
    let new_tls = || Tls::new(&typed.host, environment);
    let tls = (typed.scheme == "https").then(new_tls).transpose()?;
    let port = typed.port.unwrap_or(USUAL_PORT);
    let api = Api { host: &typed.host, port, tls: tls.as_ref(), login: login(&typed, environment) };
    let explain = |path, failure: Failure| Error::Server {
        url: api.url(path),
        cause: failure.to_string(),
        remedy: failure.remedy(api.tls.is_some()),
    };
    let end = end_of_round();
    let addresses = resolve(api.host, port).map_err(|failure| explain("", failure.into()))?;
    let get = |path| api.get(&addresses, path, end).map_err(|failure| explain(path, failure));
    let cluster = get("/cluster")?;
    let members =
        cluster["members"].as_array().ok_or_else(|| explain("/cluster", Failure::Foreign))?;
    let config = get("/config")?;

    let (url, needs_tls) = (api.url(""), tls.is_some());
    let has_tls = |member: &Value| address_of(member).is_some_and(|it| it.scheme == "https");
    let tls = if !needs_tls && members.iter().any(has_tls) { Some(new_tls()?) } else { tls };
    let round =
        Round { tls, needs_tls, is_local: is_this_machine(&addresses), end: end_of_round() };
    let mut statuses: Vec<_> = thread::scope(|scope| {
        let called = members.iter().take(MAX_MEMBERS);
        let calls: Vec<_> = called.map(|member| scope.spawn(|| round.ask(member))).collect();
        calls.into_iter().map(|call| call.join().expect("asking does not panic")).collect()
    });
    statuses.resize(members.len(), Err(format!("only {MAX_MEMBERS} members are called")));
    Ok(Replies { url, config, cluster, statuses })
}

/// Patroni wants no login for a GET, but a proxy before it may. So only the typed address gets it.
fn login(typed: &Address, environment: Environment) -> Option<String> {
    let user = typed.user.clone().or_else(|| variable(environment, "FAILSIM_USER"));
    let password = typed.password.clone().or_else(|| variable(environment, "FAILSIM_AUTH"))?;
    let pair = format!("{}:{password}", user.unwrap_or_default());
    Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

fn address_of(member: &Value) -> Option<Address> {
    Address::parse(member["api_url"].as_str()?, &SCHEMES).ok()
}

/// The calls to the members.
struct Round {
    tls: Option<Tls>,
    /// Whether the typed address has TLS, so that nothing is believed without it.
    needs_tls: bool,
    /// Whether the typed address is a loopback one.
    is_local: bool,
    end: Instant,
}

impl Round {
    fn ask(&self, member: &Value) -> Result<Value, String> {
        let Address { scheme, host, port, .. } =
            address_of(member).ok_or("it has no valid `api_url`")?;
        let tls = self.tls.as_ref().filter(|_| scheme == "https");
        if self.needs_tls && tls.is_none() {
            return Err("its `api_url` has no TLS, and is not called".into());
        }
        let api = Api { host: &host, port: port.unwrap_or(USUAL_PORT), tls, login: None };
        let addresses =
            resolve_named(&host, api.port, self.is_local).map_err(|it| it.to_string())?;
        let status = api.get(&addresses, "/patroni", self.end).map_err(|it| it.to_string())?;
        // Through a tunnel or NAT, the same address may lead elsewhere. Old releases give no name.
        let own = &status["patroni"];
        match own.is_object() && own.get("name").is_none_or(|name| *name == member["name"]) {
            true => Ok(status),
            false => Err("another server answers at its address".into()),
        }
    }
}
