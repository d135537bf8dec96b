//! What reading one file gives.

#[derive(Debug, Clone)]
pub enum Blob {
    Missing,
    Bytes(Vec<u8>),
    /// The clear text of a file that git ignores or encrypts. It may be fingerprinted, and never stored or shown.
    Private(Vec<u8>),
    /// Too large to parse; this is its git id.
    Large(String),
}
