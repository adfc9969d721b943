//! The lines that a template or a script writes only in some cases.

use failsim_platform::Variables;
use failsim_shell::{Line, Text};
use failsim_system::Note;

use crate::config::Config;
use crate::directive::Directive;
use crate::limits::MAX_DIRECTIVES;
use crate::{node_file, template};

/// What a statement of Jinja, ERB or a Go template does to the lines after it.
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
        let mut brackets = [("{%", "%}"), ("<%", "%>"), ("{{", "}}"), ("{#", "#}")].into_iter();
        let inside =
            brackets.find_map(|(open, close)| line.strip_prefix(open)?.strip_suffix(close))?;
        let inside = inside.trim_matches(['-', '+', ' ']);
        let (word, rest) = inside.split_once(' ').unwrap_or((inside, ""));
        Some(match word {
            _ if line.starts_with("{#")
                || word.starts_with('#')
                || word.starts_with("ansible_managed")
                || inside == "''" =>
            {
                Self::Idle
            }
            // Several statements on one line may have settings between them.
            _ if inside.contains("%}") || inside.contains("%>") || inside.contains("}}") => {
                return None;
            }
            "if" => Self::Open(rest),
            "for" | "unless" | "range" | "with" => Self::Open(inside),
            _ if inside.contains(" do |") => Self::Open(inside),
            "else" | "elif" | "elsif" => Self::Otherwise { has_condition: !rest.is_empty() },
            "endif" | "endfor" | "end" => Self::Close,
            "set" if rest.contains('=') => Self::Idle,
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
    if let Some(name) = condition.strip_suffix(" is defined") {
        return variables.contains_key(name).then_some(true);
    }
    let value = variables.get(condition.trim_end_matches("bool").trim_matches([' ', '|', '@']))?;
    let is_false = ["", "0", "false", "no", "off"].contains(&value.to_lowercase().as_str());
    template::variable(value).is_none().then_some(!is_false)
}

/// Writes out each innermost loop over a list whose items are known.
fn unroll(lines: Vec<Line>, variables: &Variables) -> Vec<Line> {
    // Where each open block begins in the result, and the head of its loop.
    let (mut result, mut open) = (Vec::<Line>::new(), Vec::new());
    for line in lines {
        match Statement::of(&line.text) {
            Some(Statement::Open(head)) => open.push((result.len(), head.to_owned())),
            Some(Statement::Close) => {
                let (start, head) = open.pop().unwrap_or_default();
                let items = items(&head, variables);
                let fits = result.len() + items.len() * (result.len() - start) <= MAX_DIRECTIVES;
                if !items.is_empty() && fits {
                    let body = result.split_off(start);
                    let filled = |item| {
                        body[1..].iter().map(move |line: &Line| Line {
                            text: in_turn(&line.text, item),
                            ..line.clone()
                        })
                    };
                    result.extend(items.iter().flat_map(filled));
                    continue;
                }
            }
            _ => {}
        }
        result.push(line);
    }
    result
}

/// A line of a loop's body in one turn. All of the item is known, so a field that it lacks is unset.
fn in_turn(line: &str, item: &Variables) -> String {
    let name = item.keys().next().and_then(|key| key.split('.').next()).unwrap_or_default();
    match Statement::of(line) {
        Some(Statement::Open(condition))
            if condition.starts_with(&format!("{name}."))
                && !condition.trim_end_matches(" is defined").contains([' ', '|']) =>
        {
            format!("{{% if {} %}}", truth(condition, item).unwrap_or(false))
        }
        _ => template::fill(line, item).0,
    }
}

/// The variables of each turn of `for ITEM in LIST`.
fn items(head: &str, variables: &Variables) -> Vec<Variables> {
    let ["for", item, "in", list] = head.split(' ').collect::<Vec<_>>()[..] else {
        return Vec::new();
    };
    let turn = |index: usize| {
        let start = format!("{list}.{index}");
        let after = variables.range(start.clone()..format!("{start}/"));
        after.map(|(name, value)| (name.replacen(&start, item, 1), value.clone())).collect()
    };
    (0..).map(turn).take_while(|own: &Variables| !own.is_empty()).collect()
}

/// A template without its statements. A line under a condition that is open is marked as uncertain.
pub(crate) fn flatten(mut text: Text, variables: &Variables) -> Text {
    text.lines = unroll(text.lines, variables);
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

impl Config {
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
        let mut monitored = Vec::new();
        directives.retain(|one| match one.form.name {
            "sentinel known-replica" | "sentinel known-sentinel" | "sentinel myid" => !is_open(one),
            // Each branch writes its own.
            "sentinel monitor" => {
                let what = [one.arguments[0].clone(), one.arguments[3].clone()];
                let is_repeated = is_open(one) && monitored.contains(&what);
                monitored.push(what);
                !is_repeated
            }
            _ => true,
        });
        let matters = |one: &&Directive| node_file::changes_figures(one);
        let message = "this is written only under a condition that cannot be worked out, and is taken to hold";
        let doubtful =
            directives.iter().filter(|one| uncertain.contains(&one.line)).filter(matters);
        notes.extend(doubtful.map(|one| Note::unjudged(&one.line, message)));
    }
}
