#pragma once

#include "fuzz/generators/generator.h"

namespace tensift {

// For generators of long programs from a short list of operators.

// The steps of a transformer block, of a loss, and of the windows and shifts of vision models. Each one more makes a
// pass of `chains` a ninth longer.
inline constexpr std::string_view kEveryday =
    "add sub mul div where relu gelu silu sigmoid tanh exp sum mean amax softmax layer_norm mm "
    "permute transpose reshape slice cat constant_pad_nd roll flip unfold";

struct OperatorGroup {
  // With spaces between them. One that stands twice is picked twice as often.
  std::string_view names;
  double weight;
  ProgramBuilder::Form form = ProgramBuilder::Form::Functional;
  // For a call that no row of the catalogue describes.
  ProgramBuilder::Results (*grow)(ProgramBuilder&, const Operator&, const std::string& value) = nullptr;
};

// For `SwarmConfig::families`, from names as a group has them.
std::vector<std::span<const Operator>> rowsNamed(std::string_view names);

// An ordinary one, with a few sizes from one of the lists and one of the dtypes.
SwarmConfig sequenceSwarm(const Generation& generation, std::span<const Shape> sizes,
                          std::initializer_list<DType> dtypes);

// For changes to this program that keep it ordinary. Its operators are the everyday ones and the program's own.
SwarmConfig swarmAround(const Graph& graph, const Generation& generation);

// Applies the operator to that value, which goes second if the operator starts with a mask.
ProgramBuilder::Results growFrom(ProgramBuilder& builder, const Operator& op, const std::string& value,
                                 ProgramBuilder::Form form = ProgramBuilder::Form::Functional);

// Both give the first result, or an empty name if eager rejects the call. The second passes an empty name on.
std::string addNode(ProgramBuilder& builder, const std::string& op, const std::vector<Arg>& args);
std::string addStep(ProgramBuilder& builder, const std::string& op, const std::string& value,
                    std::vector<Arg> more = {});

// Starts from inputs of one shape, unless the builder has some, and adds operators until the builder is full or none
// fits. Each mostly continues from a recent value. Every program weighs the groups in a way of its own.
void growSequence(ProgramBuilder& builder, std::span<const OperatorGroup> groups);

// Of most. A write is made for its effect, and a compiler may reuse only what is not returned.
void dropResultsOfWrites(Graph& graph, Random& random);

}  // namespace tensift
