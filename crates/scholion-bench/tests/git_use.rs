//! A short run of the model-based test, on the `av` that `cargo test --workspace` builds.

/// So many steps make one episode in each layout.
#[test]
fn ordinary_git_use_loses_mislands_and_leaks_nothing() {
    let mut bench = std::process::Command::new(env!("CARGO_BIN_EXE_scholion-bench"));
    let output = bench.args(["git-use", "--steps", "350"]).output().expect("it starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // A program that refuses everything breaks no rule.
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(" Merge ") && !report.contains(" Merge 0/"), "{report}");
}
