//! The fixed facts about a system, from which help and reports take their words.

use failsim_cluster::ClusterPlan;
use failsim_cluster::keys::DATABASE;
use failsim_core::{Family, Scenario};

use crate::fault::ExtraFault;
use crate::flag::Flag;

/// The description of a [`System`](crate::System).
pub struct SystemInfo {
    /// What `--system` calls it.
    pub name: &'static str,
    /// Whether it is taken when no file or flag points to another system.
    pub is_default: bool,
    /// The strategies that model it. With any other, its advice no longer fits.
    pub strategies: &'static [(Family, &'static str)],
    /// The `cluster.database` that has its nodes' rules. Its scenarios must name it, unless it is the default.
    pub database: &'static str,
    /// Whether its elector is part of the product. A scenario with that elector then counts as the
    /// system's, and `tune` proposes that elector to no other scenario.
    pub owns_elector: bool,
    /// The schemes of the URLs at which a running cluster can be asked for its settings.
    pub url_schemes: &'static [&'static str],
    /// The flag that chooses a cluster by name, where its files may describe several.
    pub name_flag: Option<Flag>,
    /// Its flags for what no config file says.
    pub flags: &'static [Flag],
    /// The general assumptions that mean nothing to it, by their flags. Those are refused.
    pub unused_flags: &'static [&'static str],
    /// What the headline of an audit shows: a label and the path of a key each.
    pub headline: &'static [(&'static str, &'static str)],
    /// The faults that it adds to the standard ones.
    pub faults: &'static [ExtraFault],
    /// What its operators call things.
    pub words: Words,
}

/// What a system's operators call things. Each example shows a sentence that the words must fit.
pub struct Words {
    /// "An audit judges _Acme_ as it is."
    pub product: &'static str,
    /// "Predict what each fault costs under your _Acme or Acme Pro_ config files."
    pub full_name: &'static str,
    /// The help for its files: "_acme.conf and keeper.conf files_".
    pub files: &'static str,
    /// "failsim audit _acme.conf keeper.conf_".
    pub example_files: &'static str,
    /// "_AcmeDB_ killed", of a node.
    pub node: &'static str,
    /// "_Keeper_ 2 lost", of a watcher.
    pub watcher: &'static str,
    /// The command that orders a failover: "_acmectl switch_".
    pub manual_failover: &'static str,
    /// "Type the commands _in a shell_."
    pub console: &'static str,
    /// The sentence on placeholders, where the steps have any: "_Fill in each `<placeholder>`._"
    pub about_placeholders: &'static str,
    /// The sentences that introduce the lines for the config files, after the steps.
    pub about_edits: &'static str,
    /// "Nothing to try in _the timeout and the quorum_", of all that its remedies look at.
    pub considered: &'static str,
}

impl SystemInfo {
    /// The name of its strategy in a family, if it prescribes one.
    pub fn strategy(&self, family: Family) -> Option<&'static str> {
        self.strategies.iter().find(|(own, _)| *own == family).map(|&(_, name)| name)
    }

    /// Whether a scenario has the system's own strategy in this family.
    pub fn fits(&self, scenario: &Scenario, family: Family) -> bool {
        self.strategy(family).is_none_or(|name| name == scenario.strategy(family).about.name)
    }

    /// The first key that gives a scenario another strategy or database than the system's.
    pub fn foreign_key(&self, scenario: &Scenario) -> Option<String> {
        let mut families = self.strategies.iter().map(|&(family, _)| family);
        let family = families.find(|&family| !self.fits(scenario, family));
        let is_foreign =
            ClusterPlan::of(scenario).is_some_and(|plan| plan.database.name != self.database);
        family.map(|family| format!("{family}.kind")).or(is_foreign.then(|| DATABASE.path().into()))
    }

    /// Whether the general assumption that has this flag applies to it.
    pub fn uses(&self, flag: &str) -> bool {
        !self.unused_flags.contains(&flag)
    }

    /// Its elector, if that is [part of the product](Self::owns_elector).
    pub fn own_elector(&self) -> Option<&'static str> {
        self.strategy(Family::Elector).filter(|_| self.owns_elector)
    }
}
