//! `cargo xtask docs`: runs the examples in the README and the manual.
//!
//! In a block marked `sh`, every line that starts with `failsim` must run. A block marked `console`
//! has a command after `$`, and then the start of what that prints.

use std::path::Path;

use xshell::{Shell, cmd};

use crate::Error;

/// What the examples take a reader to have.
const FILES: [(&str, &str); 2] = [
    (
        "sentinel.conf",
        "sentinel monitor shop 10.0.0.1 6379 2\nsentinel down-after-milliseconds shop 5000\n",
    ),
    ("redis.conf", "port 6379\nappendonly yes\n"),
];

/// With `accept`, a `console` block takes as many lines of the new output as it had of the old.
pub(crate) fn run(sh: &Shell, accept: bool) -> Result<(), Error> {
    let files = [sh.read_dir("docs")?, sh.read_dir("docs/guides")?, sh.read_dir("docs/reference")?];
    let manual =
        files.concat().into_iter().filter(|path| path.extension().is_some_and(|e| e == "md"));
    for page in [sh.current_dir().join("README.md")].into_iter().chain(manual) {
        let (old, folder) = (sh.read_file(&page)?, sh.create_temp_dir()?);
        let reader = reader_in(folder.path())?;
        let blocks = old.split("```").map(|block| run_block(&reader, block));
        let new = blocks.collect::<Result<Vec<_>, _>>()?.join("```");
        if accept {
            sh.write_file(&page, &new)?;
        } else if let Some((old, new)) = old.lines().zip(new.lines()).find(|(old, new)| old != new)
        {
            let remedy = "run `cargo xtask docs --accept`";
            return Err(Error::Failed(format!(
                "{} is stale; {remedy}\n-{old}\n+{new}",
                page.display()
            )));
        }
    }
    Ok(())
}

/// A shell in which this program is `failsim`. It has no other, so no drill finds a server.
fn reader_in(folder: &Path) -> Result<Shell, Error> {
    let sh = Shell::new()?;
    sh.change_dir(folder);
    let me = std::env::current_exe().map_err(|error| Error::Failed(error.to_string()))?;
    sh.copy_file(me, "failsim")?;
    sh.set_var("PATH", folder);
    FILES.iter().try_for_each(|(name, text)| sh.write_file(name, text))?;
    Ok(sh)
}

/// Returns the block as it should read.
fn run_block(sh: &Shell, block: &str) -> Result<String, Error> {
    if let Some(script) = block.strip_prefix("sh\n") {
        for line in script.lines().filter(|line| line.starts_with("failsim ")) {
            run_line(sh, line)?;
        }
    } else if let Some((line, shown)) =
        block.strip_prefix("console\n$ ").and_then(|rest| rest.split_once('\n'))
    {
        let printed = run_line(sh, line)?;
        let lines = printed.lines().chain(std::iter::repeat("")).take(shown.lines().count());
        return Ok(format!("console\n$ {line}\n{}\n", lines.collect::<Vec<_>>().join("\n")));
    }
    Ok(block.into())
}

fn run_line(sh: &Shell, line: &str) -> Result<String, Error> {
    eprintln!("$ {line}");
    let ran = cmd!(sh, "/bin/sh -c {line}").quiet().ignore_status().output()?;
    let complaint = String::from_utf8_lossy(&ran.stderr);
    // A drill has been read and found playable by the time that it looks for a server.
    let lacks_server = line.starts_with("failsim drill") && complaint.contains("install");
    // Some examples are there to show a broken property or limit.
    if matches!(ran.status.code(), Some(0 | 1)) || lacks_server {
        return Ok(String::from_utf8_lossy(&ran.stdout).into_owned());
    }
    Err(Error::Failed(format!("the example `{line}` failed:\n{complaint}")))
}
