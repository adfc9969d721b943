//! heartbeat-5, the workload on which failsim is compared with other simulators.
//!
//! Five watchers each ping the other four every 100 ms, from a random phase, and answer every
//! ping. One-way latency is uniform from 1 to 10 ms, 1% of messages are lost, and each tick checks
//! for peers that have been silent for a second. About 394 messages arrive per simulated second.

pub mod on_failsim;
pub mod on_simcore;

const WATCHERS: usize = 5;

#[cfg(test)]
mod tests {
    /// 200 pings a second, of which 99% arrive, and 99% of their answers.
    #[test]
    fn both_engines_do_the_same_work() {
        let expected = 200.0 * (0.99 + 0.99 * 0.99) * 100.0;
        for delivered in [super::on_failsim::play(100, 1), super::on_simcore::play(100, 1)] {
            assert!((delivered as f64 / expected - 1.0).abs() < 0.005, "{delivered}");
        }
    }
}
