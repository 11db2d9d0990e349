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
INSERT INTO transcripts VALUES ('["claude-code","/home/user/.claude/projects/p/s1.jsonl",null]', 'claude-code', '/home/user/.claude/projects', '/home/user/.claude/projects/p/s1.jsonl', '0.1.0/1 1687 1798902003773.2002 1798902003773.2002', 1798902003920, '{"threads":[{"subagent":false}],"notes":[],"lines":{"read":5,"ignored":0,"skipped":0},"turns":2,"first":1792497660000,"last":1792497720000,"projects":["/shop"],"identity":"56ca5d5fb5ae307f","checksums":[1312455351]}', '[["Count the plums"]]', NULL);
INSERT INTO transcripts VALUES ('["codex","/home/user/.codex/sessions/r.jsonl",null]', 'codex', '/home/user/.codex/sessions', '/home/user/.codex/sessions/r.jsonl', '0.1.0/1 2635 1798902003773.2002 1798902003773.2002', 1798902003920, '{"threads":[{"subagent":false,"continued":false,"unattended":false,"id":"s1"}],"notes":[{"kind":"limit","at":1792497720000,"minutes":300,"percent":40,"resetsAt":1792501200000}],"lines":{"read":13,"ignored":0,"skipped":0},"turns":2,"first":1792497660000,"last":1792497720000,"projects":[],"identity":"2cf17489f59ea42d","checksums":[3899072027]}', '[["Count the plums"]]', NULL);
INSERT INTO chunks VALUES ('["claude-code","/home/user/.claude/projects/p/s1.jsonl",null]', 0, CAST('[{"kind":"prompt","at":1792497600000,"title":"","bytes":15},[{"session":"s1","model":"claude-sonnet-4-5","project":"/shop"},"a",1792497660000,0,50,0,9000,0,5,null,[["c","jars","count","ok",4,2,1792497660000,null,{"opaque":false}]],{}],[null,"b",1792497720000,70,20,9000,0,0,5,null,[],{}]]' AS BLOB));
INSERT INTO chunks VALUES ('["codex","/home/user/.codex/sessions/r.jsonl",null]', 0, X'658ec18ec22014457fc5dcf533a18d1d52767e076181160d2302025d98867f376d479d71deddbd9b77de91132ed60f1088295c630141178886f7edaee75f6c1e42b1c519088070b81793219aae929c904dce367808e406846b188c83c039966d874a787216d086d19c8e81feec971dbd23258e207ceb94413886d1cf5ae102da51fb71ea47e768422e3a1533ec7fa9af3d42d4b7d1409cb4cba62a45134ed69f4d8ac9fa02819754552417dcd39ab78b75cf38a37ef5e46ff7b525cea87dd53ffeff9f7c30aa520f');
PRAGMA user_version = 2;
