-- The owner's private chats and tasks. No query of a group turn reads these tables.

CREATE TABLE chats (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  agent   TEXT NOT NULL,
  title   TEXT NOT NULL,
  updated INTEGER NOT NULL,
  listed  INTEGER NOT NULL -- a task's chat is not
);
CREATE INDEX chats_by_age ON chats (agent, listed, updated);

-- One message of the owner's, with its answer.
CREATE TABLE exchanges (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  chat     INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
  at       INTEGER NOT NULL,
  as_class INTEGER NOT NULL,
  step     INTEGER NOT NULL, -- of the chat's task, from 1
  state    TEXT NOT NULL,
  problem  TEXT NOT NULL DEFAULT '',
  model    TEXT NOT NULL DEFAULT '',
  input    INTEGER NOT NULL DEFAULT 0,
  output   INTEGER NOT NULL DEFAULT 0,
  took     INTEGER NOT NULL DEFAULT 0,
  prompt   TEXT NOT NULL,
  answer   TEXT NOT NULL DEFAULT '',
  activity TEXT NOT NULL DEFAULT '' -- JSON
);
CREATE INDEX exchanges_by_chat ON exchanges (chat);
CREATE INDEX exchanges_under_way ON exchanges (id) WHERE state = 'answering';

-- An exchange is indexed once, when it ends.
CREATE VIRTUAL TABLE exchange_words USING fts5 (prompt, answer, content = exchanges, content_rowid = id, tokenize = 'unicode61 remove_diacritics 2');
INSERT INTO exchange_words (exchange_words, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER exchange_ended AFTER UPDATE OF state ON exchanges WHEN old.state = 'answering' AND new.state != 'answering' BEGIN
  INSERT INTO exchange_words (rowid, prompt, answer) VALUES (new.id, new.prompt, new.answer);
END;
CREATE TRIGGER exchange_removed AFTER DELETE ON exchanges WHEN old.state != 'answering' BEGIN
  INSERT INTO exchange_words (exchange_words, rowid, prompt, answer) VALUES ('delete', old.id, old.prompt, old.answer);
END;

CREATE TABLE exchange_files (
  id         INTEGER PRIMARY KEY,
  exchange   INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
  name       TEXT NOT NULL,
  kind       TEXT NOT NULL,
  media_type TEXT NOT NULL,
  data       BLOB NOT NULL
);
CREATE INDEX files_by_exchange ON exchange_files (exchange);

-- What the provider or adapter sent, for the latest exchanges only.
CREATE TABLE exchange_events (
  exchange INTEGER PRIMARY KEY REFERENCES exchanges ON DELETE CASCADE,
  lines    TEXT NOT NULL
);

-- The MCP servers' definitions may hold tokens, so they are kept with the keys.
CREATE TABLE tool_setups (
  agent       TEXT PRIMARY KEY,
  level       TEXT NOT NULL,
  folder      TEXT NOT NULL,
  has_servers INTEGER NOT NULL
) WITHOUT ROWID;

-- A task's progress and usage are those of its chat's exchanges, so they cannot disagree after a crash.
CREATE TABLE tasks (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  chat      INTEGER NOT NULL UNIQUE REFERENCES chats ON DELETE CASCADE,
  goal      TEXT NOT NULL,
  level     TEXT NOT NULL,
  folder    TEXT NOT NULL,
  turns     INTEGER NOT NULL,
  tokens    INTEGER NOT NULL,
  time      INTEGER NOT NULL,
  state     TEXT NOT NULL,
  last_step INTEGER NOT NULL, -- where the current run ends; 0 only plans
  steps     TEXT NOT NULL -- one in each line
);

CREATE TABLE task_log (
  id     INTEGER PRIMARY KEY,
  task   INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  at     INTEGER NOT NULL,
  kind   TEXT NOT NULL,
  number INTEGER NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX log_by_task ON task_log (task);
