-- The branch that the task lands on. NULL means the repo's, for a task that is queued or older than this column.
ALTER TABLE tasks ADD COLUMN trunk TEXT;
-- How its work was seen to reach trunk, as JSON. See `Landing`.
ALTER TABLE tasks ADD COLUMN landing TEXT;

-- How far each trunk has been searched for tasks that have landed. An empty table only means one more search.
DROP TABLE trunks;
CREATE TABLE trunks (
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    name TEXT NOT NULL,
    tip TEXT NOT NULL,
    PRIMARY KEY (machine, repo_id, name)
);
