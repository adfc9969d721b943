//! Who is who: watchers, nodes, store members and clients, and small sets of them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, Index, IndexMut, Sub};

/// The most watchers, nodes or clients that a scenario may have.
pub const MAX_MEMBERS: usize = 63;

/// Something numbered from zero.
pub trait Id: Copy {
    /// The one with this number.
    fn from_index(index: usize) -> Self;
    /// Its number.
    fn index(self) -> usize;
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u8);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                $name(index as u8)
            }

            #[inline]
            fn index(self) -> usize {
                self.0.into()
            }
        }

        impl From<$name> for Process {
            #[inline]
            fn from(id: $name) -> Process {
                Process::$name(id)
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;
            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }

        /// As scenarios name it, counting from one.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}-{}", $prefix, self.index() + 1)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

id!(
    /// A process that probes the primary and takes part in elections.
    Watcher,
    "watcher"
);
id!(
    /// A process that holds data.
    Node,
    "node"
);
id!(
    /// A member of the store in which some electors keep their leases.
    Store,
    "store"
);
id!(
    /// A process that writes.
    Client,
    "client"
);

impl Watcher {
    /// The node with its number, which it [supervises](crate::About::supervises) under some electors.
    pub const fn node(self) -> Node {
        Node(self.0)
    }
}

impl Node {
    /// The watcher with its number.
    pub const fn watcher(self) -> Watcher {
        Watcher(self.0)
    }
}

/// Anything that runs on a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Process {
    /// A watcher.
    Watcher(Watcher),
    /// A node.
    Node(Node),
    /// A member of the store.
    Store(Store),
    /// A client.
    Client(Client),
}

/// A set of watchers, nodes or clients in one machine word. Iterates in rising order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Set<T>(u64, PhantomData<T>);

impl<T: Id> Set<T> {
    /// The empty set.
    pub const EMPTY: Self = Set::from_bits(0);

    /// The set that holds number `n` wherever bit `n` is set.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Set(bits, PhantomData)
    }

    /// The first `count` members; at most [`MAX_MEMBERS`].
    #[inline]
    pub const fn first(count: usize) -> Self {
        Set::from_bits((1 << count) - 1)
    }

    /// The set of one member.
    #[inline]
    pub fn only(member: T) -> Self {
        Set::from_bits(1 << member.index())
    }

    /// The set of one member if it is `present`, and otherwise the empty set.
    #[inline]
    pub fn only_if(member: T, present: bool) -> Self {
        Set::from_bits(u64::from(present) << member.index())
    }

    /// The number of members.
    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `member` is one.
    #[inline]
    pub fn contains(self, member: T) -> bool {
        self.0 >> member.index() & 1 == 1
    }

    /// Adds `member`.
    #[inline]
    pub fn insert(&mut self, member: T) {
        self.0 |= 1 << member.index();
    }

    /// Takes `member` out.
    #[inline]
    pub fn remove(&mut self, member: T) {
        self.0 &= !(1 << member.index());
    }

    /// Adds `member` or takes it out.
    #[inline]
    pub fn set(&mut self, member: T, present: bool) {
        *self = (*self - Set::only(member)) | Set::only_if(member, present);
    }

    /// The members in rising order.
    #[inline]
    pub fn iter(self) -> Members<T> {
        Members(self)
    }
}

/// The members of a [`Set`] in rising order.
#[derive(Clone)]
pub struct Members<T>(Set<T>);

impl<T: Id> Iterator for Members<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let bits = &mut self.0.0;
        (*bits != 0).then(|| {
            let lowest = bits.trailing_zeros();
            *bits &= *bits - 1;
            T::from_index(lowest as usize)
        })
    }
}

impl<T: Id> IntoIterator for Set<T> {
    type Item = T;
    type IntoIter = Members<T>;

    #[inline]
    fn into_iter(self) -> Members<T> {
        self.iter()
    }
}

impl<T: Id> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        members.into_iter().fold(Set::EMPTY, |set, member| set | Set::only(member))
    }
}

impl<T: Id> BitOr for Set<T> {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Set::from_bits(self.0 | other.0)
    }
}

impl<T: Id> BitAnd for Set<T> {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Set::from_bits(self.0 & other.0)
    }
}

impl<T: Id> Sub for Set<T> {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Set::from_bits(self.0 & !other.0)
    }
}

impl<T: Id + fmt::Debug> fmt::Debug for Set<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}

/// The smallest number of voters of which any two groups overlap.
pub const fn majority(voters: usize) -> usize {
    voters / 2 + 1
}
