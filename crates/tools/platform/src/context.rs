//! What all parts of one reading share: the remarks so far, and a bound on the work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use failsim_shell::Place;

use crate::error::{Error, Remark};
use crate::workload::{Container, Image, Instance, MAX_INSTANCES};
use crate::yaml::Node;

/// Roughly the most memory that one reading may fill.
const MAX_BYTES: usize = 512 << 20;

#[derive(Default)]
pub(crate) struct Context {
    /// The workload that is being read.
    pub(crate) workload: Option<String>,
    /// The containers so far that run to their end.
    pub(crate) chores: Vec<Container>,
    /// Whether to look for the Dockerfile of an image that no file builds.
    pub(crate) is_home_made: Option<fn(&Image) -> bool>,
    /// The Dockerfiles near each folder that has been searched for one, with their texts.
    pub(crate) dockerfiles: BTreeMap<PathBuf, Vec<(PathBuf, String)>>,
    remarks: BTreeSet<Remark>,
    spent_bytes: usize,
}

impl Context {
    pub(crate) fn note(&mut self, place: &Place, message: impl Into<String>) {
        self.remark(place, message.into(), false);
    }

    /// Says that the result may be wrong.
    pub(crate) fn warn(&mut self, place: &Place, message: impl Into<String>) {
        self.remark(place, message.into(), true);
    }

    pub(crate) fn remark(&mut self, place: &Place, message: String, is_grave: bool) {
        let (place, workload) = (Some(place.clone()), self.workload.clone());
        self.remarks.insert(Remark { place, message, is_grave, workload });
    }

    pub(crate) fn into_remarks(self) -> Vec<Remark> {
        self.remarks.into_iter().collect()
    }

    /// Accounts for a copy. Small files can multiply: by aliases, variables, mounts and replicas.
    pub(crate) fn spend(&mut self, bytes: usize, place: &Place) -> Result<(), Error> {
        self.spent_bytes = self.spent_bytes.saturating_add(bytes);
        if self.spent_bytes <= MAX_BYTES {
            return Ok(());
        }
        let limit = MAX_BYTES >> 20;
        let remedy = "give only the files of the database";
        Err(Error::at(place, format!("by here the files come to over {limit} MiB; {remedy}")))
    }

    /// The number of instances that a field gives, which is one if there is none.
    pub(crate) fn count(&mut self, field: Option<&Node>) -> Result<usize, Error> {
        let Some(field) = field else { return Ok(1) };
        let text = field.str("").unwrap_or_default().trim();
        if let Ok(count) = text.parse::<u32>() {
            return Ok(count as usize);
        }
        if !text.contains(['$', '{']) {
            return Err(Error::at(&field.place, "write the number of replicas as a whole number"));
        }
        let name = text.trim_matches(['$', '{', '}']);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name = if is_name { name } else { "NAME" };
        let problem = "The number of replicas is a variable, so 1 is assumed";
        self.warn(&field.place, format!("{problem}. Give it with --var {name}=NUMBER."));
        Ok(1)
    }

    /// Works out `count` instances by their index. Of very many only the first is, and `copy` makes
    /// the others from it.
    pub(crate) fn instances(
        &mut self,
        count: usize,
        place: &Place,
        mut make: impl FnMut(usize, &mut Context) -> Result<Instance, Error>,
        copy: impl Fn(usize, &Instance) -> Instance,
    ) -> Result<Vec<Instance>, Error> {
        if count <= MAX_INSTANCES {
            return (0..count).map(|index| make(index, self)).collect();
        }
        let first = make(0, self)?;
        self.spend(first.size() * MAX_INSTANCES, place)?;
        Ok((0..=MAX_INSTANCES).map(|index| copy(index, &first)).collect())
    }
}
