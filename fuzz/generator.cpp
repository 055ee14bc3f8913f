#include "fuzz/generator.h"

#include "fuzz/inputs.h"

namespace tensift {

void growSomewhere(ProgramBuilder& builder) {
  Random& random = builder.random();
  const std::vector<Operand>& operands = builder.operands();
  if (operands.empty() || random.chance(0.04)) builder.addInput(sampleInput(random, sampleType(random)));
  const std::string lead = (random.chance(0.75) ? operands.back() : random.pick(operands)).name;
  builder.grow(lead);
}

Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial) {
  ProgramBuilder builder(random, onTrial, operators);
  while (builder.nodeCount() < operators) growSomewhere(builder);
  return builder.finish({});
}

}  // namespace tensift
