#pragma once

#include <string>

#include "emit/python.h"

// The pieces that python.cpp makes a module of.
namespace tensift {

// Spells a graph's values and nodes.
class PythonText {
 public:
  explicit PythonText(const Graph& graph) : graph_(graph) {}

  // A name that neither Python, the emitted code nor the graph has a use for.
  std::string unusedName(std::string name) const;
  std::string variable(const std::string& name) const;
  std::string variables(const std::vector<std::string>& names) const;
  std::string inputVariables() const;
  std::string functionName(const std::string& name) const { return unusedName(name + "_body"); }

  std::string value(const Arg& arg) const;
  std::string argument(const NamedArg& named) const;
  // Indented, as in a function.
  std::string statements(const std::vector<Node>& nodes) const;

 private:
  std::string statement(const Node& node) const;

  const Graph& graph_;
};

std::string torchDType(DType dtype);

// The function that makes the inputs of one call. What is too large to spell goes into `dataFiles`.
std::string emitInputFunction(const Graph& graph, size_t call, const std::string& device, const PythonStyle& style,
                              std::map<std::string, std::string>& dataFiles);

}  // namespace tensift
