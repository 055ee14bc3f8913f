#pragma once

#include <functional>

#include "fuzz/generate/builder.h"

namespace tensift {

// Whether a value of this type is worth trying as the operator's primary operand. Any dense one can inspire a creation.
bool acceptsPrimary(const Operator& op, const TensorType& type);

// An input that can be the primary operand; nothing if it is to get a sparse tensor.
std::optional<Input> samplePrimary(Random& random, const SwarmConfig& swarm, const Operator& op);

// Eager decides what is valid, but some kernels trust their caller's shapes and read out of bounds.
bool fitsShapePatterns(const Node& node, const EagerSession& session);

// Proposes a call of `op` on `primary`, adding inputs to the builder as it needs them. A parameter for which `keep`
// says so stays as it is in `old`, present or absent.
Node sampleNode(ProgramBuilder& builder, const Operator& op, const std::string& primary,
                const std::vector<NamedArg>& old, const std::function<bool(size_t)>& keep);

}  // namespace tensift
