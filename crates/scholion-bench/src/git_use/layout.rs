//! The repo that an episode starts with, in each of the shapes that people keep repos in.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layout {
    Plain,
    Bare,
    Sparse,
    Shallow,
    Partial,
    Encrypted,
    Submodule,
}

impl Layout {
    /// They take turns, so that a short run meets them all.
    pub(super) fn of_episode(number: usize) -> Self {
        use Layout::*;
        let all = [Plain, Bare, Sparse, Shallow, Partial, Encrypted, Submodule];
        all[number % all.len()]
    }
}
