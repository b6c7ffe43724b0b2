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
