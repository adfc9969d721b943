//! Fetches a running cluster's replies, if the user has typed its address.

use std::env;

use failsim_redis_config::{Transcript, is_reply};
use failsim_system::{ReadError, Sources};

/// The replies from the typed address, or none if they are in the files. `None` if the sources have
/// nothing to do with replies.
pub(crate) fn fetch(
    sources: &Sources,
    master: Option<&str>,
) -> Result<Option<Vec<Transcript>>, ReadError> {
    let Sources { addresses, files, workloads, resources, .. } = sources;
    match &addresses[..] {
        [] => Ok(files.iter().any(|file| is_reply(&file.text())).then(Vec::new)),
        [url] if files.is_empty() && workloads.is_empty() && resources.is_empty() => {
            let replies = failsim_redis_live::survey(url, master, &|name| env::var(name).ok());
            replies.map(Some).map_err(|error| ReadError::Files(error.to_string()))
        }
        _ => Err(ReadError::Files(
            "give one address and nothing beside it; that Sentinel names the rest of its cluster"
                .into(),
        )),
    }
}
