//! Worked examples with known answers.
//!
//! In the first, C does `a` and sends `b`; P does `d` and receives that message as `e`; S, which
//! talks to nobody, does something and then `f`.

use failsim_clocks::{
    Causality, DottedSiblings, HybridClock, HybridTime, LamportClock, Siblings, TooFarAhead,
    VectorClock,
};

#[test]
fn lamport_stamps_of_three_services() {
    let [mut catalog, mut pricing, mut search] = ['C', 'P', 'S'].map(LamportClock::new);
    let (a, b, d) = (catalog.tick(), catalog.tick(), pricing.tick());
    let e = pricing.receive(&b);
    search.tick();
    let f = search.tick();
    assert_eq!([a, b, d, e, f].map(|stamp| stamp.counter), [1, 2, 1, 3, 2]);
    assert!(a < d && d < b && b < f && f < e, "the process breaks ties");
}

#[test]
fn vectors_of_three_services() {
    let after = |past: &VectorClock<char>, process, heard: &VectorClock<char>| {
        let mut vector = past.clone();
        vector.receive(process, heard);
        vector
    };
    let none = &VectorClock::new();
    let (a, d) = (after(none, 'C', none), after(none, 'P', none));
    let b = after(&a, 'C', none);
    let (e, f) = (after(&d, 'P', &b), after(&after(none, 'S', none), 'S', none));
    let shown = [&a, &b, &d, &e, &f].map(ToString::to_string);
    assert_eq!(shown, ["[C:1]", "[C:2]", "[P:1]", "[C:2, P:2]", "[S:2]"]);
    assert_eq!(d.compare(&f), Causality::Concurrent, "though Lamport says 1 < 2");
    assert_eq!(a.compare(&d), Causality::Concurrent);
    assert_eq!((b.compare(&e), e.compare(&b)), (Causality::Before, Causality::After));
    assert_eq!(e.compare(&e), Causality::Equal);
}

#[test]
fn a_hybrid_clock_300_ms_behind_still_stamps_the_later_write_later() {
    let (mut ahead, mut behind) = (HybridClock::new(500), HybridClock::new(500));
    let first = ahead.tick(1_000_000);
    let slow_wall = 1_000_100 - 300;
    let seen = behind.receive(slow_wall, first).unwrap();
    let second = behind.tick(slow_wall);
    let shown = [first, seen, second].map(|stamp| stamp.to_string());
    assert_eq!(shown, ["1000000.0", "1000000.1", "1000000.2"]);
    assert_eq!(behind.tick(1_000_001), HybridTime { wall: 1_000_001, counter: 0 });
}

#[test]
fn a_hybrid_clock_refuses_a_runaway_and_stays_as_it_was() {
    let (mut clock, at) = (HybridClock::new(500), |wall| HybridTime { wall, counter: 0 });
    assert_eq!(clock.receive(0, at(501)), Err(TooFarAhead { offset: 501, max_offset: 500 }));
    assert_eq!(clock.tick(0), at(0));
    assert!(clock.receive(0, at(500)).is_ok());
    assert!(clock.receive(0, at(i64::MIN)).is_ok(), "a stamp from the past does no harm");
}

#[test]
fn merging_two_carts_brings_a_deleted_book_back() {
    let mut here = Siblings::new();
    here.write('A', vec!["atlas", "novel"]);
    let mut there = here.clone();
    here.write('A', vec!["atlas"]);
    there.write('B', vec!["atlas", "novel", "poems"]);
    here.merge(&there);
    assert_eq!(here.values().count(), 2);
    let mut union: Vec<_> = here.values().flatten().copied().collect();
    union.sort_unstable();
    union.dedup();
    assert_eq!(union, ["atlas", "novel", "poems"]);
    here.write('A', union.clone());
    there.merge(&here);
    assert_eq!(there.values().collect::<Vec<_>>(), [&union]);
}

#[test]
fn dots_keep_two_writers_through_one_replica_apart() {
    let mut key = DottedSiblings::new();
    key.write('A', &VectorClock::new(), "first");
    let read = key.context().clone();
    key.write('A', &read, "one client's");
    key.write('A', &read, "another's");
    assert_eq!(key.values().collect::<Vec<_>>(), [&"one client's", &"another's"]);
    assert_eq!(key.context().to_string(), "[A:3]");
}
