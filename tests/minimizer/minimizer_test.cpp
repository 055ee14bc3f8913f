#include "minimizer/graph/minimizer.h"

#include <fmt/format.h>

#include "minimizer/graph/reducer.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Subject subjectOf(const Predicate& fails, bool valuesMatter = true) {
  const auto evaluate = [](const Graph& graph) -> std::optional<Values> {
    Trace trace = traceEager(parseGraph(printGraph(graph)));
    return trace.failure ? std::nullopt : std::optional(trace.values);
  };
  return {.evaluate = evaluate, .stillFails = fails, .valuesMatter = valuesMatter};
}

bool has(const Graph& graph, std::string_view op) { return std::ranges::count(graph.nodes, op, &Node::op) > 0; }

std::string minimized(const std::string& body, const Predicate& fails) {
  const std::string text = printGraph(minimize(graphOf(body), subjectOf(fails, false)));
  return text.substr(text.find('\n') + 1);
}

TEST(Minimizer, CropsALargeInputToTheOneValueThatMatters) {
  const Graph graph = graphOf("input x f32[300,200] seed=1\ny = neg(x)\nreturn y");
  const auto cellsOf = [](const Graph& candidate) { return traceEager(candidate).values.at("x").cells; };
  const Cell rare = cellsOf(graph).at((211 * 200) + 77);
  int runs = 0;
  Subject subject = subjectOf([&](const Graph& candidate) {
    ++runs;
    return has(candidate, "neg") && std::ranges::count(cellsOf(candidate), rare) > 0;
  });
  subject.wrongElement = [](const Graph&) { return std::pair<Shape, Shape>({300, 200}, {211, 77}); };
  EXPECT_EQ(cellsOf(minimize(graph, subject)), std::vector{rare});
  EXPECT_LT(runs, 20);
}

TEST(Minimizer, FindsAFailingStretchOfALongGraphWithTheValuesThatItHadThere) {
  for (int at = 1; at < 97; at += 5) {
    std::string body = "input v0 f32[1] values=[0]\n";
    for (int i = 1; i <= 100; ++i)
      body += fmt::format("v{} = {}(v{}, 1)\n", i, i == at || i == at + 3 ? "mul" : "add", i - 1);
    const Graph graph = graphOf(body + "return v100");
    const std::string last = fmt::format("v{}", at + 3);
    size_t compiled = 0;
    Subject subject = subjectOf([&](const Graph& candidate) {
      compiled += candidate.nodes.size();
      return std::ranges::count(candidate.nodes, "mul", &Node::op) == 2 &&
             traceEager(candidate).values.at(last).cells == traceEager(graph).values.at(last).cells;
    });
    subject.extent = Extent::Stretch;
    EXPECT_LE(minimize(graph, subject).nodes.size(), 12) << at;
    EXPECT_LE(compiled, 24) << at;
  }
}

TEST(Minimizer, GivesOneProgramWhereAnyWriteWouldDo) {
  const Predicate writesToAWindow = [](const Graph& graph) { return has(graph, "unfold") && graph.mutates(); };
  for (const char* write : {"y = sin_(w)", "y = scatter_(w, 0, i, 2.0)", "y, z = _foreach_mul_([w, other], 3)"}) {
    const std::string body = fmt::format(
        "input x f32[4]\ninput other f32[2]\ninput i i64[1,1] values=[0]\nw = unfold(x, 0, 1, 2)\n{}\nreturn y", write);
    EXPECT_TRUE(has(minimize(graphOf(body), subjectOf(writesToAWindow)), "add_")) << write;
  }
}

TEST(Minimizer, WritesOutASizeOrAnItemThatNeedNotBeRead) {
  const std::string body =
      "input x f32[6]\ninput like f32[3,2]\ninput n i64[] values=[5]\n"
      "y = reshape(x, [like.size(0), like.size(-1)])\nz = mul(y, n.item())\nreturn z";
  const Predicate fails = [](const Graph& graph) { return has(graph, "reshape") && has(graph, "mul"); };
  EXPECT_THAT(minimized(body, fails), Not(testing::AnyOf(HasSubstr(".size"), HasSubstr(".item"))));
}

TEST(Minimizer, KeepsAWrongValueAndEndsAtOneSmallOperator) {
  const Predicate fails = [](const Graph& graph) { return runOnBuiltin(graph, {"roll-direction"}).isBug(); };
  Random random(1);
  for (int found = 0; found < 20;) {
    const Graph graph = sampleProgram(random, 25);
    if (!has(graph, "roll") || !fails(graph) || runOnBuiltin(graph).isBug()) continue;
    ++found;
    const Graph small = minimize(graph, subjectOf(fails));
    EXPECT_TRUE(fails(small));
    ASSERT_EQ(small.nodes.size(), 1) << printGraph(small);
    EXPECT_EQ(small.nodes[0].op, "roll");
    EXPECT_LE(elementCount(small.inputs[0].type.shape), 8) << printGraph(small);
  }
}

TEST(Minimizer, SeveralCandidatesAtOnceGiveTheSameGraphInFewerRounds) {
  const Predicate fails = [](const Graph& graph) {
    return has(graph, "roll") && has(graph, "sin") && has(graph, "flip");
  };
  std::string body = "input v0 f32[6,5]\n";
  const std::array<std::string, 5> calls{"roll(v{}, [1], [0])", "abs(v{})", "sin(v{})", "mul(v{}, 3.0)",
                                         "flip(v{}, [1])"};
  for (int i = 0; i < 40; ++i) body += fmt::format("v{} = {}\n", i + 1, fmt::format(fmt::runtime(calls[i * 7 % 5]), i));
  const Graph graph = graphOf(body + "return v40");
  int runs = 0;
  const Graph alone =
      minimize(graph, subjectOf([&](const Graph& candidate) { return ++runs > 0 && fails(candidate); }));

  int rounds = 0;
  std::string lastGain;
  Subject subject = subjectOf(nullptr);
  subject.width = 3;
  subject.onGain = [&](const Graph& simpler) { lastGain = printGraph(simpler); };
  subject.whichStillFail = [&](const std::vector<Graph>& candidates) {
    rounds += candidates.empty() ? 0 : 1;
    std::vector<bool> answers;
    std::ranges::transform(candidates, std::back_inserter(answers), fails);
    return answers;
  };
  EXPECT_EQ(printGraph(minimize(graph, subject)), printGraph(alone));
  EXPECT_EQ(lastGain, printGraph(alone));
  EXPECT_LT(rounds, runs);
}

TEST(Minimizer, KeepsACrashThatNeedsOperatorsTogether) {
  const Predicate fails = [](const Graph& g) { return runOnBuiltin(g, {"constant-index"}).verdict == Verdict::Crash; };
  Random random(2);
  for (int found = 0; found < 20;) {
    const Graph graph = sampleProgram(random, 25);
    if (!fails(graph)) continue;
    ++found;
    const Graph small = minimize(graph, subjectOf(fails, false));
    EXPECT_TRUE(fails(small));
    EXPECT_LE(small.nodes.size(), 3) << printGraph(small);
  }
}

TEST(Minimizer, LeavesOnlyTheOperatorsThatAreNeeded) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Graph graph = sampleProgram(random, 30);
    // A sparse value cannot become an input, and a function's body counts as operators.
    const auto isSparse = [](const Node& node) { return node.op.starts_with("to_sparse"); };
    if (graph.nodes.size() < 30 || runEager(graph).failure || !graph.functions.empty() ||
        std::ranges::any_of(graph.nodes, isSparse))
      continue;
    const std::string first = graph.nodes[5].op;
    const std::string second = graph.nodes[20].op;
    Subject subject = subjectOf([&](const Graph& g) { return has(g, first) && has(g, second); });
    Complexity last = complexityOf(graph);
    subject.onGain = [&](const Graph& gain) { EXPECT_LT(complexityOf(gain), std::exchange(last, complexityOf(gain))); };
    const Graph small = minimize(graph, subject);
    EXPECT_EQ(small.nodes.size(), first == second ? 1 : 2) << printGraph(small);
    EXPECT_EQ(printGraph(minimize(small, subjectOf(subject.stillFails))), printGraph(small));
  }
}

TEST(Minimizer, ShrinksSizesThatMustAgreeTogether) {
  EXPECT_EQ(minimized("input a f64[12,40] seed=1 strides=[1,12]\ninput b f64[40,7] seed=2\ny = mm(a, b)\nreturn y",
                      [](const Graph& g) { return has(g, "mm"); }),
            "input a f32[1,1] seed=1\ninput b f32[1,1] seed=2\ny = mm(a, b)\nreturn y\n");
  EXPECT_EQ(minimized("input x f32[5,16] seed=1\ninput w f32[16] seed=2\ny = layer_norm(x, [16], w, w)\nreturn y",
                      [](const Graph& g) { return has(g, "layer_norm") && g.inputs.size() == 2; }),
            "input x f32[1] seed=1\ninput w f32[1] seed=2\ny = layer_norm(x, [1], w)\nreturn y\n");
  EXPECT_EQ(minimized("input x f32[9] seed=1\ninput i i64[2] values=[8, 3]\ny = index_select(x, 0, i)\nreturn y",
                      [](const Graph& g) { return has(g, "index_select"); }),
            "input x f32[] seed=1\ninput i i64[] values=[0]\ny = index_select(x, 0, i)\nreturn y\n");
}

TEST(Minimizer, StopsAtTheSizeThatTheFailureNeeds) {
  const Predicate needsATail = [](const Graph& g) {
    return has(g, "amin") && elementCount(g.inputs[0].type.shape) > 16;
  };
  EXPECT_THAT(minimized("input x f32[100] seed=1\ny = amin(x)\nreturn y", needsATail), HasSubstr("f32[17]"));
}

TEST(Minimizer, DropsSettingsThatDoNotMatter) {
  EXPECT_EQ(minimized("option dynamic=true\noption fullgraph=true\ninput x f32[1] requires_grad\ny = sin(x)\nreturn y\n"
                      "backward\ncall\ninput x f32[3] requires_grad",
                      [](const Graph& g) {
                        return has(g, "sin") && std::ranges::count(g.options, "dynamic", &NamedArg::keyword) > 0;
                      }),
            "option dynamic=true\ninput x f32[] seed=1\ny = sin(x)\nreturn y\n");
}

TEST(Minimizer, TakesOutFunctionsModesNumbersAndWrites) {
  EXPECT_EQ(minimized("with no_grad\nwith autocast=bf16\nfunction f(a)\n b = exp(a)\n c = tanh(b)\n return c\nfunction "
                      "g(a)\n return a\n"
                      "input x f32[3] seed=1\ninput p bool[]\ny = cond(p, f, g, [x])\nreturn y",
                      [](const Graph& g) { return printGraph(g).find("tanh(") != std::string::npos; }),
            "input y_b f32[] seed=161\ny_c = tanh(y_b)\nreturn y_c\n");
  EXPECT_EQ(minimized("input x c64[3] seed=1\ninput s = 2.5\ny = mul_(x, s)\nreturn y",
                      [](const Graph& g) { return has(g, "mul_") || has(g, "mul"); }),
            "input x f32[] seed=1\ny = mul(x, 0.0)\nreturn y\n");
}

TEST(Minimizer, ShrinksACustomOperatorThatIsNeeded) {
  const Graph small = minimize(graphOf("function f(a, b) out_variant\n c = mul(a, b)\n d = sin(c)\n return d\n"
                                       "input x f32[4,5]\ninput w f32[5]\ny = custom.f(x, w)\nz = exp(y)\nreturn z"),
                               subjectOf([](const Graph& g) { return has(g, "custom.f"); }));
  EXPECT_THAT(printGraph(small), HasSubstr("function f(a)\n  return a\ninput x f32[] "));
}

TEST(Minimizer, KeepsOnlyTheCallThatFails) {
  const Predicate hasSeven = [](const Graph& g) {
    return has(g, "sin") && printGraph(g).find("[7]") != std::string::npos;
  };
  EXPECT_EQ(
      minimized("input x f32[2] seed=1\ny = sin(x)\nreturn y\ncall\ninput x f32[7] seed=2\ncall\ninput x f32[3] seed=3",
                hasSeven),
      "input x f32[7] seed=2\ny = sin(x)\nreturn y\n");
}

}  // namespace
}  // namespace tensift
