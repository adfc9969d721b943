//! One cluster before and after.

use std::num::NonZeroUsize;

use failsim_availability::Rates;
use failsim_catalogue::{Cluster, Model};
use failsim_cluster::ClusterPlan;
use failsim_core::{Document, Scenario};
use failsim_report::counted;
use failsim_system::Assumptions;

use crate::error::Error;
use crate::guesses;
use crate::judge::{Findings, Judge};
use crate::problems::{Problem, ProblemKind, Status};
use crate::settings::{Difference, differences, have_same_faults};
use crate::spares::Spare;
use crate::trial::Trial;
use crate::workload;
use crate::years::Years;

/// A fault whose figures are still open gets up to so many times the usual runs.
const PERSISTENCE: u64 = 20;
/// The same for a year, which takes about ten runs for each seed.
const YEARS_PERSISTENCE: u64 = 4;
/// The runs of a world without real nodes, which are quick.
const RUNS_OF_ROLES: u64 = 1000;

/// What to play, and how hard to look.
pub struct Options<'a> {
    /// The standard faults to play, where an empty list stands for all. With `None`, two scenarios
    /// get their own faults, and any other pair gets all.
    pub faults: Option<Vec<String>>,
    /// The first seed. By default it is the old side's.
    pub seed: Option<u64>,
    /// The fewest runs of each fault. By default there are as many as in an audit.
    pub runs: Option<u64>,
    /// What the deployments were read with. A scenario takes only its restart times from them.
    pub assumptions: Assumptions,
    /// What a year brings, to both sides alike.
    pub rates: Rates,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
    /// It is told now and then how many faults are done, of how many that are foreseen.
    pub on_progress: &'a dyn Fn(u64, u64),
}

/// One side of a comparison.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Scenario(&'a Document),
    Deployment(&'a Model),
}

pub(crate) struct Comparison {
    pub(crate) name: String,
    pub(crate) settings: Vec<Difference>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) findings: Findings,
    /// There are none if only some faults count.
    pub(crate) spares: Vec<Spare>,
    /// Each guess that decides, with what follows if it is wrong, and how to settle it.
    pub(crate) guesses: Vec<String>,
    pub(crate) is_renamed: bool,
    /// There are none for a scenario's own faults.
    pub(crate) years: Option<Years>,
    /// The titles of the faults that were played.
    pub(crate) faults: Vec<String>,
    /// How they were played, as a sentence.
    pub(crate) effort: String,
    pub(crate) judge: Judge,
    /// What else the reader must know of how the sides were compared.
    pub(crate) remarks: Vec<String>,
}

impl Comparison {
    pub(crate) fn run(sides: [Subject; 2], options: &Options) -> Result<Comparison, Error> {
        if let [Subject::Deployment(old), Subject::Deployment(new)] = sides
            && let Some(both) = workload::shared([old, new], &options.assumptions)?
        {
            let mut comparison = Comparison::of(both.each_ref().map(Subject::Deployment), options)?;
            let cluster = &both[0].cluster;
            let size = cluster.base().plan().settings.cluster.data_size.display().si();
            comparison.remarks.push(format!(
                "What was measured holds for both sides: they have {size} of data, and {} writes a \
                 second.",
                cluster.write_rate()
            ));
            return Ok(comparison);
        }
        Comparison::of(sides, options)
    }

    fn of(sides: [Subject; 2], options: &Options) -> Result<Comparison, Error> {
        let mut comparison = match (sides, &options.faults) {
            ([Subject::Scenario(old), Subject::Scenario(new)], None) => {
                Comparison::on_own_faults([old, new], options)?
            }
            _ => Comparison::on_standard_faults(sides, options)?,
        };
        for side in sides {
            if let Subject::Deployment(model) = side {
                comparison.name = model.deployment.name().into();
            }
        }
        match sides {
            [Subject::Deployment(old), Subject::Deployment(new)] => {
                comparison.add_deployments([old, new], options)?;
            }
            [Subject::Scenario(_), Subject::Deployment(model)] => {
                comparison.problems = Problem::of(&*model.deployment);
                comparison.problems.retain(|problem| problem.kind == ProblemKind::Unjudged);
            }
            _ => {}
        }
        Ok(comparison)
    }

    fn on_own_faults(documents: [&Document; 2], options: &Options) -> Result<Comparison, Error> {
        let [old, new] = [Scenario::new(documents[0])?, Scenario::new(documents[1])?];
        if ClusterPlan::of(&old).is_some() != ClusterPlan::of(&new).is_some() {
            let why = "only one of the scenarios has real nodes, so no fault fits both; give two of one world";
            return Err(Error::Mismatch(why.into()));
        }
        let cluster = Cluster::of_scenario(documents[0].clone(), options.assumptions.restart_time);
        let usual_runs = cluster.as_ref().map_or(RUNS_OF_ROLES, Cluster::usual_runs);
        let judge = options.judge(old.seed, usual_runs, PERSISTENCE);
        let mut comparison = Comparison::play(documents, &Trial::own(documents)?, judge, options)?;
        let played = match have_same_faults(documents) {
            true => "Both scenarios have the same faults, and those were played.",
            false => "The scenarios have different faults, so each set was played on both sides.",
        };
        let more = cluster.map_or("", |_| " For an audit's faults, add `--faults all`.");
        comparison.remarks.push(format!("{played}{more}"));
        if old.duration != new.duration {
            let longer = old.duration.max(new.duration);
            comparison.remarks.push(format!("Both were played for the longer duration, {longer}."));
        }
        Ok(comparison)
    }

    fn on_standard_faults(sides: [Subject; 2], options: &Options) -> Result<Comparison, Error> {
        let mut clusters = [sides[0].cluster(options)?, sides[1].cluster(options)?];
        let is_mixed =
            sides.iter().filter(|side| matches!(side, Subject::Scenario(_))).count() == 1;
        if is_mixed {
            clusters.iter_mut().for_each(|cluster| cluster.primaries.truncate(1));
            // A scenario does not say how long a restart takes, so it is like the deployment.
            let own = &clusters[usize::from(matches!(sides[0], Subject::Scenario(_)))];
            let times = (own.restart_time, own.rolling_restart_time);
            clusters
                .iter_mut()
                .for_each(|one| (one.restart_time, one.rolling_restart_time) = times);
        }
        let [old, new] = &clusters;
        let trials = Trial::standard([old, new], options.fault_names())?;
        let is_played = |name: &&String| {
            Trial::standard([old, new], &[(*name).clone()]).is_ok_and(|some| !some.is_empty())
        };
        if let Some(name) = options.fault_names().iter().find(|name| !is_played(name)) {
            let why = format!("{name} can happen on neither side; choose another fault");
            return Err(Error::Mismatch(why));
        }
        let (seed, usual_runs) = (old.scenario().seed, old.usual_runs().min(new.usual_runs()));
        // It goes first, since a slip in its flags should cost no time.
        let judge = options.judge(seed, usual_runs, YEARS_PERSISTENCE);
        let years =
            Years::play([old, new], &options.rates, judge, options.fault_names().is_empty())?;
        let judge = options.judge(seed, usual_runs, PERSISTENCE);
        let documents = [&old.base().document, &new.base().document];
        let mut comparison = Comparison::play(documents, &trials, judge, options)?;
        if years.do_count {
            comparison.spares = Spare::between([old, new]);
        }
        comparison.years = Some(years);
        comparison.remarks.extend(is_mixed.then(|| {
            "One side is a scenario. So both got an audit's faults with their first primary only, \
             and conflicts between files were not compared."
                .into()
        }));
        Ok(comparison)
    }

    fn play(
        documents: [&Document; 2],
        trials: &[Trial],
        judge: Judge,
        options: &Options,
    ) -> Result<Comparison, Error> {
        let done = std::cell::Cell::new(0);
        let on_trial = || {
            done.set(done.get() + 1);
            (options.on_progress)(done.get(), trials.len() as u64);
        };
        Ok(Comparison {
            name: documents[1].name().into(),
            settings: differences(documents),
            problems: Vec::new(),
            findings: judge.findings(trials, &on_trial)?,
            spares: Vec::new(),
            guesses: Vec::new(),
            is_renamed: false,
            years: None,
            faults: trials.iter().map(|trial| trial.title.clone()).collect(),
            effort: effort(trials, judge),
            judge,
            remarks: Vec::new(),
        })
    }

    fn add_deployments(&mut self, models: [&Model; 2], options: &Options) -> Result<(), Error> {
        let [old, new] = models.map(|model| &*model.deployment);
        self.problems = Problem::between([old, new]);
        let changes = &self.findings.changes;
        self.guesses = guesses::decisive(models, options.fault_names(), changes, self.judge)?;
        // A cluster whose files give no name goes by that of its system.
        let names = [old.name(), new.name()];
        self.is_renamed =
            names[0] != names[1] && !names.contains(&models[0].cluster.system.info().name);
        if self.is_renamed {
            let (old, new) = (old.name(), new.name());
            self.remarks.push(format!(
                "`{old}` is now called `{new}`, so whatever uses the name must change."
            ));
        }
        Ok(())
    }

    /// How many figures are clearly worse, or else clearly better.
    pub(crate) fn figures(&self, is_worse: bool) -> usize {
        let of_faults = self.findings.changes.iter().filter(|one| one.is_worse() == is_worse);
        let spares = self.spares.iter().filter(|one| one.is_worse() == is_worse);
        let years = self.years.as_ref().filter(|years| years.do_count);
        of_faults.count() + spares.count() + years.map_or(0, |years| years.count(is_worse))
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.problems.iter().any(|problem| problem.status == Status::New)
            || self.figures(true) > 0
            || !self.guesses.is_empty()
    }
}

fn effort(trials: &[Trial], Judge { runs, seed, .. }: Judge) -> String {
    if trials.iter().all(Trial::is_same) {
        return "Each fault has the very same scenario on both sides, so no run could differ."
            .into();
    }
    let runs = format!("{} or more, from seed {seed}", counted(&runs, "run"));
    match trials {
        [_] => format!("Each side had {runs}."),
        _ => format!("Each side had the same {} faults, each with {runs}.", trials.len()),
    }
}

impl Subject<'_> {
    fn cluster(self, options: &Options) -> Result<Cluster, Error> {
        let Assumptions { restart_time, rolling_restart_time, .. } = options.assumptions;
        Ok(match self {
            Subject::Deployment(model) => model.cluster.clone(),
            Subject::Scenario(document) => Cluster {
                rolling_restart_time,
                ..Cluster::of_scenario(document.clone(), restart_time)?
            },
        })
    }
}

impl Options<'_> {
    fn fault_names(&self) -> &[String] {
        self.faults.as_deref().unwrap_or_default()
    }

    fn judge(&self, seed: u64, usual_runs: u64, persistence: u64) -> Judge {
        let runs = self.runs.unwrap_or(usual_runs);
        let most_runs = runs.max(usual_runs * persistence);
        Judge { seed: self.seed.unwrap_or(seed), runs, most_runs, threads: self.threads }
    }
}
