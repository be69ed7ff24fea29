fn main() -> std::process::ExitCode {
    mutmake::main()
}
