//! Long lists, a page at a time.

use scholion_model::Result;

/// One page of a longer list.
#[derive(Debug)]
pub struct Paged<T> {
    pub items: Vec<T>,
    /// Counts from 1.
    pub page: usize,
    pub pages: usize,
    pub total: usize,
}

impl<T> Paged<T> {
    /// Only the items on the page are made. A page past the end is the last.
    pub(crate) fn of<S>(all: Vec<S>, page: usize, size: usize, make: impl FnMut(S) -> Result<T>) -> Result<Self> {
        let (total, pages) = (all.len(), all.len().div_ceil(size).max(1));
        let page = page.clamp(1, pages);
        Ok(Self {
            items: all.into_iter().skip((page - 1) * size).take(size).map(make).collect::<Result<_>>()?,
            page,
            pages,
            total,
        })
    }
}
