// What a user meets first: the version, completion, doctor, an installed copy, and the limits on input.

#include <fmt/format.h>

#include "support/text.h"
#include "targets/torch/release.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

using FirstUse = InFolder;

Json checkNamed(const Json& report, const std::string& name) {
  for (const Json& check : report["checks"]) {
    if (check["name"] == name) return check;
  }
  return {{"status", "not checked"}};
}

TEST_F(FirstUse, TheRecipeHasTheVersionsOfTheBinary) {
  const Finished recipe = shell(fmt::format(R"(sed -n 's/^  \(version\|torch\): //p' {} | tac)",
                                            shellQuote(sourcePath("packaging/recipe.yaml").string())));
  EXPECT_EQ(shell(R"(tensift --version | grep -oP '\d[\d.]+')").out, recipe.out);
}

TEST_F(FirstUse, AnInstalledCopyRunsFromAPathWithSpacesAndAccents) {
  const fs::path cmake = fs::path(torchSpec().python).parent_path() / "cmake";
  const fs::path build = ownExecutable().parent_path().parent_path();
  ASSERT_EQ(shell(fmt::format("{} --install {} --prefix 'mes outils/été'", shellQuote(cmake.string()),
                              shellQuote(build.string())))
                .status,
            0);
  const Finished result = shell(
      "'mes outils/été/bin/tensift' minimize mes*/*/share/doc/tensift/examples/sparse_round_trip.graph "
      "--fault sparse-escape --workdir 'nuit à part' --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json()["verdict"], "crash");
  EXPECT_TRUE(fs::exists(path("nuit à part") / "bugs" / result.json()["id"] / "repro.py"));
}

TEST_F(FirstUse, BashCompletesCommandsOptionsAndTheirValues) {
  const auto completions = [&](const std::string& words) {
    return shell(fmt::format("source <(tensift completion bash); COMP_WORDS=(tensift {}); "
                             "COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _tensift; echo ${{COMPREPLY[*]}}",
                             words))
        .out;
  };
  EXPECT_EQ(completions("re"), "report retest\n");
  EXPECT_EQ(completions("fuzz --max"), "--max-memory --max-corpus\n");
  EXPECT_EQ(completions("list --max"), "\n");
  EXPECT_EQ(completions("run --fault roll"), "roll-direction\n");
  EXPECT_EQ(tensift("completion csh").status, 2);
}

TEST_F(FirstUse, ABrokenSetUpIsNoBugAndNoFix) {
  writeGraph("sound.graph", "input x f32[40]\ny = cos(x)\nreturn y");
  fs::create_directories(path("my temp"));
  for (const auto& [setting, cause] : {std::pair{"TMPDIR=\"$PWD/my temp\"", "no space or quote"},
                                       {"TORCH_COMPILE_DISABLE=1", "unset TORCH_COMPILE_DISABLE"}}) {
    const Finished result = shell(std::string(setting) + " tensift minimize sound.graph --target torch");
    EXPECT_EQ(result.status, 3) << result.out;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_FALSE(fs::exists(path("tensift-out")));
}

TEST_F(FirstUse, ASeriesIsTheReleaseThatIsHere) {
  const std::string series = bundledRelease().substr(0, bundledRelease().rfind('.'));
  EXPECT_EQ(fullRelease(series), bundledRelease());
  EXPECT_EQ(fullRelease("2.1"), "2.1");
}

TEST_F(FirstUse, DoctorPassesHereAndSaysHowToMendWhatIsBroken) {
  const Finished sound = tensift("doctor --json");
  EXPECT_EQ(sound.status, 0) << sound.out;
  for (const char* name : {"builtin", "PyTorch", "C++ compiler", "torch.compile", "vector ISA", "private hooks"})
    EXPECT_EQ(checkNamed(sound.json(), name)["status"], "ok") << name;
  EXPECT_FALSE(fs::exists(path("tensift-out")));

  writeFile(path("file"), "");
  const Finished broken = shell("CXX=no-such-compiler tensift doctor --json --workdir file/work");
  EXPECT_EQ(broken.status, 3);
  EXPECT_THAT(checkNamed(broken.json(), "C++ compiler").dump(), HasSubstr("cannot run no-such-compiler"));
  EXPECT_THAT(checkNamed(broken.json(), "work folder").dump(), HasSubstr("another --workdir"));
  EXPECT_EQ(checkNamed(tensift("doctor --json --python false").json(), "PyTorch")["status"], "failed");
}

TEST_F(FirstUse, APyTorchThatLacksAHookGetsPlainCompilingAndTheUserIsTold) {
  const Finished result = tensift(
      "fuzz --target torch --import lost_hook --import faulty_plug_in --ops cosh --dtypes f32 --no-seeds --jobs 1 "
      "--seed 1 --runs 3 --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("lacks torch._inductor.graph:GraphLowering.renamed_since"));
  ASSERT_THAT(result.json()["bugs"], Not(IsEmpty()));
  EXPECT_EQ(result.json()["bugs"][0]["first_stage"], "inductor");
}

TEST_F(FirstUse, WhatIsBeyondALimitIsRefusedUnderAMemoryCap) {
  const auto graph = [](const std::string& lines) { return "<(echo tensift-graph 1; " + lines + "; echo return x1)"; };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run /dev/zero", "larger than 64 MB"},
      {"triage /dev/zero", "larger than 16 MB"},
      {"run " + graph("seq -f 'input x%.0f f32[1]' 100001"), ":100002:7: a graph names at most 100000 values"},
      {"run " + graph("seq -f 'option o%.0f=1' 1001"), "at most 1000 options"},
      {"run " + graph("seq -f 'input x%.0f f32[8192,8192]' 9"), "the inputs of all calls have 603979776 elements"},
      {"run " + graph("echo 'input x1 f32[100000,100000]'"), "an input spans at most"},
      {"run " + graph("echo -n 'x1 = cat('; yes [ | head -100000 | tr -d '\\n'; echo"), "lists nest at most"}};
  for (const auto& [arguments, cause] : cases) {
    const Finished refused = shell("ulimit -v 1000000; tensift " + arguments);
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_F(FirstUse, TheSupervisorLoadsNoLibTorch) {
  const std::string libraries = shell("ldd \"$(command -v tensift)\"").out;
  EXPECT_THAT(libraries, HasSubstr("libfmt"));
  EXPECT_THAT(libraries, Not(HasSubstr("torch")));
}

}  // namespace
}  // namespace tensift
