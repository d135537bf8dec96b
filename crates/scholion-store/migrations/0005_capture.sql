-- Which session it was taken from, as JSON. See `Captured`.
ALTER TABLE records ADD COLUMN captured TEXT;
-- The one machine that may read a captured record. NULL once it is confirmed, and for every other record.
ALTER TABLE records ADD COLUMN private_to TEXT;
-- The path of its transcript, if its client named one.
ALTER TABLE sessions ADD COLUMN transcript TEXT;
-- The repos whose sessions may be read on each machine.
CREATE TABLE capturing (
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    PRIMARY KEY (machine, repo_id)
);
-- The sessions that had a captured lesson. A copy of a session has it at the same time, and does not count.
CREATE TABLE sightings (
    record_id TEXT NOT NULL REFERENCES records (id),
    session TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (record_id, session),
    UNIQUE (record_id, at)
);
CREATE INDEX sightings_by_session ON sightings (session);
-- How far each transcript has been read. See `TranscriptRow`.
CREATE TABLE transcripts (
    id TEXT PRIMARY KEY,
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    path TEXT NOT NULL,
    client TEXT NOT NULL,
    session TEXT NOT NULL,
    root TEXT NOT NULL,
    is_named BIGINT NOT NULL,
    is_subagent BIGINT NOT NULL,
    read_bytes BIGINT NOT NULL,
    read_lines BIGINT NOT NULL,
    read_digest TEXT NOT NULL,
    restart_bytes BIGINT NOT NULL,
    restart_lines BIGINT NOT NULL,
    active_at BIGINT NOT NULL
);
CREATE INDEX transcripts_by_time ON transcripts (machine, repo_id, active_at);
