//! Finds the base and builds it under `target/diff`. The checkout and the index are only read.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::PathBuf;

use xshell::{Shell, cmd};

use crate::Error;

/// The base gives the same results at any level of optimisation, and this one builds quickly.
const PROFILE: [(&str, &str); 3] = [
    ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1"),
    ("CARGO_PROFILE_RELEASE_LTO", "off"),
    ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16"),
];

/// The commit that `revision` names, or else the last one that HEAD shares with main.
pub(super) fn resolve(sh: &Shell, revision: Option<&str>) -> Result<String, Error> {
    let answer = |git: xshell::Cmd| git.quiet().ignore_stderr().read().ok();
    let Some(revision) = revision else {
        let meeting = |main| answer(cmd!(sh, "git merge-base HEAD {main}"));
        return ["main", "origin/main"].into_iter().find_map(meeting).ok_or_else(|| {
            Error::Input("git finds no commit that HEAD shares with main; name the base".into())
        });
    };
    let commit = format!("{revision}^{{commit}}");
    answer(cmd!(sh, "git rev-parse --verify --end-of-options {commit}")).ok_or_else(|| {
        Error::Input(format!("git knows no commit `{revision}`; name a branch, a tag or a hash"))
    })
}

/// The path of that commit's `failsim`, which is built only once.
pub(super) fn build(sh: &Shell, commit: &str) -> Result<PathBuf, Error> {
    let folder = sh.create_dir("target/diff")?;
    // All bases share one folder for their source, and one for the libraries that they compile.
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let program = folder.join(format!("failsim-{commit}{EXE_SUFFIX}"));
    if program.exists() {
        return Ok(program);
    }
    eprintln!("Building the base, {commit}");
    let [archive, source, target] = ["source.tar", "source", "build"].map(|name| folder.join(name));
    cmd!(sh, "git archive --output {archive} {commit}").quiet().run()?;
    sh.remove_path(&source)?;
    let _inside = sh.push_dir(sh.create_dir(&source)?);
    // Without -m the files would have the commit's date, and cargo would keep another base's code.
    cmd!(sh, "tar -xmf {archive}").quiet().run()?;
    // Without a manifest of its own, cargo would find the working tree's and build that.
    let cargo = cmd!(
        sh,
        "cargo build --quiet --release --manifest-path Cargo.toml --bin failsim --target-dir {target}"
    );
    cargo.envs(PROFILE).quiet().run().map_err(|_| {
        Error::Failed(format!(
            "the base, {commit}, does not build; cargo's reason is above. Name another revision"
        ))
    })?;
    let partial = folder.join("partial");
    sh.copy_file(target.join(format!("release/failsim{EXE_SUFFIX}")), &partial)?;
    fs::rename(partial, &program)?;
    Ok(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn git(sh: &Shell, words: &str) -> String {
        let (words, user) = (words.split(' '), ["-c", "user.name=a", "-c", "user.email=a@b"]);
        cmd!(sh, "git {user...} -c commit.gpgsign=false {words...}").read().unwrap()
    }

    /// Commits a program whose `main` has this body.
    fn commit(sh: &Shell, body: &str) -> String {
        sh.write_file("src/main.rs", format!("fn main() {{ {body} }}")).unwrap();
        git(sh, "add Cargo.toml src");
        git(sh, "commit --quiet --message change");
        git(sh, "rev-parse HEAD")
    }

    fn repository() -> (Shell, xshell::TempDir) {
        let sh = Shell::new().unwrap();
        let folder = sh.create_temp_dir().unwrap();
        sh.change_dir(folder.path());
        git(&sh, "init --quiet --initial-branch main");
        sh.write_file("Cargo.toml", "[package]\nname = 'failsim'\nedition = '2024'\n[workspace]")
            .unwrap();
        sh.write_file(".gitignore", "/target").unwrap();
        (sh, folder)
    }

    #[test]
    fn the_default_base_is_head_on_main_and_the_fork_on_a_branch() {
        let (sh, _folder) = repository();
        assert!(resolve(&sh, None).unwrap_err().to_string().contains("name the base"));
        let (fork, tip) = (commit(&sh, "1;"), commit(&sh, "2;"));
        assert_eq!(resolve(&sh, None).unwrap(), tip);
        git(&sh, "switch --quiet --create topic HEAD~");
        commit(&sh, "3;");
        assert_eq!(resolve(&sh, None).unwrap(), fork);
        assert_eq!(resolve(&sh, Some("main")).unwrap(), tip);
        for bad in ["nowhere", "--all", "", "main..topic", "HEAD:src"] {
            assert!(matches!(resolve(&sh, Some(bad)), Err(Error::Input(_))), "{bad}");
        }
    }

    #[test]
    fn each_base_gets_its_own_program_and_the_checkout_is_left_alone() {
        let (sh, _folder) = repository();
        let [first, second, broken] =
            ["print!(\"1\")", "print!(\"2\")", "compile_error!(\"planted\")"]
                .map(|body| commit(&sh, body));
        sh.write_file("src/main.rs", "unfinished").unwrap();
        let status = git(&sh, "status --porcelain");
        let output = |commit| sh.cmd(build(&sh, commit).unwrap()).read().unwrap();
        assert_eq!([output(&second), output(&first)], ["2", "1"]);
        assert!(build(&sh, &broken).unwrap_err().to_string().contains("does not build"));
        sh.remove_path("target/diff/build").unwrap();
        assert_eq!(output(&second), "2");
        assert!(!sh.path_exists("target/diff/build"), "it was built again");
        assert_eq!(git(&sh, "status --porcelain"), status);
    }
}
