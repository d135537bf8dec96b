// This file is shared with build.rs, which fills the table that `super` reads.

const SLOTS: usize = 1 << 18;
const EMPTY: u32 = u32::MAX;

/// Returns the slots in which a token may be, in the order to try them.
fn probe(token: &[u8]) -> impl Iterator<Item = usize> + use<> {
    let hash = token.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (0..SLOTS).map(move |step| ((hash ^ (hash >> 15)) as usize + step) % SLOTS)
}
