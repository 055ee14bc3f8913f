
#include <set>

#include "fuzz/generate/invalid_arguments.h"
#include "fuzz/generators/random.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

void ignore(const Graph& /*trial*/) {}

struct Sample {
  Graph graph;
  std::string text;
  bool isValid;
};

const std::vector<Sample>& samples() {
  static const auto kSamples = [] {
    std::vector<Sample> all;
    for (uint64_t seed = 0; seed < 4000; ++seed) {
      Random random(seed);
      const std::string text = printGraph(generateProgram(random, 8, ignore));
      const Graph graph = parseGraph(text);
      all.push_back({graph, text, !runEager(graph).failure});
    }
    return all;
  }();
  return kSamples;
}

TEST(Generator, AFewProgramsAreInvalidOnPurpose) {
  const auto invalid = static_cast<double>(std::ranges::count(samples(), false, &Sample::isValid));
  EXPECT_GT(invalid / samples().size(), 0.003);
  EXPECT_LT(invalid / samples().size(), 0.05);
}

TEST(Generator, ReachesEveryOperator) {
  std::set<std::string_view> unseen;
  for (const Operator& op : catalogue()) unseen.insert(op.name);
  for (const Sample& sample : samples()) {
    for (const Node& node : sample.graph.nodes) {
      if (sample.isValid) unseen.erase(node.op);
    }
  }
  // The rarest take a few thousand programs to come up.
  Random random(samples().size());
  for (int more = 0; more < 20000 && !unseen.empty(); ++more) {
    for (const Node& node : sampleProgram(random, 8).nodes) unseen.erase(node.op);
  }
  EXPECT_THAT(unseen, IsEmpty());
}

TEST(Generator, ReachesEveryFeatureOfTheFormat) {
  // clang-format off
  std::vector<std::string> features{
      "strides=", "offset=", "shares=", "special=[nan", "special=[-0.0", "[0,", "[]", "4097", "dynamic=[", " = 0.5\n",
      "add_(", "out=", "\nbackward", "\ncall", "with no_grad", "with inference_mode", "with autocast=bf16",
      "option dynamic=true", "option max_autotune=true", "option fallback_random=true", "torch.channels_last",
      "custom.f0(", "custom.f0_(", "out_variant", "cond(", "to_sparse(", "to_sparse_csr("};
  // clang-format on
  for (const DTypeInfo& type : allDTypes()) {
    if (type.dtype != DType::C32) features.push_back(" " + std::string(type.name) + "[");
  }
  for (const std::string& feature : features) {
    const auto hasIt = [&](const Sample& sample) {
      return sample.isValid && sample.text.find(feature) != std::string::npos;
    };
    EXPECT_TRUE(std::ranges::any_of(samples(), hasIt)) << feature;
  }
}

TEST(Generator, EveryModelBlockIsValidAndOccursWhole) {
  for (const Graph& block : modelBlocks()) {
    EXPECT_FALSE(runEager(block).failure) << printGraph(block);
    const auto holdsIt = [&](const Sample& sample) {
      return !std::ranges::search(sample.graph.nodes, block.nodes, {}, &Node::op, &Node::op).empty();
    };
    EXPECT_TRUE(block.nodes.size() > 8 || std::ranges::any_of(samples(), holdsIt)) << printGraph(block);
  }
}

TEST(Generator, TheSeedDecidesTheProgram) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    EXPECT_EQ(printGraph(generateProgram(random, 8, ignore)), samples()[seed].text);
    EXPECT_NE(samples()[seed].text, samples()[seed + 1].text);
  }
}

TEST(InvalidArguments, StayOnlyWhereEagerRejectsThem) {
  // Eager takes any number for the reduction.
  const Graph valid = graphOf("input x f32[2,3]\ninput t i64[2] range=[0,3]\ny = nll_loss(x, t, none, 1)\nreturn y");
  Random random(1);
  int changed = 0;
  for (int tries = 0; tries < 100; ++tries) {
    Graph graph = valid;
    injectInvalidArgument(graph, random, [](const Graph&) {});
    if (printGraph(graph) == printGraph(valid)) continue;
    ++changed;
    EXPECT_TRUE(runEager(graph).failure) << printGraph(graph);
  }
  EXPECT_GT(changed, 10);
}

}  // namespace
}  // namespace tensift
