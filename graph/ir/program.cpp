#include "graph/ir/program.h"

#include <algorithm>

#include "graph/ir/edit.h"
#include "graph/text/text.h"

namespace tensift {

const Graph& Program::graph() const {
  static const Graph kEmpty;
  return script() != nullptr ? kEmpty : std::get<Graph>(form_);
}

std::string Program::text() const { return script() != nullptr ? script()->source : printGraph(graph()); }

std::string Program::anonymousText() const {
  if (script() != nullptr) return text();
  Graph anonymous = graph();
  renumber(anonymous);
  forEachInput(anonymous, [](Input& input) { input.seed = 0; });
  return printGraph(anonymous);
}

size_t Program::length() const {
  return script() != nullptr ? std::ranges::count(script()->source, '\n') : graph().nodes.size();
}

std::vector<std::string> Program::operators() const {
  if (const Script* own = script()) return own->constructs.empty() ? own->operators : own->constructs;
  std::vector<std::string> names;
  std::ranges::transform(graph().nodes, std::back_inserter(names), &Node::op);
  return names;
}

}  // namespace tensift
