//! The `mote` program.

fn main() -> std::process::ExitCode {
    mote::cli::main()
}
