//! Numbered migrations. One that has been released is never edited.

use scholion_model::{Code, Error, Result};

use crate::Store;
use crate::sql::args;

const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_initial.sql"),
    include_str!("../migrations/0002_teams.sql"),
    include_str!("../migrations/0003_trunks.sql"),
    include_str!("../migrations/0004_sessions.sql"),
    include_str!("../migrations/0005_capture.sql"),
    include_str!("../migrations/0006_upkeep.sql"),
    include_str!("../migrations/0007_stacks.sql"),
    include_str!("../migrations/0008_usage.sql"),
];

impl Store {
    pub(crate) fn migrated(self) -> Result<Self> {
        self.apply(MIGRATIONS).map(|()| self)
    }

    pub(crate) fn is_current(&self) -> Result<bool> {
        Ok(self.version()? == MIGRATIONS.len())
    }

    fn apply(&self, migrations: &[&str]) -> Result<()> {
        let version = self.version()?;
        if version == migrations.len() {
            return Ok(());
        }
        self.db.driver.prepare_to_migrate(version)?;
        self.write(|| {
            self.db
                .driver
                .define("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY, at BIGINT NOT NULL)")?;
            // Read again: another process may have migrated while this one waited for the lock.
            for (done, sql) in migrations.iter().enumerate().skip(self.version()?) {
                self.db.driver.define(sql)?;
                self.db.execute("INSERT INTO migrations (version, at) VALUES (?1, ?2)", args![done + 1, self.now()])?;
            }
            Ok(())
        })
    }

    fn version(&self) -> Result<usize> {
        if !self.db.driver.has_table("migrations")? {
            return Ok(0);
        }
        let version = self.db.value("SELECT MAX(version) FROM migrations", args![])?.unwrap_or(0);
        if version > MIGRATIONS.len() {
            let message = format!("the store has format {version}, and this program knows {}", MIGRATIONS.len());
            return Err(Error::new(Code::StoreTooNew, message, "upgrade scholion; the store was left as it is"));
        }
        Ok(version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Access;

    #[test]
    fn a_store_is_copied_before_it_is_migrated() -> Result<()> {
        let home = tempfile::tempdir().map_err(Error::unexpected)?;
        let path = home.path().join("scholion.db");
        let store = Store::open(&path, Access::Patient)?;
        store.write(|| store.add_snippet("hash", "text"))?;
        store.apply(&[MIGRATIONS, &["DELETE FROM snippets"]].concat())?;

        let copy =
            Store::open(&crate::backups_of(&path).join(format!("format-{}.db", MIGRATIONS.len())), Access::Patient)?;
        assert_eq!((store.snippet("hash")?, copy.snippet("hash")?), (None, Some("text".to_owned())));
        Ok(())
    }
}
