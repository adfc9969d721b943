//! The ways in which operators harden a deployment, each applied to all hosts alike.

use super::deployment::{ALL_RIGHTS, Deployment, User};
use super::dice::Dice;
use crate::lab::address;

/// The users as which a Sentinel logs in to a node, a replica to its primary, and a Sentinel to
/// another. Where a style has no such user, the default one does that work.
pub(super) const WATCHER: &str = "watcher";
pub(super) const COPIER: &str = "copier";
pub(super) const PEER: &str = "peer";

const WATCHER_RIGHTS: &[&str] = &[
    "+@all",
    "allcommands -flushall -flushdb -debug -keys",
    "+@all -@dangerous +info +slaveof +config|rewrite +client|kill",
    "-@all +@admin +@pubsub +@transaction +@connection +info +script|kill",
    "+ping +info +publish +subscribe +multi +exec +slaveof +config +client +script",
    "+ping +info +role +publish +subscribe +multi +exec +slaveof +config|rewrite +client|kill \
     +client|setname +script|kill",
    "+@connection +@pubsub +@transaction +info (+slaveof +config|rewrite +script|kill)",
    "+ping +info +multi +exec +slaveof +client +config -config|set (+@pubsub &__sentinel__:hello)",
];
const COPIER_RIGHTS: &[&str] = &[
    "+psync +replconf +ping",
    "+psync +sync +replconf +ping",
    "+@all",
    "+@admin +@connection",
    "+@all -@dangerous +psync +replconf",
    "+ping (+psync +replconf)",
];
const PEER_RIGHTS: &[&str] = &[
    "+@all",
    "+ping +publish +sentinel +client",
    "+@connection +@pubsub +sentinel|is-master-down-by-addr",
    "+@all -@dangerous +sentinel",
];
const CHANNELS: &[&str] = &[
    "allchannels",
    "&*",
    "&__sentinel__:hello",
    "resetchannels &news &__sentinel__:*",
    "&*:h?ll[aeo]",
];

pub(super) fn harden(dice: &mut Dice) -> Deployment {
    let mut deployment = Deployment::open();
    let node_styles = [open, requirepass, requirepass, default_user, users, users, users, users];
    dice.pick(&node_styles)(&mut deployment, dice);
    let sentinel_styles = [open, open, sentinel_requirepass, sentinel_users];
    dice.pick(&sentinel_styles)(&mut deployment, dice);
    if dice.one_in(3) {
        rename_commands(&mut deployment, dice);
    }
    choose_addresses(&mut deployment, dice);
    let quorum = dice.pick(&[1, 2, 2, 2, 2, 2, 2, 3]);
    deployment.sentinels.iter_mut().for_each(|sentinel| sentinel.set_quorum(quorum));
    deployment.note(format!("quorum {quorum}"));
    deployment
}

fn open(_: &mut Deployment, _: &mut Dice) {}

fn requirepass(deployment: &mut Deployment, dice: &mut Dice) {
    deployment.note("nodes with requirepass");
    deployment.nodes.iter_mut().for_each(|node| node.set("requirepass", "node-secret"));
    log_in_as_default(deployment, dice);
}

fn default_user(deployment: &mut Deployment, dice: &mut Dice) {
    deployment.note("nodes with a password for the default user");
    let (user, has_acl_file) = (user("default", "node-secret", ALL_RIGHTS, dice), dice.one_in(2));
    for node in &mut deployment.nodes {
        node.users.push(user.clone());
        node.has_acl_file = has_acl_file;
    }
    log_in_as_default(deployment, dice);
}

fn log_in_as_default(deployment: &mut Deployment, dice: &mut Dice) {
    let (is_named, is_protected) = (dice.one_in(4), dice.one_in(2));
    for (node, sentinel) in deployment.nodes.iter_mut().zip(&mut deployment.sentinels) {
        node.set("masterauth", "node-secret");
        sentinel.set("sentinel auth-pass shop", "node-secret");
        if is_named {
            node.set("masteruser", "default");
            sentinel.set("sentinel auth-user shop", "default");
        }
        if is_protected {
            node.unset("protected-mode");
        }
    }
}

fn users(deployment: &mut Deployment, dice: &mut Dice) {
    let (has_acl_file, channels_by_default) = (dice.one_in(2), dice.one_in(5));
    deployment
        .note(format!("nodes with users in {}", if has_acl_file { "a file" } else { "lines" }));
    let mut rights = dice.pick(WATCHER_RIGHTS).to_owned();
    if !channels_by_default {
        rights = format!("{} {rights}", dice.pick(CHANNELS));
    }
    let mut users = vec![
        user(WATCHER, "watcher-secret", &rights, dice),
        user(COPIER, "copier-secret", dice.pick(COPIER_RIGHTS), dice),
    ];
    users.extend(default_beside_others(dice));
    for (node, sentinel) in deployment.nodes.iter_mut().zip(&mut deployment.sentinels) {
        node.users.clone_from(&users);
        node.has_acl_file = has_acl_file;
        if channels_by_default {
            node.set("acl-pubsub-default", "allchannels");
        }
        node.set("masteruser", COPIER);
        node.set("masterauth", "copier-secret");
        sentinel.set("sentinel auth-user shop", WATCHER);
        sentinel.set("sentinel auth-pass shop", "watcher-secret");
    }
}

fn sentinel_requirepass(deployment: &mut Deployment, dice: &mut Dice) {
    deployment.note("Sentinels with requirepass");
    let is_repeated = dice.one_in(3);
    for sentinel in &mut deployment.sentinels {
        sentinel.set("requirepass", "peer-secret");
        if is_repeated {
            sentinel.set("sentinel sentinel-pass", "peer-secret");
        }
    }
}

fn sentinel_users(deployment: &mut Deployment, dice: &mut Dice) {
    deployment.note("Sentinels with users");
    let rights = format!("{} {}", dice.pick(CHANNELS), dice.pick(PEER_RIGHTS));
    let mut users = vec![user(PEER, "peer-secret", &rights, dice)];
    users.extend(default_beside_others(dice));
    let has_acl_file = dice.one_in(3);
    for sentinel in &mut deployment.sentinels {
        sentinel.users.clone_from(&users);
        sentinel.has_acl_file = has_acl_file;
        sentinel.set("sentinel sentinel-user", PEER);
        sentinel.set("sentinel sentinel-pass", "peer-secret");
    }
}

fn user(name: &'static str, password: &str, rights: &str, dice: &mut Dice) -> User {
    let mut user = User::new(name, Some(password), rights);
    user.is_hashed = dice.one_in(3);
    if dice.one_in(3) {
        user.passwords.insert(dice.below(2), "retired-secret".into());
    }
    user
}

/// Mostly it is off; but it may have a password, or be forgotten.
fn default_beside_others(dice: &mut Dice) -> Option<User> {
    let mut default = user("default", "app-secret", ALL_RIGHTS, dice);
    default.is_on = dice.one_in(3);
    (!dice.one_in(5)).then_some(default)
}

fn rename_commands(deployment: &mut Deployment, dice: &mut Dice) {
    deployment.note("renamed commands");
    deployment.nodes.iter_mut().for_each(|node| node.set("rename-command FLUSHALL", "\"\""));
    for command in ["CONFIG", "SLAVEOF", "CLIENT", "SCRIPT", "INFO"] {
        if dice.one_in(2) {
            continue;
        }
        let alias = format!("hidden-{}", command.to_lowercase());
        for (node, sentinel) in deployment.nodes.iter_mut().zip(&mut deployment.sentinels) {
            node.set(&format!("rename-command {command}"), &alias);
            sentinel.set(&format!("sentinel rename-command shop {command}"), &alias);
        }
    }
}

fn choose_addresses(deployment: &mut Deployment, dice: &mut Dice) {
    let bind = dice.pick(&["", "0.0.0.0", "* -::*", "OWN", "OWN 127.0.0.1", "127.0.0.1 OWN"]);
    let (announces_ip, announces_port) = (dice.one_in(2), dice.one_in(4));
    let nodes = deployment.nodes.iter_mut().map(|node| (node, "replica-"));
    let sentinels = deployment.sentinels.iter_mut().map(|sentinel| (sentinel, "sentinel "));
    for (config, prefix) in nodes.chain(sentinels) {
        let own = address(config.host).to_string();
        if !bind.is_empty() {
            config.set("bind", bind.replace("OWN", &own));
        }
        if announces_ip {
            config.set(&format!("{prefix}announce-ip"), own);
        }
        if announces_port {
            config.set(&format!("{prefix}announce-port"), config.port);
        }
    }
}
