//! What the person who steers the agents sees, a page at a time. Nothing here touches a ledger.

mod board;
mod census;
mod listing;
mod memory;
mod packs;
mod task;
mod teams;

use scholion_code::fingerprint_bytes;
use scholion_model::Result;

pub use self::board::{Attention, BoardPage, Column, Need, RepoBoard};
pub use self::census::{Census, Tally};
pub use self::listing::{Listing, Passage, Row, Sign};
pub use self::memory::{Doubt, MemoryFilter, MemoryPage};
pub use self::packs::PastPack;
pub use self::task::{Happening, TaskPage};
pub use self::teams::{Team, TeamsPage};
use crate::Engine;
pub use scholion_code::Ink;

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
    fn of<S>(all: Vec<S>, page: usize, size: usize, make: impl FnMut(S) -> Result<T>) -> Result<Self> {
        let (total, pages) = (all.len(), all.len().div_ceil(size).max(1));
        let page = page.clamp(1, pages);
        Ok(Self {
            items: all.into_iter().skip((page - 1) * size).take(size).map(make).collect::<Result<_>>()?,
            page,
            pages,
            total,
        })
    }

    fn map<U>(self, make: impl FnMut(T) -> Result<U>) -> Result<Paged<U>> {
        let Self { items, page, pages, total } = self;
        Ok(Paged { items: items.into_iter().map(make).collect::<Result<_>>()?, page, pages, total })
    }
}

impl Engine {
    /// It changes when there is something new to show.
    pub fn pulse(&self) -> Result<String> {
        let counts = self
            .registered_repos()?
            .iter()
            .map(|repo| self.store.record_count(&repo.id))
            .collect::<Result<Vec<_>>>()?;
        Ok(fingerprint_bytes(
            format!("{counts:?} {:?} {:?}", self.store.change_counts()?, self.store.profiles()?).as_bytes(),
        ))
    }
}
