#pragma once

#include "graph/ir/graph.h"
#include "graph/ir/script.h"

namespace tensift {

// What triage works on: a graph, or a script where no graph keeps the failure.
class Program {
 public:
  Program() = default;
  Program(Graph graph) : form_(std::move(graph)) {}
  Program(Script script) : form_(std::move(script)) {}

  // That of a script is empty.
  const Graph& graph() const;
  // Null for a graph.
  const Script* script() const { return std::get_if<Script>(&form_); }

  bool isPrivate() const { return script() != nullptr && script()->isPrivate; }
  std::string text() const;
  // Equal for two graphs that differ only in names and seeds.
  std::string anonymousText() const;
  // In operators or lines.
  size_t length() const;
  // Any graph is simpler than a script.
  std::pair<bool, size_t> size() const { return {script() != nullptr, length()}; }
  // For a generated script, its constructs.
  std::vector<std::string> operators() const;

 private:
  std::variant<Graph, Script> form_;
};

}  // namespace tensift
