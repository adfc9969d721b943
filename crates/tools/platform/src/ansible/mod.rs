//! The variables that Ansible gives a template, as far as files say. Nothing is run or decrypted.

mod agreement;
mod inventory;
mod playbook;
mod project;
mod role;
mod task;
mod values;

pub use role::Role;
pub(crate) use task::{Loop, TemplateTask};
pub use values::Values;
pub(crate) use values::{UNKNOWN, flow_value};
