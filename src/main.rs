//! The `check-perf` command. Its code is in the library, behind the `cli` feature.

fn main() -> std::process::ExitCode {
    check_perf::internal::main()
}
