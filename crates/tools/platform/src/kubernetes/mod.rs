//! Kubernetes manifests. All objects are gathered first, since a pod may name a ConfigMap or a
//! Service that comes later.

mod environment;
mod hand_made;
mod names;
mod objects;
mod pod;
mod stores;
mod volumes;
mod workloads;

use std::path::Path;

use self::names::Names;
use self::stores::Stores;
use crate::context::Context;
use crate::error::Error;
use crate::resource::Resource;
use crate::workload::{Variables, Workload};

/// The workloads of all the files, and their other objects.
pub(crate) fn read(
    files: &[(&Path, &str)],
    variables: &Variables,
    context: &mut Context,
) -> Result<(Vec<Workload>, Vec<Resource>), Error> {
    let objects = objects::gather(files, variables, context)?;
    let (stores, names) = (Stores::new(&objects), Names::new(&objects, files));
    let mut all = Vec::new();
    for object in objects::independent_workloads(&objects) {
        context.workload = Some(object.name.clone());
        object.remark_on_twin(true, context);
        all.push(workloads::workload(object, &stores, &names, context)?);
    }
    for job in objects.iter().filter(|object| object.is_job()) {
        context.workload = Some(job.name.clone());
        workloads::run_job(job, &stores, &names, context)?;
    }
    context.workload = None;
    let others = objects.iter().filter(|object| !object.is_workload() && !object.is_job());
    let resource = |object: &objects::Object| {
        let mut resource = object.resource(context)?;
        if let Some(store) = stores.of(object) {
            resource.files = store
                .entries
                .iter()
                .map(|(key, entry)| (key.clone(), (*entry.text).clone()))
                .collect();
            resource.is_mounted = store.is_used.get();
        }
        // A system may read a custom resource, or a ConfigMap that no pod mounts.
        let is_custom =
            resource.api_version.contains('.') && !resource.api_version.contains(".k8s.io/");
        if !resource.is_mounted {
            object.remark_on_twin(is_custom || !resource.files.is_empty(), context);
        }
        Ok(resource)
    };
    Ok((all, others.map(resource).collect::<Result<_, Error>>()?))
}
