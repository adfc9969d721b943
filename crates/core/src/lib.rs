//! The core of failsim: time, the network, faults, the loop, the strategy traits and scenario files.
//!
//! It names no world, strategy or system, and does no I/O. To add an elector, implement [`Strategy`]
//! and [`Protocol`] and submit a [`Registration`]. To play runs, parse a [`Document`], check it into a
//! [`Scenario`], and give seeds to its [`Simulator`].

// Each group of modules uses only itself and the groups above it.

// Values, and how they are read.
mod distribution;
mod ids;
mod normal;
mod problem;
mod random;
mod schema;
mod section;
mod time;

// Processes, and what passes between them.
mod command;
mod host_clocks;
mod layout;
mod network;
mod outcome;
mod selector;
mod supervision;

// Strategies that see no shared state.
mod detector;
mod invariant;
mod reconciler;
mod standby;
mod strategy;

// A run.
mod elector;
mod engine;
mod event;
mod faults;
mod protocol;
mod state;

// From a file to a run.
mod registry;
mod scenario;

pub use command::{Command, Epoch, Instruction, Reply, Status, Uplink, View};
pub use detector::{Detector, ExtraProbe, Outbox, Pace, Probe, Probes, Target};
pub use distribution::Distribution;
pub use elector::{Elector, Nodes, Wait};
pub use engine::{SimParts, Simulator, World};
pub use event::{Event, Harm, Journal, Message, Observer};
pub use faults::{CheckedFault, FaultKind, FaultSchedule, FaultSettings, Order, Source};
pub use host_clocks::HostClocks;
pub use ids::{Client, Id, MAX_MEMBERS, Members, Node, Process, Set, Store, Watcher, majority};
pub use invariant::{Invariant, InvariantKind, States};
pub use layout::{Census, ClockError, Layout, check_drift, check_watchers, watcher_or_node_named};
pub use network::{
    Activity, Life, LinkSettings, LossyLink, Network, NetworkSettings, Path, Retry, TimerWheel,
};
pub use outcome::{Cause, ClientOutcome, IdleFault, Loss, Outcome, Reconciled, WriteTotals};
pub use problem::{Place, Problem, ScenarioError, Synonym, ensure};
pub use protocol::{
    Connection, Context, Disk, Effects, Protocol, Runner, Sandbox, StoreContext, StoreProtocol,
    Timer,
};
pub use random::{Probability, Purpose, Rng, scramble};
pub use reconciler::{Keep, Reconciler, Version};
pub use registry::{Family, OptionInfo, Registration};
pub use scenario::{
    Document, FORMAT_VERSION, Key, Override, ReadPlan, Scenario, WorldKind, WorldPlan, keys,
    plain_key, scenario_schema,
};
pub use schema::{Size, schema_of};
pub use section::Section;
pub use selector::{Leaders, Selector};
pub use standby::{Acknowledgement, FirstStep, Replica, Resync, Standby};
pub use state::{Clock, FailoverStep, Knowledge, Report, SimState, Suspicions, Trace};
pub use strategy::{About, Assumption, Promise, Setup, Strategy, timeout};
pub use supervision::{Awaited, NodeReport, Supervision, Watchdog};
pub use time::{PeriodicTimer, Time, time_or_none};
