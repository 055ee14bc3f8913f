// What strangers send does no harm, and what the user has stays out of reports.

#include <fmt/format.h>

#include "outcome/json.h"
#include "reports/markdown/markdown.h"
#include "reports/nightly.h"
#include "reports/repro/repro.h"
#include "support/text.h"
#include "tests/helpers.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

class Harmless : public InFolder {
 protected:
  Finished python(const std::string& arguments) const {
    return shell(shellQuote(torchSpec().python) + " " + arguments);
  }
};

TEST_F(Harmless, AGraphOnlyComputes) {
  for (const char* body :
       {"y = from_file(\"victim\", true, 4)\nreturn y", "option cpp.cxx=\"touch\"\ninput x f32[1]\nreturn x",
        "option trace.enabled=true\ninput x f32[1]\nreturn x"}) {
    writeGraph("theirs.graph", body);
    const Finished result = tensift("run theirs.graph --target torch");
    EXPECT_EQ(result.status, 2) << body;
    EXPECT_THAT(result.err, HasSubstr("a graph may only compute"));
  }
  EXPECT_FALSE(fs::exists(path("victim")));
}

TEST_F(Harmless, TextStaysTextInARepro) {
  const Finding bug{.target = {},
                    .program = graphOf(R"(input x f32[1]
y = div(x, x, rounding_mode='\\"""; print("RAN"); r"""')
return y)"),
                    .outcome = failedWith(Verdict::Crash, {"Error", "bad encoding: nonsense", "a.cpp:f", "lower"})};
  writeFile(path("repro.py"), reproScript(bug).source);
  writeFile(path("echo"), "#!/bin/sh\ncat\n");
  shell("chmod +x echo");
  const Finished result = shell("TENSIFT=./echo " + shellQuote(torchSpec().python) + " repro.py");
  EXPECT_EQ(result.out, printGraph(bug.program.graph())) << result.err;
}

TEST_F(Harmless, CodeInAReportIsTheReproAndItsTextIsPlain) {
  const std::string text = "\x1b[31mred\x1b[0m \xef\xbf\xbe in /home/xyz/a";
  const Bug bug{
      finishedCase("s", {.target = torchSpec(),
                         .environment = {{"torch", "2.14.1"}},
                         .program = Script{"print('/opt/lib/site-packages/table.txt')\n"},
                         .outcome = failedWith(Verdict::Crash, {"Error", text, "a.py:f", "inductor", text})})};
  EXPECT_THAT(markdownReport(bug), HasSubstr(reproScript(bug).source));
  for (const std::string& written :
       {markdownReport(bug), junitReport("fuzz", {{bug, JunitCase::Result::Failed, "new"}}, 1)}) {
    for (const char* part : {"\x1b", "[31m", "\xef\xbf\xbe", "xyz"}) EXPECT_THAT(written, Not(HasSubstr(part)));
  }
}

TEST(Errors, DifferBehindAColourCode) {
  const auto keyOf = [](const std::string& message) {
    return failureKey(failedWith(Verdict::Crash, Json(Failure{"Error", message, "a.py:f"}).get<Failure>()));
  };
  EXPECT_NE(keyOf("\x1b[31mno layout"), keyOf("\x1b[31mno kernel"));
}

TEST_F(Harmless, AScriptSeesNoSecret) {
  if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
  writeFile(path(".netrc"), "password");
  writeFile(path("data.txt"), "data");
  writeFile(path("theirs.py"), R"(
import os, torch
raise RuntimeError([open("data.txt").read(), *map(os.environ.get, ["API_TOKEN", "TORCH_HUB_TOKEN", "MINE", "TORCH_MINE"])])
open(os.path.expanduser("~/.netrc"))
torch.compile(torch.sin, backend="eager")(torch.ones(1))
)");
  const std::string triage = fmt::format(
      "HOME=$PWD TENSIFT_CACHE={} API_TOKEN=a TORCH_HUB_TOKEN=b MINE=c TORCH_MINE=d tensift triage --json theirs.py",
      shellQuote(cacheFolder().string()));
  const Json denied = shell(triage).json();
  EXPECT_THAT(denied["notes"].dump(), HasSubstr("['data', None, None, None, 'd']"));
  EXPECT_EQ(denied["verdict"], "inconclusive");
  EXPECT_THAT(denied["message"], HasSubstr("--allow-read " + fs::canonical(path(".netrc")).string()));
  const Json allowed = shell(triage + " --allow-read .netrc --allow-env MINE").json();
  EXPECT_THAT(allowed["notes"].dump(), HasSubstr("['data', None, None, 'c', 'd']"));
  EXPECT_EQ(allowed["verdict"], "ok");
}

TEST_F(Harmless, ArgumentsStayOutOfTheReport) {
  if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
  writeFile(path("mine.py"), R"(
import sys, torch

def backend(module, inputs):
    return lambda *given: [x + (x == 0.73125).any() for x in module(*given)]

torch._dynamo.register_backend(backend, "mine")
state = {"layer.weight": torch.full([2], float(sys.argv[1]))}
torch.compile(lambda weight: weight.abs(), backend="mine")(state["layer.weight"])
)");
  const Json bug = tensift("triage --json mine.py -- 0.73125000").json();
  ASSERT_EQ(bug["repro_fails"], true) << bug;
  EXPECT_THAT(readFile(bug["report"]), Not(HasSubstr("0.73125000")));
  EXPECT_THAT(python(shellQuote(bug["repro"].get<std::string>())).err, HasSubstr("AssertionError"));
}

}  // namespace
}  // namespace tensift
