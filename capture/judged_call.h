#pragma once

#include "graph/ir/graph.h"
#include "oracle/judge/unpromised.h"
#include "outcome/outcome.h"
#include "support/json.h"

// One call of a compiled function, as the Python watcher tells of it.
namespace tensift {

struct Judgement {
  Outcome outcome;
  // For a mismatch, the Python expression whose value differs, and whether that is no tensor.
  std::string observed{};
  bool isPythonValue = false;
  // Of the derivative that differs.
  int order = 1;
  // The largest difference that was put down to rounding, as a share of its tensor's largest element.
  double rounding = 0;
  // Why it is inconclusive, unless the judge has seen values that have no one right answer.
  bool isRandom = false;
  bool isUnjudged = false;
  // The values differ behind code that no graph holds, and shaken runs would tell whether rounding explains it.
  bool isUnmeasured = false;
  bool isFiniteInEager = true;
};

// Which of two outcomes of one script is told: the one with the higher number.
int gravityOf(const Outcome& outcome);

struct WatchedCall {
  // From the event that comes before the compiled side runs.
  WatchedCall(Json event, Unpromised unpromised);

  Judgement judgeAgainst(const Json& compiled) const;
  Judgement judgeAgainst(const Failure& failure) const;
  bool isBackward() const { return !event.at("cotangents").empty(); }

  Json event;
  Unpromised unpromised;
  // The operators that eager called, with the real values. Nothing if they could not be written down.
  std::optional<Graph> trace;
  // Why there is no trace, or what it leaves out.
  std::string gap;
};

}  // namespace tensift
