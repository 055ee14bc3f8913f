#include "tests/helpers.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "fuzz/generators/random.h"
#include "support/text.h"
#include "targets/runner.h"
#include "targets/torch/release.h"
#include "tests/eager_deaths.h"

namespace tensift {

Graph graphOf(const std::string& body) { return parseGraph("tensift-graph 1\n" + body); }

std::vector<double> numbersOf(const Tensor& tensor) {
  std::vector<double> numbers(tensor.cells.size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = tensor.number(i);
  return numbers;
}

fs::path sourcePath(const std::string& relative) { return fs::path(TENSIFT_SOURCE) / relative; }

Graph buildSafely(const std::function<Graph(const TrialHook&)>& build) {
  struct Unsafe : std::exception {};
  const auto refuseUnsafe = [&](const Graph& trial) {
    if (std::ranges::any_of(trial.nodes, killsEager)) throw Unsafe();
  };
  while (true) {
    try {
      return build(refuseUnsafe);
    } catch (const Unsafe&) {
      continue;
    }
  }
}

Graph sampleProgram(Random& random, size_t operators) {
  return buildSafely([&](const TrialHook& hook) { return generateProgram(random, operators, hook); });
}

TargetSpec torchSpec(const std::string& backend) {
  return {"torch", {}, pythonForRelease(bundledRelease()), bundledRelease(), {backend}, 300};
}

Outcome runOnBuiltin(const Graph& graph, const std::vector<std::string>& faults, std::string_view stopAfter) {
  static const ScratchFolder kScratch;
  static WorkerStatus status(kScratch.path());
  return builtinRunner({.faults = faults}, status)->run(graph, {std::string(stopAfter)});
}

Case finishedCase(const std::string& signature, Finding finding) {
  static int64_t count = 0;
  Case one{std::move(finding), bugId(signature), signature, Step::Done};
  one.foundAt = ++count;
  return one;
}

Finished InFolder::shell(const std::string& command) const {
  const std::string script = fmt::format(
      "cd {} && export PATH={}:\"$PATH\" PYTHONPATH={} PYTHONDONTWRITEBYTECODE=1 && {{ {}\n}} >.out 2>.err </dev/null",
      shellQuote(folder_.path().string()), shellQuote(ownExecutable().parent_path().string()),
      shellQuote(sourcePath("tests/data").string()), command);
  // NOLINTNEXTLINE(bugprone-command-processor): these tests are about what a user gets in a shell.
  const int status = std::system(("bash -c " + shellQuote(script)).c_str());
  return {WEXITSTATUS(status), readFile(path(".out")), readFile(path(".err"))};
}

void InFolder::writeGraph(const std::string& name, const std::string& body) const {
  writeFile(path(name), "tensift-graph 1\n" + body + "\n");
}

}  // namespace tensift
