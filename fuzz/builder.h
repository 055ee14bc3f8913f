#pragma once

#include <functional>
#include <optional>

#include "graph/catalogue.h"
#include "oracle/eager.h"
#include "support/random.h"

namespace tensift {

// Hears of each program just before eager tries its last node, in case eager dies of it.
using TrialHook = std::function<void(const Graph&)>;

struct Operand {
  std::string name;
  TensorType type;
};

// Builds a program by executing it: a node stays only if eager accepts it, so every result is valid.
class ProgramBuilder {
 public:
  using Results = std::optional<std::vector<std::string>>;

  ProgramBuilder(Random& random, TrialHook onTrial, size_t maxNodes);

  Random& random() { return random_; }
  const std::vector<Operand>& operands() const { return operands_; }
  const TensorType& typeOf(const std::string& name) const;
  size_t nodeCount() const { return graph_.nodes.size(); }

  // Gives it a name of its own.
  std::string addInput(Input input);
  // An operator with sampled arguments, applied to `lead`.
  Results grow(const Operator& op, const std::string& lead);
  // Any operator that suits `lead`.
  Results grow(const std::string& lead);
  // A node of another program, whose operands are of this one. Arguments that no longer fit are sampled again, and so
  // is the one at `resample`.
  Results adopt(const Node& node, std::optional<size_t> resample = {});

  // Returns `outputs` and every result that nothing uses.
  Graph finish(std::vector<std::string> outputs);

 private:
  // `isNew` holds a node to a higher standard: it should compute something that tells compilers apart.
  Results attempt(Node node, size_t resultCount, bool isNew);
  bool isWorthKeeping(const Node& node, bool isNew);
  // Forgets the inputs that were made for a node which was not kept.
  void rollBack(size_t inputCount);
  std::string freshName();

  Random& random_;
  TrialHook onTrial_;
  size_t maxNodes_;
  EagerSession session_;
  Graph graph_;
  std::vector<Operand> operands_;
  int names_ = 0;
};

}  // namespace tensift
