#pragma once

#include "graph/graph.h"
#include "outcome/outcome.h"
#include "support/json.h"

// One call of a compiled function, as the Python watcher tells of it.
namespace tensift {

struct WatchedCall {
  // From the event that comes before the compiled side runs.
  explicit WatchedCall(Json event);

  Outcome judgeAgainst(const Json& compiled) const;
  Outcome judgeAgainst(const Failure& failure) const;
  bool isBackward() const { return !event.at("cotangents").empty(); }

  Json event;
  // The operators that eager called, with the real values. Nothing if they could not be written down.
  std::optional<Graph> trace;
};

}  // namespace tensift
