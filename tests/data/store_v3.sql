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
INSERT INTO "bugs" VALUES('builtin wrong code from functionalize: reuse-view','3d9ab546','{"backend":"inductor","device":"cpu","faults":["stale-view"],"name":"builtin","python":"","release":"","sandboxed":false,"timeout":10.0}','{"libtorch":"2.14.1","vector_isa":"AVX512"}','{"blame":{"pass":"functionalize","rewrite":"reuse-view"},"eager_rejects":false,"message":"output ''v5'': 1 of 1 elements differ; at [0] eager has 0.0, compiled -0.731, float64 0.0","mismatch":{"atol":0.0,"eager_at_fault":false,"evidence":[0,-4618612554598449152,0],"excerpt":{"compiled":["-0.731"],"eager":["0.0"],"shape":[1],"start":0,"wrong":[0]},"faint":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input x0 f32[1] seed=609
input x1 f32[] seed=286
v0 = unsqueeze(x0, 0)
v3 = ravel(v0)
v5 = logical_xor_(v3, x1)
return v5
',3,1.0,1,1,'2026-12-27T12:59:38Z','2026-12-27T12:59:38Z','{"bisection":{"ablation":[{"fails_alike":true,"name":"as in the repro","verdict":"mismatch"},{"fails_alike":true,"name":"--without decompose","verdict":"mismatch"},{"fails_alike":false,"name":"--without functionalize","verdict":"unsupported"},{"fails_alike":true,"name":"--without fold","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify","verdict":"mismatch"},{"fails_alike":true,"name":"--without cse","verdict":"mismatch"},{"fails_alike":true,"name":"--without dce","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify-indices","verdict":"mismatch"},{"fails_alike":true,"name":"--without reorder-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without merge-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse-siblings","verdict":"mismatch"},{"fails_alike":true,"name":"--without reuse-buffers","verdict":"mismatch"},{"fails_alike":true,"name":"--without guards","verdict":"mismatch"},{"fails_alike":true,"name":"--without jit","verdict":"mismatch"},{"fails_alike":true,"name":"--without llvm","verdict":"mismatch"}],"culprit":"reuse-view","releases":[],"stage":"functionalize","workaround":""},"collect_env":"","repro":"","repro_allows_rejection":false,"repro_draws_inputs":false,"repro_is_flat":false}',1798376378709935,'{}','{"at":1798376380127018,"reference":"https://example.org/1","status":"reported"}','[]');
INSERT INTO "bugs" VALUES('builtin mismatch (value) at roll','35e15167','{"backend":"inductor","device":"cpu","faults":["roll-direction"],"name":"builtin","python":"","release":"","sandboxed":false,"timeout":10.0}','{"libtorch":"2.14.1","vector_isa":"AVX512"}','{"blame":{"pass":"decompose","rewrite":"roll"},"eager_rejects":false,"message":"output ''v1'': 3 of 3 elements differ; at [0] eager has -2.275, compiled 0.221, float64 -2.2750000953674316","mismatch":{"atol":0.0,"eager_at_fault":false,"evidence":[-4611066773263876096,4597130384461791232,-4611066773263876096],"excerpt":{"compiled":["0.221","-0.399","-2.275"],"eager":["-2.275","0.221","-0.399"],"shape":[3],"start":0,"wrong":[0,1,2]},"faint":false,"kind":"value","rtol":0.0,"slot":{"call":0,"index":0,"role":"output"}},"verdict":"mismatch"}','tensift-graph 1
input v0 f32[3] seed=387
v1 = roll(v0, [-1])
return v1
',1,1.0,1,1,'2026-12-27T12:59:39Z','2026-12-27T12:59:39Z','{"bisection":{"ablation":[{"fails_alike":true,"name":"as in the repro","verdict":"mismatch"},{"fails_alike":false,"name":"--without decompose","verdict":"unsupported"},{"fails_alike":true,"name":"--without functionalize","verdict":"mismatch"},{"fails_alike":true,"name":"--without fold","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify","verdict":"mismatch"},{"fails_alike":true,"name":"--without cse","verdict":"mismatch"},{"fails_alike":true,"name":"--without dce","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse","verdict":"mismatch"},{"fails_alike":true,"name":"--without simplify-indices","verdict":"mismatch"},{"fails_alike":true,"name":"--without reorder-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without merge-loops","verdict":"mismatch"},{"fails_alike":true,"name":"--without fuse-siblings","verdict":"mismatch"},{"fails_alike":true,"name":"--without reuse-buffers","verdict":"mismatch"},{"fails_alike":true,"name":"--without guards","verdict":"mismatch"},{"fails_alike":true,"name":"--without jit","verdict":"mismatch"},{"fails_alike":true,"name":"--without llvm","verdict":"mismatch"}],"culprit":"roll","releases":[],"stage":"decompose","workaround":""},"collect_env":"","repro":"","repro_allows_rejection":false,"repro_draws_inputs":false,"repro_is_flat":false}',1798376379899697,'{}','{}','[{"at":1798376380896010,"release":"2.14.1","status":"still-there"}]');
CREATE TABLE campaigns (
  id     TEXT PRIMARY KEY,
  record TEXT NOT NULL  -- JSON
);
INSERT INTO "campaigns" VALUES('2de7d54fe657156e-1798376380968320','{"id":"2de7d54fe657156e-1798376380968320","operators":["_foreach_sign","_sparse_mm","_unique2","_unsafe_index","abs","add","addcmul","addmv","alias","all","any","as_strided_scatter","atanh","bilinear","broadcast_tensors","chunk","clamp","copysign","cosh","cross_entropy_loss","cumprod","detach","diag_embed","div","exp","float_power","floor_divide","gather","glu","hardswish","heaviside","index_add","index_fill","isnan","isneginf","l1_loss","layer_norm","logaddexp","logaddexp2","masked_select","matmul","min","mvlgamma","nan_to_num","narrow","new_full","permute","pow","reciprocal","repeat_interleave","reshape","roll","scaled_dot_product_attention","sinh","slice","sort","special_spherical_bessel_j0","split","split_with_sizes","squeeze","std_mean","sub","sum","tensor_split","to","to_dense","to_sparse","unfold","unsqueeze","var_mean","view","zeros"],"options":" --target builtin --jobs 1 --runs 20","origin":"2de7d54fe657156e","samples":[{"bugs":2,"coverage":{},"disk":0,"executions":{},"memory":0,"seconds":0.0},{"bugs":2,"coverage":{"builtin":2825},"disk":114688,"executions":{"builtin":20},"memory":0,"seconds":0.912244411}],"seed":1,"started":1798376380.96832,"targets":{"builtin":{"programs":{"crash":0,"inconclusive":0,"invalid":0,"mismatch":0,"ok":10,"timeout":0,"unsupported":10},"screened":0,"seconds":{"fuzzing":0.10596755199999998,"starting":0.7060142819999999},"unrepeatable":0}}}');
CREATE TABLE identity (origin TEXT NOT NULL);
INSERT INTO "identity" VALUES('2de7d54fe657156e');
CREATE TABLE pending (
  row     INTEGER PRIMARY KEY AUTOINCREMENT,
  target  TEXT NOT NULL,  -- the options that choose it
  outcome TEXT NOT NULL,  -- JSON
  graph   TEXT NOT NULL
);
CREATE UNIQUE INDEX bugs_by_id ON bugs (id);
DELETE FROM "sqlite_sequence";
COMMIT;
