//! The resources from which an operator makes a cluster.

mod crunchy;
mod fields;
mod plan;
mod zalando;

use failsim_platform::{Error, Resource};

use crate::cluster::Cluster;
use crate::documents::Documents;

fn is(resource: &Resource, group: &str, kind: &str) -> bool {
    resource.kind == kind && resource.api_version.split('/').next() == Some(group)
}

fn is_zalandos(resource: &Resource) -> bool {
    is(resource, "acid.zalan.do", "postgresql")
}

pub(super) fn is_known(resource: &Resource) -> bool {
    is_zalandos(resource)
        || is(resource, "postgres-operator.crunchydata.com", "PostgresCluster")
        || is(resource, "pgv2.percona.com", "PerconaPGCluster")
}

/// The cluster of a known resource. The operator's own settings may be among `all`.
pub(super) fn read(
    resource: &Resource,
    all: &[Resource],
    beside: &Documents,
) -> Result<Cluster, Error> {
    let plan = if is_zalandos(resource) {
        zalando::plan(resource, all)?
    } else {
        crunchy::plan(resource)?
    };
    plan.cluster(resource, beside)
}
