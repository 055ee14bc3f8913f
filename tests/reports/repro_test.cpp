#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "reports/markdown/markdown.h"
#include "reports/repro/repro.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

struct Example {
  std::string backend;
  std::string body;
  std::string verdict;
  std::string kind;
};

class Repro : public InFolder, public testing::WithParamInterface<Example> {};

TEST_P(Repro, FailsWhileTheBugIsThereAndPassesOnceItIsFixed) {
  const auto& [backend, body, verdict, kind] = GetParam();
  writeGraph("bug.graph", body);
  const Finished minimized = tensift("minimize bug.graph --json --backend faulty_backends:" + backend);
  ASSERT_EQ(minimized.status, 0) << minimized.err;
  const Json bug = minimized.json();
  EXPECT_EQ(bug["verdict"], verdict);
  ASSERT_EQ(bug.value("kind", ""), kind) << bug;
  EXPECT_LE(bug["ops_after"], 2);

  const std::string command =
      shellQuote(bug["python"].get<std::string>()) + " " + shellQuote(bug["repro"].get<std::string>());
  const Finished broken = shell(command);
  EXPECT_NE(broken.status, 0);
  EXPECT_EQ(bug["repro_fails"], true);
  EXPECT_THAT(broken.err, HasSubstr(verdict == "crash" ? "Segmentation fault" : "AssertionError"));
  const Finished mended = shell("BACKENDS_MENDED=1 " + command);
  EXPECT_EQ(mended.status, 0) << mended.err;
}

const std::string kCosine = "input x f32[2]\ny = cos(x)\nreturn y";

// 0.7390851 is its own cosine, so that only the aliasing is wrong.
INSTANTIATE_TEST_SUITE_P(
    EveryKind, Repro,
    testing::Values(
        Example{"wrong_value", "input x f32[4,5]\na = sin(x)\nb = cos(a)\nc = exp(b)\nreturn a, c", "mismatch",
                "value"},
        Example{"wrong_dtype", kCosine, "mismatch", "dtype"}, Example{"wrong_shape", kCosine, "mismatch", "shape"},
        Example{"returns_input", "input x f32[1] values=[0.7390851]\ny = cos(x)\nreturn y", "mismatch", "aliasing"},
        Example{"mutates_input", kCosine, "mismatch", "mutation"},
        Example{"wrong_strides", "input x f32[2,3]\ny = cos(x)\nreturn y", "mismatch", "strides"},
        Example{"merges_outputs", "input x f32[2]\ny = cos(x)\nz = cos(x)\nreturn y, z", "mismatch", "aliasing"},
        Example{"wrong_gradient", "input x f32[2] requires_grad\ny = cos(x)\nreturn y\nbackward", "mismatch",
                "gradient"},
        Example{"swallows_errors",
                "input x f32[2]\ninput i i64[1] values=[5]\nc = cos(x)\ny = gather(c, 0, i)\nreturn y", "mismatch",
                "swallowed-error"},
        Example{"segfaults", "input x f32[]\ny = cos(x)\nreturn y", "crash", ""}),
    [](const auto& row) { return row.param.backend; });

using EagerRepro = InFolder;

TEST_F(EagerRepro, AGradientThatIsNotTheSlopeOfItsResultFailsGradcheck) {
  writeGraph("last.graph", "input x f32[3] requires_grad\ny = narrow_copy(x, 0, -1, 1)\nreturn y\nbackward");
  const Json bug = tensift("minimize last.graph --json").json();
  EXPECT_EQ(bug["stage"], "eager");
  const Finished repro = shell(shellQuote(torchSpec().python) + " " + bug["repro"].get<std::string>());
  EXPECT_THAT(repro.err, HasSubstr("AssertionError: the gradient is not the slope"));
}

TEST_F(EagerRepro, FromBuiltinComparesLayoutsInPlainPyTorch) {
  const auto statusOf = [&](const std::string& body, const std::string& from, const std::string& to) {
    Mismatch mismatch;
    mismatch.eagerAtFault = true;
    const Finding bug{.program = graphOf(body), .outcome = {Verdict::Mismatch, "differs", {}, mismatch}};
    writeFile(path("repro.py"), boost::replace_first_copy(reproScript(bug).source, from, to));
    return shell(shellQuote(torchSpec().python) + " repro.py");
  };
  const std::string body = "input x f32[2]\ninput o f32[2] strides=[2]\ny = neg(x, out=o)\nreturn y";
  const Finished sound = statusOf(body, "import torch\n", "import torch\n");
  EXPECT_EQ(sound.status, 0) << sound.err;
  const std::string faulty = R"(import torch
library = torch.library.Library("aten", "IMPL")
library.impl("neg.out", lambda x, out: out.fill_(out.stride(0)), "CPU")
)";
  EXPECT_THAT(statusOf(body, "import torch\n", faulty).err, HasSubstr("AssertionError"));
}

TEST_F(EagerRepro, FailsAndItsReportNamesTheTriggerAndBlamesNoCompiler) {
  for (const auto& [name, title] : {std::pair{"tril_into_channels_last", "`tril` with a channels-last `out`"},
                                    {"nanmedian", "`nanmedian` with an expanded input"}}) {
    const Json bug =
        tensift("minimize --json " + shellQuote(sourcePath("tests/data/" + std::string(name) + ".graph").string()))
            .json();
    EXPECT_EQ(bug["priority"], "low");
    EXPECT_EQ(shell(shellQuote(torchSpec().python) + " " + shellQuote(bug["repro"].get<std::string>())).status, 1);
    const std::string report = readFile(bug["report"]);
    EXPECT_THAT(report, HasSubstr(title));
    for (const char* word : {"sides with", "compiled", "TorchDispatchMode"})
      EXPECT_THAT(report, Not(HasSubstr(word))) << name;
  }
}

TEST(Report, OfAFuzzerAsksForItsLabelAndShowsFloat64ForASmallError) {
  Mismatch mismatch{.error = 0.01, .evidence = {{1, 1.01, 1}}};
  Bug bug{finishedCase(
      "s", {torchSpec(), {{"torch", "2.14.1"}}, graphOf(kCosine), {Verdict::Mismatch, "differs", {}, mismatch}})};
  bug.repro.isFlat = true;
  EXPECT_THAT(markdownReport(bug),
              testing::AllOf(HasSubstr("exact = program(x.double())"), Not(HasSubstr("topic: fuzzer"))));
  bug.provenance.emplace();
  bug.outcome.mismatch->error = 1;
  EXPECT_THAT(markdownReport(bug), testing::AllOf(Not(HasSubstr("exact =")), HasSubstr("`topic: fuzzer`")));
}

TEST(Report, AnErrorCannotBreakOutOfItsBlock) {
  const Bug bug{finishedCase(
      "s", {torchSpec(),
            {{"torch", "2.14.1"}},
            graphOf(kCosine),
            failedWith(Verdict::Crash, {"KeyError", "x", "torch/a.py:f", "inductor", "```\n# {{ title }}"}),
            {},
            {},
            30})};
  const std::string report = markdownReport(bug);
  EXPECT_THAT(report, testing::StartsWith("# torch.compile: KeyError for `cos`\n"));
  EXPECT_THAT(report, HasSubstr("````text\n```\n# {{ title }}\n````"));
  EXPECT_THAT(report, HasSubstr(reproScript(bug).source));
  EXPECT_THAT(report, HasSubstr("| operators | 1, from 30 (minimizing has not finished) |"));
}

TEST(Report, HoldsNoPrivatePathAndNoMarkupOfAScript) {
  const std::string trace =
      "Traceback (most recent call last):\n  File \"/home/xyz/work/train.py\", line 3, in <module>\n"
      "  File \"/opt/my env/lib/site-packages/torch/a.py\", line 1, in f\n"
      "E: no /home/xyz/data.pt, C:\\Users\\xyz\\x or /tmp/torchinductor_xyz/k.so";
  const Bug bug{
      finishedCase("s", {torchSpec(),
                         {{"torch", "2.14.1"}},
                         graphOf(kCosine),
                         failedWith(Verdict::Crash, {"<img>", "in /Users/xyz/a", "torch/a.py:f", "inductor", trace})})};
  const std::string report = markdownReport(bug);
  EXPECT_THAT(report, testing::StartsWith("# torch.compile: \\<img\\> for"));
  EXPECT_THAT(report, Not(HasSubstr("xyz")));
  for (const char* part : {"File \"train.py\"", "File \"torch/a.py\"", "~/data.pt"})
    EXPECT_THAT(report, HasSubstr(part));
}

}  // namespace
}  // namespace tensift
