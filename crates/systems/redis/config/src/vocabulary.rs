//! The directives that the reader knows, and the allow-list of arguments that may be shown.

/// Directives that the reader uses: their spellings, the current one first, and their arguments.
const USED: &[(&[&str], &str)] = &[
    (&["sentinel monitor"], "<name> <host> <port> <quorum>"),
    (&["sentinel down-after-milliseconds"], "<name> <milliseconds>"),
    (&["sentinel failover-timeout"], "<name> <milliseconds>"),
    (&["sentinel parallel-syncs"], "<name> <number>"),
    (
        &["sentinel master-reboot-down-after-period", "sentinel primary-reboot-down-after-period"],
        "<name> <milliseconds>",
    ),
    (&["sentinel known-replica", "sentinel known-slave"], "<name> <host> <port>"),
    (&["sentinel known-sentinel"], "<name> <host> <port> [id]"),
    (&["sentinel config-epoch"], "<name> <number>"),
    (&["sentinel leader-epoch"], "<name> <number>"),
    (&["sentinel rename-command"], "<name> <command> <new-name>"),
    (&["sentinel auth-pass"], "<name> <password>"),
    (&["sentinel auth-user"], "<name> <user>"),
    (&["sentinel notification-script"], "<name> <script>"),
    (&["sentinel client-reconfig-script"], "<name> <script>"),
    (&["sentinel can-failover"], "<name> <yes|no>"),
    (&["sentinel myid"], "<id>"),
    (&["sentinel current-epoch"], "<number>"),
    (&["sentinel announce-ip"], "<host>"),
    (&["sentinel announce-port"], "<port>"),
    (&["sentinel announce-hostnames"], "<yes|no>"),
    (&["sentinel resolve-hostnames"], "<yes|no>"),
    (&["sentinel deny-scripts-reconfig"], "<yes|no>"),
    (&["sentinel sentinel-user"], "<user>"),
    (&["sentinel sentinel-pass"], "<password>"),
    (&["include"], "<path>"),
    (&["dir"], "<path>"),
    (&["port"], "<port>"),
    (&["tls-port"], "<port>"),
    (&["bind"], "..."),
    (&["protected-mode"], "<yes|no>"),
    (&["tls-replication"], "<yes|no>"),
    (&["aclfile"], "<path>"),
    (&["acl-pubsub-default"], "<policy>"),
    (&["user"], "<user> ..."),
    (&["requirepass"], "<password>"),
    (&["masterauth", "primaryauth"], "<password>"),
    (&["masteruser", "primaryuser"], "<user>"),
    (&["rename-command"], "<command> <new-name>"),
    (&["cluster-enabled"], "<yes|no>"),
    (&["replicaof", "slaveof"], "<host> <port>"),
    (&["replica-announce-ip", "slave-announce-ip"], "<host>"),
    (&["replica-announce-port", "slave-announce-port"], "<port>"),
    (&["replica-priority", "slave-priority"], "<number>"),
    (&["min-replicas-to-write", "min-slaves-to-write"], "<number>"),
    (&["min-replicas-max-lag", "min-slaves-max-lag"], "<seconds>"),
    (&["save"], "..."),
    (&["appendonly"], "<yes|no>"),
    (&["appendfsync"], "<policy>"),
    (&["repl-timeout"], "<seconds>"),
    (&["repl-ping-replica-period", "repl-ping-slave-period"], "<seconds>"),
    (&["repl-backlog-size"], "<size>"),
    (&["repl-diskless-sync"], "<yes|no>"),
    (&["repl-diskless-sync-delay"], "<seconds>"),
    (&["shutdown-timeout"], "<seconds>"),
    (&["shutdown-on-sigterm"], "<policy> ..."),
    (&["busy-reply-threshold", "lua-time-limit"], "<milliseconds>"),
    (&["client-output-buffer-limit"], "<class> ..."),
];

/// The arguments that are never secret. Any kind that is missing here stays hidden.
const PUBLIC: &str = "<name> <host> <port> <quorum> <milliseconds> <seconds> <number> <size> \
                      <yes|no> <policy> <class> <path> <id> [id]";

/// The other directives of Redis and Valkey, which have no bearing on a failover.
const IGNORED: &str = include_str!("ignored-directives.txt");

/// A directive's current name and the arguments that it takes.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub(crate) name: &'static str,
    pub(crate) arguments: &'static str,
}

impl Form {
    /// Looks up a name in lower case.
    pub(crate) fn of(name: &str) -> Option<Self> {
        let used = USED.iter().find(|(names, _)| names.contains(&name));
        used.map(|&(names, arguments)| Self { name: names[0], arguments }).or_else(|| {
            let name = IGNORED.split_ascii_whitespace().find(|&ignored| ignored == name)?;
            Some(Self { name, arguments: "..." })
        })
    }

    /// Every spelling of a directive that the reader uses.
    pub(crate) fn spellings_of(name: &str) -> &'static [&'static str] {
        USED.iter().find(|(names, _)| names.contains(&name)).map_or(&[], |(names, _)| names)
    }

    /// The kind of each argument; `...` stands for any number of them.
    pub(crate) fn kinds(self) -> impl Iterator<Item = &'static str> {
        self.arguments.split(' ')
    }

    /// How many arguments have a kind of their own.
    pub(crate) fn named_arguments(self) -> usize {
        self.kinds().filter(|&kind| kind != "...").count()
    }

    pub(crate) fn accepts(self, count: usize) -> bool {
        let required = self.kinds().filter(|kind| kind.starts_with('<')).count();
        count >= required && (count <= self.named_arguments() || self.arguments.ends_with("..."))
    }

    /// Whether some argument is a password, a user or the like.
    pub(crate) fn holds_secret(self) -> bool {
        self.kinds().any(|kind| kind != "..." && !is_public(kind))
    }
}

/// Whether the first line of `text` that is neither blank nor a comment is a server's directive, or
/// most of the first lines are.
pub fn is_config(text: &str) -> bool {
    let is_directive = |line: &str| {
        let (name, rest) = line.split_once([' ', '\t']).unwrap_or_default();
        // Other servers have a `user` or an `include` too, and end them with a semicolon.
        let is_foreign = rest.trim_start().starts_with('=')
            || ["user", "include"].contains(&name) && rest.ends_with(';');
        !is_foreign
            && (name.eq_ignore_ascii_case("sentinel") || Form::of(&name.to_lowercase()).is_some())
    };
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let verdicts: Vec<_> = lines.take(20).map(is_directive).collect();
    verdicts.first() == Some(&true)
        || 2 * verdicts.iter().filter(|&&is| is).count() > verdicts.len()
}

pub(crate) fn is_public(kind: &str) -> bool {
    PUBLIC.split(' ').any(|public| public == kind)
}

/// Every spelling of every directive that the reader uses.
pub(crate) fn spellings() -> impl Iterator<Item = &'static str> {
    USED.iter().flat_map(|(names, _)| names.iter().copied())
}

/// The used directive that an unknown `name` was probably meant to be.
pub(crate) fn near_miss(name: &str) -> Option<&'static str> {
    let name = name.replace('_', "-");
    let tolerance = |known: &str| (known.trim_start_matches("sentinel ").len() / 4).min(2);
    spellings()
        .filter(|known| known.len().abs_diff(name.len()) <= tolerance(known))
        .map(|known| (strsim::osa_distance(known, &name), known))
        .filter(|&(distance, known)| distance <= tolerance(known))
        .min()
        .map(|(_, known)| known)
}
