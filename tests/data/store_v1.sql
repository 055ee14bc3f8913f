PRAGMA application_id = 1414743636;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE bugs (
  signature   TEXT PRIMARY KEY,
  id          TEXT NOT NULL,
  target      TEXT NOT NULL,  -- JSON
  environment TEXT NOT NULL,  -- JSON
  outcome     TEXT NOT NULL,  -- JSON
  graph       TEXT NOT NULL,
  ops_before  INTEGER NOT NULL,
  repeat_rate REAL NOT NULL,
  reduced     INTEGER NOT NULL,
  hits        INTEGER NOT NULL DEFAULT 0,
  first_seen  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  last_seen   TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
INSERT INTO "bugs" VALUES('builtin crash SIGSEGV in tensift::compiler::interpret: the process died','5f4a8af6','{"backend":"inductor","device":"cpu","faults":["all"],"name":"builtin","python":"","release":"","timeout":10.0}','{"libtorch":"2.14.1"}','{"eager_rejects":false,"failure":{"declined":false,"frame":"tensift::compiler::interpret","message":"the process died","process_died":true,"stage":"interpret","trace":"","type":"SIGSEGV"},"message":"SIGSEGV: the process died (in tensift::compiler::interpret)","verdict":"crash"}','tensift-graph 1
input x0 f32[] seed=282
v0 = hardsigmoid(x0)
v1 = div(v0, 0)
return v1, v0
',3,1.0,1,104,'2026-12-25T06:30:24Z','2026-12-25T06:30:57Z');
INSERT INTO "bugs" VALUES('builtin mismatch (value) at roll','35e15167','{"backend":"inductor","device":"cpu","faults":["all"],"name":"builtin","python":"","release":"","timeout":10.0}','{"libtorch":"2.14.1"}','{"eager_rejects":false,"message":"output ''v4'': 3 of 3 elements differ; at [2] eager has 1.33, compiled -2.105, float64 1.3300000429153442","mismatch":{"atol":0.0,"eager_at_fault":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input v3 f32[3] seed=598
v4 = roll(v3, [-1])
return v4
',11,1.0,1,16,'2026-12-25T06:30:26Z','2026-12-25T06:30:48Z');
INSERT INTO "bugs" VALUES('builtin crash AssertionError in compiler/fuse.cpp:revisits: expected that an index that moves has a loop variable','5c87f877','{"backend":"inductor","device":"cpu","faults":["all"],"name":"builtin","python":"","release":"","timeout":10.0}','{"libtorch":"2.14.1"}','{"eager_rejects":false,"failure":{"declined":false,"frame":"compiler/fuse.cpp:revisits","message":"expected that an index that moves has a loop variable","process_died":false,"stage":"fuse","trace":"","type":"AssertionError"},"message":"AssertionError: expected that an index that moves has a loop variable (in compiler/fuse.cpp:revisits)","verdict":"crash"}','tensift-graph 1
input x0 f32[2,1] seed=227
v0 = hardsigmoid(x0)
v1 = roll(v0, [0])
return v1
',2,1.0,1,163,'2026-12-25T06:30:26Z','2026-12-25T06:30:57Z');
CREATE TABLE pending (
  row     INTEGER PRIMARY KEY AUTOINCREMENT,
  target  TEXT NOT NULL,  -- the options that choose it
  outcome TEXT NOT NULL,  -- JSON
  graph   TEXT NOT NULL
);
CREATE UNIQUE INDEX bugs_by_id ON bugs (id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('pending',23);
COMMIT;
