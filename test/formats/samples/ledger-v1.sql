CREATE TABLE transcripts (
    id TEXT PRIMARY KEY, host TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL,
    stamp TEXT, read_at INTEGER NOT NULL, summary TEXT NOT NULL, labels TEXT, bookmark TEXT
  );
CREATE TABLE chunks (transcript TEXT NOT NULL, thread INTEGER NOT NULL, events BLOB NOT NULL);
CREATE INDEX chunks_of_transcript ON chunks (transcript);
CREATE TABLE sums (
    key TEXT PRIMARY KEY, batch TEXT NOT NULL, transcripts TEXT NOT NULL, checksum INTEGER NOT NULL, state BLOB NOT NULL
  );
CREATE INDEX sums_of_batch ON sums (batch);
INSERT INTO transcripts VALUES ('["claude-code","/home/user/.claude/projects/p/s1.jsonl",null]', 'claude-code', '/home/user/.claude/projects', '/home/user/.claude/projects/p/s1.jsonl', '0.1.0/1 1687 1798902003773.2002 1798902003773.2002', 1798902003920, '{"threads":[{"subagent":false}],"notes":[],"lines":{"read":5,"ignored":0,"skipped":0},"turns":2,"first":1792497660000,"last":1792497720000,"projects":["/shop"],"identity":"56ca5d5fb5ae307f"}', '[["Count the plums"]]', NULL);
INSERT INTO transcripts VALUES ('["codex","/home/user/.codex/sessions/r.jsonl",null]', 'codex', '/home/user/.codex/sessions', '/home/user/.codex/sessions/r.jsonl', '0.1.0/1 2635 1798902003773.2002 1798902003773.2002', 1798902003920, '{"threads":[{"subagent":false,"continued":false,"unattended":false,"id":"s1"}],"notes":[{"kind":"limit","at":1792497720000,"minutes":300,"percent":40,"resetsAt":1792501200000}],"lines":{"read":13,"ignored":0,"skipped":0},"turns":2,"first":1792497660000,"last":1792497720000,"projects":[],"identity":"2cf17489f59ea42d"}', '[["Count the plums"]]', NULL);
INSERT INTO chunks VALUES ('["claude-code","/home/user/.claude/projects/p/s1.jsonl",null]', 0, X'add1bd4ec3301007f077f9cf5791442d516e83476061a83ab8c9a1a649ed609f1155d57747760bb491d8f0e4b3e5fbf8797dc2d0db0e8cc9bbc3a42018059775532d9bfab1488ba0bd8e020608dba34a0097ab33fd3cd5e82d08831cc130b3143907214808bdb360841294aaeda555301ec2ce4d201c5c272318ed6862278be0ac155d2c172b10d40d6203f884de4e51c105c145cddb5541684dbb9317315dbec9d1abef55c04deefff7a4dc818b737a318e01bc3ea14fc3b7481dfa0ff160ec8d0fb9a8cbfdb868138b8bdaba43527003085e421cf5f9a2b1a44b63d7b02288eda47bba91bc32b8c9bc4701bf9931c8794350f9fccef227e9f69eb4ae2ebff2bfa4f58d69756f3a479c29cf4de7536dbe00');
INSERT INTO chunks VALUES ('["codex","/home/user/.codex/sessions/r.jsonl",null]', 0, X'9591c14ec3300c865f65facf464aa795aab9c12370e130ed505a6f0bed9292b88869eabba3a4db342a045a728993fcb67f7feb135a631b68f4de1d7a01a112e8ac2897abb278547111c448c7d000e1ed281ca0b37ca4ab54066f4168f9088d8b3469178ae2ced52c6f7a24040ec1380b8d908170700d77d0d8f5f2908320ae651ba04f30b61f045a11dc20e9982b425dd57b7ee1aa492f297af5467816667b68351284bfe4796a3f89bb2e40af4f30d17e8dd88eff640f8df7ca8754dfc5766a37d838183748ed0e710eae05c17318ba4bc2154d3d9ef32f09412a2fdc3cdd4cf3ec9a6df3ebbdebab8f81a1b7551778dc10646f6c6bec2ef9d91abb63df7b63051ad7b9fe83a15846828b52158acac852513183317db91f46714363f99346aa34e1b91fc8dfc6674ec6cd37');
PRAGMA user_version = 1;
