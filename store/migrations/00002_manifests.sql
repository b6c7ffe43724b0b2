-- +goose Up

CREATE TABLE manifests (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    key             TEXT    NOT NULL,
    label           TEXT    NOT NULL,
    schema          TEXT    NOT NULL,
    work_dir        TEXT    NOT NULL,
    input_dir       TEXT    NOT NULL,
    artifact_path   TEXT    NOT NULL,
    final_path      TEXT    NOT NULL,
    final_type      TEXT    NOT NULL,
    plan            TEXT,
    turn_id         INTEGER NOT NULL,
    driver_id       INTEGER NOT NULL,
    pending         INTEGER NOT NULL,
    running         INTEGER NOT NULL,
    done            INTEGER NOT NULL,
    failed          INTEGER NOT NULL,
    streak          INTEGER NOT NULL,
    aggregate_size  INTEGER NOT NULL
);
CREATE UNIQUE INDEX manifests_by_key ON manifests (conversation_id, /* postgres: digest_of */(key));

CREATE TABLE manifest_items (
    manifest_id INTEGER NOT NULL REFERENCES manifests,
    seq         INTEGER NOT NULL,
    id          TEXT    NOT NULL,
    title       TEXT    NOT NULL,
    path        TEXT    NOT NULL,
    state       TEXT    NOT NULL,
    task_id     INTEGER NOT NULL DEFAULT 0,
    artifact    TEXT    NOT NULL DEFAULT '',
    ref         TEXT    NOT NULL DEFAULT '',
    note        TEXT    NOT NULL DEFAULT '',
    PRIMARY KEY (manifest_id, seq)
) WITHOUT ROWID;
CREATE UNIQUE INDEX manifest_items_by_id ON manifest_items (manifest_id, /* postgres: digest_of */(id));
CREATE INDEX manifest_items_by_state ON manifest_items (manifest_id, state, seq);
