//! The core of failsim: the round loop, the strategy traits, the network, faults and the cluster.
//!
//! It names no strategy and does no I/O. To add an elector, implement [`Strategy`] and
//! [`Protocol`] and submit a [`Registration`]. To play runs, parse a [`Document`], check it into a
//! [`Scenario`], and give seeds to its [`Simulator`].

mod cluster;
mod command;
mod distribution;
mod faults;
mod ids;
mod journal;
mod layout;
mod network;
mod obstacles;
mod outcome;
mod queue;
mod random;
mod round;
mod runner;
mod scenario;
mod scene;
mod strategy;
mod time;

pub use cluster::{
    ClientKind, ClientSettings, ClockSettings, ClusterPlan, ClusterSettings, GuardSettings,
    NodeSettings, Persistence, RefusalSettings, Script, Settings, Workload, check_watchers,
};
pub use command::{Command, Epoch, Nodes, Reply, Status, Uplink, View};
pub use distribution::Distribution;
pub use faults::{FaultKind, FaultSettings, Harm, Selector};
pub use ids::{Client, Id, MAX_MEMBERS, Members, Node, Process, Set, Watcher, majority};
pub use journal::{Event, Journal, Message, Observer};
pub use layout::{Census, Layout, server_named};
pub use network::{Life, LinkSettings, Network, NetworkSettings};
pub use obstacles::FailoverStep;
pub use outcome::{Cause, ClientOutcome, IdleFault, Loss, Outcome, Reconciled, WriteTotals};
pub use random::{Probability, Rng};
pub use round::{Cast, Simulator, World};
pub use runner::{Connection, Context, Effects, Sandbox};
pub use scenario::{
    Document, FORMAT_VERSION, Key, Override, Place, Plan, Problem, ReadPlan, Scenario,
    ScenarioError, Section, Size, WorldKind, ensure, keys, plain_key, scenario_schema, schema_of,
};
pub use scene::{Report, Scene};
pub use strategy::{
    About, Assumption, Detector, Elector, Family, Judge, Keep, OptionInfo, Pace, Probe, Probes,
    Promise, Protocol, Reconciler, Registration, Resync, Setup, Standby, Strategy, Target, Verdict,
    Version, timeout,
};
pub use time::Time;
