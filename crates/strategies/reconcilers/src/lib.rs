//! Reconcilers: what becomes of a deposed primary's writes when it rejoins.

mod discard;
mod last_write;
mod siblings;

use failsim_core::About;

/// This reconciler has no options.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

/// A reconciler that looks at keys, which only real nodes have.
const fn merging(name: &'static str, summary: &'static str) -> About {
    About { needs_real_nodes: true, ..About::new(name, summary) }
}
