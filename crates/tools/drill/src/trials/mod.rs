//! The processes of a drill, and why none outlives it.
//!
//! Each trial is played by a helper: this program again, in a session of its own. The helper
//! owns the trial's folder and servers, and clears them away when its standard input closes, as it
//! does however the drill ends. Should the helper itself be killed, the kernel kills its servers
//! and the drill removes its folder.
//!
//! Where watchers start their nodes, the trial also has a namespace of process ids. The kernel
//! empties that when the helper ends, whoever has started the processes in it.

mod client;
mod containers;
mod firewall;
mod folder;
mod helper;
mod isolation;
mod link;
mod monitor;
mod namespace;
mod process_namespace;
mod protocol;
mod relay;
mod servers;
mod stop;
mod supervised;
mod supervisor;
mod trial;

pub use helper::run_helper;
pub(crate) use supervisor::play;
