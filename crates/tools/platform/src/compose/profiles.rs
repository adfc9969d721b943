//! The profiles that a user could turn on.

use std::collections::BTreeSet;
use std::path::Path;

use super::project::{Project, projects};
use crate::context::Context;
use crate::error::Error;
use crate::form::Form;
use crate::workload::Variables;

impl Form {
    /// The variable that turns Compose's profiles on.
    pub const COMPOSE_PROFILES: &str = "COMPOSE_PROFILES";

    /// The profiles in these files, each of which gives another reading. There are none to choose
    /// from once a variable has said which are on.
    pub fn compose_profiles(
        files: &[(&Path, &str, Form)],
        variables: &Variables,
    ) -> Result<BTreeSet<String>, Error> {
        let files = files.iter().filter(|(.., form)| *form == Form::Compose);
        let files: Vec<_> = files.map(|&(path, text, _)| (path, text)).collect();
        let projects = projects(&files, variables, &mut Context::default())?;
        let has_chosen = |project: &Project| project.variables.contains_key(Form::COMPOSE_PROFILES);
        if projects.iter().any(has_chosen) {
            return Ok(BTreeSet::new());
        }
        let services = projects.iter().flat_map(|project| project.model.entries("services"));
        Ok(services.flat_map(|(_, it)| it.strings("profiles")).map(str::to_owned).collect())
    }
}
