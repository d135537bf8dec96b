-- A record is retired from the latest of these until someone confirms it.
CREATE TABLE retirements (
    id TEXT PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES records (id),
    reason TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX retirements_by_record ON retirements (record_id);
-- The id of the handoff's question that a record answers.
ALTER TABLE records ADD COLUMN answers TEXT;
CREATE INDEX records_by_answers ON records (answers) WHERE answers IS NOT NULL;
CREATE INDEX records_by_source ON records (repo_id, source) WHERE source IS NOT NULL;
CREATE INDEX handoffs_by_number ON records (repo_id, number) WHERE handoff IS NOT NULL;
-- The rules file that a convention was imported from.
ALTER TABLE conventions ADD COLUMN source TEXT;
