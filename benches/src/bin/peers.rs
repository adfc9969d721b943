//! Times heartbeat-5 on failsim and on simcore, turn about, and prints how they compare.

#![expect(clippy::print_stdout, clippy::disallowed_methods, reason = "it times and reports")]

use std::time::Instant;

use failsim_benches::{on_failsim, on_simcore};

/// The fastest turn of each engine counts, since noise only ever slows one down.
const TURNS: usize = 7;

/// Messages per second of each engine.
fn race(seconds: u64, runs: u64) -> [f64; 2] {
    let mut best = [0.0f64; 2];
    for _ in 0..TURNS {
        for (best, play) in best.iter_mut().zip([on_failsim::play, on_simcore::play]) {
            let began = Instant::now();
            let delivered = play(seconds, runs);
            *best = best.max(delivered as f64 / began.elapsed().as_secs_f64());
        }
    }
    best
}

fn main() {
    let [long, short] = [("long", 20_000, 1), ("short", 10, 2_000)].map(|(name, seconds, runs)| {
        let [ours, theirs] = race(seconds, runs).map(|rate| rate / 1e6);
        println!("{name}, {runs} x {seconds} s: failsim {ours:.1}, simcore {theirs:.1} million messages/s");
        ours / theirs
    });
    println!("failsim / simcore: long {long:.2}, short {short:.2}");
}
