//! Reads Compose files and Kubernetes manifests into the containers that they would start. It runs
//! nothing, and knows no product: each system looks for its own servers in the result.

mod resource;
mod workload;

pub use resource::Resource;
pub use workload::{
    Container, Image, Instance, Mount, Platform, Spread, Storage, Variables, Workload,
};
