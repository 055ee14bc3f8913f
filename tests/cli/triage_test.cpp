#include "support/text.h"
#include "tests/helpers.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

using testing::Contains;

class Triaging : public InFolder {
 protected:
  static std::string data(const std::string& name) { return shellQuote(sourcePath("tests/data/" + name).string()); }

  Json triage(const std::string& arguments, const std::string& before = "") const {
    const Finished result = shell(before + " tensift triage --json " + arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.json();
  }

  static std::vector<std::string> notesOf(const Json& finding) { return finding.at("notes"); }

  void expectReproTellsBrokenFromMended(const Json& bug) const {
    EXPECT_EQ(bug["repro_fails"], true);
    const std::string command =
        shellQuote(bug["python"].get<std::string>()) + " " + shellQuote(bug["repro"].get<std::string>());
    const Finished mended = shell("BACKENDS_MENDED=1 " + command);
    EXPECT_EQ(mended.status, 0) << mended.err;
  }
};

TEST_F(Triaging, APastedReportBecomesABisectedReport) {
  const Json bug =
      triage("- --torch 2.9.1 --versions 2.14.1,2.9.1", "cat " + data("pasted/sections_with_slip.txt") + " |");
  EXPECT_EQ(bug["verdict"], "crash");
  EXPECT_LE(bug["ops_after"], 2);
  EXPECT_EQ(bug["first_stage"], "decomposition");
  EXPECT_EQ(bug["culprit"], "index_fill");
  EXPECT_EQ(bug["first_bad"], "2.9.1");
  EXPECT_EQ(bug["first_fixed"], "2.14.1");
  EXPECT_EQ(bug["same_as_reported"], true);
  EXPECT_EQ(bug["reported_version"], "2.9.1");
  EXPECT_EQ(bug["repro_fails"], true);
  EXPECT_THAT(notesOf(bug), Contains(HasSubstr("line 17, which raised TypeError")));
  EXPECT_LT(std::ranges::count(readFile(bug["repro"].get<std::string>()), '\n'), 20);

  const std::string report = readFile(bug["report"].get<std::string>());
  for (const char* part : {"| backend=\"aot_eager\" | passes |", "| 2.14.1 | passes |", "PyTorch version: 2.9.1",
                           "in assert_functional_graph"}) {
    EXPECT_THAT(report, HasSubstr(part));
  }
  EXPECT_THAT(report, Not(HasSubstr(cacheFolder().string())));
  EXPECT_EQ(tensift("report " + bug["id"].get<std::string>()).out, report);
}

TEST_F(Triaging, AProjectComesDownToItsBadSpot) {
  const Json bug =
      triage(data("scripts/project/train.py") + " --backend faulty_backends:wrong_gradient --jobs 2 -- --bad-spot cos");
  EXPECT_EQ(bug["kind"], "gradient");
  EXPECT_GT(bug["ops_before"], 30);
  EXPECT_EQ(bug["ops_after"], 1);
  EXPECT_THAT(readFile(bug["graph"].get<std::string>()), HasSubstr("= cos("));
  EXPECT_EQ(bug["first_stage"], "backend");
  EXPECT_EQ(fs::exists(path("checkpoint.pt")), !canSandbox());
  expectReproTellsBrokenFromMended(bug);
}

TEST_F(Triaging, WhatNoGraphKeepsIsReducedAsAScript) {
  if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
  writeFile(path("precious/file"), "content");
  writeFile(path("own_backend.py"), R"(
import os, shutil, torch
import faulty_backends

def noise(t):
    return t.relu() * 2

def f(t, scale=3):
    u = noise(t) + scale
    return torch.cos(u).tanh()

shutil.rmtree(os.path.expanduser("~/precious"))
for size in (8, 16):
    x = torch.randn(size, 4)
    print(f(x), torch.compile(f, backend=faulty_backends.wrong_value)(x))
)");
  const Json bug = triage("own_backend.py", "TENSIFT_CACHE=" + shellQuote(cacheFolder().string()) + " HOME=$PWD");
  EXPECT_EQ(readFile(path("precious/file")), "content");
  EXPECT_EQ(bug["kind"], "value");
  EXPECT_FALSE(bug.contains("graph"));
  EXPECT_EQ(bug["first_stage"], "backend");
  EXPECT_EQ(bug["ops_after"], 1);
  const std::string repro = readFile(bug["repro"].get<std::string>());
  for (const char* gone : {"noise", "rmtree", "tanh", "for size", "print"}) EXPECT_THAT(repro, Not(HasSubstr(gone)));
  expectReproTellsBrokenFromMended(bug);
  EXPECT_THAT(tensift("show " + bug["id"].get<std::string>()).out, HasSubstr("torch.cos("));
}

TEST_F(Triaging, NoCallOfAReducedScriptDividesByZero) {
  if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
  writeFile(path("later.py"), R"(
import torch
graphs = []
def backend(module, inputs):
    graphs.append(module)
    offset = len(graphs) - 1
    return lambda *given: [y + offset for y in module(*given)]
f = torch.compile(lambda x: 3 / (x.sum() - 1), backend=backend, dynamic=False)
for length in (37, 44):
    f(torch.ones(length))
)");
  const Json bug = tensift("triage later.py --json").json();
  ASSERT_EQ(bug["verdict"], "mismatch");
  const std::string watch =
      "import runpy, torch\n"
      "torch.compile = lambda f, **_: lambda *args: print(bool(f(*args).isfinite().all()))\n"
      "runpy.run_path(__import__('sys').argv[1])";
  writeFile(path("watch.py"), watch);
  const fs::path reduced = bug["repro"].get<fs::path>().parent_path() / "private.py";
  const std::string seen = shell(shellQuote(ownPython().string()) + " watch.py " + shellQuote(reduced.string())).out;
  EXPECT_THAT(seen, testing::AllOf(HasSubstr("True"), Not(HasSubstr("False"))));
}

TEST_F(Triaging, EveryReleaseIsTriedAlsoWhenTheFirstIsFine) {
  const Json bug = triage(data("pasted/sections_with_slip.txt") + " --versions 2.14.1,2.9.1");
  EXPECT_EQ(bug["verdict"], "crash");
  EXPECT_EQ(bug["first_bad"], "2.9.1");
  EXPECT_EQ(bug["first_fixed"], "2.14.1");
  EXPECT_THAT(notesOf(bug), Contains(HasSubstr("on PyTorch 2.14.1 the script is ok")));
}

TEST_F(Triaging, BisectNamesASettingThatCausesTheBugAndSparesAnInnocentBackend) {
  writeFile(path("budget.py"), R"(
import torch, faulty_backends
torch._functorch.config.activation_memory_budget = 0.5
def backend(module, inputs):
    is_tight = torch._functorch.config.activation_memory_budget < 1
    return faulty_backends.wrong_value(module, inputs) if is_tight else module.forward
torch.compile(lambda t: torch.cos(t), backend=backend)(torch.ones(2))
)");
  const Json found = tensift("bisect --json budget.py").json();
  EXPECT_EQ(found["workaround"], "torch._functorch.config.activation_memory_budget = 1.0");
  EXPECT_EQ(found["first_stage"], "backend");

  writeFile(path("vendor.py"), R"(
from torch._dynamo.backends.common import aot_autograd
plain = aot_autograd(fw_compiler=lambda module, inputs: module.forward)
)");
  fs::copy(sourcePath("examples/sparse_round_trip.graph"), path("dense.graph"));
  EXPECT_EQ(tensift("bisect --json dense.graph --torch 2.9.1 --backend vendor:plain").json()["first_stage"],
            "aot_autograd");
}

TEST_F(Triaging, AWrongResultOfAGraphPassIsBlamedOnThatPass) {
  writeGraph("shift.graph",
             "input x f32[5,12]\na = slice(x, 0, 0, -1)\nb = clone(a)\nc = slice(x, 0, 1)\nd = copy_(c, b)\n"
             "m = mean(x, [0])\nreturn m");
  const Json found = tensift("bisect --json shift.graph --torch 2.14.1").json();
  EXPECT_EQ(found["first_stage"], "inductor_pass");
  // Without its clone the graph is still right, until the scatter is done in place.
  EXPECT_EQ(found["culprit"], "reinplace_inplaceable_ops");
}

TEST_F(Triaging, TextWithoutAProgramIsBadInput) {
  const Finished result = tensift("triage " + data("pasted/discussion_only.txt"));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("holds no program"));
  EXPECT_EQ(tensift("triage missing.py").status, 2);
  EXPECT_THAT(tensift("triage a.py b").err, HasSubstr("go after --"));
  EXPECT_THAT(tensift("bisect a.graph --versions 2.9.1,next").err, HasSubstr("'next' is not a PyTorch release"));
  EXPECT_FALSE(fs::exists(path("tensift-out")));
}

TEST_F(Triaging, BisectNamesThePassOfAPlantedFault) {
  writeGraph("roll.graph", "input x f32[5]\ny = roll(x, [-1], [0])\nreturn y");
  EXPECT_EQ(tensift("bisect roll.graph --json --fault roll-direction").json()["first_stage"], "decompose");
  EXPECT_THAT(tensift("bisect roll.graph").out, HasSubstr("no bug to bisect"));
  const Json stored = tensift("minimize roll.graph --json --fault roll-direction").json();
  EXPECT_EQ(stored["culprit"], "roll");
  EXPECT_EQ(tensift("bisect --json " + stored["id"].get<std::string>()).json()["graph"], stored["graph"]);
}

TEST_F(Triaging, BisectNamesTheRewriteAndAWorkaround) {
  const std::string graph = shellQuote(sourcePath("tests/data/faults/modulo-bound.graph").string());
  const Json found = tensift("bisect --json --fault modulo-bound " + graph).json();
  EXPECT_EQ(found["first_stage"], "simplify-indices");
  EXPECT_EQ(found["culprit"], "drop-modulo");
  ASSERT_EQ(found["workaround"], "--without simplify-indices");
  EXPECT_EQ(tensift("run --fault modulo-bound --without simplify-indices " + graph).status, 0);
}

}  // namespace
}  // namespace tensift
