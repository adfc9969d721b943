//! What a real system, such as a database with its failover manager, gives to failsim's tools.
//!
//! A [`System`] reads config files into a [`Deployment`], which has a scenario, proposes remedies,
//! and writes the steps that carry one out. All else here is plain data that passes between a
//! system and the tools. Submit a [`SystemRegistration`], and `audit`, `tune`, `explain` and
//! `import` take the system's files.

mod assumptions;
mod change;
mod client;
pub mod common;
mod deployment;
mod fault;
mod flag;
mod guess;
mod info;
mod note;
mod printable;
mod procedure;
mod registry;
mod scenario_file;
mod setting;
mod sourced;
mod sources;
mod system;
mod timers;

pub use assumptions::{
    Assumed, Assumptions, Basis, DATA_SIZE, Measurements, Topic, WRITES_PER_SECOND, ZONE_LATENCY,
    exact_size,
};
pub use change::{Change, OwnChange};
pub use client::{AssumedClient, ClientLibrary, Cure, client_changes};
pub use deployment::{Deployment, Need, Remedy, Situation};
pub use failsim_platform::Image;
pub use fault::{ExtraFault, FaultContext, Role};
pub use flag::{Argument, Flag, FlagValue, FlagValues};
pub use guess::Guess;
pub use info::{SystemInfo, Words};
pub use note::{Note, Severity, SourceLine};
pub use printable::{printable, printable_path};
pub use procedure::{Action, Edit, Expected, Instruction, Procedure, Step};
pub use registry::{
    SystemRegistration, default_system, system_of_scenario, system_of_text, systems,
};
pub use scenario_file::{Entry, ScenarioFile};
pub use setting::{Setting, SettingValue, TimeUnit};
pub use sourced::Sourced;
pub use sources::{InputFile, Sources};
pub use system::{AccessDenial, ReadError, System};
pub use timers::Timers;
