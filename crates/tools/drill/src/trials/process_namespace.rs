//! A namespace of process ids, from which no server's child can escape.
//!
//! It takes two helpers. The outer one makes it, but stays outside. The inner one is its first
//! process: it adopts the orphans there, and when it ends the kernel kills all others.

use std::io::{self, Error};
use std::path::Path;

use nix::mount::{MsFlags, mount};
use nix::sched::CloneFlags;
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;

use super::namespace::make_namespaces;
use super::protocol::HelperTask;

const SHARED_MEMORY: &str = "/dev/shm";

/// Has `task` done in a new namespace. Shared memory that servers leave behind ends with it too.
pub(super) fn enclose(task: HelperTask) -> io::Result<()> {
    nix::unistd::setsid()?;
    make_namespaces(CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWIPC)?;
    HelperTask::Init(task.into()).command().status().map(drop)
}

/// Is the namespace's first process until `task` is done.
pub(super) fn init(task: &HelperTask) -> io::Result<()> {
    if std::process::id() != 1 {
        return Err(Error::other("this is not a namespace of the drill's"));
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    mount_own()
        .map_err(|error| Error::other(format!("/proc cannot be mounted there ({error})")))?;
    let worker = Pid::from_raw(task.command().spawn()?.id().cast_signed());
    loop {
        match wait()? {
            WaitStatus::Exited(id, _) | WaitStatus::Signaled(id, ..) if id == worker => {
                return Ok(());
            }
            _ => {}
        }
    }
}

/// Makes /proc list the namespace's processes, and gives it its own folder for shared memory unless
/// the trial is to work there. The rest of the machine sees neither mount.
fn mount_own() -> nix::Result<()> {
    let none = None::<&str>;
    mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none)?;
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    let temporary = std::env::temp_dir().canonicalize().unwrap_or_default();
    if Path::new(SHARED_MEMORY).is_dir() && !temporary.starts_with(SHARED_MEMORY) {
        mount(Some("tmpfs"), SHARED_MEMORY, Some("tmpfs"), flags, none)?;
    }
    mount(Some("proc"), "/proc", Some("proc"), flags, none)
}
