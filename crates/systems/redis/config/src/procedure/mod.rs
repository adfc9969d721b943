//! The steps that change a running cluster.
//!
//! Every function that writes a step also makes that change to the deployment, so what is advised
//! is what gets simulated. A secret appears as a placeholder that names the line which holds it.

mod containers;
mod cures;
mod logins;
mod processes;
mod scaling;
mod settings;
mod steps;
mod wording;
