//! Standbys: the ways of keeping replicas.

mod cold;
mod hot;
mod quorum;
