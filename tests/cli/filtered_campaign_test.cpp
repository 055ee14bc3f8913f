#include "tests/helpers.h"

namespace tensift {
namespace {

class FilteredCampaign : public InFolder {
 protected:
  Finished fuzz(const std::string& arguments) const {
    return tensift("fuzz --target torch --jobs 1 --seed 1 --json " + arguments);
  }
};

TEST_F(FilteredCampaign, FindsTheBugOfABackendThatAPlugInRegisters) {
  const Json summary =
      fuzz("--import faulty_plug_in --backend off_by_a_bit --ops cos,neg --dtypes f32 --runs 8").json();
  EXPECT_EQ(summary["operators_used"], 2);
  ASSERT_THAT(summary["bugs"], Not(IsEmpty()));
  const Json& bug = summary["bugs"][0];
  EXPECT_EQ(bug["kind"], "value");
  EXPECT_EQ(bug["ops_after"], 1);
  EXPECT_EQ(bug["known"], false);
  EXPECT_EQ(bug["repro_fails"], true);
  EXPECT_THAT(readFile(bug["repro"].get<std::string>()), HasSubstr("import faulty_plug_in"));
}

TEST_F(FilteredCampaign, ReportsOnlyWhatTheBaselineGetsRight) {
  const std::string python = torchSpec().python;
  writeFile(path("mended"), "#!/bin/sh\nBACKENDS_MENDED=1 exec " + python + " \"$@\"\n");
  fs::permissions(path("mended"), fs::perms::owner_all);
  const std::string campaign = "--backend faulty_backends:wrong_dtype --ops cos --dtypes f32 --runs 3 --baseline ";

  const Json old = fuzz(campaign + python).json();
  EXPECT_THAT(old["bugs"], IsEmpty());
  EXPECT_GT(old["also_in_baseline"], 0);
  EXPECT_THAT(fuzz(campaign + "./mended").json()["bugs"], Not(IsEmpty()));
}

TEST_F(FilteredCampaign, CountsTheLinesInFocus) {
  const Json summary = fuzz("--backend eager --focus torch/_dynamo/variables/torch.py --runs 5 --no-seeds").json();
  EXPECT_GT(summary["lines_in_focus"], 20);
  EXPECT_LT(summary["lines_in_focus"], 2000);
}

TEST_F(FilteredCampaign, RefusesAFilterThatMeansNothing) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"--focus _inductor/nothing.py", "'_inductor/nothing.py' is no Python file"},
      {"--import no_such_module", "cannot import 'no_such_module'"},
      {"--import plug_in.py", "is not the name of a module"},
      {"--config dynamo.no_such_setting=1", "no_such_setting"},
      {"--baseline ./no-python", "--baseline"}};
  for (const auto& [arguments, cause] : refusals) {
    const Finished refused = fuzz("--backend eager --runs 1 " + arguments);
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tensift
