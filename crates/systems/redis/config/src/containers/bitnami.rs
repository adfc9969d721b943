//! The config that Bitnami's images write from their variables, by their `libredis.sh` and
//! `libredissentinel.sh`.

use failsim_platform::Container;
use failsim_shell::{Invocation, Place, Text, Word};

use super::image;
use super::script::{Script, quoted, split, word};

/// The variables of one container. They are asked for by their names in the Redis images, without
/// the prefix.
pub(super) struct Variables<'a> {
    invocation: &'a Invocation,
    /// `redis` or `valkey`.
    product: &'static str,
    /// Where a default is said to come from.
    place: &'a Place,
}

impl<'a> Variables<'a> {
    pub(super) fn new(container: &'a Container, invocation: &'a Invocation) -> Self {
        let product = if image::is_valkey(&container.image) { "valkey" } else { "redis" };
        Self { invocation, product, place: &container.place }
    }

    /// The value of a variable, or of the file that it names with `_FILE`. Empty is unset.
    fn get(&self, name: &str) -> Option<Word> {
        let Invocation { environment, disk, .. } = self.invocation;
        let name = format!("{}_{name}", self.product.to_uppercase());
        let names = [name.replace("MASTER", self.of_product("MASTER", "PRIMARY")), name];
        let from_file =
            |path: &Word| match disk.read(&path.text).and_then(|text| text.lines.first()) {
                Some(line) => word(&line.text, &path.place),
                None => word(format!("${{{}}}", path.text), &path.place),
            };
        let value = |name: &String| {
            let file =
                environment.get(&format!("{name}_FILE")).filter(|path| !path.text.is_empty());
            file.map(from_file).or_else(|| environment.get(name).cloned())
        };
        names.iter().filter_map(value).find(|value| !value.text.is_empty())
    }

    fn or(&self, name: &str, default: &str) -> Word {
        self.get(name).unwrap_or_else(|| word(default, self.place))
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|value| ["yes", "true", "1"].contains(&&*value.text.to_lowercase()))
    }

    fn of_product(&self, redis: &'static str, valkey: &'static str) -> &'static str {
        if self.product == "redis" { redis } else { valkey }
    }

    pub(super) fn extra_flags(&self) -> impl Iterator<Item = Word> {
        self.get("EXTRA_FLAGS").iter().flat_map(split).collect::<Vec<_>>().into_iter()
    }

    /// The path of a mounted file that the image takes in place of its variables.
    pub(super) fn mounted_file(&self, is_sentinel: bool) -> Option<Word> {
        let product = self.product;
        let path = match is_sentinel {
            true => format!("/bitnami/{product}-sentinel/conf/sentinel.conf"),
            false => format!("/opt/bitnami/{product}/mounted-etc/{product}.conf"),
        };
        self.invocation.disk.read(&path).map(|_| word(path, self.place))
    }

    /// The line at which a replica asks a Sentinel whom to follow.
    pub(super) fn sentinel_to_ask(&self) -> Option<Word> {
        self.get("SENTINEL_HOST").filter(|_| self.is_replica())
    }

    fn is_replica(&self) -> bool {
        self.get("REPLICATION_MODE").is_some_and(|mode| ["slave", "replica"].contains(&&*mode.text))
    }

    /// Sets each directive whose variable is set.
    fn copy(&self, script: &mut Script, pairs: &[(&str, &str)]) {
        for (directive, name) in pairs {
            self.get(name).inspect(|value| script.set(directive, value));
        }
    }

    pub(super) fn sentinel(&self) -> Text {
        let mut script = Script::default();
        let master = quoted(&self.or("MASTER_SET", self.of_product("mymaster", "myprimary")).text);
        let (host, port) =
            (self.or("MASTER_HOST", self.product), self.or("MASTER_PORT_NUMBER", "6379"));
        let monitor =
            format!("sentinel monitor {master} {} {}", quoted(&host.text), quoted(&port.text));
        let quorum = self.get("SENTINEL_QUORUM").unwrap_or_else(|| word("2", &host.place));
        script.set(&monitor, &quorum);
        let option = |name: &str| format!("sentinel {name} {master}");
        script.set(
            &option("down-after-milliseconds"),
            &self.or("SENTINEL_DOWN_AFTER_MILLISECONDS", "60000"),
        );
        script.set("sentinel resolve-hostnames", &self.or("SENTINEL_RESOLVE_HOSTNAMES", "yes"));
        self.copy(
            &mut script,
            &[
                (&option("failover-timeout"), "SENTINEL_FAILOVER_TIMEOUT"),
                (
                    &option("master-reboot-down-after-period"),
                    "SENTINEL_MASTER_REBOOT_DOWN_AFTER_PERIOD",
                ),
                (&option("auth-pass"), "MASTER_PASSWORD"),
                (&option("auth-user"), "MASTER_USER"),
                ("requirepass", "SENTINEL_PASSWORD"),
                ("sentinel announce-hostnames", "SENTINEL_ANNOUNCE_HOSTNAMES"),
                ("sentinel announce-ip", "SENTINEL_ANNOUNCE_IP"),
                ("sentinel announce-port", "SENTINEL_ANNOUNCE_PORT"),
            ],
        );
        self.listen(&mut script, "SENTINEL_", "26379");
        script.0
    }

    pub(super) fn node(&self) -> Text {
        let mut script = Script::default();
        script.line(format!("dir /bitnami/{}/data", self.product), self.place);
        script.set("appendonly", &self.or("AOF_ENABLED", "yes"));
        script.set("save", &word("", self.place));
        for rule in self.get("RDB_POLICY").iter().flat_map(split) {
            script.set("save", &word(rule.text.replace('#', " "), &rule.place));
        }
        self.listen(&mut script, "", "6379");
        self.copy(&mut script, &[("requirepass", "PASSWORD"), ("aclfile", "ACLFILE")]);
        if let Some(commands) = self.get("DISABLE_COMMANDS") {
            for command in split(&word(commands.text.replace(',', " "), &commands.place)) {
                script
                    .line(format!("rename-command {} \"\"", quoted(&command.text)), &command.place);
            }
        }
        let overrides = format!("/opt/bitnami/{}/mounted-etc/overrides.conf", self.product);
        let overrides = self.or("OVERRIDES_FILE", &overrides);
        if self.invocation.disk.read(&overrides.text).is_some() {
            script.set("include", &overrides);
        }
        if let Some(mode) = self.get("REPLICATION_MODE") {
            self.replicate(&mut script, &mode);
        }
        script.0
    }

    fn replicate(&self, script: &mut Script, mode: &Word) {
        self.copy(
            script,
            &[("replica-announce-ip", "REPLICA_IP"), ("replica-announce-port", "REPLICA_PORT")],
        );
        if self.is_replica() {
            let host = self.get("MASTER_HOST").unwrap_or_else(|| word("${primary}", &mode.place));
            let port = quoted(&self.or("MASTER_PORT_NUMBER", "6379").text);
            script.line(format!("replicaof {} {port}", quoted(&host.text)), &host.place);
        }
        self.copy(
            script,
            &[("masterauth", if self.is_replica() { "MASTER_PASSWORD" } else { "PASSWORD" })],
        );
    }

    /// With TLS and the usual port for both, there is no plain port.
    fn listen(&self, script: &mut Script, kind: &str, usual: &str) {
        let mut port = self.or(&format!("{kind}PORT_NUMBER"), usual);
        if self.is_on(&format!("{kind}TLS_ENABLED")) {
            let secure = self.or(&format!("{kind}TLS_PORT_NUMBER"), usual);
            if port.text == secure.text {
                port.text = "0".into();
            }
            script.set("tls-port", &secure);
            script.set("tls-replication", &word("yes", &secure.place));
            for (directive, name) in [("cert", "CERT"), ("key", "KEY"), ("ca-cert", "CA")] {
                // The variable is a path, and not a value in a file.
                let name = format!("{}_{kind}TLS_{name}_FILE", self.product.to_uppercase());
                let path = self.invocation.environment.get(&name);
                path.inspect(|path| script.set(&format!("tls-{directive}-file"), path));
            }
        }
        script.set("port", &port);
    }
}
