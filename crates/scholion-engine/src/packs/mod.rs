//! Gathering what goes into packs and bundles. `scholion-pack` ranks, fits and renders it.

mod bundle;
mod code_evidence;
mod context;
mod expand;
mod lessons;
mod live;
mod quoted;
mod state;

pub use bundle::{BundleReply, BundleRequest};
pub use context::ContextRequest;
pub use expand::{ExpandReply, ExpandedSymbol};
