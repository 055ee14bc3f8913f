#pragma once

#include <algorithm>
#include <sstream>
#include "graph/ir/graph.h"
#include "support/files.h"

namespace tensift {

// For tests and benchmarks that run eager in their own process. Each line of the file is the start of an operator's
// name, and perhaps a keyword that it needs to die. Campaigns learn this as they go.
inline bool killsEager(const Node& node) {
  static const auto kCalls = [] {
    std::vector<std::pair<std::string, std::string>> calls;
    std::istringstream lines(readFile(fs::path(TENSIFT_SOURCE) / "tests/data/eager_deaths.txt"));
    for (std::string line; std::getline(lines, line);) {
      auto& [op, keyword] = calls.emplace_back();
      std::istringstream(line) >> op >> keyword;
    }
    return calls;
  }();
  return std::ranges::any_of(kCalls, [&](const auto& call) {
    return node.op.starts_with(call.first) && (call.second.empty() || node.keyword(call.second) != nullptr);
  });
}

}  // namespace tensift
