use failsim_conformance::scenario;
use failsim_core::{Event, Journal, Time, Watcher};

failsim_conformance::suite!("bully");

/// The coordinator dies, and only the detector of the watcher numbered `starter` is quick.
fn election(watchers: usize, starter: usize, more_faults: &str) -> Journal {
    let patience = |number| if number == starter { "1s" } else { "1h" };
    let text = format!(
        "duration = '10s'\nelector = 'bully'\ncluster.watchers = {watchers}\n\
         detector.down_after = {:?}\n\
         faults = [{{ kind = 'crash', target = 'watcher-{watchers}', at = '1s' }}, {more_faults}]",
        (1..=watchers).map(patience).collect::<Vec<_>>()
    );
    scenario(&text, &[]).simulator().trace(1).1
}

/// When each message of this kind was sent, and by whom to whom.
fn sent(journal: &Journal, kind: &str) -> Vec<(Time, Watcher, Watcher)> {
    let of_kind = journal.iter().filter_map(|(at, event)| match event {
        Event::Sent { from, to, message } if message.starts_with(kind) => Some((*at, *from, *to)),
        _ => None,
    });
    of_kind.collect()
}

fn counts(journal: &Journal) -> [usize; 3] {
    ["Election", "Answer", "Coordinator"].map(|kind| sent(journal, kind).len())
}

fn coordinators(journal: &Journal) -> Vec<(Time, Watcher)> {
    let declared = journal.iter().filter_map(|(at, event)| match event {
        Event::Step { watcher, name: "coordinator" } => Some((*at, *watcher)),
        _ => None,
    });
    declared.collect()
}

#[test]
fn sends_the_published_numbers_of_messages() {
    for (watchers, worst, best) in [(3, [3, 1, 1], 2), (5, [10, 6, 3], 4), (8, [28, 21, 6], 7)] {
        assert_eq!(counts(&election(watchers, 1, "")), worst);
        let all = sent(&election(watchers, watchers - 1, ""), "");
        assert_eq!(all.len(), best);
        let to_the_living = all.iter().filter(|(.., to)| usize::from(to.0) + 1 < watchers);
        assert_eq!(to_the_living.count(), watchers - 2);
    }
}

#[test]
fn follows_the_closed_form_whoever_starts() {
    for starter in 1..9 {
        let k = 9 - starter;
        assert_eq!(counts(&election(9, starter, "")), [k * (k + 1) / 2, k * (k - 1) / 2, 7]);
    }
}

#[test]
fn starts_over_when_the_would_be_winner_dies_after_answering() {
    let answered = sent(&election(3, 1, ""), "Answer")[0].0;
    let at = answered + Time::millis(10);
    let journal =
        election(3, 1, &format!("{{ kind = 'crash', target = 'watcher-2', at = '{at}' }}"));
    // The answer takes 1 ms. Then come the coordinator timeout and a fresh answer timeout.
    assert_eq!(coordinators(&journal), [(answered + Time::millis(1 + 200 + 100), Watcher(0))]);
}

#[test]
fn a_recovered_watcher_takes_charge_again() {
    let text = "elector = 'bully'\n\
                faults = [{ kind = 'crash', target = 'watcher-3', at = '1s', lasts = '9s' }]";
    let declared = coordinators(&scenario(text, &[]).simulator().trace(1).1);
    assert_eq!(declared[0].1, Watcher(1));
    assert_eq!(declared.last(), Some(&(Time::secs(10), Watcher(2))));
}

#[test]
fn a_partition_makes_two_winners() {
    let text = "elector = 'bully'\nfaults = [{ kind = 'crash', target = 'node-1', at = '1s' },\
                { kind = 'partition', target = 'host-3', at = '1s' }]";
    let journal = scenario(text, &[]).simulator().trace(1).1;
    for watcher in [Watcher(1), Watcher(2)] {
        assert!(journal.iter().any(|(_, event)| *event == Event::Won { watcher, epoch: 1 }));
    }
}
