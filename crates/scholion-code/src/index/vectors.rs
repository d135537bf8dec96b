//! The vectors of a repo's records, by their number. One file for each model, in which equal texts share a vector.

use std::path::Path;

use rusqlite::params;
use scholion_model::Result;

use super::database::{Database, damaged};
use crate::fingerprint_bytes;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS vectors (number INTEGER PRIMARY KEY, id TEXT NOT NULL, content TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS vectors_by_content ON vectors (content);
    CREATE TABLE IF NOT EXISTS chance (cosine REAL NOT NULL);";

pub struct VectorIndex {
    db: Database,
}

/// A byte for each dimension, which moves a cosine by about 0.001 and makes a scan four times shorter.
#[derive(Clone)]
pub struct Vector(Vec<u8>);

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let scale = 127.0 / values.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
        Self(values.iter().map(|value| (value * scale).round() as i8 as u8).collect())
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        self.cosine_to(dot(&self.0, &self.0), &other.0)
    }

    fn cosine_to(&self, own_square: i32, other: &[u8]) -> f32 {
        dot(&self.0, other) as f32 / (own_square as f32 * dot(other, other) as f32).sqrt().max(1.0)
    }
}

fn dot(a: &[u8], b: &[u8]) -> i32 {
    a.iter().zip(b).fold(0, |sum: i32, (a, b)| sum.wrapping_add(i32::from(*a as i8) * i32::from(*b as i8)))
}

impl VectorIndex {
    pub fn open(folder: &Path, model: &str) -> Result<Self> {
        Ok(Self {
            db: Database::open(folder, &format!("vectors-{}", &fingerprint_bytes(model.as_bytes())[..16]), SCHEMA)?,
        })
    }

    /// Returns the highest number that it holds, and that record's id.
    pub fn last(&self) -> Result<Option<(u32, String)>> {
        self.db.row("SELECT number, id FROM vectors ORDER BY number DESC LIMIT 1", [], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// Moves each vector to its record's new number after a purge, and drops the rest.
    pub fn renumber(&self, ids: &[String]) -> Result<()> {
        let numbers: std::collections::HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
        self.db.script("PRAGMA secure_delete = ON")?;
        self.db.write(|| {
            let mut moves = Vec::new();
            self.db.each_row("SELECT number, id FROM vectors", [], |row| {
                moves.push((row.get::<_, i64>(0)?, numbers.get(row.get_ref(1)?.as_str()?).map(|new| *new as i64)));
                Ok(())
            })?;
            // The rows move by way of the negative numbers, so that no two rows meet.
            for (old, new) in moves.into_iter().filter(|(old, new)| Some(*old) != *new) {
                match new {
                    Some(new) => self.db.execute("UPDATE vectors SET number = ?2 WHERE number = ?1", [old, -1 - new]),
                    None => self.db.execute("DELETE FROM vectors WHERE number = ?1", [old]),
                }?;
            }
            self.db.execute("UPDATE vectors SET number = -1 - number WHERE number < 0", [])
        })
    }

    /// The numbers below `count` that have no vector, the highest first.
    pub fn missing(&self, count: u32) -> Result<Vec<u32>> {
        let mut is_held = vec![false; count as usize];
        self.db.each_row("SELECT number FROM vectors INDEXED BY vectors_by_content", [], |row| {
            is_held.get_mut(row.get::<_, u32>(0)? as usize).into_iter().for_each(|is_held| *is_held = true);
            Ok(())
        })?;
        Ok((0..count).rev().filter(|number| !is_held[*number as usize]).collect())
    }

    /// Returns the vector of any record with just this text.
    pub fn of_text(&self, text: &str) -> Result<Option<Vector>> {
        self.db.row("SELECT vector FROM vectors WHERE content = ?1", [fingerprint_bytes(text.as_bytes())], |row| {
            row.get(0).map(Vector)
        })
    }

    /// Each row is a record's number, id, text and vector.
    pub fn add<'a>(&self, mut rows: impl Iterator<Item = (u32, &'a str, &'a str, &'a Vector)>) -> Result<()> {
        self.db.write(|| {
            rows.try_for_each(|(number, id, text, vector)| {
                let row = params![number, id, fingerprint_bytes(text.as_bytes()), vector.0];
                self.db.execute("INSERT OR REPLACE INTO vectors VALUES (?1, ?2, ?3, ?4)", row)
            })
        })
    }

    /// Returns a cosine for each number below `count`. A record with no vector gets 0.
    pub fn cosines(&self, query: &Vector, count: u32) -> Result<Vec<f32>> {
        let (mut cosines, square, mut fits) = (vec![0.0; count as usize], dot(&query.0, &query.0), true);
        self.db.each_row("SELECT number, vector FROM vectors WHERE number < ?1", [count], |row| {
            let vector = row.get_ref(1)?.as_blob()?;
            fits &= vector.len() == query.0.len();
            cosines[row.get::<_, u32>(0)? as usize] = query.cosine_to(square, vector);
            Ok(())
        })?;
        if fits { Ok(cosines) } else { Err(damaged("the model behind the endpoint has changed")) }
    }

    /// Returns the cosine that this model gives to texts which have nothing in common.
    pub fn chance(&self) -> Result<Option<f32>> {
        self.db.row("SELECT cosine FROM chance", [], |row| row.get(0))
    }

    pub fn set_chance(&self, cosine: f32) -> Result<()> {
        self.db.write(|| self.db.execute("INSERT INTO chance VALUES (?1)", [cosine]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_follow_their_records_through_a_purge() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let index = VectorIndex::open(folder.path(), "model")?;
        let [a, b, c] = [[1.0, 0.0], [0.0, 2.0], [-3.0, 0.0]].map(|values| Vector::new(&values));
        index.add([(0, "a", "A", &a), (1, "b", "B", &b), (2, "c", "C", &c)].into_iter())?;
        index.renumber(&["a".into(), "c".into(), "d".into()])?;
        assert_eq!((index.cosines(&a, 3)?, index.missing(3)?), (vec![1.0, -1.0, 0.0], vec![2]));
        assert!(index.of_text("B")?.is_none() && index.of_text("C")?.is_some());
        assert!(VectorIndex::open(folder.path(), "another")?.last()?.is_none());
        Ok(())
    }
}
