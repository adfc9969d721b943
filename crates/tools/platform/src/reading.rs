//! Reads the user's files together.

use std::path::Path;

use crate::context::Context;
use crate::error::{Error, Remark};
use crate::form::Form;
use crate::resource::Resource;
use crate::workload::{Container, Image, Variables, Workload};
use crate::{compose, kubernetes, render};

/// What the files come to. It has no `Debug`, since it may hold secrets.
#[derive(Clone, Default)]
pub struct Reading {
    /// What they start, in the order in which it is written, with Compose's first.
    pub workloads: Vec<Workload>,
    /// The init containers and those of Jobs, which run to their end.
    pub chores: Vec<Container>,
    /// The other objects in the manifests.
    pub resources: Vec<Resource>,
    /// What there is to know of how they were read.
    pub remarks: Vec<Remark>,
}

/// Reads Compose files and manifests, each given by its path, its text and its form. The files that
/// a Compose file names are read from the disk. The process's own environment is never used.
///
/// An image for which `is_home_made` holds is taken from a Dockerfile near the file, if one fits.
///
/// A file that must be rendered first is an error, which gives the command that does it.
pub fn read(
    files: &[(&Path, &str, Form)],
    variables: &Variables,
    is_home_made: fn(&Image) -> bool,
) -> Result<Reading, Error> {
    let (mut compose_files, mut manifests) = (Vec::new(), Vec::new());
    for &(path, text, form) in files {
        match form {
            Form::Compose => compose_files.push((path, text)),
            Form::Manifests => manifests.push((path, text)),
            _ => return Err(render::advice(form, path)),
        }
    }
    let mut context = Context::default();
    context.is_home_made = Some(is_home_made);
    let mut workloads = compose::read(&compose_files, variables, &mut context)?;
    let (more, resources) = kubernetes::read(&manifests, variables, &mut context)?;
    workloads.extend(more);
    let chores = std::mem::take(&mut context.chores);
    Ok(Reading { workloads, chores, resources, remarks: context.into_remarks() })
}
