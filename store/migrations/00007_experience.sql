-- +goose Up
-- Ids are never used again, so a button that has been shown cannot come to mean another row.
CREATE TABLE experiences (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    agent           TEXT    NOT NULL,
    -- These three are zero once it has been promoted to the whole agent.
    chat_id         INTEGER NOT NULL,
    conversation_id INTEGER NOT NULL,
    requester       TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    signature       TEXT    NOT NULL,
    object          TEXT    NOT NULL,
    steps           TEXT,
    advice          TEXT,
    risky           BOOLEAN NOT NULL,
    skill           TEXT    NOT NULL,
    skill_digest    TEXT    NOT NULL,
    state           TEXT    NOT NULL,
    pinned          BOOLEAN NOT NULL,
    seen            INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER NOT NULL
);
CREATE INDEX experiences_in ON experiences (chat_id, agent, signature, object);
CREATE INDEX experiences_listed ON experiences (agent, state /* postgres: , id */);
CREATE INDEX experiences_by ON experiences (requester);
