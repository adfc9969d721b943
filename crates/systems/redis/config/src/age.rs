//! Whether plain files are for a server before Redis 7, where protected mode spares any that has a
//! `bind` line.

use failsim_system::SourceLine;

use crate::config::Config;
use crate::directive::Directive;
use crate::sentinel_file::is_sentinel;

/// Directives that the stock file or `CONFIG REWRITE` has from Redis 7, and that stop older servers.
const NEW_WORDS: [&str; 5] =
    ["listpack", "appenddirname", "aof-timestamp", "latency-tracking", "shutdown-timeout"];
/// Spellings that still work, though the stock files have dropped them.
const BEFORE_5: &str = "slave";
const BEFORE_7: &str = "ziplist";

/// What the files show of a version that is not stated.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Age {
    /// The version is known, or only Redis 7 and later would start.
    #[default]
    Settled,
    /// This line is spelt as only old stock files have it.
    LooksOld(SourceLine),
    /// The files fit either.
    Unknown,
    /// It is taken to be before Redis 7.
    Old,
}

impl Age {
    pub(crate) fn of(configs: &[Config]) -> Self {
        let with = |words: &[&str]| {
            let has_one = |directive: &&Directive| {
                let spelt = directive.line.text.split(' ').next().unwrap_or_default();
                words.iter().any(|word| spelt.to_lowercase().contains(word))
            };
            configs.iter().flat_map(|config| &config.directives).find(has_one)
        };
        // Before Redis 5 such a Sentinel is in protected mode itself, so that age would mend nothing.
        let is_shut = |config: &Config| {
            is_sentinel(config) && config.last("bind").or(config.last("protected-mode")).is_none()
        };
        match (with(&NEW_WORDS), with(&[BEFORE_5]), with(&[BEFORE_7])) {
            (Some(_), ..) => Self::Settled,
            (_, Some(_), _) if configs.iter().any(is_shut) => Self::Unknown,
            (_, Some(old), _) | (.., Some(old)) => Self::LooksOld(old.line.clone()),
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_old(&self) -> bool {
        matches!(self, Self::LooksOld(_) | Self::Old)
    }
}
