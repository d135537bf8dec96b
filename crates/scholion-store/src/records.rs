//! Records, with their anchors.

use scholion_model::{Anchor, Form, Kind, Record, Result, Time};

use crate::Store;
use crate::sql::{Row, Value, after_prefix, args};

const COLUMNS: &str = "number, id, repo_id, task_id, branch, base, head, kind, summary, body, author, session,
                       created_at, observed_at, supersedes, handoff, verdict, error, diff, source, authenticated,
                       captured, answers, private_to";
const MOST_LIKELY: usize = 1000;
/// What a task supersedes stays current for other work until that task lands, on this machine or on another.
const TAKES_ITS_PLACE: &str = "newer.supersedes = records.id AND (
    newer.task_id = records.task_id
    OR EXISTS (SELECT 1 FROM tasks WHERE tasks.id = newer.task_id AND tasks.state = 'merged')
    OR (newer.task_id IS NULL AND (newer.base IS NULL OR newer.branch = records.branch OR COALESCE(newer.branch, '') NOT LIKE 'task:%')))";
const NOT_RETIRED: &str = "NOT EXISTS (SELECT 1 FROM retirements WHERE retirements.record_id = records.id AND NOT EXISTS (
    SELECT 1 FROM confirmations
    WHERE confirmations.record_id = records.id AND is_automatic = 0 AND confirmations.created_at > retirements.created_at))";

/// Returns the condition that a record is neither superseded nor retired.
pub(crate) fn is_current() -> String {
    format!("NOT EXISTS (SELECT 1 FROM records AS newer WHERE {TAKES_ITS_PLACE}) AND {NOT_RETIRED}")
}

/// A record and its place in its repo's order of writing.
#[derive(Debug, Clone)]
pub struct Numbered {
    pub number: u32,
    pub record: Record,
}

/// What the search index needs of a record.
#[derive(Debug)]
pub struct RecordText {
    pub id: String,
    pub summary: String,
    pub body: String,
    /// It was captured and is not confirmed, so it must not leave the machine.
    pub is_private: bool,
    /// Path and symbol.
    pub anchors: Vec<(String, Option<String>)>,
    pub shapes: Vec<String>,
}

/// Where or by whom records were written.
#[derive(Debug, Clone, Copy)]
pub enum Written<'a> {
    InTask(&'a str),
    /// Outside any task; no branch means a detached `HEAD`.
    OnBranch {
        repo_id: &'a str,
        branch: Option<&'a str>,
    },
    BySession {
        repo_id: &'a str,
        session: &'a str,
    },
}

impl Store {
    /// Returns whether it was new.
    pub fn add_record(&self, record: &Record) -> Result<bool> {
        let sql = format!(
            "INSERT INTO records ({COLUMNS}, identity)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25)
             ON CONFLICT (id) DO NOTHING"
        );
        let Record { id, repo_id, task_id, branch, base, head, kind, summary, body, author, session, .. } = record;
        let values = args![
            self.record_count(repo_id)?,
            id,
            repo_id,
            task_id,
            branch,
            base,
            head,
            kind,
            summary,
            body,
            author,
            session,
            record.created_at,
            record.observed_at,
            record.supersedes,
            record.handoff,
            record.verdict,
            record.error,
            Some(&record.diff).filter(|diff| !diff.is_empty()),
            record.source,
            record.authenticated,
            record.captured,
            record.answers,
            record.captured.as_ref().map(|_| self.reader.borrow().clone()),
            record.identity(),
        ];
        if !self.db.execute(&sql, values)? {
            return Ok(false);
        }
        for (position, anchor) in record.anchors.iter().enumerate() {
            let sql = "INSERT INTO anchors (record_id, position, path, symbol, line, version,
                       written_fingerprint, written_snippet, written_shape, base_fingerprint, base_snippet, base_shape, head)
                       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)";
            let (written, base) = (anchor.written.as_ref(), anchor.base.as_ref());
            let values = args![
                id,
                position,
                anchor.path,
                anchor.symbol,
                anchor.line,
                anchor.version,
                written.map(|form| &form.fingerprint),
                written.and_then(|form| form.snippet.as_ref()),
                written.and_then(|form| form.shape.as_ref()),
                base.map(|form| &form.fingerprint),
                base.and_then(|form| form.snippet.as_ref()),
                base.and_then(|form| form.shape.as_ref()),
                anchor.head,
            ];
            self.db.change(sql, values)?;
        }
        Ok(true)
    }

    /// Keeps the code that an anchor points at. Returns whether it was new.
    pub fn add_snippet(&self, hash: &str, text: &str) -> Result<bool> {
        self.db.execute("INSERT INTO snippets (hash, text) VALUES (?1, ?2) ON CONFLICT DO NOTHING", args![hash, text])
    }

    /// When each of a task's records was written, and its id, in that order.
    pub fn task_record_times(&self, task_id: &str) -> Result<Vec<(Time, String)>> {
        self.db.rows("SELECT created_at, id FROM records WHERE task_id = ?1 ORDER BY number", args![task_id], |row| {
            Ok((row.take()?, row.take()?))
        })
    }

    /// Returns where a repo's imported records came from.
    pub fn sources(&self, repo_id: &str) -> Result<Vec<String>> {
        self.db.rows(
            "SELECT DISTINCT source FROM records WHERE repo_id = ?1 AND source IS NOT NULL ORDER BY source",
            args![repo_id],
            Row::take,
        )
    }

    /// Notes that the work which a record from another machine came from has reached trunk. Returns whether that is
    /// news.
    pub fn mark_landed(&self, id: &str) -> Result<bool> {
        self.db
            .execute("UPDATE records SET base = NULL WHERE id = ?1 AND task_id IS NULL AND base IS NOT NULL", args![id])
    }

    /// As it was written.
    pub fn record(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.records_as_written("id = ?1", args![id])?.pop().map(|found| found.record))
    }

    pub fn snippet(&self, hash: &str) -> Result<Option<String>> {
        let text_of = |hash: &str| self.db.value("SELECT text FROM snippets WHERE hash = ?1", args![hash]);
        self.db.in_earnest(|| {
            let likely = self.likely_snippets.take();
            self.db
                .read_ahead(|| likely.iter().rev().take(MOST_LIKELY).try_for_each(|hash| text_of(hash).map(drop)))?;
            text_of(hash)
        })
    }

    /// The ids are in the order of their numbers.
    pub fn record_ids(&self, repo_id: &str) -> Result<Vec<String>> {
        self.db.rows("SELECT id FROM records WHERE repo_id = ?1 ORDER BY number", args![repo_id], Row::take)
    }

    /// This is also the number that the next record gets.
    pub fn record_count(&self, repo_id: &str) -> Result<u32> {
        Ok(self.db.value("SELECT MAX(number) + 1 FROM records WHERE repo_id = ?1", args![repo_id])?.unwrap_or(0))
    }

    pub fn record_at(&self, repo_id: &str, number: u32) -> Result<Option<Numbered>> {
        Ok(self.records_where("repo_id = ?1 AND number = ?2", args![repo_id, number])?.pop())
    }

    /// Reads these records ahead. See [`Self::read_ahead`].
    pub fn preload(&self, repo_id: &str, numbers: impl Iterator<Item = usize> + Clone) -> Result<()> {
        self.db.read_ahead(|| numbers.clone().try_for_each(|number| self.record_at(repo_id, number as u32).map(drop)))
    }

    /// Enough of the records whose id starts with `prefix` to tell one from several.
    pub fn records_with_prefix(&self, prefix: &str) -> Result<Vec<Numbered>> {
        self.records_where("id >= ?1 AND id < ?2 ORDER BY id LIMIT 8", args![prefix, after_prefix(prefix)])
    }

    /// Up to `limit` of a repo's records from number `from` on, in order and as they were written.
    pub fn records_from(&self, repo_id: &str, from: u32, limit: usize) -> Result<Vec<Numbered>> {
        self.records_as_written("repo_id = ?1 AND number >= ?2 ORDER BY number LIMIT ?3", args![repo_id, from, limit])
    }

    /// Returns the records that say the same as this one, newest first.
    pub fn records_like(&self, record: &Record) -> Result<Vec<Numbered>> {
        let mut found = self.records_where("identity = ?1", args![record.identity()])?;
        found.retain(|found| found.record.repo_id == record.repo_id);
        found.sort_by_key(|found| std::cmp::Reverse(found.number));
        Ok(found)
    }

    /// Returns the newest records of one kind that are current, newest first.
    pub fn current_records(&self, written: Written<'_>, kind: Kind, limit: usize) -> Result<Vec<Numbered>> {
        let (filter, first, second) = match written {
            Written::InTask(task_id) => ("task_id = ?3 AND ?4 = ''", task_id, ""),
            Written::OnBranch { repo_id, branch: Some(branch) } => {
                ("repo_id = ?3 AND task_id IS NULL AND branch = ?4", repo_id, branch)
            }
            Written::OnBranch { repo_id, branch: None } => {
                ("repo_id = ?3 AND task_id IS NULL AND branch IS NULL AND ?4 = ''", repo_id, "")
            }
            Written::BySession { repo_id, session } => ("repo_id = ?3 AND session = ?4", repo_id, session),
        };
        // What was captured is nobody's own work.
        let filter =
            format!("kind = ?1 AND {filter} AND captured IS NULL AND {} ORDER BY number DESC LIMIT ?2", is_current());
        self.records_where(&filter, args![kind, limit, first, second])
    }

    /// Returns the current ones outside any task among the repo's last 2,000 records, the newest first.
    pub fn decisions_starting(&self, repo_id: &str, start: &str, since: Time) -> Result<Vec<Numbered>> {
        let filter = format!(
            "repo_id = ?1 AND number >= ?2 AND task_id IS NULL AND kind = 'decision' AND created_at >= ?3
             AND SUBSTR(summary, 1, LENGTH(?4)) = ?4 AND {} ORDER BY number DESC LIMIT 8",
            is_current()
        );
        self.records_where(&filter, args![repo_id, self.record_count(repo_id)?.saturating_sub(2000), since, start])
    }

    /// Returns the newest records of one kind in the whole repo that are current, among its last `window`.
    pub fn recent_records(&self, repo_id: &str, kind: Kind, window: u32, limit: usize) -> Result<Vec<Numbered>> {
        let from = self.record_count(repo_id)?.saturating_sub(window);
        let filter =
            format!("repo_id = ?1 AND number >= ?2 AND kind = ?3 AND {} ORDER BY number DESC LIMIT ?4", is_current());
        self.records_where(&filter, args![repo_id, from, kind, limit])
    }

    /// Returns the newest records whose summary or body holds `text`, in any ASCII case.
    pub fn records_containing(&self, repo_id: &str, text: &str, limit: usize) -> Result<Vec<Numbered>> {
        let pattern =
            format!("%{}%", text.to_ascii_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let filter = "repo_id = ?1 AND (LOWER(summary) LIKE ?2 ESCAPE '!' OR LOWER(body) LIKE ?2 ESCAPE '!')
                      ORDER BY number DESC LIMIT ?3";
        self.records_where(filter, args![repo_id, pattern, limit])
    }

    /// Returns the texts of records `from..to`, in order.
    pub fn record_texts(&self, repo_id: &str, from: u32, to: u32) -> Result<Vec<RecordText>> {
        let range = "WHERE repo_id = ?1 AND number >= ?2 AND number < ?3 ORDER BY number";
        let mut texts = self.db.rows(
            &format!("SELECT id, summary, body || ' ' || COALESCE(error, ''), private_to FROM records {range}"),
            args![repo_id, from, to],
            |row| {
                Ok(RecordText {
                    id: row.take()?,
                    summary: row.take()?,
                    body: row.take()?,
                    is_private: row.take::<Option<String>>()?.is_some(),
                    anchors: Vec::new(),
                    shapes: Vec::new(),
                })
            },
        )?;
        let sql = format!(
            "SELECT number, path, symbol, written_shape, base_shape FROM records JOIN anchors ON record_id = id {range}"
        );
        let read = |row: &mut Row| {
            Ok((row.take::<u32>()?, (row.take()?, row.take()?), [row.take::<Option<String>>()?, row.take()?]))
        };
        for (number, anchor, shapes) in self.db.rows(&sql, args![repo_id, from, to], read)? {
            if let Some(text) = texts.get_mut((number - from) as usize) {
                text.anchors.push(anchor);
                text.shapes.extend(shapes.into_iter().flatten());
            }
        }
        Ok(texts)
    }

    fn anchors(&self, record_id: &str) -> Result<Vec<Anchor>> {
        let sql =
            "SELECT path, symbol, line, version, written_fingerprint, written_snippet, written_shape,
                   base_fingerprint, base_snippet, base_shape, head FROM anchors WHERE record_id = ?1 ORDER BY position";
        let form = |row: &mut Row| -> Result<Option<Form>> {
            let (fingerprint, snippet, shape) = (row.take::<Option<String>>()?, row.take()?, row.take()?);
            Ok(fingerprint.map(|fingerprint| Form { fingerprint, snippet, shape }))
        };
        self.db.rows(sql, args![record_id], |row| {
            let (path, symbol, line, version) = (row.take()?, row.take()?, row.take()?, row.take()?);
            Ok(Anchor {
                path,
                symbol,
                line,
                version,
                written: form(row)?,
                base: form(row)?,
                head: row.take()?,
                earlier: Vec::new(),
            })
        })
    }

    /// Returns the records as they stand after their confirmations.
    pub(crate) fn records_where(&self, filter: &str, args: &[Value]) -> Result<Vec<Numbered>> {
        let mut found = self.records_as_written(filter, args)?;
        for Numbered { record, .. } in &mut found {
            record.renew(self.confirmations_of(&record.id)?);
        }
        Ok(found)
    }

    fn records_as_written(&self, filter: &str, args: &[Value]) -> Result<Vec<Numbered>> {
        let read = |row: &mut Row| {
            let (mut found, private_to) = (numbered(row)?, row.take::<Option<String>>()?);
            found.record.captured.iter_mut().for_each(|captured| captured.is_confirmed = private_to.is_none());
            Ok(private_to.is_none_or(|machine| machine == *self.reader.borrow()).then_some(found))
        };
        let found = self.db.rows(&format!("SELECT {COLUMNS} FROM records WHERE {filter}"), args, read)?;
        let mut found: Vec<Numbered> = found.into_iter().flatten().collect();
        self.db.read_ahead(|| found.iter().try_for_each(|found| self.ask_about(&found.record)))?;
        for Numbered { record, .. } in &mut found {
            record.anchors = self.anchors(&record.id)?;
            if self.db.is_remembering() {
                let snippets = record.anchors.iter().flat_map(Anchor::forms).filter_map(|form| form.snippet.clone());
                self.likely_snippets.borrow_mut().extend(snippets);
            }
        }
        Ok(found)
    }

    /// Asks all that showing the record will ask.
    fn ask_about(&self, Record { id, repo_id, task_id, supersedes, captured, .. }: &Record) -> Result<()> {
        self.anchors(id)?;
        self.confirmations_of(id)?;
        self.disputes_of(id)?;
        self.retirements_of(id)?;
        for id in [id].into_iter().chain(supersedes).chain(&self.superseded_by(id, None)?) {
            self.record_label(id)?;
        }
        task_id.iter().try_for_each(|id| self.task(id).map(drop))?;
        captured.iter().try_for_each(|it| self.sessions_since(&self.reader.borrow(), repo_id, it.seen_at).map(drop))
    }

    /// `rec:` and eight hex digits, or as many more as tell the record from all others.
    pub fn record_label(&self, id: &str) -> Result<String> {
        let prefix = scholion_model::short(id);
        let sql = "SELECT id FROM records WHERE id >= ?1 AND id < ?2 AND id <> ?3";
        let others: Vec<String> = self.db.rows(sql, args![prefix, after_prefix(prefix), id], Row::take)?;
        let shared = |other: &String| other.bytes().zip(id.bytes()).take_while(|(a, b)| a == b).count();
        let length = others.iter().map(|other| shared(other) + 1).max().unwrap_or(prefix.len());
        Ok(format!("rec:{}", id.get(..length).unwrap_or(id)))
    }

    /// Returns the id of the newest record that supersedes this one, for a reader who works on that task or on none.
    pub fn superseded_by(&self, id: &str, task_id: Option<&str>) -> Result<Option<String>> {
        let sql = format!(
            "SELECT newer.id, newer.task_id, CASE WHEN {TAKES_ITS_PLACE} THEN 1 ELSE 0 END
             FROM records JOIN records AS newer ON newer.supersedes = records.id WHERE records.id = ?1 ORDER BY newer.number DESC"
        );
        let read = |row: &mut Row| Ok((row.take::<String>()?, row.take::<Option<String>>()?, row.take::<bool>()?));
        let mut newer = self.db.rows(&sql, args![id], read)?.into_iter();
        Ok(newer
            .find(|(_, task, for_all)| *for_all || (task.is_some() && task.as_deref() == task_id))
            .map(|(id, ..)| id))
    }
}

fn numbered(row: &mut Row) -> Result<Numbered> {
    Ok(Numbered {
        number: row.take()?,
        record: Record {
            id: row.take()?,
            repo_id: row.take()?,
            task_id: row.take()?,
            branch: row.take()?,
            base: row.take()?,
            head: row.take()?,
            kind: row.take()?,
            summary: row.take()?,
            body: row.take()?,
            author: row.take()?,
            session: row.take()?,
            created_at: row.take()?,
            observed_at: row.take()?,
            supersedes: row.take()?,
            handoff: row.take()?,
            verdict: row.take()?,
            error: row.take()?,
            diff: row.take::<Option<_>>()?.unwrap_or_default(),
            source: row.take()?,
            authenticated: row.take()?,
            captured: row.take()?,
            answers: row.take()?,
            anchors: Vec::new(),
        },
    })
}
