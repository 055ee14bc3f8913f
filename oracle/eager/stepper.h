#pragma once

#include "oracle/eager/aten.h"
#include "oracle/numerics/perturbation.h"
#include "oracle/numerics/variation.h"

namespace tensift {

inline bool holdsFloats(const at::Tensor& tensor) { return tensor.is_floating_point() || tensor.is_complex(); }

// Writes behind autograd's back, so that gradients flow as they would have.
template <typename Change>
void changeInPlace(const at::Tensor& tensor, const Change& change) {
  if (!tensor.has_storage() || overlapsItself(tensor)) return;
  Tensor host = toHost(tensor);
  change(host);
  overwrite(tensor, host);
}

// Calls one ATen operator after another in the manner of one variation.
class Stepper {
 public:
  Stepper(Variation variation, const Graph& graph);

  bool isCautious() const { return variation_.mode == Variation::Mode::Cautious; }
  at::Tensor makeStorage(const Tensor& storage) const;
  void admitInput(const at::Tensor& input);
  // `key` tells this step from all others of the run, and `owner` is the node of the program that it is or is part of.
  std::vector<at::Tensor> step(const Node& node, const TensorsByName& tensors, const std::string& key,
                               const Node& owner);
  // For a custom operator that writes to the first of these.
  void checkCustomWrite(const std::vector<at::Tensor>& arguments, const Node& owner) const;

 private:
  using Mode = Variation::Mode;

  // What one step has learnt before its operator ran.
  struct Step {
    const Node& owner;
    std::vector<at::Tensor> operands;
    unsigned traits;
    bool isPointwise;
    bool isUndefined = false;
    // The operands as they were, where the judge needs them.
    std::vector<Tensor> hostOperands{};
    // For each result, the cells that one formula overflows on and another may not.
    std::vector<std::vector<bool>> overflows{};
    // No other formula would turn these into one another.
    bool keepsNan = false;
    bool keepsInfinity = false;

    bool has(unsigned some) const { return (traits & some) != 0; }
    double placesOfScatter(int64_t terms) const;
  };

  bool looksForHazards() const { return variation_.mode == Mode::Cautious || variation_.mode == Mode::Baseline; }
  Step prepare(const Node& node, const BoundCall& call, const Node& owner) const;

  void disturbResult(const Step& step, const std::string& key, const at::Tensor& result);
  void treatResult(const Step& step, const std::string& key, size_t index, const at::Tensor& result);
  void invoke(BoundCall& call) const;
  void invokeDisturbed(BoundCall& call, const BoundCall& undisturbed) const;
  void invokeWidened(BoundCall& call, const BoundCall& undisturbed) const;
  void invokeOnContiguousDestination(BoundCall& call) const;
  void meetOverlappingWrite(const Node& owner) const;
  void lowerPrecision(const at::Tensor& tensor);
  void copyOperands(BoundCall& call, const Step& step, bool disturbs);
  void breakTies(BoundCall call, const Step& step, std::vector<at::Tensor>& results);
  void breakUnmovedTies(const at::Tensor& operand);
  void disturbGradient(const at::Tensor& tensor, std::optional<DType> precision = {}, double places = 1);
  void scramble(const Step& step, const std::string& key, const at::Tensor& result);
  void noteOverlap(const at::Tensor& result, const std::vector<at::Tensor>& operands);
  bool maySeeOtherBits(const at::Tensor& operand, const Step& step);
  bool isUnsafeToWrite(const at::Tensor& tensor) const;
  bool isLoweredByAutocast(BoundCall call) const;

  Variation variation_;
  std::optional<DType> autocast_;
  bool sharesRandomNumbers_;
  bool writes_;
  Perturbation perturbation_;
  Random random_;
  size_t zeroingsLeft_;
  // The tensors that overlap themselves, and all views taken from those.
  std::vector<at::Tensor> overlapping_;
  std::vector<at::Tensor> hiddenAliases_;
  // The results that were rounded and that a user may take unrounded, and whether an operator has read them.
  std::vector<std::pair<at::Tensor, bool>> rounded_;
  // The operands with a gradient so far, kept alive so that no address comes again.
  std::map<const c10::TensorImpl*, at::Tensor> used_;
};

}  // namespace tensift
