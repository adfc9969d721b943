//! Randomness from the operating system, for what must differ between trials.

/// Bits that nobody else can guess.
pub(crate) fn random() -> std::io::Result<u64> {
    Ok(getrandom::u64()?)
}
