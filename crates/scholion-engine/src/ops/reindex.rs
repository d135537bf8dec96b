//! Building a repo's search index again.

use scholion_model::Result;

use crate::context::Context;
use crate::records::index::IndexReply;
use crate::records::{index, vectors};
use crate::repos::location;
use crate::workspaces::read;

/// Deletes the repo's index and builds it again.
pub(crate) fn reindex(cx: &Context) -> Result<IndexReply> {
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    index::reset_indexes(cx, &working_copy.repo)?;
    index::build_index(cx, &working_copy).inspect(|_| vectors::embed_ahead(cx, &working_copy.repo))
}
