//! The `failsim` binary.

fn main() -> std::process::ExitCode {
    failsim::main()
}
