//! Acme, a made-up database whose Keepers elect a leader by Raft. It is the example of
//! `docs/guides/systems.md`, and the `failsim` binary does not link it.
//!
//! Its config file has a `name: value` on each line:
//!
//! ```text
//! acme-cluster: shop
//! timeout: 20
//! ```

use std::path::Path;
use std::sync::Arc;

use failsim_cluster::keys::{DATABASE, WATCHERS};
use failsim_core::{Family, FaultKind, FaultSettings, MAX_MEMBERS, Scenario, Selector, Time};
use failsim_system::{
    Action, Argument, Assumed, Assumptions, Change, Deployment, Edit, Entry, ExtraFault,
    FaultContext, Flag, InputFile, Procedure, ReadError, Remedy, Role, ScenarioFile, Setting,
    SettingValue, Situation, SourceLine, Sources, Step, System, SystemInfo, SystemRegistration,
    TimeUnit, Topic, Words, common,
};

inventory::submit!(SystemRegistration(&Acme));

/// How long the primary must be silent for a Keeper to suspect it.
const TIMEOUT: Setting = common::DOWN_AFTER.in_unit(TimeUnit::Seconds);
const STOCK_TIMEOUT: Time = Time::secs(15);
const ADVISED_TIMEOUT: Time = Time::secs(4);

/// No line of the file says how many Keepers there are, so a flag does.
const KEEPERS: Flag = Flag {
    name: "keepers",
    argument: Argument::Count { least: 1, most: MAX_MEMBERS },
    help: "How many Keepers there are [default: 3]",
};

static INFO: SystemInfo = SystemInfo {
    name: "acme",
    is_default: false,
    strategies: &[(Family::Detector, "timeout"), (Family::Elector, "raft")],
    database: "ideal",
    owns_elector: false,
    url_schemes: &[],
    name_flag: None,
    flags: &[KEEPERS],
    unused_flags: &[],
    headline: &[("Keepers", WATCHERS.path()), ("timeout", TIMEOUT.key)],
    faults: &[ExtraFault::new(
        "keeper-stall",
        "the primary dies, and a Keeper stalls for",
        Role::Watcher,
        keeper_stall,
    )
    .lasting(|timers| timers.detection * 2)],
    words: Words {
        product: "Acme",
        full_name: "Acme",
        files: "an acme.cfg",
        example_files: "acme.cfg",
        node: "AcmeDB",
        watcher: "Keeper",
        manual_failover: "acmectl switch",
        console: "in a shell",
        about_placeholders: "Fill in each <placeholder>.",
        about_edits: "acmectl changes only the running cluster. These lines make the change last.",
        considered: "the timeout",
    },
};

/// The Keeper is away for twice as long as the others take to notice that the primary is dead.
fn keeper_stall(FaultContext { victim, at, lasts, .. }: FaultContext) -> Vec<FaultSettings> {
    let stall = FaultSettings::new(FaultKind::Pause, [victim], at);
    vec![
        FaultSettings::new(FaultKind::Crash, [Selector::Primary], at),
        FaultSettings { lasts: vec![lasts.into()], ..stall },
    ]
}

struct Acme;

impl System for Acme {
    fn info(&self) -> &'static SystemInfo {
        &INFO
    }

    fn recognises(&self, _: &Path, text: &str) -> bool {
        text.starts_with("acme-cluster:")
    }

    fn read(
        &self,
        sources: &Sources,
        _name: Option<&str>,
        assumptions: &Assumptions,
    ) -> Result<Vec<Arc<dyn Deployment>>, ReadError> {
        let mut cluster = AcmeCluster {
            name: "stock Acme".into(),
            file: INFO.words.example_files.into(),
            keepers: assumptions.flags.number(KEEPERS).unwrap_or(3),
            timeout: STOCK_TIMEOUT,
            timeout_line: None,
        };
        for file in &sources.files {
            cluster.read(file).map_err(ReadError::Files)?;
        }
        Ok(vec![Arc::new(cluster)])
    }

    fn settings(&self) -> Vec<Setting> {
        vec![TIMEOUT]
    }
}

#[derive(Clone)]
struct AcmeCluster {
    name: String,
    file: String,
    keepers: usize,
    timeout: Time,
    timeout_line: Option<SourceLine>,
}

impl AcmeCluster {
    fn read(&mut self, input: &InputFile) -> Result<(), String> {
        let (file, text) = (input.name(), input.text());
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty()) {
            // The line is not quoted, since it could hold a password.
            let refusal =
                || format!("{file}:{number}: write `acme-cluster: NAME` or `timeout: SECONDS`");
            match line.split_once(": ").ok_or_else(refusal)? {
                ("acme-cluster", name) => self.name = name.escape_debug().to_string(),
                ("timeout", seconds) => {
                    self.timeout =
                        Time::secs(seconds.parse::<u16>().map_err(|_| refusal())?.into());
                    self.timeout_line =
                        Some(SourceLine { file: file.clone(), number, text: line.into() });
                }
                _ => return Err(refusal()),
            }
        }
        self.file = file;
        Ok(())
    }
}

impl Deployment for AcmeCluster {
    fn name(&self) -> &str {
        &self.name
    }

    fn scenario(&self) -> ScenarioFile {
        let mut file = ScenarioFile::new(&self.name, self.timeout);
        INFO.strategies.iter().for_each(|&(family, name)| file.strategy(family, name));
        file.key(DATABASE.path(), Entry::new(INFO.database, ""));
        file.key(WATCHERS.path(), Entry::assumed(self.keepers));
        file.key(TIMEOUT.key, Entry::from_line(self.timeout, self.timeout_line.as_ref()));
        file
    }

    fn assumed(&self, scenario: &Scenario) -> Vec<Assumed> {
        vec![Assumed::new(Topic::Counts, "Keepers", scenario.setup().watchers, KEEPERS)]
    }

    fn remedies(&self, situation: &Situation) -> Vec<Option<Remedy>> {
        let is_slow = TIMEOUT.times(situation.scenario).any(|time| time > ADVISED_TIMEOUT);
        let shorten = Remedy::new(
            "Most of the outage is the wait for the timeout.",
            format!("timeout {ADVISED_TIMEOUT}"),
            vec![Change::Set(TIMEOUT.key, ADVISED_TIMEOUT.into())],
        );
        vec![is_slow.then_some(shorten)]
    }

    fn after(&self, change: &Change) -> Option<(Arc<dyn Deployment>, Procedure)> {
        // The timeout is its only setting.
        let &Change::Set(_, SettingValue::Time(timeout)) = change else { return None };
        let seconds = TimeUnit::Seconds.count(timeout);
        let mut procedure = Procedure::default();
        procedure.push(Step {
            place: "any Keeper's host".into(),
            processes: Vec::new(),
            actions: vec![Action::Run(format!("acmectl set timeout {seconds}"))],
        });
        let line = format!("timeout: {seconds}");
        procedure.edit(self.file.clone(), Edit::Set { line, setting: Some("timeout") });
        Some((Arc::new(AcmeCluster { timeout, ..self.clone() }), procedure))
    }
}
