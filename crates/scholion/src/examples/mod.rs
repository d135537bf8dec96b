//! The examples that the help and the reference show.

/// Each line is one whole command. It is an example of that command, and of the one above it.
pub(crate) const ALL: &str = include_str!("commands.txt");

/// `path` is how the command is typed, such as `av task start`.
pub(crate) fn of(path: &str) -> Vec<&'static str> {
    ALL.lines().filter(|line| format!("{line} ").starts_with(&format!("{path} "))).collect()
}
