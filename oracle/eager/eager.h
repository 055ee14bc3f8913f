#pragma once

#include <memory>
#include <stdexcept>

#include "oracle/numerics/variation.h"

// Eager execution on LibTorch. Only workers may call this: it can crash or hang like any other code under test.
namespace tensift {

struct EagerError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs one call of a program, one node at a time.
class EagerSession {
 public:
  // Takes its modes and functions from the graph, which has to outlive it.
  explicit EagerSession(const Graph& graph, Variation variation = {}, size_t call = 0);
  ~EagerSession();

  void addInputs(const std::vector<Input>& inputs);
  // As a contiguous tensor with memory of its own.
  void setValue(const std::string& name, const Tensor& value);
  // Throws EagerError. A name may be assigned again.
  void run(const Node& node);
  // The same for a node that is yet to learn how many results it has.
  void runAndName(Node& node, const std::function<std::string()>& freshName);
  // Differentiates the sum of these values. Throws EagerError.
  void backward(const std::vector<std::string>& outputs);
  // After that, if the variation asks for it: the graph's outputs for their uneven cotangents, in place of the former.
  void backwardUnevenly();

  TensorType typeOf(const std::string& name) const;
  Tensor valueOf(const std::string& name) const;
  bool hasTensor(const std::string& name) const;
  bool shareStorage(const std::string& a, const std::string& b) const;
  // Zeros where no gradient arrived.
  Tensor gradientOf(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

RunResult runEager(const Graph& graph, Variation variation = {});

// A plain run that stops after each node.
using AfterNode = std::function<void(const EagerSession& session, size_t call, const Node& node)>;
RunResult watchEager(const Graph& graph, const AfterNode& afterNode);

Trace traceEager(const Graph& graph);

// Whether ATen has that form of the operator, and Python offers it.
bool hasInPlaceForm(std::string_view op);
bool hasOutForm(std::string_view op);

// Throws GraphError at the first operator that ATen does not have.
void checkOperatorsExist(const Graph& graph);

std::string libTorchVersion();
// Such as "AVX2".
std::string libTorchVectorIsa();

}  // namespace tensift
