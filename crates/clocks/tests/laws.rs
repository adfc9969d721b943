//! Properties of random histories, against answers that are worked out with plain sets.

use std::collections::BTreeSet;

use failsim_clocks::{Causality, DottedSiblings, HybridClock, LamportClock, Siblings, VectorClock};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const PROCESSES: usize = 4;

/// Each step is an event of one process, which may receive from any earlier event.
fn history() -> impl Strategy<Value = Vec<(usize, Option<usize>)>> {
    vec((0..PROCESSES, any::<Option<Index>>()), 1..40).prop_map(|steps| {
        let earlier = |step, from: Option<Index>| from.filter(|_| step > 0).map(|i| i.index(step));
        let steps = steps.into_iter().enumerate();
        steps.map(|(step, (process, from))| (process, earlier(step, from))).collect()
    })
}

/// The events from which a path in the message graph leads to each event.
fn pasts(history: &[(usize, Option<usize>)]) -> Vec<BTreeSet<usize>> {
    let mut pasts: Vec<BTreeSet<usize>> = Vec::new();
    for (step, &(process, from)) in history.iter().enumerate() {
        let previous = history[..step].iter().rposition(|&(other, _)| other == process);
        let parents = previous.into_iter().chain(from);
        pasts.push(parents.flat_map(|p| pasts[p].iter().copied().chain([p])).collect());
    }
    pasts
}

fn vector() -> impl Strategy<Value = VectorClock<u8>> {
    vec((0..6u8, 0..4u64), 0..6).prop_map(VectorClock::from_iter)
}

/// Merging must be commutative, associative and idempotent, as far as `content` can tell.
fn assert_merge_laws<T: Clone, C: PartialEq + std::fmt::Debug>(
    [a, b, c]: [&T; 3],
    merge: fn(&mut T, &T),
    content: fn(&T) -> C,
) {
    let join = |x: &T, y: &T| {
        let mut both = x.clone();
        merge(&mut both, y);
        both
    };
    assert_eq!(content(&join(a, b)), content(&join(b, a)));
    assert_eq!(content(&join(&join(a, b), c)), content(&join(a, &join(b, c))));
    assert_eq!(content(&join(a, a)), content(a));
}

fn sorted<'a>(values: impl Iterator<Item = &'a usize>) -> BTreeSet<usize> {
    values.copied().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn stamps_agree_with_the_message_graph(history in history(), skews in vec(-20..20i64, PROCESSES)) {
        let mut clocks: Vec<_> = (0..PROCESSES)
            .map(|process| (LamportClock::new(process), VectorClock::new(), HybridClock::new(40)))
            .collect();
        let mut stamps: Vec<(_, VectorClock<_>, _)> = Vec::new();
        for (step, &(process, from)) in history.iter().enumerate() {
            let ((lamport, vector, hybrid), wall) = (&mut clocks[process], step as i64 + skews[process]);
            let (lamport, _, hybrid) = match from.map(|from| &stamps[from]) {
                Some((l, v, h)) => (lamport.receive(l), vector.receive(process, v), hybrid.receive(wall, *h)?),
                None => (lamport.tick(), vector.tick(process), hybrid.tick(wall)),
            };
            prop_assert!((wall..wall + 40).contains(&hybrid.wall));
            stamps.push((lamport, vector.clone(), hybrid));
        }
        for (later, past) in pasts(&history).iter().enumerate() {
            for earlier in 0..later {
                let (a, b, is_past) = (&stamps[earlier], &stamps[later], past.contains(&earlier));
                prop_assert_eq!(a.1.compare(&b.1), if is_past { Causality::Before } else { Causality::Concurrent });
                prop_assert_eq!(b.1.compare(&a.1), if is_past { Causality::After } else { Causality::Concurrent });
                prop_assert!(!is_past || a.0 < b.0 && a.2 < b.2);
                prop_assert_ne!(a.0, b.0);
            }
        }
    }

    #[test]
    fn vectors_obey_the_merge_laws(a in vector(), b in vector(), c in vector()) {
        assert_merge_laws([&a, &b, &c], VectorClock::merge, Clone::clone);
        let mut both = a.clone();
        both.merge(&b);
        prop_assert!((0..6).all(|process| both.get(&process) == a.get(&process).max(b.get(&process))));
    }

    /// A step with no sender is a write, and any other takes in an earlier copy.
    #[test]
    fn siblings_are_the_writes_that_no_other_has_seen(history in history(), picks in any::<[Index; 3]>()) {
        let mut replicas = vec![(Siblings::new(), DottedSiblings::new()); PROCESSES];
        let mut copies: Vec<(Siblings<_, _>, DottedSiblings<_, _>)> = Vec::new();
        let pasts = pasts(&history);
        for (step, &(replica, from)) in history.iter().enumerate() {
            let (plain, dotted) = &mut replicas[replica];
            if let Some(from) = from {
                plain.merge(&copies[from].0);
                dotted.merge(&copies[from].1);
            } else {
                plain.write(replica, step);
                dotted.write(replica, &dotted.context().clone(), step);
            }
            let writes = || pasts[step].iter().copied().chain([step]).filter(|&w| history[w].1.is_none());
            let unseen: BTreeSet<_> = writes().filter(|w| writes().all(|other| !pasts[other].contains(w))).collect();
            prop_assert_eq!(&sorted(plain.values()), &unseen);
            prop_assert_eq!(&sorted(dotted.values()), &unseen);
            copies.push((plain.clone(), dotted.clone()));
        }
        let picked = picks.map(|pick| pick.get(&copies));
        assert_merge_laws(picked.map(|copy| &copy.0), Siblings::merge, |copy| sorted(copy.values()));
        assert_merge_laws(picked.map(|copy| &copy.1), DottedSiblings::merge, Clone::clone);
    }

    /// Each writer hands back what it read at some earlier step, at any replica.
    #[test]
    fn a_stale_writer_replaces_only_what_it_read(history in history()) {
        let mut key = DottedSiblings::new();
        let (mut reads, mut expected) = (Vec::new(), BTreeSet::new());
        for (step, &(replica, read_at)) in history.iter().enumerate() {
            key.write(replica, read_at.map_or(&VectorClock::new(), |at| &reads[at]), step);
            expected.retain(|&write| Some(write) > read_at);
            expected.insert(step);
            prop_assert_eq!(&sorted(key.values()), &expected);
            reads.push(key.context().clone());
        }
    }
}
