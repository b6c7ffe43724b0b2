-- +goose Up

-- People and groups that an admin has given a role, beside those that config.json lists.
CREATE TABLE people (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    changed_by TEXT    NOT NULL,
    changed_at INTEGER NOT NULL
);

-- Strangers who wait to be let in. Only the latest few are kept.
CREATE TABLE knocks (
    person     TEXT    PRIMARY KEY,
    code       TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE pairing_codes (
    hash       TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL
);
