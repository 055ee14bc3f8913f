#pragma once

#include "graph/ir/program.h"
#include "graph/ir/source_map.h"
#include "outcome/bisection.h"
#include "outcome/outcome.h"
#include "outcome/run_overrides.h"
#include "support/json.h"

// The form in which results travel between workers and rest in the store. Stored names may never change, and a new
// field needs a default.
namespace tensift {

void to_json(Json& json, const Tensor& tensor);
void from_json(const Json& json, Tensor& tensor);
void to_json(Json& json, const Failure& failure);
void from_json(const Json& json, Failure& failure);
void to_json(Json& json, const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);
void to_json(Json& json, const Variant& variant);
void from_json(const Json& json, Variant& variant);
void to_json(Json& json, const Bisection& bisection);
void from_json(const Json& json, Bisection& bisection);
void to_json(Json& json, const RunOverrides& overrides);
void from_json(const Json& json, RunOverrides& overrides);
void to_json(Json& json, const SourcePlace& place);
void from_json(const Json& json, SourcePlace& place);
void to_json(Json& json, const Script& script);
void from_json(const Json& json, Script& script);
void to_json(Json& json, const Program& program);
void from_json(const Json& json, Program& program);
void to_json(Json& json, const Trace& trace);
void from_json(const Json& json, Trace& trace);
void from_json(const Json& json, RunResult& result);

}  // namespace tensift
