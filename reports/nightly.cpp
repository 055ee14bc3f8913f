#include "reports/nightly.h"

#include <fmt/ranges.h>

#include "reports/privacy.h"
#include "reports/repro/repro.h"
#include "reports/template.h"
#include "support/text.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

std::string operatorsOf(const Bug& bug) {
  return abbreviate(fmt::to_string(fmt::join(bug.program.operators(), " ")), 60);
}

std::string testNameOf(const Bug& bug) {
  std::string name = operatorsOf(bug);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace

std::string junitReport(std::string_view suite, const std::vector<JunitCase>& cases, double seconds) {
  Json rows = Json::array();
  for (const auto& [stored, result, reason] : cases) {
    const Bug bug = publicFormOf(stored);
    const bool hasFailed = result == JunitCase::Result::Failed;
    rows.push_back({{"target", bug.target.name},
                    {"name", fmt::format("{} {} {}", bug.id, bug.outcome.label(), operatorsOf(bug))},
                    {"failed", hasFailed},
                    {"skipped", result == JunitCase::Result::Skipped},
                    {"message", withoutPrivatePaths(printable(fmt::format("{}: {}", reason, bug.outcome.message)))},
                    {"repro", hasFailed ? reproScript(bug).source : ""}});
  }
  return renderMarkup("junit.inja",
                      {{"suite", suite},
                       {"cases", rows},
                       {"tests", cases.size() + 1},
                       {"failures", std::ranges::count(cases, JunitCase::Result::Failed, &JunitCase::result)},
                       {"skipped", std::ranges::count(cases, JunitCase::Result::Skipped, &JunitCase::result)},
                       {"seconds", fmt::format("{:.1f}", seconds)}});
}

bool fitsPyTorchSuite(const Bug& bug) {
  return bug.target.can().runsInPython && bug.program.script() == nullptr && bug.outcome.verdict != Verdict::Timeout &&
         programToFile(bug).empty() && reproScript(bug).dataFiles.empty();
}

fs::path writePyTorchSuite(const std::vector<Bug>& bugs, const fs::path& folder) {
  Json repros = Json::object();
  for (const Bug& bug : bugs) repros[testNameOf(bug) + "_" + bug.id] = reproScript(bug).source;
  const fs::path file = folder / "test_compile_regressions.py";
  writeFile(file, callPythonTool("reduce.suite.as_suite", {{"repros", repros}}).get<std::string>());
  return file;
}

fs::path writePytest(const std::vector<Bug>& bugs, const fs::path& folder) {
  Json tests = Json::array();
  for (const Bug& bug : bugs) {
    const PythonProgram repro = reproScript(bug);
    writeFile(folder / bug.id / "repro.py", repro.source);
    for (const auto& [name, content] : repro.dataFiles) writeFile(folder / bug.id / name, content);
    tests.push_back({{"id", bug.id}, {"name", testNameOf(bug)}, {"verdict", bug.outcome.label()}});
  }
  const fs::path file = folder / "test_tensift.py";
  writeFile(file, renderTemplate("pytest.inja", {{"tests", tests}}));
  return file;
}

}  // namespace tensift
