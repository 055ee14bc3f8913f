PRAGMA application_id = 1414743636;
PRAGMA user_version = 3;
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
, details TEXT NOT NULL DEFAULT '{}', found_at INTEGER NOT NULL DEFAULT 0, credits TEXT NOT NULL DEFAULT '{}', mark TEXT NOT NULL DEFAULT '{}', retests TEXT NOT NULL DEFAULT '[]');
INSERT INTO "bugs" VALUES('builtin mismatch (value) at roll','35e15167','{"backend":"inductor","device":"cpu","faults":["roll-direction"],"name":"builtin","python":"","release":"","sandboxed":false,"timeout":10.0}','{"libtorch":"2.14.1","vector_isa":"AVX512"}','{"blame":{"pass":"decompose","rewrite":"roll"},"eager_rejects":false,"message":"output ''b'': 3 of 3 elements differ; at [1] eager has 0.411, compiled 1.236, float64 0.41100001335144043","mismatch":{"atol":0.0,"eager_at_fault":false,"error":0.8249999284744263,"evidence":[4601075537945821184,4608245268050083840,4601075537945821184],"excerpt":{"compiled":["0.411","1.236","1.03"],"eager":["1.03","0.411","1.236"],"shape":[3],"start":0,"wrong":[0,1,2]},"faint":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input x f32[3] seed=1
b = roll(x, [-1])
return b
',1,1.0,1,88,'2027-01-03T01:40:50Z','2027-01-03T02:17:23Z','{"bisection":{"ablation":[{"fails_alike":true,"name":"as in the repro","verdict":"mismatch"},{"fails_alike":false,"name":"--without decompose","verdict":"unsupported"},{"fails_alike":true,"name":"--without functionalize","verdict":"mismatch"},{"fails_alike":true,"name":"--without fold","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify","verdict":"mismatch"},{"fails_alike":true,"name":"--without cse","verdict":"mismatch"},{"fails_alike":true,"name":"--without combine","verdict":"mismatch"},{"fails_alike":true,"name":"--without dce","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify-indices","verdict":"mismatch"},{"fails_alike":true,"name":"--without reorder-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without merge-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse-siblings","verdict":"mismatch"},{"fails_alike":true,"name":"--without reuse-buffers","verdict":"mismatch"},{"fails_alike":true,"name":"--without guards","verdict":"mismatch"},{"fails_alike":true,"name":"--without jit","verdict":"mismatch"},{"fails_alike":true,"name":"--without llvm","verdict":"mismatch"}],"bystanders":[],"culprit":"roll","releases":[],"stage":"decompose","workaround":""},"collect_env":"","other_programs":["tensift-graph 1\ninput x i64[4] seed=1\ny = roll(x, [-1])\nreturn y\n"],"repro":"","repro_allows_rejection":false,"repro_draws_inputs":false,"repro_is_flat":false}',1798940450405111,'{}','{}','[]');
CREATE TABLE campaigns (
  id     TEXT PRIMARY KEY,
  record TEXT NOT NULL  -- JSON
);
CREATE TABLE identity (origin TEXT NOT NULL);
INSERT INTO "identity" VALUES('one');
CREATE TABLE pending (
  row     INTEGER PRIMARY KEY AUTOINCREMENT,
  target  TEXT NOT NULL,  -- the options that choose it
  outcome TEXT NOT NULL,  -- JSON
  graph   TEXT NOT NULL
);
INSERT INTO "pending" VALUES(2,'--target builtin --fault roll-direction','{"blame":{"pass":"decompose","rewrite":"roll"},"eager_rejects":false,"message":"output ''b'': 3 of 3 elements differ; at [1] eager has 0.411, compiled 1.236, float64 0.41100001335144043","mismatch":{"atol":0.0,"eager_at_fault":false,"error":0.8249999284744263,"evidence":[4601075537945821184,4608245268050083840,4601075537945821184],"excerpt":{"compiled":["0.411","1.236","1.03"],"eager":["1.03","0.411","1.236"],"shape":[3],"start":0,"wrong":[0,1,2]},"faint":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input x f32[2,3]
b = roll(x, [-1], [1])
c = roll(b, [-2], [0])
return c
');
INSERT INTO "pending" VALUES(3,'--target torch --python ''/my env/it''\''''s'' --backend acme:backend (sandboxed)','{"eager_rejects":false,"message":"differs","mismatch":{"atol":0.0,"eager_at_fault":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input x f32[3] seed=1
b = roll(x, [-1])
return b
');
CREATE UNIQUE INDEX bugs_by_id ON bugs (id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('pending',3);
COMMIT;
