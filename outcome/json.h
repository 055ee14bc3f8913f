#pragma once

#include "outcome/outcome.h"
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
void to_json(Json& json, const Trace& trace);
void from_json(const Json& json, Trace& trace);
void from_json(const Json& json, RunResult& result);

}  // namespace tensift
