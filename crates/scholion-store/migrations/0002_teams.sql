-- Its author's name came from a token.
ALTER TABLE records ADD COLUMN authenticated BIGINT NOT NULL DEFAULT 0;

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    role TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

-- Which machine has a task's files, when several share the store. See `Seat`.
CREATE TABLE seats (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id),
    machine TEXT,
    pushed TEXT
);

-- The number of the checkpoint that the folder was last made from or saved as.
ALTER TABLE workspaces ADD COLUMN checkpoint BIGINT;
