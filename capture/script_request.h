#pragma once

#include "capture/capture.h"

// What the supervisor asks of capture/script_session.h.
namespace tensift {

Json scriptRequest(const SupervisedTarget& target, const Script& script, const RunOverrides& overrides,
                   GraphsWanted wanted, const ScriptLimits& limits);

Json answerTo(SupervisedTarget& target, Json request);

Capture captureOf(const Json& reply);

}  // namespace tensift
