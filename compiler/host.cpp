#include "compiler/host.h"

namespace tensift::compiler {

std::vector<std::string> tensorOperands(const Node& node, const std::vector<Input>& inputs) {
  std::vector<std::string> names = node.operands();
  for (const Input& input : inputs) {
    if (input.isNumber) std::erase(names, input.name);
  }
  return names;
}

}  // namespace tensift::compiler
