//! What a search found, for people and for programs.

use failsim_cluster::{ClusterPlan, Persistence};
use failsim_core::{Assumption, Family, Promise, Scenario};
use failsim_report::{HtmlPage, JSON_VERSION, Page, command_line, listed, share};
use serde_json::{Value, json};

use crate::determinism::Divergence;
use crate::property::{Breach, Property};
use crate::search::Findings;
use crate::shrink::Counterexample;

fn texts(names: impl Iterator<Item = impl ToString>) -> Vec<String> {
    names.map(|name| name.to_string()).collect()
}

impl Breach {
    /// For programs, in place of [`Findings::json`] if the search could not begin.
    pub fn json(&self) -> Value {
        json!({
            "format_version": JSON_VERSION,
            "schedules": 0,
            "failed_over": 0,
            "holds": false,
            "counterexample": { "property": self.property.name(), "detail": self.detail, "faults": 0 },
        })
    }
}

impl Findings {
    /// The assumptions that a counterexample goes against, of the strategy that promised its
    /// property. None if no strategy did.
    fn broken_assumptions(
        &self,
        example: &Counterexample,
    ) -> Option<(&'static str, Vec<Assumption>)> {
        let (property, elector) =
            (example.breach.property, self.scenario.strategy(Family::Elector).about);
        let mut abouts = self.scenario.strategies().iter().map(|strategy| strategy.about);
        let promiser =
            abouts.find(|about| about.promises.iter().any(|p| property.promises().contains(p)));
        let about = promiser.or(property.is_invariant().then_some(elector))?;
        let mut nodes = ClusterPlan::of(&self.scenario).into_iter().flat_map(|plan| &plan.nodes);
        let lacks_log = nodes.any(|node| node.persistence != Persistence::Log);
        let round_trip = self.scenario.longest_round_trip();
        let layout = self.scenario.layout();
        let drifts = layout.census().processes().map(|process| layout.clock(process).drift);
        let drifts = drifts.chain(example.schedule.faults.iter().map(|fault| fault.drift));
        let drift = drifts.map(f64::abs).fold(0.0, f64::max);
        let is_broken = |assumption: &Assumption| match assumption {
            _ if example.schedule.faults.iter().any(|fault| fault.kind.breaks(*assumption)) => true,
            Assumption::LogPersistence => lacks_log,
            Assumption::UniqueEpochs => {
                !elector.promises.contains(&Promise::Agreement) || self.scenario.leads_takeover()
            }
            Assumption::ReliableLinks => round_trip.is_none(),
            Assumption::BoundedDelay => round_trip > Some(self.scenario.delay_bound()),
            Assumption::BoundedDrift => drift > self.scenario.drift_bound(),
            Assumption::NothingUndone => example.undone_writes > 0,
            _ => false,
        };
        // An elector that gives a bound on drift assumes it, whether or not it says so.
        let unstated = Some(Assumption::BoundedDrift)
            .filter(|drift| about.name == elector.name && !about.assumes.contains(drift));
        Some((
            about.name,
            about.assumes.iter().copied().chain(unstated).filter(is_broken).collect(),
        ))
    }

    fn blame(&self, example: &Counterexample) -> String {
        match self.broken_assumptions(example) {
            _ if example.breach.property == Property::NoPanic => {
                "No strategy should panic, whatever the faults.".into()
            }
            None => "None of these strategies promises this property.".into(),
            Some((name, broken)) if broken.is_empty() => {
                format!("The faults lie within what `{name}` assumes, so its promise is broken.")
            }
            Some((name, broken)) => format!(
                "This lies outside what `{name}` assumes: {}.",
                listed(&texts(broken.iter()))
            ),
        }
    }

    /// The result for people. A counterexample has been saved as `file`.
    pub fn page(&self, file: &str) -> Page {
        let mut page = Page::default();
        let ignores_detector = self.scenario.strategy(Family::Elector).about.ignores_detector;
        let used = self
            .scenario
            .strategies()
            .iter()
            .filter(|it| !ignores_detector || it.family() != Family::Detector);
        let strategies = texts(used.map(|it| format!("{} {}", it.family(), it.about.name)));
        if let Some(divergence) = &self.divergence {
            page.heading("No verdict: a strategy is not deterministic");
            page.paragraph(format!("{}. {divergence}", strategies.join(", ")));
            page.paragraph(Divergence::ADVICE);
            return page;
        }
        let Some(example) = &self.counterexample else {
            let properties = texts(self.check.properties.iter().map(|property| property.name()));
            let unreached = self.unreached();
            page.heading(match self.failed_over {
                0 => format!("No verdict: none of {} schedules led to a failover", self.schedules),
                _ if !unreached.is_empty() => format!(
                    "Never reached in {} schedules: {}",
                    self.schedules,
                    unreached.join(", ")
                ),
                _ => format!("Held in all {} schedules: {}", self.schedules, properties.join(", ")),
            });
            let kinds = texts(self.check.kinds.iter().map(|kind| kind.name())).join(", ");
            let active = share(self.failed_over, self.schedules);
            page.paragraph(format!(
                "{}. Faults: {kinds}. {active} of the schedules failed over.",
                strategies.join(", ")
            ));
            self.scenario.warnings().into_iter().for_each(|warning| page.paragraph(warning));
            if self.failed_over > 0 && !unreached.is_empty() {
                page.paragraph("Nothing broke, but the elector says that this must sometimes happen. Either it cannot, or the search needs more --runs or other --faults to get there.");
            }
            return page;
        };
        let Counterexample { breach, schedule, faults_at_first, story, .. } = example;
        page.heading(breach.to_string());
        page.paragraph(format!(
            "{}. Found in schedule {}, and shrunk from {faults_at_first} faults to {}, with watchers: {}, replicas: {}.",
            strategies.join(", "), self.schedules, schedule.faults.len(), schedule.watchers, schedule.replicas
        ));
        page.code(story.clone());
        example.excess_drift.iter().for_each(|sentence| page.paragraph(sentence));
        self.scenario.warnings().into_iter().for_each(|warning| page.paragraph(warning));
        page.paragraph(format!("{} To replay it, and to see why:", self.blame(example)));
        page.code(vec![
            command_line(["check", file, "--replay", "--property", breach.property.name()]),
            match breach.property {
                Property::NoPanic => {
                    format!("RUST_BACKTRACE=1 {}", command_line(["explain", file]))
                }
                _ => command_line(["explain", file]),
            },
        ]);
        page
    }

    /// The same as a web page.
    pub fn html_page(&self, file: &str) -> HtmlPage {
        let (page, Scenario { name, description, .. }) = (self.page(file), &self.scenario);
        let [verdict, _] = page.clone().take_head();
        let mut html = HtmlPage::new("check", name, description, page);
        html.conclusion = [verdict]
            .into_iter()
            .chain(self.counterexample.as_ref().map(|e| self.blame(e)))
            .collect();
        html
    }

    /// The same for programs.
    pub fn json(&self, file: &str) -> Value {
        let [detector, elector, standby, reconciler] =
            Family::ALL.map(|family| self.scenario.strategy(family).about.name);
        let counterexample = self.counterexample.as_ref().map(|example| {
            json!({
                "property": example.breach.property.name(),
                "detail": example.breach.detail,
                "faults": example.faults(),
                "story": texts(example.story.iter().map(|line| line.trim())),
                "broken_assumptions": self.broken_assumptions(example).map(|(_, broken)| texts(broken.iter())),
                "excess_drift": example.excess_drift,
                "file": file,
                "explain": command_line(["explain", file]),
            })
        });
        json!({
            "format_version": JSON_VERSION,
            "detector": detector,
            "elector": elector,
            "standby": standby,
            "reconciler": reconciler,
            "properties": texts(self.check.properties.iter().map(|property| property.name())),
            "faults": texts(self.check.kinds.iter().map(|kind| kind.name())),
            "schedules": self.schedules,
            "failed_over": self.failed_over,
            "holds": self.holds(),
            "max_drift": self.check.max_drift,
            "warnings": self.scenario.warnings(),
            "unreached": self.unreached(),
            "not_deterministic": self.divergence.as_ref().map(ToString::to_string),
            "counterexample": counterexample,
        })
    }
}
