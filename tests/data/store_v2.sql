PRAGMA application_id = 1414743636;
PRAGMA user_version = 2;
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
, details TEXT NOT NULL DEFAULT '{}');
INSERT INTO "bugs" VALUES('torch mismatch (value) at a script','dc31adb2','{"backend": "inductor", "device": "cpu", "faults": [], "name": "torch", "python": "python", "release": "2.14.1", "sandboxed": true, "timeout": 300.0}','{"python":"3.13.16","torch":"2.14.1","vector_isa":"avx512 avx512_vnni"}','{"eager_rejects": false, "message": "result: eager has 1, compiled 2", "mismatch": {"atol": 0.0, "eager_at_fault": false, "faint": false, "kind": "value", "rtol": 0.0, "slot": {"call": 0, "index": 0, "role": "output"}}, "verdict": "mismatch"}','',10,1.0,1,1,'2026-12-25T16:49:56Z','2026-12-25T16:49:56Z','{"bisection": {"ablation": [{"fails_alike": true, "name": "as in the repro", "verdict": "mismatch"}, {"fails_alike": true, "name": "dynamic=False", "verdict": "mismatch"}, {"fails_alike": true, "name": "dynamic=True", "verdict": "mismatch"}, {"fails_alike": true, "name": "mode=\"reduce-overhead\"", "verdict": "mismatch"}, {"fails_alike": true, "name": "mode=\"max-autotune\"", "verdict": "mismatch"}, {"fails_alike": true, "name": "backend=\"aot_eager_decomp_partition\"", "verdict": "mismatch"}, {"fails_alike": true, "name": "backend=\"aot_eager\"", "verdict": "mismatch"}, {"fails_alike": true, "name": "backend=\"eager\"", "verdict": "mismatch"}], "culprit": "", "releases": [], "stage": "dynamo", "workaround": "disable=True"}, "collect_env": "PyTorch version: 2.14.1", "operators": [], "repro": "import copy\nimport torch\n\n\ndef check_against_eager(compiled, *args):\n    with torch.compiler.set_stance(\"force_eager\"):\n        expected = compiled(*copy.deepcopy(args))\n    actual = compiled(*args)\n    torch.testing.assert_close(actual, expected, equal_nan=True)\n\n\ndef f():\n    return 2 if torch.compiler.is_compiling() else 1\n\n\ncheck_against_eager(torch.compile(f))\n", "repro_allows_rejection": false, "repro_draws_inputs": false, "repro_fails": true, "repro_is_flat": false, "script": {"arguments": [], "directory": "", "origin": "", "source": "import torch\n\n\ndef f():\n    return 2 if torch.compiler.is_compiling() else 1\n\n\ntorch.compile(f)()\n"}}');
INSERT INTO "bugs" VALUES('torch crash AssertionError in torch/_functorch/_aot_autograd/functional_utils.py:assert_functional_graph: n=*, n.args[]=*, placeholders=*, graph=*','343a6894','{"backend": "inductor", "device": "cpu", "faults": [], "name": "torch", "python": "python", "release": "2.9.1", "sandboxed": true, "timeout": 300.0}','{"python":"3.13.16","torch":"2.9.1","vector_isa":"avx512"}','{"eager_rejects": false, "failure": {"declined": false, "frame": "torch/_functorch/_aot_autograd/functional_utils.py:assert_functional_graph", "message": "n=copy_, n.args[0]=permute, placeholders={arg1_1, arg0_1}, graph=graph():\n    %arg0_1 : [num_users=1] = placeholder[target=arg0_1]\n    %arg1_1 : [num_users=1] = placeholder[target=arg1_1]\n    %scalar_tensor : [num_users=1] = call_function[target=torch.ops.aten.scalar_tensor.default](args = (0.0,), kwargs = {dtype: torch.float32, layout: torch.strided, device: cpu, pin_memory: False})\n    %expand : [num_users=1] = call_function[target=torch.ops.aten.expand.default](args = (%scalar_tensor, [1]), kwargs = {})\n    %unsqueeze : [num_users=1] = call_function[target=torch.ops.aten.unsqueeze.default](args = (%arg1_1, 0), kwargs = {})\n    %index_put : [num_users=1] = call_function[target=torch.ops.aten.index_put.default](args = (%arg0_1, [%unsqueeze], %expand), kwargs = {})\n    %empty : [num_users=1] = call_function[target=torch.ops.aten.empty.memory_format](args = ([1],), kwargs = {dtype: torch.float32, layout: torch.strided, device: cpu, pin_memory: False})\n    %permute : [num_users=1] = call_function[target=torch.ops.aten.permute.default](args = (%empty, [0]), kwargs = {})\n    %copy_ : [num_users=1] = call_function[target=torch.ops.aten.copy_.default](args = (%permute, %index_put), kwargs = {})\n    return (copy_,)", "process_died": false, "stage": "aot_autograd", "trace": "", "type": "AssertionError"}, "message": "AssertionError: n=copy_, n.args[0]=permute, placeholders={arg1_1, arg0_1}, graph=graph(): (in torch/_functorch/_aot_autograd/functional_utils.py:assert_functional_graph)", "verdict": "crash"}','tensift-graph 1
input x0 i64[] values=[0]
input x1 f32[1] seed=395 strides=[196]
v0 = index_fill(x1, 0, x0, 0.0)
return v0
',72,1.0,1,1,'2026-12-25T16:26:49Z','2026-12-25T16:26:49Z','{"bisection": {"ablation": [{"fails_alike": true, "name": "as in the repro", "verdict": "crash"}, {"fails_alike": true, "name": "dynamic=False", "verdict": "crash"}, {"fails_alike": true, "name": "dynamic=True", "verdict": "crash"}, {"fails_alike": true, "name": "mode=\"reduce-overhead\"", "verdict": "crash"}, {"fails_alike": true, "name": "mode=\"max-autotune\"", "verdict": "crash"}, {"fails_alike": true, "name": "backend=\"aot_eager_decomp_partition\"", "verdict": "crash"}, {"fails_alike": false, "name": "backend=\"aot_eager\"", "verdict": "ok"}, {"fails_alike": false, "name": "backend=\"eager\"", "verdict": "ok"}], "culprit": "index_fill", "releases": [], "stage": "decomposition", "workaround": "backend=\"aot_eager\""}, "collect_env": "PyTorch version: 2.9.1", "repro": "", "repro_draws_inputs": true, "repro_fails": true, "repro_is_flat": true}');
CREATE TABLE pending (
  row     INTEGER PRIMARY KEY AUTOINCREMENT,
  target  TEXT NOT NULL,  -- the options that choose it
  outcome TEXT NOT NULL,  -- JSON
  graph   TEXT NOT NULL
);
CREATE UNIQUE INDEX bugs_by_id ON bugs (id);
DELETE FROM "sqlite_sequence";
COMMIT;
