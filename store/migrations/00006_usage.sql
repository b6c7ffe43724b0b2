-- +goose Up

-- Calls are added up as they are recorded, so that the totals outlive them and a query reads few rows.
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
CREATE INDEX usage_totals_person ON usage_totals (requester, day);
CREATE INDEX usage_totals_chat ON usage_totals (chat_id, day);
CREATE INDEX usage_totals_erased ON usage_totals (day) WHERE erased AND requester <> '';

-- The system prompts, tool definitions and recaps that calls have sent.
CREATE TABLE trace_texts (
    hash    INTEGER PRIMARY KEY,
    used_on TEXT    NOT NULL,
    body    TEXT    NOT NULL
);

-- The chats that an erasure has yet to finish with. The person has visited them, or else their prompts may have held the person's memories.
CREATE TABLE erasing (
    person  TEXT    NOT NULL,
    chat_id INTEGER NOT NULL,
    visited BOOLEAN NOT NULL
);

ALTER TABLE tasks ADD COLUMN failure TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_family ON tasks (parent_id) WHERE parent_id <> 0;
CREATE INDEX pauses_of ON pauses (task_id);
-- Without this, deleting a task would look through all references.
CREATE INDEX refs_of ON refs (task_id);
ALTER TABLE board_entries ADD COLUMN task_id INTEGER NOT NULL DEFAULT 0;
