//! Links every world, strategy and system that ships with failsim.
//!
//! A crate that no source names is not linked, and its registrations vanish without an error.

use failsim_cluster as _;
use failsim_detectors as _;
use failsim_elector_bully as _;
use failsim_elector_lease as _;
use failsim_elector_majority as _;
use failsim_elector_patroni as _;
use failsim_elector_paxos as _;
use failsim_elector_raft as _;
use failsim_elector_sentinel as _;
use failsim_patroni as _;
use failsim_patroni_rig as _;
use failsim_reconcilers as _;
use failsim_redis as _;
use failsim_redis_database as _;
use failsim_redis_rig as _;
use failsim_standbys as _;
use failsim_textbook as _;
