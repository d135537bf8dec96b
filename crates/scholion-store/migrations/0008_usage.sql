-- The repo that a pack was made for. An older receipt gets one only if there is no doubt.
ALTER TABLE receipts ADD COLUMN repo_id TEXT;
UPDATE receipts SET repo_id = (SELECT MIN(id) FROM repos) WHERE (SELECT COUNT(*) FROM repos) = 1;
-- What agents were told on each day, which is counted from the epoch. See `Usage`.
CREATE TABLE usage (
    repo_id TEXT NOT NULL REFERENCES repos (id),
    day BIGINT NOT NULL,
    packs BIGINT NOT NULL,
    pack_tokens BIGINT NOT NULL,
    note_tokens BIGINT NOT NULL,
    records BIGINT NOT NULL,
    alarms BIGINT NOT NULL,
    PRIMARY KEY (repo_id, day)
);
-- How often each record has been in a pack or a note.
CREATE TABLE deliveries (
    record_id TEXT PRIMARY KEY REFERENCES records (id),
    repo_id TEXT NOT NULL REFERENCES repos (id),
    times BIGINT NOT NULL
);
CREATE INDEX captured_by_time ON records (repo_id, created_at) WHERE captured IS NOT NULL;
CREATE INDEX unconfirmed_by_machine ON records (repo_id, private_to, observed_at) WHERE private_to IS NOT NULL;
