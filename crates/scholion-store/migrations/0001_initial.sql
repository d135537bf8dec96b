-- Portable SQL: only TEXT and BIGINT. Times are milliseconds since the epoch; flags are 0 or 1.

CREATE TABLE repos (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    trunk TEXT NOT NULL,
    remote TEXT,
    created_at BIGINT NOT NULL,
    removed_at BIGINT
);
CREATE UNIQUE INDEX repos_by_name ON repos (name) WHERE removed_at IS NULL;

CREATE TABLE checkouts (
    machine TEXT NOT NULL,
    path TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    added_at BIGINT NOT NULL,
    PRIMARY KEY (machine, path)
);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    slug TEXT NOT NULL,
    title TEXT NOT NULL,
    goal TEXT NOT NULL,
    state TEXT NOT NULL,
    owner TEXT,
    generation BIGINT NOT NULL,
    here BIGINT NOT NULL,
    base TEXT,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    active_at BIGINT NOT NULL,
    lease_secs BIGINT NOT NULL,
    state_at BIGINT NOT NULL,
    prefer TEXT,
    is_returned BIGINT NOT NULL,
    landed TEXT,
    -- The rest are JSON.
    needs TEXT NOT NULL,
    after_tasks TEXT NOT NULL,
    handed_out TEXT,
    approval TEXT,
    conflicts TEXT,
    exported TEXT,
    UNIQUE (slug, repo_id)
);
CREATE INDEX tasks_by_state ON tasks (state, repo_id);

CREATE TABLE workspaces (
    machine TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    path TEXT NOT NULL,
    -- How the files looked at the last checkpoint, so that an unchanged workspace needs no snapshot.
    stamp TEXT,
    PRIMARY KEY (machine, task_id)
);
CREATE INDEX workspaces_by_path ON workspaces (machine, path);

CREATE TABLE bindings (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    agent TEXT NOT NULL,
    -- Empty where the session is unknown.
    session TEXT NOT NULL,
    generation BIGINT NOT NULL,
    -- When it started, claimed or joined; NULL once it has handed off or submitted.
    working_since BIGINT,
    wrote_at BIGINT NOT NULL,
    PRIMARY KEY (task_id, agent, session)
);
CREATE INDEX bindings_by_session ON bindings (agent, session);

CREATE TABLE checkpoints (
    task_id TEXT NOT NULL REFERENCES tasks (id),
    number BIGINT NOT NULL,
    commit_id TEXT NOT NULL,
    tree TEXT NOT NULL,
    head TEXT NOT NULL,
    base TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (task_id, number)
);

CREATE TABLE events (
    id TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    detail TEXT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX events_by_task ON events (task_id, number);

CREATE TABLE records (
    id TEXT PRIMARY KEY,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    -- Counts from 0 within the repo, in the order written.
    number BIGINT NOT NULL,
    task_id TEXT REFERENCES tasks (id),
    branch TEXT,
    base TEXT,
    head TEXT,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    session TEXT,
    created_at BIGINT NOT NULL,
    observed_at BIGINT NOT NULL,
    supersedes TEXT,
    handoff TEXT,
    verdict TEXT,
    error TEXT,
    diff TEXT,
    source TEXT,
    identity TEXT NOT NULL,
    UNIQUE (repo_id, number)
);
CREATE INDEX records_by_identity ON records (identity);
CREATE INDEX records_by_task ON records (task_id, kind, number) WHERE task_id IS NOT NULL;
CREATE INDEX records_by_branch ON records (repo_id, branch, kind, number) WHERE task_id IS NULL;
CREATE INDEX records_by_session ON records (repo_id, session, kind, number) WHERE session IS NOT NULL;
CREATE INDEX records_by_supersedes ON records (supersedes) WHERE supersedes IS NOT NULL;

-- The code that anchors point at, stored once however many do.
CREATE TABLE snippets (
    hash TEXT PRIMARY KEY,
    text TEXT NOT NULL
);

CREATE TABLE anchors (
    record_id TEXT NOT NULL REFERENCES records (id),
    position BIGINT NOT NULL,
    path TEXT NOT NULL,
    symbol TEXT,
    line BIGINT,
    version BIGINT NOT NULL,
    written_fingerprint TEXT,
    written_snippet TEXT,
    written_shape TEXT,
    base_fingerprint TEXT,
    base_snippet TEXT,
    base_shape TEXT,
    head TEXT,
    PRIMARY KEY (record_id, position)
);

CREATE TABLE disputes (
    id TEXT PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES records (id),
    reason TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX disputes_by_record ON disputes (record_id);

CREATE TABLE confirmations (
    id TEXT PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES records (id),
    anchors TEXT NOT NULL,
    is_automatic BIGINT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX confirmations_by_record ON confirmations (record_id);

-- Ways to a record that the search index does not have. See `Cue`.
CREATE TABLE cues (
    repo_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    cue TEXT NOT NULL,
    record_id TEXT NOT NULL REFERENCES records (id),
    PRIMARY KEY (repo_id, kind, cue, record_id)
);
CREATE INDEX cues_by_record ON cues (record_id);

-- What was purged, and must not come back.
CREATE TABLE tombstones (id TEXT PRIMARY KEY);

-- The git remotes that hold a copy of a repo's memory.
CREATE TABLE memory_remotes (
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    remote TEXT NOT NULL,
    PRIMARY KEY (machine, repo_id, remote)
);

CREATE TABLE conventions (
    id TEXT PRIMARY KEY,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    glob TEXT NOT NULL,
    summary TEXT NOT NULL,
    required BIGINT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    removed_at BIGINT
);

CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    content TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX receipts_by_time ON receipts (created_at);

CREATE TABLE ledger (
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    item TEXT NOT NULL,
    -- Of the item as it was sent; a different one means it must be sent again.
    digest TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    PRIMARY KEY (agent, session, repo_id, item)
);

CREATE TABLE checks (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks (id),
    checkpoint BIGINT NOT NULL,
    tree TEXT NOT NULL,
    on_merge BIGINT NOT NULL,
    is_reported BIGINT NOT NULL,
    command TEXT NOT NULL,
    exit_code BIGINT,
    output TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX checks_by_task ON checks (task_id);

CREATE TABLE profiles (
    name TEXT PRIMARY KEY,
    best TEXT NOT NULL,
    can TEXT NOT NULL,
    cost BIGINT NOT NULL,
    max_open BIGINT
);

-- Commands from a repo's config that may run on this machine.
CREATE TABLE trusted (
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    command TEXT NOT NULL,
    PRIMARY KEY (machine, repo_id, command)
);

CREATE TABLE trunks (
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    tip TEXT NOT NULL,
    PRIMARY KEY (machine, repo_id)
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    machine TEXT NOT NULL,
    repo_id TEXT NOT NULL REFERENCES repos (id),
    agent TEXT NOT NULL,
    root TEXT NOT NULL,
    task_id TEXT,
    head TEXT,
    found TEXT NOT NULL,
    prompt TEXT NOT NULL,
    edited TEXT NOT NULL,
    has_handed_off BIGINT NOT NULL,
    was_reminded BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    forgot_at BIGINT,
    active_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_time ON sessions (active_at);
