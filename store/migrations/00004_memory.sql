-- +goose Up
-- Ids are never used again, so one that has been read or shown cannot come to mean another scope's row.

-- A shelf is one holder's memories or knowledge under one agent, with the statistics that rank them.
CREATE TABLE shelves (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent      TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    collection TEXT    NOT NULL,
    texts      INTEGER NOT NULL,
    length     INTEGER NOT NULL,
    added      INTEGER NOT NULL,
    model      TEXT    NOT NULL,
    dimensions INTEGER NOT NULL
);
CREATE INDEX shelves_held ON shelves (holder, agent);

CREATE TABLE entries (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    shelf_id   INTEGER NOT NULL REFERENCES shelves,
    type       TEXT    NOT NULL,
    content    TEXT    NOT NULL,
    tags       TEXT,
    relations  TEXT,
    author     TEXT    NOT NULL,
    pending    BOOLEAN NOT NULL,
    alias      INTEGER NOT NULL,
    revision   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
);
CREATE INDEX entries_newest ON entries (shelf_id, updated_at);
CREATE INDEX entries_standing ON entries (shelf_id, updated_at) WHERE type IN ('preference', 'rule');
CREATE INDEX entries_pending ON entries (shelf_id) WHERE pending;
CREATE INDEX entries_aliased ON entries (alias) WHERE alias <> 0;
CREATE INDEX entries_written ON entries (author);

-- A text is what a search finds: a memory, its relations, or a passage of a document.
CREATE TABLE texts (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    shelf_id INTEGER NOT NULL REFERENCES shelves,
    entry_id INTEGER NOT NULL REFERENCES entries,
    block    INTEGER NOT NULL,
    place    TEXT    NOT NULL,
    body     TEXT    NOT NULL,
    sketch   BLOB,
    vector   BLOB
);
CREATE INDEX texts_of ON texts (entry_id);
CREATE INDEX texts_sketches ON texts (shelf_id, block, sketch);
CREATE INDEX texts_unembedded ON texts (shelf_id) WHERE sketch IS NULL;

CREATE TABLE postings (
    shelf_id INTEGER NOT NULL REFERENCES shelves,
    term     TEXT    NOT NULL,
    block    INTEGER NOT NULL,
    list     BLOB    NOT NULL,
    PRIMARY KEY (shelf_id, term, block)
) WITHOUT ROWID;
