#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/ir/graph.h"
#include "support/random.h"

namespace tensift {

// The elements of a program's intermediate results that have no one right value: those that PyTorch leaves undefined,
// and those that rounding carries across a jump or a pole. Results are known by a key that is the same in every run.
class UnspecifiedElements {
 public:
  // From the baseline run. `undefined` is empty, or has a flag for each cell.
  void record(const std::string& key, const Node& node, unsigned traits, std::vector<Tensor> operands, Tensor value,
              const std::vector<bool>& undefined);
  // What the node does to memory is undefined, so nothing that the program computes can be relied on.
  void recordOverlappingWrite(const Node& node) { overlappingWrite_ = &node; }
  // From a perturbed run.
  void compare(const std::string& key, const Tensor& value);
  void markUndefined(const std::string& key, const std::vector<bool>& undefined);
  // For a perturbed run: what has cancelled down to its noise may as well be exactly zero, which sampling would miss.
  // Says whether the baseline had something else there.
  bool zeroWhatCancels(const std::string& key, Tensor& value) const;

  // From the float64 run, which shows residues that no change of last bits moves.
  void noteWhatCancels(const std::string& key, const Tensor& wide);
  // For the correctly rounded run.
  void takeFloat64(const std::string& key, Tensor& value) const;
  // For the float64 run, in which a random operator would draw other numbers.
  void repeatBaseline(const std::string& key, Tensor& value) const;

  // From a scrambled run, for an operator that jumps: no few trials can show what it makes of an operand that is open.
  void spread(const std::string& key, const std::vector<Tensor>& operands, bool isPointwise);

  const Node* overlappingWrite() const { return overlappingWrite_; }
  bool givesHalves(const Node& node) const;
  bool isUnspecified(const Node& node) const;
  bool isUnspecified(const std::string& key) const;
  bool hasUndefined(const std::string& key) const;
  // The first rounds push all open elements the same way, which sampling would never do.
  void scramble(const std::string& key, Tensor& value, uint64_t round, Random& random) const;

 private:
  enum class State : uint8_t { Firm, Unstable, Undefined };
  struct Entry {
    const Node* node;
    unsigned traits;
    std::vector<Tensor> operands;
    Tensor baseline;
    std::vector<State> states;
    // The extremes of an unstable cell.
    std::vector<Cell> lowest;
    std::vector<Cell> highest;
    // Empty, or a flag for each cell.
    std::vector<bool> cancels{};
    // Empty, or what the float64 run gave.
    std::vector<Cell> wide{};

    bool isUnspecified() const;
  };

  std::map<std::string, Entry> entries_;
  const Node* overlappingWrite_ = nullptr;
};

}  // namespace tensift
