//! How often things go wrong, and for how long.

use std::collections::BTreeSet;

use failsim_catalogue::Cluster;
use failsim_core::Time;
use failsim_system::{Assumed, Basis, Topic};

use crate::words::as_span;

/// How often each zone is lost, unless the user says otherwise.
const ZONE_LOSSES: f64 = 0.5;

/// Something that happens in a year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// A node is killed, and restarts.
    Crash,
    /// A node freezes.
    Stall,
    /// A node's host is cut off. If it is the primary's, the clients are on its side half of the time.
    Partition,
    /// A node's host shuts down in an orderly way, and comes back.
    Drain,
    /// A rolling restart of every node's host.
    Upgrade,
    /// A zone loses power.
    ZoneLoss,
    /// The store cannot be reached.
    StoreOutage,
}

impl Event {
    /// All of them, in the order of a report.
    pub const ALL: [Event; 7] = [
        Event::Crash,
        Event::Stall,
        Event::Partition,
        Event::Drain,
        Event::Upgrade,
        Event::ZoneLoss,
        Event::StoreOutage,
    ];

    /// What people call it, in the plural.
    pub fn words(self) -> &'static str {
        match self {
            Event::ZoneLoss => "zone losses",
            Event::StoreOutage => "store outages",
            other => other.name(),
        }
    }

    /// What its flag and JSON call it.
    pub fn name(self) -> &'static str {
        match self {
            Event::Crash => "crashes",
            Event::Stall => "stalls",
            Event::Partition => "partitions",
            Event::Drain => "drains",
            Event::Upgrade => "upgrades",
            Event::ZoneLoss => "zone-losses",
            Event::StoreOutage => "store-outages",
        }
    }
}

/// An event whose length is drawn. Its lengths never depend on the cluster's settings.
#[derive(Clone, Debug)]
pub struct Hazard {
    /// How often it strikes each node, each host with a node, or the store.
    pub per_year: f64,
    /// A distribution of its length, or observed lengths in rising order.
    pub lengths: Vec<String>,
    /// Those lengths in a few words.
    pub description: String,
    /// The flag that gave them.
    pub flag: String,
}

impl Hazard {
    /// What is guessed of a store.
    pub fn of_store() -> Hazard {
        Hazard::new(4.0, "lognormal(10s, 2min)", "--store-outage-lengths")
    }

    /// One whose lengths come from a distribution, as `flag` takes it.
    pub fn new(per_year: f64, lengths: &str, flag: &str) -> Hazard {
        let (description, flag) = (lengths.into(), flag.into());
        Hazard { per_year, lengths: vec![lengths.into()], description, flag }
    }
}

/// All that goes wrong in a year. The defaults are guesses, not statistics.
#[derive(Clone, Debug)]
pub struct Rates {
    /// See [`Event::Crash`].
    pub crashes: Hazard,
    /// See [`Event::Stall`].
    pub stalls: Hazard,
    /// See [`Event::Partition`].
    pub partitions: Hazard,
    /// See [`Event::Drain`].
    pub drains: Hazard,
    /// See [`Event::StoreOutage`]. None if there is no store.
    pub store_outages: Option<Hazard>,
    /// How many rolling restarts there are.
    pub upgrades_per_year: f64,
    /// How often each zone is lost, if the user has said. A cluster without zones then stands in
    /// one. Otherwise it loses none.
    pub zone_losses_per_year: Option<f64>,
    /// How long a lost zone stays away.
    pub zone_loss_length: Time,
    /// The downtime of an event after which writes never resume by themselves. Without it, that
    /// downtime has no bound.
    pub repair_time: Option<Time>,
    /// The further downtime of an event that loses all data. Without it, such an event adds none,
    /// but no availability can be vouched for.
    pub restore_time: Option<Time>,
    /// The flags that the user gave. All else is a guess.
    pub typed: BTreeSet<String>,
}

impl Default for Rates {
    fn default() -> Rates {
        Rates {
            crashes: Hazard::new(4.0, "30s..90s", "--crash-lengths"),
            stalls: Hazard::new(50.0, "lognormal(1s, 20s)", "--stall-lengths"),
            partitions: Hazard::new(4.0, "lognormal(20s, 2min)", "--partition-lengths"),
            drains: Hazard::new(6.0, "1min..2min", "--drain-lengths"),
            store_outages: Some(Hazard::of_store()),
            upgrades_per_year: 4.0,
            zone_losses_per_year: None,
            zone_loss_length: Time::secs(2 * 3600),
            repair_time: None,
            restore_time: None,
            typed: BTreeSet::new(),
        }
    }
}

impl Rates {
    /// The same without what a cluster has no part for.
    #[must_use]
    pub fn of(&self, cluster: &Cluster) -> Rates {
        let store_outages = self.store_outages.clone().filter(|_| cluster.has_store());
        Rates { store_outages, ..self.clone() }
    }

    /// The lengths of an event, if they are drawn.
    pub(crate) fn hazard(&self, event: Event) -> Option<&Hazard> {
        match event {
            Event::Crash => Some(&self.crashes),
            Event::Stall => Some(&self.stalls),
            Event::Partition => Some(&self.partitions),
            Event::Drain => Some(&self.drains),
            Event::StoreOutage => self.store_outages.as_ref(),
            Event::Upgrade | Event::ZoneLoss => None,
        }
    }

    /// How often an event strikes each node, host or zone of a cluster.
    pub fn per_year(&self, event: Event, has_zones: bool) -> f64 {
        match self.hazard(event) {
            Some(hazard) => hazard.per_year,
            None if event == Event::Upgrade => self.upgrades_per_year,
            None if event == Event::StoreOutage => 0.0,
            None => self.zone_losses_per_year.unwrap_or(if has_zones { ZONE_LOSSES } else { 0.0 }),
        }
    }

    /// How long an event lasts, with the flag that says so. An upgrade takes as long as it needs.
    pub(crate) fn lasts(&self, event: Event) -> Option<(String, &str)> {
        let of_zone = || (as_span(self.zone_loss_length), "--zone-loss-length");
        let drawn = self.hazard(event).map(|hazard| (hazard.description.clone(), &*hazard.flag));
        drawn.or_else(|| (event == Event::ZoneLoss).then(of_zone))
    }

    /// Every rate and length, with its flags. A rate and its lengths share an entry unless only
    /// one of them was given.
    pub fn assumed(&self, has_zones: bool) -> Vec<Assumed> {
        let entry = |what, value: String, flag: &str| Assumed {
            basis: if self.typed.contains(flag) { Basis::Typed } else { Basis::Default },
            ..Assumed::new(Topic::Year, what, value, flag)
        };
        let event = |event: Event| {
            let (what, per_year) = (event.words(), self.per_year(event, has_zones));
            let rate =
                entry(what, format!("{per_year} a year"), &format!("--{}-per-year", event.name()));
            let lasts = self.lasts(event).filter(|_| per_year > 0.0);
            match lasts.map(|(lasts, flag)| entry(what, format!("lasting {lasts}"), flag)) {
                Some(Assumed { value, flag, basis, .. }) if basis == rate.basis => {
                    let (value, flag) =
                        (format!("{}, {value}", rate.value), format!("{} {flag}", rate.flag));
                    vec![Assumed { value, flag, ..rate }]
                }
                lengths => [rate].into_iter().chain(lengths).collect(),
            }
        };
        let by_hand = [
            ("a repair by hand", self.repair_time, "--repair-time"),
            ("a restore by hand", self.restore_time, "--restore-time"),
        ];
        let by_hand = by_hand
            .into_iter()
            .filter_map(|(what, time, flag)| Some(entry(what, as_span(time?), flag)));
        let can_happen =
            |&event: &Event| event != Event::StoreOutage || self.store_outages.is_some();
        Event::ALL.into_iter().filter(can_happen).flat_map(event).chain(by_hand).collect()
    }
}
