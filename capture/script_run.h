#pragma once

#include <functional>

#include "graph/ir/script.h"
#include "targets/torch/interpreter.h"

// One run of a script in the worker's Python; python/tensift/capture/runner.py is the other half.
namespace tensift {

// Puts the script into a new program folder. By these orders, every call of a compiled function is compared.
Json ordersFor(TorchInterpreter& python, const Script& script);

// Until the run is over, or `goesOnAfter` says no. Gives the CPU seconds that it took.
double followScript(TorchInterpreter& python, const Json& orders, const std::function<bool(Json event)>& goesOnAfter);

// The worker's half of runRepro in capture.h.
Json runAsItIs(TorchInterpreter& python, const Json& request);

}  // namespace tensift
