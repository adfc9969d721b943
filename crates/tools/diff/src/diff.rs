//! Matches the clusters of two sides, and compares each pair.

use failsim_catalogue::Model;
use failsim_core::Document;
use failsim_report::listed;

use crate::comparison::{Comparison, Options, Subject};
use crate::error::Error;
use crate::problems::Problem;

/// What is compared.
pub enum Side {
    /// A scenario.
    Scenario(Document),
    /// The clusters that some files or servers describe. There is at least one.
    Deployments(Vec<Model>),
}

/// How two sides differ.
pub struct Diff {
    pub(crate) comparisons: Vec<Comparison>,
    /// The clusters that only the new side has, each with its problems.
    pub(crate) added: Vec<(String, Vec<Problem>)>,
    /// The names of those that only the old side has.
    pub(crate) removed: Vec<String>,
}

impl Diff {
    /// Compares the clusters that have the same name, or the only one of each side.
    ///
    /// # Errors
    /// If no cluster has a counterpart, or one cannot be played.
    pub fn run(old: &Side, new: &Side, options: &Options) -> Result<Diff, Error> {
        if let (Some(old), Some(new)) = (old.only(), new.only()) {
            let comparisons = vec![Comparison::run([old, new], options)?];
            return Ok(Diff { comparisons, added: Vec::new(), removed: Vec::new() });
        }
        let (old, new) = (old.models(), new.models());
        let (mut comparisons, mut added) = (Vec::new(), Vec::new());
        for model in new {
            match namesake(model, old) {
                Some(old) => {
                    let sides = [old, model].map(Subject::Deployment);
                    comparisons.push(Comparison::run(sides, options)?);
                }
                None => added.push((name(model), Problem::of(&*model.deployment))),
            }
        }
        if comparisons.is_empty() {
            return Err(nothing_in_common([old, new]));
        }
        let removed = old.iter().filter(|model| namesake(model, new).is_none()).map(name).collect();
        Ok(Diff { comparisons, added, removed })
    }

    /// Whether the new side has a new problem, lacks a cluster, or is clearly worse in any figure.
    pub fn is_worse(&self) -> bool {
        self.comparisons.iter().any(Comparison::is_worse)
            || !self.removed.is_empty()
            || self.added.iter().any(|(_, problems)| !problems.is_empty())
    }
}

impl Side {
    fn only(&self) -> Option<Subject<'_>> {
        match (self, self.models()) {
            (Side::Scenario(document), _) => Some(Subject::Scenario(document)),
            (_, [model]) => Some(Subject::Deployment(model)),
            _ => None,
        }
    }

    fn models(&self) -> &[Model] {
        match self {
            Side::Scenario(_) => &[],
            Side::Deployments(models) => models,
        }
    }
}

fn name(model: &Model) -> String {
    model.deployment.name().into()
}

fn namesake<'a>(model: &Model, others: &'a [Model]) -> Option<&'a Model> {
    others.iter().find(|other| name(other) == name(model))
}

fn nothing_in_common(sides: [&[Model]; 2]) -> Error {
    let [old, new] = sides.map(|models| match models {
        [] => "is a scenario".into(),
        _ => format!("has {}", listed(&Vec::from_iter(models.iter().map(name)))),
    });
    let flag = sides.into_iter().flatten().find_map(|model| model.cluster.system.info().name_flag);
    let remedy = match flag.filter(|_| sides.iter().any(|models| models.is_empty())) {
        Some(flag) => format!("choose one with {flag}"),
        None => "audit each side instead".into(),
    };
    Error::Mismatch(format!("the old side {old}, and the new side {new}; {remedy}"))
}
