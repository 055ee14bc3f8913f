#pragma once

#include <functional>
#include <optional>

#include "fuzz/generate/swarm_config.h"
#include "oracle/eager/eager.h"

namespace tensift {

// Hears of each program just before eager tries it, in case eager dies of it.
using TrialHook = std::function<void(const Graph&)>;

struct Operand {
  std::string name;
  TensorType type;
};

// Whether eager can make that call of the program, and defines its results.
bool acceptsCall(const Graph& graph, size_t call);

// Builds a program by executing it: a node stays only if eager accepts it and defines its result. It throws EagerError,
// and is then of no further use, if an accepted node fails on being run again, as it can with other random numbers or
// in a storage that has grown, and if it is given a vast input.
class ProgramBuilder {
 public:
  using Results = std::optional<std::vector<std::string>>;
  enum class Form { Any, Functional, InPlace };

  // The program gets the options and modes of `settings`, and as many calls.
  ProgramBuilder(Random& random, SwarmConfig swarm, const Graph& settings, TrialHook onTrial, size_t maxNodes);

  Random& random() { return random_; }
  const SwarmConfig& swarm() const { return swarm_; }
  const TrialHook& onTrial() const { return onTrial_; }
  // The tensors so far.
  const std::vector<Operand>& operands() const { return operands_; }
  // Null for a number.
  const TensorType* findType(const std::string& name) const;
  const TensorType& typeOf(const std::string& name) const { return *findType(name); }
  Tensor valueOf(const std::string& name) const { return session_->valueOf(name); }
  size_t nodeCount() const { return graph_.nodes.size(); }
  bool isFull() const { return nodeCount() >= maxNodes_; }

  // Both give a name of their own. An input may come to share the storage of an earlier one.
  std::string addInput(Input input);
  std::string addFunction(Function function);
  // An operator with sampled arguments, applied to `primary`.
  Results grow(const Operator& op, const std::string& primary, Form form = Form::Any);
  // Any operator that suits `primary`.
  Results grow(const std::string& primary, Form form = Form::Any);
  // A node of another program, whose operands are of this one. Arguments that no longer fit are sampled again, and so
  // is the one at `resample`.
  Results adopt(Node node, std::optional<size_t> resample = {});

  // Returns `outputs` and every result that nothing uses. A backward pass stays only if eager can do it. The builder is
  // of no further use.
  Graph finish(std::vector<std::string> outputs);
  // In some programs a few, to return as well. Each then has a buffer and a loop of its own for a scheduler to fuse.
  std::vector<std::string> someResults();
  // A program on which eager failed an assertion of its own, if one was met.
  const std::optional<Graph>& eagerBug() const { return eagerBug_; }

 private:
  // `isNew` holds a node to a higher standard: it should compute something that tells compilers apart.
  // A node that stays is moved from.
  Results attempt(Node& node, bool isNew);
  Results attemptWithOut(Node node);
  bool runs(Node& node, bool isNew);
  bool isWorthKeeping(const Node& node, bool isNew);
  // Forgets the inputs that were made for a node which was not kept.
  void rollBack(size_t inputCount);
  // Runs the program so far in a new session.
  void restart();
  // `sessionOutputs` are the graph's outputs under the names that the session knows.
  bool acceptsBackward(const Graph& graph, const std::vector<std::string>& sessionOutputs);
  std::string freshName();

  Random& random_;
  SwarmConfig swarm_;
  TrialHook onTrial_;
  size_t maxNodes_;
  bool wantsBackward_;
  size_t wantedCalls_;
  Graph graph_;
  std::optional<EagerSession> session_;
  std::vector<Operand> operands_;
  std::optional<Graph> eagerBug_;
  int names_ = 0;
};

}  // namespace tensift
