#pragma once

#include "fuzz/generators/generator.h"

namespace tensift {

// For generators of long programs from a short list of operators.

struct OperatorGroup {
  // With spaces between them. One that stands twice is picked twice as often.
  std::string_view names;
  double weight;
  ProgramBuilder::Form form = ProgramBuilder::Form::Functional;
};

// An ordinary one, with a few sizes from one of the lists and one of the dtypes.
SwarmConfig sequenceSwarm(const Generation& generation, std::span<const Shape> sizes,
                          std::initializer_list<DType> dtypes);

// Applies the operator to that value, which goes second if the operator starts with a mask.
ProgramBuilder::Results growFrom(ProgramBuilder& builder, const Operator& op, const std::string& value,
                                 ProgramBuilder::Form form = ProgramBuilder::Form::Functional);

// Starts from inputs of one shape, and adds operators until the builder is full or none fits. Each mostly continues
// from a recent value. Every program weighs the groups in a way of its own.
void growSequence(ProgramBuilder& builder, std::span<const OperatorGroup> groups);

}  // namespace tensift
