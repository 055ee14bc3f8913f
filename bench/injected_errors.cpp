// Puts one error into the results of generated programs, and counts how often the judge calls it a mismatch. Eager's
// own results stand for those of a correct compiler. It takes --runs, --size, --seed, and --out for the misses.

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "cli/options.h"
#include "fuzz/generators/random.h"
#include "graph/ir/memory.h"
#include "graph/text/text.h"
#include "oracle/judge/judge.h"
#include "support/files.h"

namespace tensift {
namespace {

const Command kCommand{"injected_errors", "", "", "", {"runs", "size", "seed", "out"}, nullptr};

// Any cell that passes the test, each with the same chance.
template <typename Test>
std::optional<size_t> pickCell(const Tensor& tensor, Random& random, const Test& test) {
  std::vector<size_t> cells;
  for (size_t i = 0; i < tensor.cells.size(); ++i) {
    if (test(tensor.number(i))) cells.push_back(i);
  }
  return cells.empty() ? std::nullopt : std::optional(random.pick(cells));
}

// Each says whether the result has a place for its error.

bool scaleOne(const Graph& /*graph*/, Observation& result, Random& random) {
  const auto changes = [](double value) { return std::isfinite(value) && roundTo(DType::F32, value * 1.001) != value; };
  const auto cell = result.tensor.type.dtype == DType::F32 ? pickCell(result.tensor, random, changes) : std::nullopt;
  if (cell) result.tensor.cells[*cell] = realCell(roundTo(DType::F32, result.tensor.number(*cell) * 1.001));
  return cell.has_value();
}

bool biasHalves(const Graph& /*graph*/, Observation& result, Random& /*random*/) {
  Tensor& tensor = result.tensor;
  if (!isHalf(tensor.type.dtype)) return false;
  const std::vector<Cell> before = tensor.cells;
  for (Cell& cell : tensor.cells) {
    if (std::isfinite(asReal(cell))) cell = realCell(roundTo(tensor.type.dtype, asReal(cell) * 1.05));
  }
  return tensor.cells != before;
}

bool swapTwo(const Graph& /*graph*/, Observation& result, Random& random) {
  Tensor& tensor = result.tensor;
  if (tensor.cells.empty()) return false;
  const size_t first = random.below(tensor.cells.size());
  const double one = tensor.number(first);
  const auto second = pickCell(tensor, random, [&](double other) { return !isSameNumber(one, other); });
  if (second) std::swap(tensor.cells[first], tensor.cells[*second]);
  return second.has_value();
}

bool dropNan(const Graph& /*graph*/, Observation& result, Random& random) {
  const auto cell = pickCell(result.tensor, random, [](double value) { return std::isnan(value); });
  if (cell) result.tensor.cells[*cell] = realCell(0);
  return cell.has_value();
}

bool changeDType(const Graph& /*graph*/, Observation& result, Random& /*random*/) {
  DType& dtype = result.tensor.type.dtype;
  dtype = dtype != cellType(dtype) ? cellType(dtype)
          : isComplex(dtype)       ? DType::C64
          : isFloat(dtype)         ? DType::F32
                                   : DType::I32;
  return true;
}

bool loseMutation(const Graph& graph, Observation& result, Random& /*random*/) {
  const std::vector<Input> inputs = graph.inputsOfCall(result.slot.call);
  const InputMemory memory = materialize(inputs);
  const Tensor before = readInput(inputs[result.slot.index], memory.storages[memory.storageOf[result.slot.index]]);
  bool differs = before.type != result.tensor.type;
  for (size_t i = 0; !differs && i < before.cells.size(); ++i)
    differs = !isSameNumber(before.number(i), result.tensor.number(i));
  if (differs) result.tensor = before;
  return differs;
}

// Whether the program uses uninitialised memory, or random numbers that a compiler may draw in its own way.
bool isArbitrary(const Graph& graph) {
  const unsigned traits = kUnspecified | (graph.sharesRandomNumbers() ? kExact : kRandom);
  return std::ranges::any_of(graph.nodes, [&](const Node& node) { return (traitsOf(node) & traits) != 0; });
}

struct Share {
  int tried = 0;
  int caught = 0;

  void count(bool isCaught) {
    ++tried;
    caught += isCaught ? 1 : 0;
  }
  std::string text() const { return fmt::format("{:.1f}% of {}", 100.0 * caught / tried, tried); }
};

struct Injection {
  std::string_view name;
  bool (*inject)(const Graph&, Observation&, Random&);
  bool aimsAtInputs = false;
  Share all{};
  Share determined{};
};

void measure(const Options& options) {
  std::array injections{Injection{"off-by-a-thousandth", scaleOne},
                        Injection{"swapped", swapTwo},
                        Injection{"nan-dropped", dropNan},
                        Injection{"wrong-dtype", changeDType},
                        Injection{"lost-mutation", loseMutation, true},
                        Injection{"halves-biased", biasHalves}};
  for (uint64_t number = 0; number < options.runs.value_or(3000); ++number) {
    const uint64_t seed = options.seed.value_or(0) + number;
    Random random(seed);
    const Graph graph = generateProgram(random, options.size, [](const Graph&) {});
    RunResult eager = runEager(graph);
    if (eager.failure) continue;
    random.shuffle(eager.observations);
    for (Injection& injection : injections) {
      RunResult compiled = eager;
      const auto takesIt = [&](Observation& result) {
        return (result.slot.role == Slot::Role::InputAfter) == injection.aimsAtInputs &&
               injection.inject(graph, result, random);
      };
      if (std::ranges::none_of(compiled.observations, takesIt)) continue;
      const Outcome outcome = judge(graph, eager, compiled, runEager);
      injection.all.count(outcome.verdict == Verdict::Mismatch);
      if (!isArbitrary(graph)) injection.determined.count(outcome.verdict == Verdict::Mismatch);
      if (outcome.verdict == Verdict::Mismatch || options.out.empty()) continue;
      writeFile(fs::path(options.out) / injection.name / fmt::format("{}.graph", seed),
                fmt::format("# {}: {}\n{}", outcome.label(), outcome.message, printGraph(graph)));
    }
  }
  fmt::print("| error | caught | caught, without programs whose result is arbitrary |\n|---|---|---|\n");
  for (const Injection& injection : injections) {
    fmt::print("| {} | {} | {} |\n", injection.name, injection.all.text(), injection.determined.text());
  }
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) { tensift::measure(tensift::parseOptions(tensift::kCommand, {argv + 1, argv + argc})); }
