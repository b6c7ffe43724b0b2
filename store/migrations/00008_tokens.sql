-- +goose Up

-- A revoked token keeps its row, so that no later one comes by its id and its conversations.
CREATE TABLE tokens (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    hash       TEXT    NOT NULL,
    admin      BOOLEAN NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL
) WITHOUT ROWID;

-- What became of each request that had an idempotency key.
CREATE TABLE receipts (
    key        TEXT    PRIMARY KEY,
    digest     TEXT    NOT NULL,
    requester  TEXT    NOT NULL,
    task_id    INTEGER NOT NULL,
    after      INTEGER NOT NULL,
    reply      TEXT    NOT NULL,
    created_at INTEGER NOT NULL
) WITHOUT ROWID;

ALTER TABLE outbounds ADD COLUMN cause TEXT NOT NULL DEFAULT '';
-- The API reads messages by task. All its conversations are threads, so most chats are spared this index.
CREATE INDEX outbounds_of_task ON outbounds (task_id) WHERE thread <> '';
