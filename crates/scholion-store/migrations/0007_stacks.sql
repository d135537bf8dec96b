-- The id of the task whose work this one started from.
ALTER TABLE tasks ADD COLUMN parent TEXT;
-- The port that a task's set-up and checks get. A finished task's may be given to another.
CREATE TABLE ports (
    task_id TEXT PRIMARY KEY,
    port BIGINT NOT NULL UNIQUE
);
