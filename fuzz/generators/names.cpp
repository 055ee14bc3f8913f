#include "fuzz/generators/names.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include "support/error.h"
#include "support/text.h"

namespace tensift {

std::span<const GeneratorInfo> generators() {
  static constexpr std::array kGenerators{
#define GENERATOR(id, ...) GeneratorInfo{.name = #id, __VA_ARGS__},
#include "fuzz/generators/generators.def"
#undef GENERATOR
      GeneratorInfo{.name = "training", .weightInProcess = 0, .weightInBatches = 12, .writesScripts = true},
      GeneratorInfo{.name = "state", .weightInProcess = 0, .weightInBatches = 8, .writesScripts = true},
      GeneratorInfo{.name = "transforms", .weightInProcess = 0, .weightInBatches = 10, .writesScripts = true},
      GeneratorInfo{.name = "model", .weightInProcess = 0, .weightInBatches = 0, .needsModel = true},
  };
  return kGenerators;
}

std::string generatorName(size_t number) {
  return std::string(number < seedsNumber() ? generators()[number].name : "seeds");
}

std::vector<std::string> generatorNames() {
  std::vector<std::string> names;
  for (const GeneratorInfo& generator : generators()) names.emplace_back(generator.name);
  return names;
}

size_t generatorNumber(const std::string& name) {
  const auto found = std::ranges::find(generators(), name, &GeneratorInfo::name);
  if (found != generators().end()) return found - generators().begin();
  throw InputError(
      fmt::format("'{}' is none of {}{}", name, fmt::join(generatorNames(), ", "), suggestion(name, generatorNames())));
}

void checkGeneratorNames(const std::vector<std::string>& names) { std::ranges::for_each(names, generatorNumber); }

}  // namespace tensift
