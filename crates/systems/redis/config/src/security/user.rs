//! One ACL user, and its rules as `ACLSetUser` and `ACLSetSelector` in Redis's `acl.c` read them.

use std::collections::BTreeSet;

use failsim_system::SourceLine;

use crate::command::{Command, HELLO_CHANNEL};
use crate::secret::Secret;
use crate::template;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct User {
    pub(crate) name: Secret,
    /// The `user` or `requirepass` line that describes it.
    pub(crate) line: Option<SourceLine>,
    /// Whether a `user` line declares it.
    pub(crate) is_declared: bool,
    pub(crate) is_on: bool,
    /// `nopass`: any password will do.
    pub(crate) is_open: bool,
    pub(crate) passwords: Vec<Secret>,
    root: Selector,
    /// Further sets of rights. A command needs all that it uses from one set.
    selectors: Vec<Selector>,
    /// What a new set of rights holds, which `acl-pubsub-default` decides.
    fresh: Selector,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Selector {
    commands: BTreeSet<Command>,
    has_all_keys: bool,
    has_all_channels: bool,
    has_hello_channel: bool,
}

/// Why a rule cannot be taken as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadRule {
    /// The server will not start. The text says what to write.
    Invalid(&'static str),
    /// The rule is a template variable.
    Template,
}

impl User {
    /// A user before its rules: off, with no password and no rights.
    pub(crate) fn new(name: Secret, line: Option<SourceLine>, has_all_channels: bool) -> Self {
        let fresh = Selector { has_all_channels, ..Selector::default() };
        Self {
            name,
            is_declared: line.is_some(),
            line,
            is_on: false,
            is_open: false,
            passwords: Vec::new(),
            root: fresh.clone(),
            selectors: Vec::new(),
            fresh,
        }
    }

    /// The default user of a server that has no rule for it.
    pub(crate) fn stock() -> Self {
        let mut user = Self::new(Secret::new("default"), None, true);
        (user.is_on, user.is_open, user.root.has_all_keys) = (true, true, true);
        user.root.commands = Command::all().collect();
        user
    }

    pub(crate) fn is_default(&self) -> bool {
        self.name == Secret::new("default")
    }

    /// Whether it may use every key, as the application's user would.
    pub(crate) fn has_all_keys(&self) -> bool {
        self.root.has_all_keys
    }

    pub(crate) fn may(&self, command: Command) -> bool {
        let allows = |selector: &Selector| {
            selector.commands.contains(&command)
                && (!command.uses_channel() || selector.allows_hello_channel())
        };
        allows(&self.root) || self.selectors.iter().any(allows)
    }

    /// The rules that would let it use `command`.
    pub(crate) fn lacks(&self, command: Command) -> impl Iterator<Item = String> + use<> {
        let lacks_command = !self.root.commands.contains(&command);
        let lacks_channel = command.uses_channel() && !self.root.allows_hello_channel();
        let right = lacks_command.then(|| format!("+{}", command.right()));
        lacks_channel.then(|| format!("&{HELLO_CHANNEL}")).into_iter().chain(right)
    }

    /// Applies the rules in order.
    pub(crate) fn apply<'a>(
        &mut self,
        rules: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), BadRule> {
        let mut open = None;
        for word in rules {
            let mut rule = word;
            if open.is_none() && word.starts_with('(') {
                (open, rule) = (Some(self.fresh.clone()), &word[1..]);
            }
            match &mut open {
                // A quoted selector is one word with spaces in it.
                Some(selector) => {
                    let inside = rule.strip_suffix(')').unwrap_or(rule);
                    inside.split(' ').try_for_each(|rule| selector.apply(rule))
                }
                None => self.apply_one(rule),
            }?;
            self.selectors.extend(open.take_if(|_| word.ends_with(')')));
        }
        if open.is_some() { Err(BadRule::Invalid("a `)` to close the selector")) } else { Ok(()) }
    }

    fn apply_one(&mut self, rule: &str) -> Result<(), BadRule> {
        let password = || match rule.split_at(1) {
            (">" | "<", text) => Ok(Secret::new(text)),
            (_, hash) => Secret::from_hash(hash).ok_or(BadRule::Invalid(
                "a password's hash as 64 hexadecimal digits in lower case",
            )),
        };
        match rule.to_ascii_lowercase().as_str() {
            switch @ ("on" | "off") => self.is_on = switch == "on",
            reset @ ("nopass" | "resetpass") => {
                (self.is_open, self.passwords) = (reset == "nopass", Vec::new());
            }
            "reset" => {
                *self = Self::new(self.name.clone(), self.line.take(), self.fresh.has_all_channels);
            }
            "clearselectors" => self.selectors.clear(),
            "sanitize-payload" | "skip-sanitize-payload" => {}
            _ if rule.starts_with(['>', '#']) => {
                self.is_open = false;
                self.passwords.push(password()?);
            }
            _ if rule.starts_with(['<', '!']) => {
                let (removed, before) = (password()?, self.passwords.len());
                self.passwords.retain(|password| *password != removed);
                if self.passwords.len() == before {
                    return Err(BadRule::Invalid("no rule that removes a password the user lacks"));
                }
            }
            _ => self.root.apply(rule)?,
        }
        Ok(())
    }
}

impl Selector {
    fn allows_hello_channel(&self) -> bool {
        self.has_all_channels || self.has_hello_channel
    }

    fn apply(&mut self, rule: &str) -> Result<(), BadRule> {
        let lower = rule.to_ascii_lowercase();
        match lower.as_str() {
            "allkeys" | "~*" => self.has_all_keys = true,
            "resetkeys" => self.has_all_keys = false,
            "allchannels" | "&*" => self.has_all_channels = true,
            "resetchannels" => (self.has_all_channels, self.has_hello_channel) = (false, false),
            "allcommands" => self.set_commands("@all", true),
            "nocommands" => self.set_commands("@all", false),
            // Valkey's rights to databases do not bear on these commands.
            "" | "alldbs" | "resetdbs" => {}
            _ if lower.starts_with("db=") => {}
            _ if rule.starts_with(['~', '%']) && self.has_all_keys => {
                return Err(BadRule::Invalid("no key pattern after `~*` or `allkeys`"));
            }
            _ if rule.starts_with(['~', '%']) => {}
            _ if template::stands_for_secret(rule.trim_start_matches(['+', '-', '&'])) => {
                return Err(BadRule::Template);
            }
            _ if rule.starts_with('&') && self.has_all_channels => {
                return Err(BadRule::Invalid("no channel pattern after `&*` or `allchannels`"));
            }
            _ if rule.starts_with('&') => self.has_hello_channel |= matches_hello(&rule[1..]),
            _ if rule.starts_with(['+', '-']) => {
                self.set_commands(&lower[1..], rule.starts_with('+'))
            }
            _ => return Err(BadRule::Invalid("ACL rules such as `on`, `>password` or `+@all`")),
        }
        Ok(())
    }

    fn set_commands(&mut self, name: &str, is_allowed: bool) {
        let is_meant = |command: &Command| match name.strip_prefix('@') {
            Some(category) => command.is_in(category),
            None if name.split_once('|') == Some((command.name(), HELLO_CHANNEL)) => true,
            None => [command.name(), command.right()].contains(&name),
        };
        for command in Command::all().filter(is_meant) {
            if is_allowed {
                self.commands.insert(command);
            } else {
                self.commands.remove(&command);
            }
        }
    }
}

/// Redis's patterns differ from a shell's in `**`, `[^a]` and the backslash.
fn matches_hello(pattern: &str) -> bool {
    let mut characters: Vec<_> = pattern.replace("[^", "[!").replace('\\', "").chars().collect();
    characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    glob::Pattern::new(&String::from_iter(characters)).is_ok_and(|glob| glob.matches(HELLO_CHANNEL))
}
