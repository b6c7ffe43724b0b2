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
, task_id INTEGER NOT NULL DEFAULT 0);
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
    agent          TEXT    NOT NULL, zone TEXT NOT NULL DEFAULT '',
    UNIQUE (channel, address)
);
CREATE TABLE citations (
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    address         TEXT    NOT NULL,
    PRIMARY KEY (conversation_id, address)
) WITHOUT ROWID;
CREATE TABLE console_account (
    id       INTEGER PRIMARY KEY,
    name     TEXT    NOT NULL,
    password TEXT    NOT NULL
);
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
CREATE TABLE console_sessions (
    hash       TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE console_threads (
    thread     TEXT    PRIMARY KEY,
    title      TEXT    NOT NULL DEFAULT '',
    named      BOOLEAN NOT NULL DEFAULT FALSE,
    project_id INTEGER NOT NULL DEFAULT 0,
    pinned     BOOLEAN NOT NULL DEFAULT FALSE,
    active_at  INTEGER NOT NULL
) WITHOUT ROWID;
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
, job_id INTEGER NOT NULL DEFAULT 0, erasures INTEGER NOT NULL DEFAULT 0);
CREATE TABLE deletions (
    conversation_id INTEGER NOT NULL PRIMARY KEY,
    thread          TEXT    NOT NULL,
    last_outbound   INTEGER NOT NULL
);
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
CREATE TABLE erasing (
    person  TEXT    NOT NULL,
    chat_id INTEGER NOT NULL,
    visited BOOLEAN NOT NULL
);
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
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
CREATE TABLE inbound_keys (
    channel    TEXT    NOT NULL,
    key        TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (channel, key)
) WITHOUT ROWID;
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
CREATE TABLE knocks (
    person     TEXT    PRIMARY KEY,
    code       TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);
CREATE TABLE link_requests (
    code          TEXT    PRIMARY KEY,
    asker         TEXT    NOT NULL,
    asker_name    TEXT    NOT NULL,
    asker_agrees  BOOLEAN NOT NULL,
    joiner        TEXT    NOT NULL,
    joiner_agrees BOOLEAN NOT NULL,
    expires_at    INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE links (
    person TEXT PRIMARY KEY,
    circle TEXT NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE notes (
    channel TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (channel, key)
) WITHOUT ROWID;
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
, cause TEXT NOT NULL DEFAULT '', kept BOOLEAN NOT NULL DEFAULT FALSE);
CREATE TABLE pairing_codes (
    hash       TEXT    PRIMARY KEY,
    expires_at INTEGER NOT NULL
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
CREATE TABLE people (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    role       TEXT    NOT NULL,
    changed_by TEXT    NOT NULL,
    changed_at INTEGER NOT NULL
);
CREATE TABLE postings (
    shelf_id INTEGER NOT NULL REFERENCES shelves,
    term     TEXT    NOT NULL,
    block    INTEGER NOT NULL,
    list     BLOB    NOT NULL,
    PRIMARY KEY (shelf_id, term, block)
) WITHOUT ROWID;
CREATE TABLE previews (
    id         INTEGER PRIMARY KEY,
    chat_id    INTEGER NOT NULL REFERENCES chats,
    task_id    INTEGER NOT NULL,
    message_id TEXT    NOT NULL
);
CREATE TABLE recaps (
    conversation_id INTEGER NOT NULL REFERENCES conversations,
    since           INTEGER NOT NULL,
    up_to           INTEGER NOT NULL,
    text            TEXT    NOT NULL,
    UNIQUE (conversation_id, since)
);
CREATE TABLE receipts (
    key        TEXT    PRIMARY KEY,
    digest     TEXT    NOT NULL,
    requester  TEXT    NOT NULL,
    task_id    INTEGER NOT NULL,
    after      INTEGER NOT NULL,
    reply      TEXT    NOT NULL,
    created_at INTEGER NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE routines (
    name    TEXT    PRIMARY KEY,
    done_to INTEGER NOT NULL
) WITHOUT ROWID;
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
CREATE TABLE steps (
    task_id    INTEGER NOT NULL REFERENCES tasks,
    seq        INTEGER NOT NULL,
    role       TEXT    NOT NULL,
    text       TEXT    NOT NULL,
    detail     TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (task_id, seq)
);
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
, failure TEXT NOT NULL DEFAULT '');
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
CREATE TABLE tokens (
    id         TEXT    PRIMARY KEY,
    name       TEXT    NOT NULL,
    hash       TEXT    NOT NULL,
    admin      BOOLEAN NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE trace_texts (
    hash    INTEGER PRIMARY KEY,
    used_on TEXT    NOT NULL,
    body    TEXT    NOT NULL
);
CREATE TABLE usage_totals (
    day           TEXT    NOT NULL,
    requester     TEXT    NOT NULL,
    chat_id       INTEGER NOT NULL,
    agent         TEXT    NOT NULL,
    model         TEXT    NOT NULL,
    purpose       TEXT    NOT NULL,
    member        BOOLEAN NOT NULL,
    erased        BOOLEAN NOT NULL,
    calls         INTEGER NOT NULL,
    failed        INTEGER NOT NULL,
    estimated     INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, model, requester, chat_id, agent, purpose, member)
) WITHOUT ROWID;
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
CREATE INDEX board_entries_board ON board_entries (conversation_id, board);
CREATE UNIQUE INDEX board_entries_once ON board_entries (stands_for) WHERE stands_for <> 0;
CREATE UNIQUE INDEX chats_folder ON chats (lower(folder));
CREATE INDEX chats_moved ON chats (channel, former_address) WHERE former_address <> '';
CREATE INDEX console_threads_listed ON console_threads (project_id, active_at, thread);
CREATE INDEX console_threads_pinned ON console_threads (active_at, thread) WHERE pinned;
CREATE UNIQUE INDEX conversations_background ON conversations (about) WHERE about <> 0;
CREATE INDEX conversations_closed ON conversations (chat_id, thread) WHERE closed_at > 0 AND about = 0;
CREATE UNIQUE INDEX conversations_current ON conversations (chat_id, thread) WHERE closed_at = 0;
CREATE INDEX entries_aliased ON entries (alias) WHERE alias <> 0;
CREATE INDEX entries_newest ON entries (shelf_id, updated_at);
CREATE INDEX entries_pending ON entries (shelf_id) WHERE pending;
CREATE INDEX entries_standing ON entries (shelf_id, updated_at) WHERE type IN ('preference', 'rule');
CREATE INDEX entries_written ON entries (author);
CREATE INDEX experiences_by ON experiences (requester);
CREATE INDEX experiences_in ON experiences (chat_id, agent, signature, object);
CREATE INDEX experiences_listed ON experiences (agent, state /* postgres: , id */);
CREATE INDEX jobs_chat ON jobs (chat_id);
CREATE INDEX jobs_creator ON jobs (creator, state);
CREATE INDEX jobs_due ON jobs (next_at) WHERE state = 'active';
CREATE INDEX links_circle ON links (circle);
CREATE UNIQUE INDEX manifest_items_by_id ON manifest_items (manifest_id, /* postgres: digest_of */(id));
CREATE INDEX manifest_items_by_state ON manifest_items (manifest_id, state, seq);
CREATE UNIQUE INDEX manifests_by_key ON manifests (conversation_id, /* postgres: digest_of */(key));
CREATE INDEX outbounds_kept ON outbounds (thread, id) WHERE kept AND (task_id = 0 OR reply_to = '' OR kind = 'file');
CREATE INDEX outbounds_of_task ON outbounds (task_id) WHERE thread <> '';
CREATE INDEX outbounds_prompts ON outbounds (pause_id) WHERE pause_id <> 0;
CREATE INDEX outbounds_shown ON outbounds (chat_id, thread, kind /* postgres: , id */) WHERE awaited;
CREATE INDEX outbounds_undelivered ON outbounds (state, id) WHERE state IN ('failed', 'parked');
CREATE INDEX outbounds_unsent ON outbounds (state, chat_id /* postgres: , id */) WHERE state <> 'sent';
CREATE INDEX pauses_awaited ON pauses (requester /* postgres: , id */) WHERE state = 'pending';
CREATE INDEX pauses_of ON pauses (task_id);
CREATE INDEX pauses_pending ON pauses (expires_at) WHERE state = 'pending';
CREATE INDEX refs_of ON refs (task_id);
CREATE INDEX shelves_held ON shelves (holder, agent);
CREATE INDEX tasks_children ON tasks (parent_id) WHERE parent_id <> 0 AND NOT collected;
CREATE INDEX tasks_family ON tasks (parent_id) WHERE parent_id <> 0;
CREATE UNIQUE INDEX tasks_history ON tasks (conversation_id, position) WHERE position > 0;
CREATE INDEX tasks_open ON tasks (state, conversation_id, (parent_id + lease) /* postgres: , id */) WHERE position = 0;
CREATE INDEX tasks_reporting ON tasks (id) WHERE position = 0 AND report IS NOT NULL;
CREATE INDEX tasks_unanswered ON tasks (conversation_id) WHERE position > 0 AND lease = 0;
CREATE INDEX texts_of ON texts (entry_id);
CREATE INDEX texts_sketches ON texts (shelf_id, block, sketch);
CREATE INDEX texts_unembedded ON texts (shelf_id) WHERE sketch IS NULL;
CREATE INDEX usage_totals_chat ON usage_totals (chat_id, day);
CREATE INDEX usage_totals_erased ON usage_totals (day) WHERE erased AND requester <> '';
CREATE INDEX usage_totals_person ON usage_totals (requester, day);
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (10, 9, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (11, 10, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (3, 2, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (4, 3, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (5, 4, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (6, 5, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (7, 6, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (8, 7, 1, '2027-01-02 09:55:27');
INSERT INTO goose_db_version VALUES (9, 8, 1, '2027-01-02 09:55:27');
INSERT INTO chats VALUES (1, 'telegram', '1', '', 1, 'telegram-1', 0, 0, 0, '', '');
INSERT INTO conversations VALUES (1, 1, '', 'main', '', 0, '', '/data/workspaces/main/telegram-1/notes', 0, 0, 0, 0, 0, 0, 0, 1798804800000, 0, 0, 0);
INSERT INTO citations VALUES (1, '1');
INSERT INTO recaps VALUES (1, 1, 1, '1');
INSERT INTO inbound_keys VALUES ('1', '1', 1);
INSERT INTO notes VALUES ('1', '1', '1');
INSERT INTO links VALUES ('1', '1');
INSERT INTO link_requests VALUES ('1', '1', '1', 1, '1', 1, 1);
INSERT INTO tasks VALUES (1, 1, 'telegram:1', '', '', '{"text":"你好","sent_at":"0001-01-01T00:00:00Z"}', 'completed', 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, NULL, 0, 0, 1, 1798804800000, 1798804800000, '');
INSERT INTO tasks VALUES (2, 1, 'telegram:1', '', '', '{"text":"It''s time","sent_at":"0001-01-01T00:00:00Z"}', 'waiting_approval', 1, 0, 0, 0, 1, 0, 0, 0, NULL, 0, NULL, 0, 0, 0, 1798804800000, 0, '');
INSERT INTO steps VALUES (1, 0, 'user', '你好', '{}', 1798804800000);
INSERT INTO steps VALUES (1, 1, 'assistant', 'Hello,
friend.', '{}', 1798804800000);
INSERT INTO steps VALUES (2, 0, 'assistant', '', '{"calls":[{"id":"c","name":"run_command","arguments":"{\"command\":\"date\"}"}]}', 1798804800000);
INSERT INTO refs VALUES (1, 1, 1, '1', 1, 1, 1, '1');
INSERT INTO pauses VALUES (1, 'rqax4h', 2, 1, 'telegram:1', 'approval', 'pending', '', NULL, 'date', 0, 0, 0, NULL, '', 1798804800000, 0, 0);
INSERT INTO outbounds VALUES (1, 1, '', 0, 0, 'file', '', NULL, '{"name":"a.txt","path":"/data/spool/A","size":0}', '', 0, 'pending', 0, '', 0, '', 1798804800000, 0, 0, '', 0);
INSERT INTO previews VALUES (1, 1, 1, '1');
INSERT INTO usages VALUES (1, 1, 1, 'telegram:1', '', 'm', '', '', 70, 7, 0, 0, 0, 1798804800000, 0, 0, 0, NULL);
INSERT INTO manifests VALUES (1, 1, '1', '1', '1', '1', '1', '1', '1', '1', NULL, 1, 1, 1, 1, 1, 1, 1, 1);
INSERT INTO manifest_items VALUES (1, 1, '1', '1', '1', '1', 1, '1', '1', '1');
INSERT INTO agents VALUES ('1', NULL, '1', '1', '1', NULL, 1, '1', '1', '1', '1', '1', '1', 1, NULL, 1, 1, 1);
INSERT INTO board_entries VALUES (1, 1, '1', '1', '1', 1, 1, 1, '1', '1', 1);
INSERT INTO shelves VALUES (1, 'main', 'person:telegram:1', 'memories', 1, 4, 1, '', 0);
INSERT INTO entries VALUES (1, 1, 'fact', 'The fern likes shade', NULL, NULL, 'telegram:1', 0, 0, 0, 1798804800000, 1798804800000);
INSERT INTO texts VALUES (1, 1, 1, 0, '', 'The fern likes shade', NULL, NULL);
INSERT INTO postings VALUES (1, 'fern', 0, X'01040120');
INSERT INTO postings VALUES (1, 'like', 0, X'01040120');
INSERT INTO postings VALUES (1, 'shade', 0, X'01040120');
INSERT INTO postings VALUES (1, 'the', 0, X'01040120');
INSERT INTO jobs VALUES (1, 1, '', 'telegram:1', '', NULL, 'plants', 0, 0, 3600000000000, '', '', 0, '', '', 0, '', 'active', 1798804800000, 0, 0, 0, 0, 0, 1798883727, 'Water them');
INSERT INTO firings VALUES (1, 1, 1798804800000, 0, 0, 0, 'succeeded', 0, 0, 0, '');
INSERT INTO routines VALUES ('1', 1);
INSERT INTO usage_totals VALUES ('2027-01-01', 'telegram:1', 1, '', 'm', '', 0, 0, 1, 0, 0, 70, 7, 0);
INSERT INTO trace_texts VALUES (1, '1', '1');
INSERT INTO erasing VALUES ('1', 1, 1);
INSERT INTO experiences VALUES (1, '1', 1, 1, '1', '1', '1', '1', NULL, NULL, 1, '1', '1', '1', 1, 1, 1, 1);
INSERT INTO tokens VALUES ('1', '1', '1', 1, 1, 1);
INSERT INTO receipts VALUES ('1', '1', '1', 1, 1, '1', 1);
INSERT INTO console_account VALUES (1, '1', '1');
INSERT INTO console_sessions VALUES ('1', 1);
INSERT INTO console_codes VALUES ('1', 1);
INSERT INTO console_projects VALUES (1, '1', '1');
INSERT INTO console_threads VALUES ('1', '1', 1, 1, 1, 1);
INSERT INTO deletions VALUES (1, '1', 1);
INSERT INTO people VALUES ('1', '1', '1', '1', 1);
INSERT INTO knocks VALUES ('1', '1', '1', 1, 1);
INSERT INTO pairing_codes VALUES ('1', 1);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('board_entries', 1);
INSERT INTO sqlite_sequence VALUES ('chats', 1);
INSERT INTO sqlite_sequence VALUES ('console_projects', 1);
INSERT INTO sqlite_sequence VALUES ('entries', 1);
INSERT INTO sqlite_sequence VALUES ('experiences', 1);
INSERT INTO sqlite_sequence VALUES ('goose_db_version', 11);
INSERT INTO sqlite_sequence VALUES ('jobs', 1);
INSERT INTO sqlite_sequence VALUES ('manifests', 1);
INSERT INTO sqlite_sequence VALUES ('shelves', 1);
INSERT INTO sqlite_sequence VALUES ('texts', 1);
