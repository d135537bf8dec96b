fn main() -> std::process::ExitCode {
    scholion::main()
}
