//! Gathering what goes into packs and bundles. `scholion-pack` scores, fits and renders it.

pub(crate) mod acceptance;
pub(crate) mod ahead;
pub(crate) mod alerts;
pub(crate) mod build;
pub(crate) mod bundles;
pub(crate) mod check_results;
pub(crate) mod chosen_records;
pub(crate) mod conflicts;
pub(crate) mod drift;
pub(crate) mod ledger;
pub(crate) mod live;
pub(crate) mod opening;
pub(crate) mod sessions;
pub(crate) mod state;
