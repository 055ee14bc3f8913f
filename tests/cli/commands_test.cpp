#include "cli/options.h"
#include "store/store.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Commands : public InFolder {
 protected:
  Commands() { writeGraph("roll.graph", "input x f32[4,5]\na = sin(x)\nb = roll(a, [-1], [1])\nc = exp(b)\nreturn c"); }
};

TEST_F(Commands, RunGivesTheVerdictAsItsStatusAndStoresNothing) {
  const Finished fine = tensift("run roll.graph --json");
  EXPECT_EQ(fine.status, 0);
  EXPECT_EQ(fine.json()["verdict"], "ok");
  const Finished wrong = tensift("run roll.graph --fault roll-direction --json");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_EQ(wrong.json()["kind"], "value");
  EXPECT_EQ(wrong.json()["signature"], "builtin mismatch (value) at roll");
  EXPECT_THAT(tensift("run roll.graph --fault all").out, HasSubstr("tensift minimize roll.graph --fault all"));
  EXPECT_EQ(tensift("list --json").json(), Json::array());
  EXPECT_FALSE(fs::exists(path("tensift-out")));
}

TEST_F(Commands, RunPrintsTheStagesAndLeavesOutWhatItIsToldTo) {
  const std::string stages = tensift("run roll.graph --dump-ir").out;
  for (const char* part : {"== decompose\n", "== lower\n", "== jit\n", "<4 x i64>", "\nok: "})
    EXPECT_THAT(stages, HasSubstr(part));
  const Json fewer = tensift("run roll.graph --dump-ir --without fuse --backend interpreter --json").json();
  EXPECT_EQ(fewer["verdict"], "ok");
  EXPECT_THAT(fewer["ir"].get<std::string>(),
              testing::AllOf(HasSubstr("== lower"), Not(HasSubstr("== fuse\n")), Not(HasSubstr("== jit"))));
}

TEST_F(Commands, NoExampleIsABugOnBuiltin) {
  for (const fs::directory_entry& example : fs::directory_iterator(sourcePath("examples"))) {
    EXPECT_THAT(tensift("run --json " + shellQuote(example.path().string())).json()["verdict"].get<std::string>(),
                testing::AnyOf("ok", "unsupported"));
  }
}

TEST_F(Commands, MinimizeStoresWhatListShowAndReportRead) {
  const std::string workdir = " --workdir 'wörk dir'";
  const Json bug = tensift("minimize roll.graph --fault roll-direction --json" + workdir).json();
  EXPECT_EQ(bug["ops_before"], 3);
  EXPECT_EQ(bug["ops_after"], 1);
  EXPECT_EQ(bug["repeat_rate"], 1);
  for (const char* file : {"graph", "repro", "report"}) EXPECT_TRUE(bug[file].get<fs::path>().is_absolute());
  const std::string id = bug["id"];
  EXPECT_EQ(tensift("list --json" + workdir).json(), Json::array({bug}));
  EXPECT_EQ(tensift("show --json " + id.substr(0, 3) + workdir).json(), bug);
  EXPECT_THAT(tensift("show " + id + workdir).out, HasSubstr(readFile(bug["graph"])));
  EXPECT_EQ(tensift("report " + id + workdir).out, readFile(bug["report"]));
  EXPECT_EQ(tensift("minimize roll.graph --fault roll-direction --json" + workdir).json()["hits"], 2);

  const std::string repro = shellQuote(torchSpec().python) + " " + shellQuote(bug["repro"].get<std::string>());
  EXPECT_EQ(shell(repro).status, 1);
  writeFile(path("mended"), "#!/bin/sh\nexec tensift \"$1\" \"$2\"\n");
  EXPECT_EQ(shell("chmod +x mended && TENSIFT=./mended " + repro).status, 0);
}

TEST_F(Commands, MinimizeStoresAnotherBugThatItMeets) {
  writeGraph("two.graph", "input x f32[4,5]\nr = roll(x, [-1], [1])\na = sin(x)\nb = select(a, 0, 1)\nreturn b, r");
  EXPECT_EQ(tensift("minimize two.graph --fault all --json").json()["verdict"], "crash");
  const Json bugs = tensift("list --json").json();
  ASSERT_EQ(bugs.size(), 2);
  EXPECT_EQ(bugs[0]["signature"], "builtin mismatch (value) at roll");
}

TEST_F(Commands, MinimizeSaysWhenThereIsNoBug) {
  const Finished result = tensift("minimize roll.graph");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("no bug to minimize"));
}

TEST_F(Commands, GenerateWritesProgramsThatRun) {
  const Json files = tensift("generate --count 3 --out samples --seed 1 --json").json();
  ASSERT_EQ(files.size(), 3);
  for (const Json& file : files) EXPECT_EQ(tensift("run " + file["graph"].get<std::string>()).status, 0);
  EXPECT_EQ(tensift("generate --count 1 --seed 1").out, readFile(path("samples/1.graph")));
}

TEST_F(Commands, OpsAndFaultsListNames) {
  const Json ops = tensift("ops --json").json();
  EXPECT_GE(ops.size(), 400);
  EXPECT_EQ(ops[0]["name"], "abs");
  EXPECT_EQ(ops[0]["builtin"], "compiled");
  EXPECT_GE(tensift("--json faults").json().size(), 24);
  EXPECT_THAT(tensift("faults").out, HasSubstr("roll-direction"));
}

TEST_F(Commands, OpsSaysHowMuchOfInductorIsReached) {
  const Json reach = tensift("ops --reach --json").json();
  for (const char* table : {"lowerings", "decompositions"}) {
    const size_t count = reach[table]["count"];
    EXPECT_GT(count, 100);
    EXPECT_GT(reach[table]["reached"], count / 2);
    EXPECT_EQ(reach[table]["reached"].get<size_t>() + reach[table]["missing"].size(), count);
  }
  EXPECT_THAT(reach["reached"].get<std::vector<std::string>>(), testing::IsSupersetOf({"addmm", "gelu_backward"}));
}

TEST_F(Commands, ListPutsTheLowerClassesLast) {
  const Graph graph = graphOf("input x f32[2]\nreturn x");
  Store store(Workdir(path("tensift-out")));
  for (const Kind kind : {Kind::Strides, Kind::SwallowedError, Kind::Value}) {
    store.put(
        finishedCase(std::string(nameOf(kind)), {{}, {}, graph, {Verdict::Mismatch, "differs", {}, Mismatch{kind}}}));
  }
  std::vector<std::string> kinds;
  for (const Json& bug : tensift("list --json").json()) kinds.push_back(bug["kind"]);
  EXPECT_THAT(kinds, ElementsAre("value", "swallowed-error", "strides"));
}

TEST_F(Commands, EveryCommandHasHelp) {
  for (const std::string name : {"fuzz", "run", "minimize", "list", "show", "report", "generate", "ops", "faults"}) {
    EXPECT_THAT(tensift("--help").out, HasSubstr("\n  " + name + " "));
    const Finished help = tensift(name + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, testing::StartsWith("Usage: tensift " + name));
  }
}

TEST_F(Commands, BadInputExitsWith2AndNamesItsCause) {
  writeGraph("typo.graph", "input x f32[2]\n\ny = hardswich(x)\nreturn y");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fuz", "did you mean 'fuzz'?"},
      {"fuzz --tim 2m", "did you mean '--time'?"},
      {"fuzz --time soon", "--time: 'soon' is not a duration"},
      {"fuzz --jobs 0", "--jobs: '0' is not a whole number from 1"},
      {"fuzz --runs -1", "--runs: '-1' is not a whole number"},
      {"fuzz --fault nope", "there is no fault 'nope'"},
      {"run roll.graph --without lower", "'lower' is no pass that can be switched off"},
      {"run roll.graph --target torch --backend jit", "--backend jit is for the builtin target"},
      {"fuzz --target tvm", "there is no target 'tvm'"},
      {"fuzz --target builtin --torch 2.9.1", "--torch is for the torch target"},
      {"fuzz --workdir roll.graph", "as a work folder"},
      {"run", "usage: tensift run FILE.graph"},
      {"run missing.graph", "cannot read missing.graph"},
      {"run typo.graph", "typo.graph:4:5: unknown operator 'hardswich'"},
      {"run roll.graph --torch newest", "not a PyTorch release"},
      {"run roll.graph --python /no/python", "there is no such program"},
      {"run roll.graph --backend nonesuch", "has no backend 'nonesuch'"},
      {"show abc", "holds no bugs"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Finished result = tensift(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(result.out, IsEmpty());
  }
}

TEST_F(Commands, APythonWithoutPyTorchIsASetupFailure) {
  writeFile(path("bare"), "#!/bin/sh\nexec " + shellQuote(torchSpec().python) + " -S \"$@\"\n");
  fs::permissions(path("bare"), fs::perms::owner_all);
  for (const std::string command : {"run roll.graph", "fuzz --time 10m"}) {
    const Finished result = tensift(command + " --python ./bare");
    EXPECT_EQ(result.status, 3);
    EXPECT_THAT(result.err, HasSubstr("No module named 'torch'"));
  }
}

TEST(Duration, ReadsUnitsAndRefusesGuesses) {
  EXPECT_EQ(parseDuration("90"), 90);
  EXPECT_EQ(parseDuration("1h30m"), 5400);
  EXPECT_EQ(parseDuration("0.5d"), 43200);
  for (const char* bad : {"", "0", "-1s", "1h30", "2 m", "2ms", "inf", "m"})
    EXPECT_THROW(parseDuration(bad), InputError) << bad;
}

}  // namespace
}  // namespace tensift
