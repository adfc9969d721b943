//! Words a lasting change for the form in which a process's settings are written.

use failsim_system::{Edit, Instruction, Procedure};

use crate::deployment::RedisDeployment;
use crate::hosting::{Form, Home, Platform};
use crate::member::Member;

const MONITOR: &str = "sentinel monitor";

/// The directives that Bitnami's images set from a variable, with its name after the prefix.
const VARIABLES: [(&str, &str); 9] = [
    ("appendonly", "AOF_ENABLED"),
    (MONITOR, "SENTINEL_QUORUM"),
    ("sentinel down-after-milliseconds", "SENTINEL_DOWN_AFTER_MILLISECONDS"),
    ("sentinel failover-timeout", "SENTINEL_FAILOVER_TIMEOUT"),
    ("sentinel master-reboot-down-after-period", "SENTINEL_MASTER_REBOOT_DOWN_AFTER_PERIOD"),
    ("sentinel resolve-hostnames", "SENTINEL_RESOLVE_HOSTNAMES"),
    ("sentinel announce-ip", "SENTINEL_ANNOUNCE_IP"),
    ("sentinel auth-user", "MASTER_USER"),
    ("sentinel auth-pass", "MASTER_PASSWORD"),
];

/// Those that a RedisSentinel resource has a field for.
const FIELDS: [(&str, &str); 5] = [
    (MONITOR, "quorum"),
    ("sentinel down-after-milliseconds", "downAfterMilliseconds"),
    ("sentinel failover-timeout", "failoverTimeout"),
    ("sentinel parallel-syncs", "parallelSyncs"),
    ("sentinel resolve-hostnames", "resolveHostnames"),
];

impl RedisDeployment {
    /// Notes a change for the place that a process is deployed from. `None` if its form cannot
    /// express the change.
    pub(super) fn record(
        &self,
        procedure: &mut Procedure,
        member: Member,
        edit: Edit,
    ) -> Option<()> {
        procedure.edit(self.source_name(member), self.worded(member, edit)?);
        Some(())
    }

    /// The same for a change to a certain file, such as one that the process includes.
    pub(super) fn record_in(&self, procedure: &mut Procedure, file: String, edit: Edit) {
        let edit = match edit {
            // The line may be one of YAML or of a script.
            Edit::Extend(line, rules) if self.hosting.platform != Platform::Servers => {
                other(format!("add these rules to the user of line {}", line.number), rules, None)
            }
            Edit::Remove(start) if self.hosting.platform != Platform::Servers => removal(&start),
            edit => edit,
        };
        procedure.edit(file, edit);
    }

    /// What to call the place where the settings of a process are written.
    fn source_name(&self, member: Member) -> String {
        match self.home(member) {
            Some(Home { form: Form::File(file), .. }) => file.clone(),
            Some(home) => home.to_string(),
            None if self.hosting.platform == Platform::Servers => self.file_name(member),
            None => {
                match self.file(member).filter(|_| self.hosting.platform != Platform::Unknown) {
                    Some(file) => file.clone(),
                    None if member.is_sentinel() => "the Sentinels' settings".into(),
                    None => "the nodes' settings".into(),
                }
            }
        }
    }

    /// Turns a change to a config file into one to the form that a process has.
    pub(super) fn worded(&self, member: Member, edit: Edit) -> Option<Edit> {
        let (line, setting) = match edit {
            _ if self.hosting.platform == Platform::Servers => return Some(edit),
            Edit::Set { line, setting } => (line, setting),
            Edit::Remove(start) => return Some(removal(&start)),
            Edit::Extend(..) | Edit::Other(..) => return Some(edit),
        };
        let (name, value) = (setting.unwrap_or_default(), self.value_in(&line, setting));
        let whose = if member.is_sentinel() { "the Sentinel's" } else { "the server's" };
        let (text, line) = match self.home(member).map(|home| &home.form) {
            // A script or a variable may fill in the rest of that line.
            None | Some(Form::File(_) | Form::Flags) if name == MONITOR => {
                let master = self.master_word();
                (
                    format!("make this the quorum, the last word of `{MONITOR} {master}`"),
                    value.into(),
                )
            }
            None if self.is_on(&Platform::Operator) => {
                ("set these, through their resource".into(), line)
            }
            None => ("set these, as lines, flags or variables".into(), line),
            Some(Form::File(file)) if is_config_file(file) => {
                return Some(Edit::Set { line, setting });
            }
            Some(Form::File(_)) => (
                format!("add these to {whose} config there, in place of any that set the same"),
                line,
            ),
            Some(Form::Flags) => (
                format!(
                    "put these flags at the end of {whose} command, in place of any that set the same"
                ),
                format!("--{line}"),
            ),
            Some(Form::Variables(prefix)) => match variable(prefix, name) {
                Some(variable) => (
                    format!("set these variables in {whose} environment"),
                    format!("{variable}={value}"),
                ),
                None if member.is_sentinel() => return None,
                None => (
                    format!("add these flags to the variable {prefix}_EXTRA_FLAGS"),
                    format!("--{line}"),
                ),
            },
            Some(Form::Entries(list)) => (
                format!("put these entries in {list}, in place of any that set the same"),
                format!("- \"{} {value}\"", self.option_for_entry(&line, setting?)?),
            ),
            Some(Form::Fields(part)) => (
                format!("set these fields of {part}"),
                format!("{}: \"{value}\"", look_up(&FIELDS, name)?),
            ),
        };
        Some(other(text, line, setting))
    }

    /// What a line gives its setting, without the master's name.
    fn value_in<'a>(&self, line: &'a str, setting: Option<&str>) -> &'a str {
        match setting {
            Some(MONITOR) => line.rsplit(' ').next().unwrap_or_default(),
            _ => {
                let rest = line[setting.unwrap_or_default().len()..].trim_start();
                let is_option = line.starts_with("sentinel ");
                let named = rest.strip_prefix(&format!("{} ", self.master_word()));
                named.filter(|_| is_option).unwrap_or(rest)
            }
        }
    }

    /// An operator passes each entry to `CONFIG SET` or `SENTINEL SET`, so it must be one of theirs.
    fn option_for_entry(&self, line: &str, setting: &'static str) -> Option<&'static str> {
        match setting.strip_prefix("sentinel ") {
            None => Some(setting),
            Some("monitor") => Some("quorum"),
            Some(option) => {
                line.starts_with(&format!("{setting} {} ", self.master_word())).then_some(option)
            }
        }
    }
}

/// A script or a manifest that writes the config has other lines too, so nothing goes at its end.
fn is_config_file(place: &str) -> bool {
    let name = place.split(" in ").next().unwrap_or_default();
    name.rsplit('/').next().unwrap_or_default().contains(".conf")
}

fn variable(prefix: &str, directive: &str) -> Option<String> {
    let name = format!("{prefix}_{}", look_up(&VARIABLES, directive)?);
    Some(if prefix == "VALKEY" { name.replace("MASTER", "PRIMARY") } else { name })
}

fn look_up(table: &[(&str, &'static str)], directive: &str) -> Option<&'static str> {
    table.iter().find(|(own, _)| *own == directive).map(|&(_, name)| name)
}

fn other(text: String, line: String, setting: Option<&'static str>) -> Edit {
    Edit::Other(Instruction::new(text, [line]), setting)
}

fn removal(start: &str) -> Edit {
    Edit::Other(Instruction::new(format!("remove whatever sets `{start}`"), []), None)
}
