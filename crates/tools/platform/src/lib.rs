//! Reads Compose files and Kubernetes manifests into the containers that they would start. It runs
//! nothing, and knows no product: each system looks for its own servers in the result.
//!
//! [`form_of`] tells which files are for this crate, and [`read`] reads them together.
//! [`render_jinja`] renders the template of a config file.

mod ansible;
mod compose;
mod context;
mod dockerfile;
mod error;
mod form;
mod host;
mod interpolate;
mod jinja;
mod kubernetes;
mod kustomization;
mod launch;
mod reading;
mod render;
mod resource;
mod spread;
mod workload;
pub mod yaml;

pub use ansible::{Role, Values};
pub use error::{Error, Remark};
pub use form::{Form, form_of};
pub use jinja::{Rendered, is_jinja, lines_open_to_unread_files, render_jinja};
pub use kustomization::listed_manifests;
pub use reading::{Reading, read};
pub use resource::Resource;
pub use spread::Spread;
pub use workload::{
    Container, Image, Instance, MAX_INSTANCES, Mount, Platform, Storage, Variables, Workload,
};
