//! The changes that advice can ask for.

use std::any::Any;
use std::sync::Arc;

use failsim_core::Time;

use crate::setting::SettingValue;

/// One change to a deployment.
#[derive(Clone, PartialEq)]
pub enum Change {
    /// Give the [`Setting`](crate::Setting) with this key a value on every process.
    Set(&'static str, SettingValue),
    /// Have the service manager wait this long before it restarts a node.
    DelayRestarts(Time),
    /// Have each node wait this long before every start, in a rolling restart too.
    DelayStarts(Time),
    /// Something that only the system knows of, such as adding a process.
    Own(OwnChange),
}

impl Change {
    /// Wraps a value of the system's own type, to be [read back](OwnChange::get) when it is
    /// applied.
    pub fn own<T: Any + PartialEq + Send + Sync>(change: T) -> Change {
        let equals = |a: &OwnChange, b: &OwnChange| a.get::<T>() == b.get::<T>();
        Change::Own(OwnChange { value: Arc::new(change), equals })
    }
}

/// A change that the tools only compare and hand back.
#[derive(Clone)]
pub struct OwnChange {
    value: Arc<dyn Any + Send + Sync>,
    equals: fn(&OwnChange, &OwnChange) -> bool,
}

impl OwnChange {
    /// The value, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.value.downcast_ref()
    }
}

impl PartialEq for OwnChange {
    fn eq(&self, other: &OwnChange) -> bool {
        (self.equals)(self, other)
    }
}
