//! Mistakes that an operator might make. Some are fatal, some harmless, and many depend on the rest.

use super::deployment::{Config, Deployment};
use super::dice::Dice;
use super::styles::{COPIER, PEER, WATCHER};
use crate::lab::address;

/// An edit to a host's node and Sentinel.
type Edit = Box<dyn Fn(&mut Config, &mut Config)>;

struct Slip {
    words: String,
    edit: Edit,
}

/// The two kinds of process on a host.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Node,
    Sentinel,
}

/// One process logging in to another.
#[derive(Clone, Copy)]
struct Link {
    from: Kind,
    to: Kind,
    user: &'static str,
    user_key: &'static str,
    password_key: &'static str,
    /// Commands and categories that sound as if they had to do with it.
    rights: &'static str,
}

const WATCHING: Link = Link {
    from: Kind::Sentinel,
    to: Kind::Node,
    user: WATCHER,
    user_key: "sentinel auth-user shop",
    password_key: "sentinel auth-pass shop",
    rights: "ping info publish subscribe multi exec slaveof replicaof config config|rewrite client \
             client|kill client|setname script auth @dangerous @admin @pubsub @transaction @write",
};
const COPYING: Link = Link {
    from: Kind::Node,
    to: Kind::Node,
    user: COPIER,
    user_key: "masteruser",
    password_key: "masterauth",
    rights: "ping psync sync replconf @admin @read",
};
const VOTING: Link = Link {
    from: Kind::Sentinel,
    to: Kind::Sentinel,
    user: PEER,
    user_key: "sentinel sentinel-user",
    password_key: "sentinel sentinel-pass",
    rights: "ping publish client sentinel sentinel|is-master-down-by-addr sentinel|set @admin",
};
const LINKS: &[Link] = &[WATCHING, WATCHING, COPYING, VOTING];

const COMMANDS: &str = "PING INFO AUTH PUBLISH SUBSCRIBE MULTI EXEC SLAVEOF REPLICAOF CONFIG CLIENT \
                        SCRIPT REPLCONF PSYNC SYNC KEYS";

/// Slips with many variants are listed more than once.
const SLIPS: &[fn(&mut Dice) -> Slip] = &[
    missing_right,
    missing_right,
    missing_right,
    missing_channel,
    missing_credential,
    wrong_password_sent,
    other_password_demanded,
    no_password_demanded,
    user_off,
    requirepass_beside_acl_file,
    hidden_command,
    hidden_command,
    hidden_command,
    rename_known_only_to_sentinel,
    loopback_bind,
    protected_mode,
    wrong_announcement,
    doubtful_rule,
];

pub(super) fn commit_one(deployment: &mut Deployment, dice: &mut Dice) {
    let slip = dice.pick(SLIPS)(dice);
    let some: &[u8] = dice.pick(&[&[1][..], &[2], &[3], &[1, 2], &[1, 3], &[2, 3]]);
    let hosts = if dice.one_in(3) { some } else { &[1, 2, 3] };
    for (node, sentinel) in deployment.nodes.iter_mut().zip(&mut deployment.sentinels) {
        if hosts.contains(&node.host) {
            (slip.edit)(node, sentinel);
        }
    }
    deployment.note(format!("SLIP on {hosts:?}: {}", slip.words));

    // Between equals, Sentinel's choice rests on random run ids. Once the replicas may differ,
    // that would make the outcome a matter of chance.
    if hosts.len() < 3 {
        let (second, third) = dice.pick(&[(10, 20), (20, 10)]);
        deployment.nodes[1].set("replica-priority", second);
        deployment.nodes[2].set("replica-priority", third);
    }
}

impl Slip {
    fn to(kind: Kind, words: String, edit: impl Fn(&mut Config) + 'static) -> Slip {
        let edit: Edit = match kind {
            Kind::Node => Box::new(move |node, _| edit(node)),
            Kind::Sentinel => Box::new(move |_, sentinel| edit(sentinel)),
        };
        Slip { words: format!("{kind:?} {words}"), edit }
    }
}

fn any_word(words: &'static str, dice: &mut Dice) -> &'static str {
    dice.pick(&words.split(' ').collect::<Vec<_>>())
}

fn missing_right(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    let right = any_word(link.rights, dice);
    Slip::to(link.to, format!("denies {} {right}", link.user), move |config| {
        let user = config.user_or_default(link.user);
        let grant = format!(" +{right} ");
        user.rights = match user.rights.contains(&grant) {
            true => user.rights.replace(&grant, " "),
            false => format!("{} -{right}", user.rights),
        };
    })
}

fn missing_channel(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    let rule = dice.pick(&["resetchannels", "resetchannels &__sentinel__", "resetchannels &app:*"]);
    Slip::to(link.to, format!("gives {} {rule}", link.user), move |config| {
        config.user_or_default(link.user).rights += &format!(" {rule}");
    })
}

fn missing_credential(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    let key = dice.pick(&[link.password_key, link.password_key, link.user_key]);
    Slip::to(link.from, format!("lacks {key}"), move |config| config.unset(key))
}

/// Where no password is demanded, this is an unwanted one.
fn wrong_password_sent(dice: &mut Dice) -> Slip {
    let Link { from, password_key, .. } = dice.pick(LINKS);
    let password = dice.pick(&["mistyped", "mistyped", "retired-secret"]);
    Slip::to(from, format!("has {password_key} {password}"), move |config| {
        config.set(password_key, password);
    })
}

fn other_password_demanded(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    Slip::to(link.to, format!("demands its own password of {}", link.user), move |config| {
        let password = format!("secret-{}", config.host);
        if config.users.is_empty() {
            config.set("requirepass", password);
        } else {
            config.user_or_default(link.user).passwords = vec![password];
        }
    })
}

fn no_password_demanded(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    Slip::to(link.to, format!("demands no password of {}", link.user), move |config| {
        config.unset("requirepass");
        if !config.users.is_empty() {
            config.user_or_default(link.user).passwords.clear();
        }
    })
}

fn user_off(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    let name = dice.pick(&[link.user, link.user, "default"]);
    Slip::to(link.to, format!("has {name} off"), move |config| {
        config.user_or_default(name).is_on = false;
    })
}

fn requirepass_beside_acl_file(dice: &mut Dice) -> Slip {
    let (kind, password) = dice.pick(&[
        (Kind::Node, "node-secret"),
        (Kind::Node, "node-secret"),
        (Kind::Sentinel, "peer-secret"),
    ]);
    Slip::to(kind, "has requirepass beside an ACL file".into(), move |config| {
        config.set("requirepass", password);
        config.has_acl_file = true;
    })
}

fn hidden_command(dice: &mut Dice) -> Slip {
    let command = any_word(COMMANDS, dice);
    let (alias, is_known) = dice.pick(&[("\"\"", false), ("obscure", false), ("obscure", true)]);
    // Two commands cannot have one alias.
    let alias = alias.replace("obscure", &format!("obscure-{}", command.to_lowercase()));
    let told = if is_known { "and tells Sentinel" } else { "alone" };
    Slip {
        words: format!("Node renames {command} to {alias} {told}"),
        edit: Box::new(move |node, sentinel| {
            node.set(&format!("rename-command {command}"), &alias);
            if is_known {
                sentinel.set(&format!("sentinel rename-command shop {command}"), &alias);
            }
        }),
    }
}

fn rename_known_only_to_sentinel(dice: &mut Dice) -> Slip {
    let command = any_word(COMMANDS, dice);
    Slip::to(Kind::Sentinel, format!("alone renames {command}"), move |sentinel| {
        sentinel.set(&format!("sentinel rename-command shop {command}"), "outdated");
    })
}

fn loopback_bind(dice: &mut Dice) -> Slip {
    let kind = dice.pick(&[Kind::Node, Kind::Sentinel]);
    let bind = dice.pick(&["127.0.0.1", "127.0.0.1 -::1"]);
    Slip::to(kind, "binds to loopback".into(), move |config| config.set("bind", bind))
}

fn protected_mode(dice: &mut Dice) -> Slip {
    let kind = dice.pick(&[Kind::Node, Kind::Sentinel]);
    if dice.one_in(3) {
        return Slip::to(kind, "omits protected-mode".into(), |config| {
            config.unset("protected-mode")
        });
    }
    Slip::to(kind, "has protected-mode yes".into(), |config| config.set("protected-mode", "yes"))
}

fn wrong_announcement(dice: &mut Dice) -> Slip {
    let (kind, key) =
        dice.pick(&[(Kind::Node, "replica-announce-ip"), (Kind::Sentinel, "sentinel announce-ip")]);
    let announced = dice.pick(&[[127, 0, 0, 1].into(), address(1), address(2), address(3)]);
    Slip::to(kind, format!("announces {announced}"), move |config| {
        config.set(key, announced);
        // Otherwise nothing in the file would show that the address is not its own.
        config.set("bind", format!("{} 127.0.0.1", address(config.host)));
    })
}

fn doubtful_rule(dice: &mut Dice) -> Slip {
    let link = dice.pick(LINKS);
    let rule = dice.pick(&["+slave-of", "+@replication", "(+ping", "&news"]);
    Slip::to(link.to, format!("gives {} {rule}", link.user), move |config| {
        config.user_or_default(link.user).rights += &format!(" {rule}");
    })
}
