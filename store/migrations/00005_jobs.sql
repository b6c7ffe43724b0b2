-- +goose Up
ALTER TABLE chats ADD COLUMN zone TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN job_id INTEGER NOT NULL DEFAULT 0;

-- An id is never used again, as people and conversations may still name it.
CREATE TABLE jobs (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id         INTEGER NOT NULL REFERENCES chats,
    thread          TEXT    NOT NULL,
    creator         TEXT    NOT NULL,
    creator_name    TEXT    NOT NULL,
    creator_groups  TEXT,
    name            TEXT    NOT NULL,
    reminder        BOOLEAN NOT NULL,
    at              INTEGER NOT NULL,
    every           INTEGER NOT NULL,
    cron            TEXT    NOT NULL,
    zone            TEXT    NOT NULL,
    fresh           BOOLEAN NOT NULL,
    agent           TEXT    NOT NULL,
    model           TEXT    NOT NULL,
    private         BOOLEAN NOT NULL,
    policy          TEXT    NOT NULL,
    state           TEXT    NOT NULL,
    next_at         INTEGER NOT NULL,
    fired_at        INTEGER NOT NULL,
    failures        INTEGER NOT NULL,
    conversation_id INTEGER NOT NULL,
    task_id         INTEGER NOT NULL,
    outbound_id     INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    message         TEXT    NOT NULL
);
CREATE INDEX jobs_due ON jobs (next_at) WHERE state = 'active';
CREATE INDEX jobs_chat ON jobs (chat_id);
CREATE INDEX jobs_creator ON jobs (creator, state);

CREATE TABLE firings (
    id              INTEGER PRIMARY KEY,
    job_id          INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    due_at          INTEGER NOT NULL,
    manual          BOOLEAN NOT NULL,
    late            BOOLEAN NOT NULL,
    missed          INTEGER NOT NULL,
    status          TEXT    NOT NULL,
    conversation_id INTEGER NOT NULL,
    started_at      INTEGER NOT NULL,
    ended_at        INTEGER NOT NULL,
    result          TEXT    NOT NULL,
    UNIQUE (job_id, due_at, manual)
);

CREATE TABLE routines (
    name    TEXT    PRIMARY KEY,
    done_to INTEGER NOT NULL
) WITHOUT ROWID;
