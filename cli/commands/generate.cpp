#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "fuzz/generators/names.h"
#include "fuzz/generators/sample_orders.h"
#include "fuzz/schedule/recorded_patterns.h"
#include "support/interrupt.h"
#include "support/random.h"
#include "support/text.h"

namespace tensift {
namespace {

TargetSpec pyTorchOf(Options options) {
  options.target = pythonTarget();
  return chooseTargets(options, false).front();
}

}  // namespace

int generateCommand(const Options& options) {
  const GeneratorFilter filter = chooseFilter(options);
  const std::vector<std::string> names =
      options.generators.empty() ? std::vector{SampleOrders().generator} : options.generators;
  catchInterruptSignals();
  SupervisedTarget worker{TargetSpec{}};
  Random seeds(chooseSeed(options));
  const size_t digits = std::to_string(options.count).size();
  std::map<std::string, std::vector<Json>> patterns;
  std::optional<SupervisedTarget> python;
  Document json = Document::array();
  for (uint64_t i = 1; i <= options.count; ++i) {
    SampleOrders orders{seeds.bits(), options.size, names[(i - 1) % names.size()], filter};
    const GeneratorInfo& info = generators()[generatorNumber(orders.generator)];
    if (!info.recordedBy.empty()) {
      if (!patterns.contains(orders.generator))
        patterns[orders.generator] = recordedPatterns(info, pyTorchOf(options), orders.seed);
      orders.patterns = patterns[orders.generator];
      if (orders.patterns.empty())
        throw InputError(fmt::format("the generator {} finds nothing to read beside this PyTorch", info.name));
    }
    if (info.needsModel) throw InputError(fmt::format("the generator {} is for fuzz --from", info.name));
    if (info.writesScripts && !python) python.emplace(pyTorchOf(options));
    const std::string text =
        info.writesScripts
            ? python->callPython("generate.campaign.sample", {{"generator", orders.generator}, {"seed", orders.seed}})
                  .get<std::string>()
            : worker.generate(orders);
    if (!options.out.empty()) {
      const fs::path path =
          fs::absolute(options.out) / fmt::format("{:0{}}.{}", i, digits, info.writesScripts ? "py" : "graph");
      writeFile(path, text);
      json.push_back({{info.writesScripts ? "script" : "graph", path.lexically_normal()}});
    } else if (options.json) {
      json.push_back({{"text", text}});
    } else {
      fmt::print("{}{}", i > 1 ? "\n" : "", text);
    }
  }
  if (options.json) {
    printJson(json);
  } else if (!options.out.empty()) {
    fmt::print("Wrote {} to {}.\n", countOf(options.count, "program"), options.out);
  }
  return kDone;
}

}  // namespace tensift
