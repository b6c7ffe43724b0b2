-- +goose Up

-- The console has one account, whose id is 1.
CREATE TABLE console_account (
    id       INTEGER PRIMARY KEY,
    name     TEXT    NOT NULL,
    password TEXT    NOT NULL
);

CREATE TABLE console_sessions (
    hash       TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;

-- While there is no account, each start of a gateway adds a code that can create it.
CREATE TABLE console_codes (
    hash       TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE console_projects (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT    NOT NULL,
    name  TEXT    NOT NULL,
    UNIQUE (agent, name)
);

-- Each entry of the console's list is a thread of its one chat.
CREATE TABLE console_threads (
    thread     TEXT    PRIMARY KEY,
    title      TEXT    NOT NULL DEFAULT '',
    named      BOOLEAN NOT NULL DEFAULT FALSE,
    project_id INTEGER NOT NULL DEFAULT 0,
    pinned     BOOLEAN NOT NULL DEFAULT FALSE,
    active_at  INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX console_threads_listed ON console_threads (project_id, active_at, thread);
CREATE INDEX console_threads_pinned ON console_threads (active_at, thread) WHERE pinned;

-- Conversations that are out of view and have yet to be emptied. Outbounds after the last are those of a new thread of the same name.
CREATE TABLE deletions (
    conversation_id INTEGER NOT NULL PRIMARY KEY,
    thread          TEXT    NOT NULL,
    last_outbound   INTEGER NOT NULL
);

ALTER TABLE outbounds ADD COLUMN kept BOOLEAN NOT NULL DEFAULT FALSE;

-- A turn on another channel that is answered and delivered enters none of these.
CREATE INDEX outbounds_kept ON outbounds (thread, id) WHERE kept AND (task_id = 0 OR reply_to = '' OR kind = 'file');
CREATE INDEX outbounds_undelivered ON outbounds (state, id) WHERE state IN ('failed', 'parked');
CREATE INDEX tasks_unanswered ON tasks (conversation_id) WHERE position > 0 AND lease = 0;
CREATE INDEX conversations_closed ON conversations (chat_id, thread) WHERE closed_at > 0 AND about = 0;
