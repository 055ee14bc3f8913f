#include "fuzz/generate/grow.h"

#include "fuzz/generate/function_calls.h"
#include "fuzz/generate/roles.h"

namespace tensift {
namespace {

constexpr int kOperatorsBeforeNewInput = 4;

}  // namespace

ProgramBuilder::Results growOnNewInput(ProgramBuilder& builder, const Operator& op) {
  Random& random = builder.random();
  if (const std::optional<Input> primary = samplePrimary(random, builder.swarm(), op))
    return builder.grow(op, builder.addInput(*primary));
  const ProgramBuilder::Results sparse =
      growOnNewInput(builder, *findOperator(random.oneOf({"to_sparse", "to_sparse_csr"})));
  return sparse ? builder.grow(op, sparse->front()) : std::nullopt;
}

void growSomewhere(ProgramBuilder& builder) {
  Random& random = builder.random();
  const SwarmConfig& swarm = builder.swarm();
  const std::vector<Operand>& operands = builder.operands();
  if (!operands.empty()) {
    const Operand primary = random.chance(swarm.chaining) ? operands.back() : random.pick(operands);
    if (random.chance(swarm.functionCalls) && growFunctionCall(builder, primary.name)) return;
    if (primary.type.sparse && builder.grow(primary.name)) return;
    for (int tries = 0; tries < kOperatorsBeforeNewInput; ++tries) {
      if (builder.grow(swarm.pickOperator(random), primary.name)) return;
    }
    // Few operators take these, and a cast makes all the others available.
    if (isStorageOnly(primary.type.dtype) && builder.grow(*findOperator("to"), primary.name)) return;
    if (random.chance(0.6) && builder.grow(primary.name)) return;
  }
  // Some swarms have nothing but operators that take no plain input.
  const auto all = catalogue();
  const Operator& op = random.chance(0.1) ? random.pick(all) : swarm.pickOperator(random);
  if (const std::optional<Input> primary = samplePrimary(random, swarm, op))
    builder.grow(op, builder.addInput(*primary));
}

}  // namespace tensift
