//! Compose files. Each is brought to one normal form, and laid over the ones before it. The services
//! of the result are then built and started.

mod build;
mod command;
mod document;
mod dotenv;
mod merge;
mod network;
mod normal;
mod placement;
mod profiles;
mod project;
mod services;
mod volumes;

use std::path::Path;

use crate::context::Context;
use crate::error::Error;
use crate::host::Host;
use crate::workload::{Variables, Workload};

/// The workloads of all the files.
pub(crate) fn read(
    files: &[(&Path, &str)],
    variables: &Variables,
    context: &mut Context,
) -> Result<Vec<Workload>, Error> {
    let (mut host, mut workloads) = (Host::default(), Vec::new());
    for project in project::projects(files, variables, context)? {
        workloads.extend(services::workloads(&project, &mut host, context)?);
    }
    Ok(workloads)
}
