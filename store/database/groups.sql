-- Times are Unix milliseconds on this computer's clock.

-- Each agent has its own copy of a group, so it never sees what it could not read itself.
CREATE TABLE groups (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  agent   TEXT NOT NULL,
  host    TEXT NOT NULL,
  name    TEXT NOT NULL, -- the group's id on its relay
  synced  INTEGER NOT NULL DEFAULT 0, -- everything sent before this is stored
  rotated INTEGER NOT NULL DEFAULT 0, -- nothing up to this goes into a prompt
  UNIQUE (host, name, agent)
);

CREATE TABLE messages (
  seq         INTEGER PRIMARY KEY AUTOINCREMENT,
  grp         INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
  id          TEXT NOT NULL,
  author      TEXT NOT NULL,
  by_agent    INTEGER NOT NULL,
  role        TEXT NOT NULL,
  at          INTEGER NOT NULL,
  thread      TEXT NOT NULL,
  parent      TEXT NOT NULL,
  content     TEXT NOT NULL,
  attachments TEXT NOT NULL,
  UNIQUE (grp, id)
);
CREATE INDEX messages_by_group ON messages (grp);
CREATE INDEX messages_by_thread ON messages (grp, thread);
CREATE INDEX messages_by_age ON messages (grp, at);

-- The group is indexed as a word, so that a search reads only its part of the index.
CREATE VIRTUAL TABLE message_words USING fts5 (content, grp, content = messages, content_rowid = seq, tokenize = 'unicode61 remove_diacritics 2');
INSERT INTO message_words (message_words, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER message_added AFTER INSERT ON messages WHEN new.role = 'talk' BEGIN
  INSERT INTO message_words (rowid, content, grp) VALUES (new.seq, new.content, new.grp);
END;
CREATE TRIGGER message_erased AFTER UPDATE OF role ON messages WHEN old.role = 'talk' BEGIN
  INSERT INTO message_words (message_words, rowid, content, grp) VALUES ('delete', old.seq, old.content, old.grp);
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.role = 'talk' BEGIN
  INSERT INTO message_words (message_words, rowid, content, grp) VALUES ('delete', old.seq, old.content, old.grp);
END;

-- Public notes of the people whom an agent follows.
CREATE TABLE notes (
  seq     INTEGER PRIMARY KEY,
  agent   TEXT NOT NULL,
  author  TEXT NOT NULL,
  id      TEXT NOT NULL,
  at      INTEGER NOT NULL,
  content TEXT NOT NULL,
  UNIQUE (agent, author, id)
);
CREATE INDEX notes_by_age ON notes (agent, at);
CREATE VIRTUAL TABLE note_words USING fts5 (content, agent, content = notes, content_rowid = seq, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
  INSERT INTO note_words (rowid, content, agent) VALUES (new.seq, new.content, new.agent);
END;
CREATE TRIGGER note_removed AFTER DELETE ON notes BEGIN
  INSERT INTO note_words (note_words, rowid, content, agent) VALUES ('delete', old.seq, old.content, old.agent);
END;

CREATE TABLE questions (
  seq      INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  grp      INTEGER NOT NULL,
  state    TEXT NOT NULL,
  reason   TEXT NOT NULL,
  asked    INTEGER NOT NULL,
  dated    INTEGER NOT NULL, -- by the asker's clock
  unasked  INTEGER NOT NULL, -- the agent joins in by itself
  drafted  INTEGER NOT NULL DEFAULT 0, -- it has a suggestion for its answer
  attempts INTEGER NOT NULL DEFAULT 0,
  reacted  INTEGER NOT NULL DEFAULT 0,
  took     INTEGER NOT NULL DEFAULT 0,
  input    INTEGER NOT NULL DEFAULT 0,
  output   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX questions_by_group ON questions (grp);
CREATE INDEX questions_waiting ON questions (grp) WHERE state = 'waiting';

CREATE TABLE suggestions (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  grp     INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
  kind    TEXT NOT NULL,
  target  INTEGER REFERENCES messages ON DELETE CASCADE, -- the message that it is about
  state   TEXT NOT NULL,
  text    TEXT NOT NULL,
  made    INTEGER NOT NULL,
  edited  INTEGER NOT NULL DEFAULT 0,
  due     INTEGER NOT NULL DEFAULT 0, -- the owner's decision is not in the group yet
  parts   INTEGER NOT NULL DEFAULT 0, -- how many posts have been signed for that
  setback TEXT NOT NULL DEFAULT '' -- why it came back to the owner
);
CREATE INDEX suggestions_by_group ON suggestions (grp);
CREATE INDEX suggestions_by_target ON suggestions (target);
CREATE INDEX suggestions_unfinished ON suggestions (grp) WHERE state IN ('pending', 'drafting') OR due;

CREATE TABLE remarks (
  id         INTEGER PRIMARY KEY,
  suggestion INTEGER NOT NULL REFERENCES suggestions ON DELETE CASCADE,
  by_owner   INTEGER NOT NULL,
  at         INTEGER NOT NULL,
  text       TEXT NOT NULL
);
CREATE INDEX remarks_by_suggestion ON remarks (suggestion);

-- However a question moves on, its open draft goes with it.
CREATE TRIGGER draft_follows AFTER UPDATE OF state ON questions WHEN old.drafted BEGIN
  UPDATE suggestions SET state = CASE new.state
    WHEN 'in-review' THEN 'pending' WHEN 'waiting' THEN 'drafting' WHEN 'declined' THEN 'declined' ELSE 'withdrawn' END
  WHERE target = new.seq AND kind = 'answer' AND state IN ('pending', 'drafting');
END;
-- A suggestion may quote its message, so it is erased with it.
CREATE TRIGGER suggestion_erased AFTER UPDATE OF role ON messages WHEN new.role = 'deleted' BEGIN
  DELETE FROM remarks WHERE suggestion IN (SELECT id FROM suggestions WHERE target = new.seq);
  UPDATE suggestions SET text = '', state = iif(state IN ('pending', 'drafting'), 'withdrawn', state) WHERE target = new.seq;
END;

-- A signed post stays here until the relay has it. It is for either a question or a suggestion.
CREATE TABLE outbox (
  seq        INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  question   INTEGER REFERENCES questions ON DELETE CASCADE,
  suggestion INTEGER REFERENCES suggestions ON DELETE CASCADE,
  event      TEXT NOT NULL
);
CREATE INDEX outbox_by_question ON outbox (question) WHERE question IS NOT NULL;
CREATE INDEX outbox_by_suggestion ON outbox (suggestion) WHERE suggestion IS NOT NULL;

-- A deletion may arrive before its message. The author is empty for a moderator's.
CREATE TABLE deletions (
  grp    INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
  id     TEXT NOT NULL,
  author TEXT NOT NULL,
  at     INTEGER NOT NULL,
  PRIMARY KEY (grp, id, author)
) WITHOUT ROWID;

CREATE TABLE people (
  grp      INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
  key      TEXT NOT NULL,
  name     TEXT NOT NULL,
  alias    TEXT NOT NULL,
  is_agent INTEGER NOT NULL,
  PRIMARY KEY (grp, key)
) WITHOUT ROWID;

-- Budgets are kept apart from messages: deleting a question does not give its turn back.
CREATE TABLE turns (
  id    INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  asker TEXT NOT NULL,
  at    INTEGER NOT NULL
);
CREATE INDEX turns_by_asker ON turns (agent, asker, at);

CREATE TABLE days (
  agent   TEXT NOT NULL,
  day     TEXT NOT NULL, -- the local date
  turns   INTEGER NOT NULL,
  answers INTEGER NOT NULL,
  input   INTEGER NOT NULL,
  output  INTEGER NOT NULL,
  PRIMARY KEY (agent, day)
) WITHOUT ROWID;

-- When someone last got a notice that is given once a day.
CREATE TABLE told (
  agent  TEXT NOT NULL,
  person TEXT NOT NULL,
  reason TEXT NOT NULL,
  at     INTEGER NOT NULL,
  PRIMARY KEY (agent, person, reason)
) WITHOUT ROWID;

-- Digests of signatures that were found valid. It has at most one row, and may be lost.
CREATE TABLE verified (
  id      INTEGER PRIMARY KEY,
  digests BLOB NOT NULL
);
