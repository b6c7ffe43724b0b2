-- +goose Up
-- A built-in agent has a row only once it has been changed.
CREATE TABLE agents (
    name         TEXT    PRIMARY KEY,
    aliases      TEXT,
    description  TEXT    NOT NULL,
    avatar       TEXT    NOT NULL,
    persona      TEXT    NOT NULL,
    tools        TEXT,
    offers_all   BOOLEAN NOT NULL,
    model        TEXT    NOT NULL,
    auxiliary    TEXT    NOT NULL,
    embedding    TEXT    NOT NULL,
    root         TEXT    NOT NULL,
    executor     TEXT    NOT NULL,
    policy       TEXT    NOT NULL,
    eager_recall BOOLEAN NOT NULL,
    chats        TEXT,
    role         BOOLEAN NOT NULL,
    disabled     BOOLEAN NOT NULL,
    deleted      BOOLEAN NOT NULL
);

CREATE TABLE board_entries (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    board           TEXT    NOT NULL,
    author          TEXT    NOT NULL,
    type            TEXT    NOT NULL,
    master_only     BOOLEAN NOT NULL,
    stands_for      INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    title           TEXT    NOT NULL,
    content         TEXT    NOT NULL
);
CREATE INDEX board_entries_board ON board_entries (conversation_id, board);
CREATE UNIQUE INDEX board_entries_once ON board_entries (stands_for) WHERE stands_for <> 0;

