-- +goose Up
-- Times are Unix milliseconds. Zero and the empty string stand for "none".
-- postgres_spelling.go says how PostgreSQL reads these files. Its indexes do not end in the id by themselves.

CREATE TABLE chats (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    channel        TEXT    NOT NULL,
    address        TEXT    NOT NULL,
    former_address TEXT    NOT NULL,
    direct         BOOLEAN NOT NULL,
    folder         TEXT    NOT NULL,
    has_parked     BOOLEAN NOT NULL,
    has_guests     BOOLEAN NOT NULL,
    spoken         BOOLEAN NOT NULL,
    agent          TEXT    NOT NULL,
    UNIQUE (channel, address)
);
CREATE UNIQUE INDEX chats_folder ON chats (lower(folder));
CREATE INDEX chats_moved ON chats (channel, former_address) WHERE former_address <> '';

CREATE TABLE conversations (
    id           INTEGER PRIMARY KEY,
    chat_id      INTEGER NOT NULL REFERENCES chats,
    thread       TEXT    NOT NULL,
    agent        TEXT    NOT NULL,
    policy       TEXT    NOT NULL,
    cautious     BOOLEAN NOT NULL,
    model        TEXT    NOT NULL,
    work_dir     TEXT    NOT NULL,
    history_from INTEGER NOT NULL,
    folded_to    INTEGER NOT NULL,
    has_refs     BOOLEAN NOT NULL,
    private      BOOLEAN NOT NULL,
    recapped     INTEGER NOT NULL,
    warned_at    INTEGER NOT NULL,
    about        INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    closed_at    INTEGER NOT NULL
);
CREATE UNIQUE INDEX conversations_current ON conversations (chat_id, thread) WHERE closed_at = 0;
CREATE UNIQUE INDEX conversations_background ON conversations (about) WHERE about <> 0;
-- postgres: CREATE INDEX conversations_in ON conversations (chat_id);

CREATE TABLE citations (
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    address         TEXT    NOT NULL,
    PRIMARY KEY (conversation_id, address)
) WITHOUT ROWID;

CREATE TABLE recaps (
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    since           INTEGER NOT NULL,
    up_to           INTEGER NOT NULL,
    text            TEXT    NOT NULL,
    UNIQUE (conversation_id, since)
);

CREATE TABLE inbound_keys (
    channel    TEXT    NOT NULL,
    key        TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (channel, key)
) WITHOUT ROWID;

CREATE TABLE notes (
    channel TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (channel, key)
) WITHOUT ROWID;

CREATE TABLE links (
    person TEXT PRIMARY KEY,
    circle TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX links_circle ON links (circle);

CREATE TABLE link_requests (
    code          TEXT    PRIMARY KEY,
    asker         TEXT    NOT NULL,
    asker_name    TEXT    NOT NULL,
    asker_agrees  BOOLEAN NOT NULL,
    joiner        TEXT    NOT NULL,
    joiner_agrees BOOLEAN NOT NULL,
    expires_at    INTEGER NOT NULL
) WITHOUT ROWID;

-- SQLite has no index of all a conversation's tasks or pauses. To check a reference, it would read them all for each conversation that is deleted.
CREATE TABLE tasks (
    id              INTEGER PRIMARY KEY,
    conversation_id INTEGER NOT NULL /* postgres: REFERENCES conversations */,
    requester       TEXT    NOT NULL,
    requester_name  TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    input           TEXT    NOT NULL,
    state           TEXT    NOT NULL,
    lease           INTEGER NOT NULL,
    node            INTEGER NOT NULL DEFAULT 0,
    crashes         INTEGER NOT NULL,
    acting          BOOLEAN NOT NULL,
    pause_id        INTEGER NOT NULL,
    held_until      INTEGER NOT NULL,
    joined_to       INTEGER NOT NULL,
    trusted         BOOLEAN NOT NULL,
    report          TEXT,
    parent_id       INTEGER NOT NULL,
    brief           TEXT,
    spent           INTEGER NOT NULL,
    collected       BOOLEAN NOT NULL DEFAULT FALSE,
    position        INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    ended_at        INTEGER NOT NULL
);
-- The sum is zero for a message that has never been started.
CREATE INDEX tasks_open ON tasks (state, conversation_id, (parent_id + lease) /* postgres: , id */) WHERE position = 0;
CREATE UNIQUE INDEX tasks_history ON tasks (conversation_id, position) WHERE position > 0;
CREATE INDEX tasks_reporting ON tasks (id) WHERE position = 0 AND report IS NOT NULL;
CREATE INDEX tasks_children ON tasks (parent_id) WHERE parent_id <> 0 AND NOT collected;
-- postgres: CREATE INDEX tasks_in ON tasks (conversation_id);
-- postgres: CREATE INDEX tasks_by ON tasks (requester, id);

CREATE TABLE steps (
    task_id    INTEGER NOT NULL REFERENCES tasks,
    seq        INTEGER NOT NULL,
    role       TEXT    NOT NULL,
    text       TEXT    NOT NULL,
    detail     TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (task_id, seq)
);

CREATE TABLE refs (
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    task_id         INTEGER NOT NULL REFERENCES tasks,
    seq             INTEGER NOT NULL,
    source          TEXT    NOT NULL,
    length          INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    part            INTEGER NOT NULL,
    content         TEXT    NOT NULL,
    UNIQUE (conversation_id, task_id, seq, part)
);

CREATE TABLE pauses (
    id              INTEGER PRIMARY KEY,
    code            TEXT    NOT NULL UNIQUE,
    task_id         INTEGER NOT NULL REFERENCES tasks,
    conversation_id INTEGER NOT NULL /* postgres: REFERENCES conversations */,
    requester       TEXT    NOT NULL,
    kind            TEXT    NOT NULL,
    state           TEXT    NOT NULL,
    prompt          TEXT    NOT NULL,
    options         TEXT,
    subject         TEXT    NOT NULL,
    needs_admin     BOOLEAN NOT NULL,
    on_host         BOOLEAN NOT NULL,
    can_trust       BOOLEAN NOT NULL,
    answer          TEXT,
    decided_by      TEXT    NOT NULL,
    created_at      INTEGER NOT NULL,
    expires_at      INTEGER NOT NULL,
    decided_at      INTEGER NOT NULL
);
CREATE INDEX pauses_pending ON pauses (expires_at) WHERE state = 'pending';
CREATE INDEX pauses_awaited ON pauses (requester /* postgres: , id */) WHERE state = 'pending';
-- postgres: CREATE INDEX pauses_in ON pauses (conversation_id);

CREATE TABLE outbounds (
    id         INTEGER PRIMARY KEY,
    chat_id    INTEGER NOT NULL REFERENCES chats,
    thread     TEXT    NOT NULL,
    task_id    INTEGER NOT NULL,
    pause_id   INTEGER NOT NULL,
    kind       TEXT    NOT NULL,
    text       TEXT    NOT NULL,
    buttons    TEXT,
    file       TEXT,
    reply_to   TEXT    NOT NULL,
    amends     INTEGER NOT NULL,
    state      TEXT    NOT NULL,
    parts_sent INTEGER NOT NULL,
    message_id TEXT    NOT NULL,
    not_before INTEGER NOT NULL,
    error      TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    sent_at    INTEGER NOT NULL,
    awaited    BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX outbounds_unsent ON outbounds (state, chat_id /* postgres: , id */) WHERE state <> 'sent';
CREATE INDEX outbounds_prompts ON outbounds (pause_id) WHERE pause_id <> 0;
CREATE INDEX outbounds_shown ON outbounds (chat_id, thread, kind /* postgres: , id */) WHERE awaited;

CREATE TABLE previews (
    id         INTEGER PRIMARY KEY,
    chat_id    INTEGER NOT NULL REFERENCES chats,
    task_id    INTEGER NOT NULL,
    message_id TEXT    NOT NULL
);

-- A task's calls lie together, numbered by n, so recording one touches no index. The texts are in trace_texts.
CREATE TABLE usages (
    task_id         INTEGER NOT NULL,
    n               INTEGER NOT NULL,
    conversation_id INTEGER NOT NULL,
    requester       TEXT    NOT NULL,
    agent           TEXT    NOT NULL,
    model           TEXT    NOT NULL,
    purpose         TEXT    NOT NULL,
    status          TEXT    NOT NULL,
    input_tokens    INTEGER NOT NULL,
    output_tokens   INTEGER NOT NULL,
    cached_tokens   INTEGER NOT NULL,
    estimated       BOOLEAN NOT NULL,
    duration_ms     INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    system_text     INTEGER NOT NULL,
    tools_text      INTEGER NOT NULL,
    recap_text      INTEGER NOT NULL,
    recipe          TEXT,
    PRIMARY KEY (task_id, n)
) WITHOUT ROWID;
