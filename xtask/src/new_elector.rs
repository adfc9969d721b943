//! `cargo xtask new-elector`.

use toml_edit::{DocumentMut, InlineTable, Item, Table};
use xshell::{Shell, cmd};

use crate::Error;

/// The command line's manifest, and the file in which it links its plug-ins.
const CLI_MANIFEST: &str = "crates/cli/Cargo.toml";
const PLUGINS: &str = "crates/cli/src/plugins.rs";

/// Writes the crate, links it, and takes its first snapshot.
pub(crate) fn create(sh: &Shell, name: &str) -> Result<(), Error> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.split('-').all(is_word) {
        return Err(Error::Input(format!(
            "`{name}` will not do; use a name like `ring` or `fast-2pc`"
        )));
    }
    let (folder, package) =
        (format!("crates/strategies/elector-{name}"), format!("failsim-elector-{name}"));
    if sh.path_exists(&folder) || failsim::capture(["list", name]).is_ok() {
        return Err(Error::Input(format!("`{name}` is taken; choose another name")));
    }

    let mut workspace: DocumentMut = sh.read_file("Cargo.toml")?.parse()?;
    let version = workspace["workspace"]["package"]["version"].as_str().unwrap_or_default();
    let source = InlineTable::from_iter([("version", version), ("path", &folder)]);
    workspace["workspace"]["dependencies"][&package] = source.into();

    let mut cli: DocumentMut = sh.read_file(CLI_MANIFEST)?.parse()?;
    let mut inherited = Table::from_iter([("workspace", true)]);
    inherited.set_dotted(true);
    cli["dependencies"][&package] = Item::Table(inherited);
    let links = sh.read_file(PLUGINS)?;

    let fill = |template: &str| template.replace("NAME", name);
    for (path, text) in [
        (format!("{folder}/Cargo.toml"), fill(include_str!("../templates/Cargo.toml.in"))),
        (format!("{folder}/src/lib.rs"), fill(include_str!("../templates/lib.rs.in"))),
        ("Cargo.toml".into(), workspace.to_string()),
        (CLI_MANIFEST.into(), cli.to_string()),
        (PLUGINS.into(), format!("{links}use {} as _;\n", package.replace('-', "_"))),
    ] {
        sh.write_file(path, text)?;
    }
    cmd!(sh, "cargo fmt --package failsim --package {package}").run()?;
    // Changes to other electors are not this command's to accept.
    cmd!(sh, "cargo test --package xtask --test snapshots -- matrix reference_page")
        .envs([("INSTA_UPDATE", "always"), ("FAILSIM_ONLY_ELECTOR", name)])
        .run()?;
    eprintln!("\nMade {folder}/src/lib.rs. Next:");
    eprintln!(
        "  cargo test --package {package}\n  cargo xtask sweep crash --vary elector=raft,{name} --runs 1000"
    );
    Ok(())
}

/// Adds an elector to a copy of the workspace, and checks that it passes and shows up.
pub(crate) fn rehearse(sh: &Shell) -> Result<(), Error> {
    let copy = sh.current_dir().join("target/rehearsal/workspace");
    sh.remove_path(&copy)?;
    for file in cmd!(sh, "git ls-files --cached --others --exclude-standard").read()?.lines() {
        if sh.path_exists(file) {
            sh.write_file(copy.join(file), sh.read_binary_file(file)?)?;
        }
    }
    let _target = sh.push_env("CARGO_TARGET_DIR", sh.current_dir().join("target/rehearsal/target"));
    let _inside = sh.push_dir(&copy);
    create(sh, "rehearsed")?;
    cmd!(sh, "cargo test --package failsim-elector-rehearsed").run()?;
    cmd!(sh, "cargo run --package xtask -- list rehearsed").run()?;
    sh.read_file("xtask/tests/snapshots/matrix@rehearsed.snap")?;
    rehearse_outside(sh)
}

/// Builds the same elector as a program of its own, which must get the whole command line.
fn rehearse_outside(sh: &Shell) -> Result<(), Error> {
    let fill =
        |template: &str| template.replace("NAME", "outsider").replace("FAILSIM", "../workspace");
    let manifest = fill(include_str!("../templates/outside.toml.in"));
    let main =
        fill(include_str!("../templates/lib.rs.in")) + include_str!("../templates/main.rs.in");
    sh.write_file("../outside/Cargo.toml", manifest)?;
    sh.write_file("../outside/src/main.rs", main)?;
    sh.copy_file("Cargo.lock", "../outside")?;
    let _inside = sh.push_dir("../outside");
    cmd!(sh, "cargo run -- check --elector outsider --runs 500").run()?;
    Ok(())
}
