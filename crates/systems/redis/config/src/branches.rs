//! The lines that a template or a script writes only in some cases.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use failsim_platform::Variables;
use failsim_shell::Text;
use failsim_system::Note;

use crate::config::Config;
use crate::directive::Directive;
use crate::{node_file, template};

/// What a statement of ERB or a Go template does to the lines after it.
enum Statement<'a> {
    /// Begins a condition or a loop.
    Open(&'a str),
    Otherwise {
        has_condition: bool,
    },
    Close,
    Idle,
}

impl<'a> Statement<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let mut brackets = [("<%", "%>"), ("{{", "}}")].into_iter();
        let inside =
            brackets.find_map(|(open, close)| line.strip_prefix(open)?.strip_suffix(close))?;
        let inside = inside.trim_matches(['-', ' ']);
        let (word, rest) = inside.split_once(' ').unwrap_or((inside, ""));
        Some(match word {
            _ if word.starts_with('#') || word.starts_with("/*") => Self::Idle,
            // Several statements on one line may have settings between them.
            _ if inside.contains("%>") || inside.contains("}}") => {
                return None;
            }
            "if" => Self::Open(rest),
            "for" | "unless" | "range" | "with" => Self::Open(inside),
            _ if inside.contains(" do |") => Self::Open(inside),
            "else" | "elsif" => Self::Otherwise { has_condition: !rest.is_empty() },
            "end" => Self::Close,
            _ => return None,
        })
    }
}

/// Whether a condition holds, as far as it is made of variables that were given.
fn truth(condition: &str, variables: &Variables) -> Option<bool> {
    if condition.contains(['(', '\'', '"']) {
        return None;
    }
    for (operator, decisive) in [(" or ", true), (" and ", false)] {
        if condition.contains(operator) {
            let parts: Vec<_> = condition.split(operator).map(|it| truth(it, variables)).collect();
            let is_decided = parts.contains(&Some(decisive));
            return (is_decided || !parts.contains(&None)).then_some(is_decided == decisive);
        }
    }
    if condition.starts_with("not ") {
        let rest = condition.trim_start_matches("not ");
        let is_odd = (condition.len() - rest.len()) / "not ".len() % 2 == 1;
        return truth(rest, variables).map(|holds| holds != is_odd);
    }
    if let Ok(literal) = condition.parse() {
        return Some(literal);
    }
    let value = variables.get(condition.trim_matches([' ', '@']))?;
    let is_false = ["", "0", "false", "no", "off"].contains(&value.to_lowercase().as_str());
    template::variable(value).is_none().then_some(!is_false)
}

/// An ERB or Go template without its statements. A line under an open condition is uncertain.
pub(crate) fn flatten(mut text: Text, variables: &Variables) -> Text {
    // Of each open block: whether this branch is taken, and whether an earlier one was.
    let mut blocks: Vec<(Option<bool>, Option<bool>)> = Vec::new();
    text.lines.retain_mut(|line| {
        let has_room = blocks.len() < MAX_NESTING;
        match (Statement::of(&line.text), blocks.last_mut()) {
            (Some(Statement::Open(condition)), _) if has_room => {
                let holds = truth(condition, variables);
                blocks.push((holds, holds));
            }
            (Some(Statement::Otherwise { has_condition }), Some((is_taken, is_settled))) => {
                if has_condition && *is_settled != Some(true) {
                    *is_settled = None;
                }
                *is_taken = is_settled.map(|settled| !settled);
            }
            (Some(Statement::Close), Some(_)) => drop(blocks.pop()),
            (Some(Statement::Idle), _) => {}
            _ => {
                line.is_certain &= blocks.iter().all(|(is_taken, _)| is_taken.is_some());
                return blocks.iter().all(|&(is_taken, _)| is_taken != Some(false));
            }
        }
        false
    });
    text
}

/// A statement any deeper stays in the text, and is refused.
const MAX_NESTING: usize = 32;

const TAKEN_TO_HOLD: &str =
    "this is written only under a condition that cannot be worked out, and is taken to hold";

impl Config {
    /// Notes the uncertain lines of a template that decide whether one process can reach another.
    pub(crate) fn note_uncertain_access(&mut self) {
        let is_loopback = |host: &String| {
            let address = host.trim_start_matches('-').parse::<IpAddr>();
            host == "localhost" || address.is_ok_and(|address| address.is_loopback())
        };
        let note = |one: &Directive| match one.form.name {
            "rename-command"
            | "sentinel rename-command"
            | "user"
            | "aclfile"
            | "protected-mode"
            | "tls-replication" => Some(Note::unjudged(&one.line, TAKEN_TO_HOLD)),
            "bind" if one.arguments.iter().all(is_loopback) => {
                Some(Note::unjudged(&one.line, TAKEN_TO_HOLD))
            }
            // Nearly always one condition sets the passwords on all sides.
            _ => one.form.holds_secret().then(|| Note::warning(&one.line, TAKEN_TO_HOLD)),
        };
        let uncertain = self.directives.iter().filter(|one| self.uncertain.contains(&one.line));
        self.notes.extend(uncertain.filter_map(note));
    }

    /// Whether it is a replica only in some cases.
    pub(crate) fn has_open_role(&self) -> bool {
        self.all("replicaof").any(|role| self.uncertain.contains(&role.line))
    }

    /// Drops the uncertain lines that only name other processes, and notes those that matter.
    pub(crate) fn settle_uncertain_lines(&mut self) {
        let Config { directives, uncertain, notes, .. } = self;
        let is_open = |one: &Directive| {
            uncertain.contains(&one.line)
                || one.arguments.iter().any(|it| template::is_looked_up(it))
        };
        let mut quorums = BTreeMap::new();
        directives.retain(|one| match one.form.name {
            "sentinel known-replica" | "sentinel known-sentinel" | "sentinel myid" => !is_open(one),
            // Each branch writes its own.
            "sentinel monitor" => {
                let (name, quorum) = (one.arguments[0].clone(), one.arguments[3].clone());
                let earlier = quorums.insert(name, quorum.clone()).filter(|_| is_open(one));
                if earlier.as_ref().is_some_and(|earlier| *earlier != quorum) {
                    let message = "the quorum depends on a condition that cannot be worked out, and \
                                   the first is taken in place of this one";
                    notes.push(Note::unjudged(&one.line, message));
                }
                earlier.is_none()
            }
            _ => true,
        });
        // A line that restores the default matters if another has changed it.
        let changing = directives.iter().filter(|one| node_file::changes_figures(one));
        let changed: BTreeSet<_> = changing.map(|one| one.form.name).collect();
        let matters = |one: &&Directive| {
            changed.contains(one.form.name)
                || one.form.name == "sentinel parallel-syncs" && one.arguments[1] != "1"
        };
        let doubtful =
            directives.iter().filter(|one| uncertain.contains(&one.line)).filter(matters);
        notes.extend(doubtful.map(|one| Note::unjudged(&one.line, TAKEN_TO_HOLD)));
    }
}
