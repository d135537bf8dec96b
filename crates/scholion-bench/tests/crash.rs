//! A short run of the crash benchmark, on the `av` that `cargo test --workspace` builds.

#[test]
fn a_few_dozen_kills_lose_nothing() {
    let mut bench = std::process::Command::new(env!("CARGO_BIN_EXE_scholion-bench"));
    let output = bench.args(["crash", "--kills", "48"]).output().expect("it starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
