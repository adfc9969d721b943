//! The config files of three hosts, each with a node and a Sentinel. Host 1 has the primary.

use sha2::{Digest, Sha256};

use crate::lab::{Login, address};

pub(super) const MASTER_NAME: &str = "shop";
pub(super) const ALL_RIGHTS: &str = "~* &* +@all";
/// Declared wherever any user is, and spared by every slip, so that the test can always look.
const OPERATOR: &str = "operator";
const OPERATOR_PASSWORD: &str = "operator-secret";

pub(super) struct Deployment {
    pub(super) nodes: [Config; 3],
    pub(super) sentinels: [Config; 3],
    /// What was composed, in words.
    pub(super) story: Vec<String>,
}

impl Deployment {
    /// With no passwords and no protection.
    pub(super) fn open() -> Deployment {
        let mut nodes = [1, 2, 3].map(|host| Config::new("redis", host, 6379));
        for replica in &mut nodes[1..] {
            replica.set("replicaof", format!("{} 6379", address(1)));
        }
        let mut sentinels = [1, 2, 3].map(|host| Config::new("sentinel", host, 26379));
        for sentinel in &mut sentinels {
            sentinel.set_quorum(2);
            sentinel.set("sentinel down-after-milliseconds shop", 2000);
            sentinel.set("sentinel failover-timeout shop", 4000);
        }
        Deployment { nodes, sentinels, story: Vec::new() }
    }

    pub(super) fn note(&mut self, words: impl Into<String>) {
        self.story.push(words.into());
    }

    pub(super) fn configs(&self) -> impl Iterator<Item = &Config> {
        self.nodes.iter().chain(&self.sentinels)
    }

    /// The name and text of each file.
    pub(super) fn files(&self) -> Vec<(String, String)> {
        self.configs().flat_map(Config::files).collect()
    }
}

pub(super) struct Config {
    pub(super) host: u8,
    pub(super) port: u16,
    stem: String,
    /// Each line's leading words, and the rest of it.
    settings: Vec<(String, String)>,
    pub(super) users: Vec<User>,
    /// Whether the users are in an ACL file, or in `user` lines.
    pub(super) has_acl_file: bool,
}

impl Config {
    fn new(kind: &str, host: u8, port: u16) -> Config {
        let stem = format!("{kind}-{host}");
        let mut config =
            Config { host, port, stem, settings: vec![], users: vec![], has_acl_file: false };
        config.set("port", port);
        config.set("protected-mode", "no");
        config
    }

    pub(super) fn name(&self) -> String {
        format!("{}.conf", self.stem)
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn set(&mut self, key: &str, value: impl ToString) {
        match self.settings.iter_mut().find(|(known, _)| known == key) {
            Some((_, old)) => *old = value.to_string(),
            None => self.settings.push((key.into(), value.to_string())),
        }
    }

    pub(super) fn unset(&mut self, key: &str) {
        self.settings.retain(|(known, _)| known != key);
    }

    pub(super) fn set_quorum(&mut self, quorum: usize) {
        self.set("sentinel monitor shop", format!("{} 6379 {quorum}", address(1)));
    }

    /// The user of this name, or else the default one, which is declared if it was only implied.
    pub(super) fn user_or_default(&mut self, name: &str) -> &mut User {
        let find = |name| self.users.iter().position(|user| user.name == name);
        let index = find(name).or_else(|| find("default")).unwrap_or_else(|| {
            self.users.push(User::new("default", self.get("requirepass"), ALL_RIGHTS));
            self.users.len() - 1
        });
        &mut self.users[index]
    }

    pub(super) fn operator_login(&self) -> Option<Login> {
        if self.declares_users() {
            return Some(Login::new(OPERATOR, OPERATOR_PASSWORD));
        }
        self.get("requirepass").map(|password| Login::new("default", password))
    }

    fn declares_users(&self) -> bool {
        self.has_acl_file || !self.users.is_empty()
    }

    fn files(&self) -> Vec<(String, String)> {
        let line = |(key, value): &(_, _)| format!("{key} {value}\n");
        let settings: String = self.settings.iter().map(line).collect();
        let operator = User::new(OPERATOR, Some(OPERATOR_PASSWORD), ALL_RIGHTS);
        let users = self.users.iter().chain(self.declares_users().then_some(&operator));
        let users: String = users.map(User::line).collect();
        if !self.has_acl_file {
            return vec![(self.name(), settings + &users)];
        }
        let acl_file = format!("{}.acl", self.stem);
        vec![(self.name(), format!("{settings}aclfile {acl_file}\n")), (acl_file, users)]
    }
}

#[derive(Clone)]
pub(super) struct User {
    name: &'static str,
    pub(super) is_on: bool,
    /// With none, it is `nopass`.
    pub(super) passwords: Vec<String>,
    pub(super) is_hashed: bool,
    pub(super) rights: String,
}

impl User {
    pub(super) fn new(name: &'static str, password: Option<&str>, rights: &str) -> User {
        let passwords = password.into_iter().map(String::from).collect();
        User { name, is_on: true, passwords, is_hashed: false, rights: rights.into() }
    }

    fn line(&self) -> String {
        let rule = |password: &String| match self.is_hashed {
            true => format!("#{:x}", Sha256::digest(password)),
            false => format!(">{password}"),
        };
        let passwords = match &self.passwords[..] {
            [] => "nopass".into(),
            some => some.iter().map(rule).collect::<Vec<_>>().join(" "),
        };
        let state = if self.is_on { "on" } else { "off" };
        format!("user {} {state} {passwords} {}\n", self.name, self.rights)
    }
}
