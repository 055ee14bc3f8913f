#include "fuzz/mutate/replay.h"

#include <algorithm>

#include "fuzz/generate/inputs.h"

namespace tensift {

std::string Replay::resolve(const std::string& name) {
  if (const auto known = standsFor_.find(name); known != standsFor_.end()) return known->second;
  if (const auto input = std::ranges::find(source_.inputs, name, &Input::name); input != source_.inputs.end()) {
    Input copy = *input;
    if (!copy.shares.empty()) copy.shares = resolve(copy.shares);
    return standsFor_[name] = builder.addInput(std::move(copy));
  }
  Random& random = builder.random();
  if (builder.operands().empty())
    builder.addInput(sampleInput(random, builder.swarm(), sampleType(random, builder.swarm())));
  return standsFor_[name] = random.pick(builder.operands()).name;
}

std::string Replay::resolveFunction(const std::string& name) {
  // No value has a space in its name.
  std::string& copy = standsFor_["function " + name];
  if (copy.empty()) copy = builder.addFunction(*source_.findFunction(name));
  return copy;
}

Node Replay::resolved(Node node) {
  forEachRef(node, [&](Ref& ref) { ref.name = resolve(ref.name); });
  const std::vector<std::string> callees = node.callees();
  if (node.isCustom()) node.op = std::string(kCustomPrefix) + resolveFunction(callees.front());
  for (size_t i = 0; node.op == kCond && i < callees.size(); ++i)
    node.args[1 + i].arg = {Symbol{resolveFunction(callees[i])}};
  return node;
}

std::vector<std::string> Replay::tensorsOf(const Node& node) const {
  std::vector<std::string> names = node.operands();
  for (const Input& input : source_.inputs) {
    if (input.isNumber) std::erase(names, input.name);
  }
  return names;
}

void Replay::settle(const Node& node, const ProgramBuilder::Results& results) {
  if (results) {
    for (size_t i = 0; i < node.results.size(); ++i) redirect(node.results[i], (*results)[i % results->size()]);
  } else if (const std::vector<std::string> operands = tensorsOf(node); !operands.empty()) {
    for (const std::string& name : node.results) redirect(name, resolve(operands.front()));
  }
}

}  // namespace tensift
