// Goes through every chain of three everyday operators. Random programs repeat the common chains long before they have
// met the rare ones.

#include <algorithm>
#include <map>
#include <numeric>

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"
#include "fuzz/generate/shape_patterns.h"

namespace tensift {
namespace {

// Of the user's own choice.
constexpr size_t kMostOperators = 40;
constexpr size_t kLength = 12;
constexpr int kTriesPerProgram = 6;
constexpr int kRestartsPerChain = 2;

const std::vector<Shape> kSizes{{2, 3, 4}, {4, 6}, {3, 8}, {4, 16}, {5, 17}};

using Operators = std::vector<const Operator*>;

Operators alphabetOf(const GeneratorFilter& filter) {
  Operators all;
  if (filter.namesOperators) {
    for (const Operator& op : catalogue()) {
      if (!filter.excluded.contains(op.name) && op.primaryOperand() != nullptr) all.push_back(&op);
    }
    if (all.size() <= kMostOperators) return all;
    all.clear();
  }
  for (const std::string_view name : splitAt(kEveryday, ' ')) {
    if (!filter.excluded.contains(name)) all.push_back(findOperator(name));
  }
  return all;
}

// A de Bruijn sequence: a cycle in which every three letters follow each other once. It is an Eulerian circuit of the
// graph whose nodes are pairs of letters, shuffled so that any stretch of it is a fair sample.
const std::vector<size_t>& circuitOf(size_t letters) {
  static thread_local std::map<size_t, std::vector<size_t>> circuits;
  std::vector<size_t>& circuit = circuits[letters];
  if (!circuit.empty()) return circuit;
  Random random(letters);
  std::vector unused(letters * letters, std::vector<size_t>(letters));
  for (std::vector<size_t>& next : unused) {
    std::iota(next.begin(), next.end(), 0);
    random.shuffle(next);
  }
  for (std::vector<size_t> path{0}; !path.empty();) {
    const size_t last = path.back() % letters;
    if (std::vector<size_t>& next = unused[path.back()]; next.empty()) {
      circuit.push_back(last);
      path.pop_back();
    } else {
      path.push_back((last * letters) + next.back());
      next.pop_back();
    }
  }
  circuit.pop_back();
  return circuit;
}

// Where the result no longer fits the next operator, it starts again two operators back, from an input.
// Gives how many operators it had to leave out.
size_t growChain(ProgramBuilder& builder, const Operators& chain) {
  Random& random = builder.random();
  const auto newInput = [&] {
    TensorType type{builder.swarm().dtypes.front(), Shape(random.oneOf({2, 2, 2, 3}))};
    for (int64_t& extent : type.shape) extent = random.pick(builder.swarm().extents);
    return builder.addInput(sampleInput(random, builder.swarm(), type));
  };
  std::string value = newInput();
  size_t missed = 0;
  int restarts = 0;
  for (size_t at = 0, furthest = 0; at < chain.size();) {
    const bool isSpent = elementCount(builder.typeOf(value).shape) == 1 && restarts == 0;
    if (const auto results = isSpent ? std::nullopt : growFrom(builder, *chain[at], value)) {
      value = results->front();
      if (++at > furthest) std::tie(furthest, restarts) = std::pair(at, 0);
      continue;
    }
    if (++restarts > kRestartsPerChain) {
      ++furthest;
      ++missed;
      restarts = 0;
    }
    // After one that was left out, with the one before the next.
    at = furthest - std::min<size_t>(furthest, restarts == 0 ? 1 : 2);
    value = newInput();
    if (furthest == chain.size()) break;
  }
  return missed;
}

}  // namespace

std::optional<Graph> chainsProgram(const Generation& generation) {
  const Operators alphabet = alphabetOf(generation.filter);
  if (alphabet.empty()) return std::nullopt;
  const std::vector<size_t>& circuit = circuitOf(alphabet.size());
  Operators chain(generation.operators.value_or(kLength));
  const size_t start = generation.position * (std::max<size_t>(chain.size(), 3) - 2);
  for (size_t i = 0; i < chain.size(); ++i) chain[i] = alphabet[circuit[(start + i) % circuit.size()]];

  // Each restart is compiled too, so the best of a few tries is worth making.
  std::optional<Graph> best;
  std::pair<size_t, size_t> leastCost{SIZE_MAX, 0};
  for (int tries = 0; tries < kTriesPerProgram && leastCost > std::pair(size_t{0}, chain.size() + 2); ++tries) {
    ProgramBuilder builder(generation.random, sequenceSwarm(generation, kSizes, {DType::F32}), {}, generation.onTrial,
                           generation.operators.value_or(3 * kLength));
    const size_t missed = growChain(builder, chain);
    if (const std::pair cost(missed, builder.nodeCount()); cost < leastCost) {
      leastCost = cost;
      best = builder.finish({});
    }
  }
  return best;
}

}  // namespace tensift
