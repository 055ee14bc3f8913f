#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fuzz/generate/builder.h"
#include "graph/text/text.h"
#include "outcome/outcome.h"
#include "store/case.h"
#include "support/files.h"
#include "support/json.h"
#include "targets/builtin/backends.h"
#include "targets/target_spec.h"

namespace tensift {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The header line is added.
Graph graphOf(const std::string& body);

std::vector<double> numbersOf(const Tensor& tensor);

fs::path sourcePath(const std::string& relative);

TargetSpec torchSpec(const std::string& backend = "inductor");

// Tests run eager in their own process, which a bug of eager would end. These two try again until they have a program
// without the operators that it is known to die of.
Graph buildSafely(const std::function<Graph(const TrialHook&)>& build);
Graph sampleProgram(Random& random, size_t operators);

// On the builtin target, in this process.
Outcome runOnBuiltin(const Graph& graph, const std::vector<std::string>& faults = {},
                     std::string_view stopAfter = kInterpreterBackend);

// As triage leaves it, under the id of that signature.
Case finishedCase(const std::string& signature, Finding finding);

struct Finished {
  int status;
  std::string out;
  std::string err;

  Json json() const { return Json::parse(out); }
};

// A folder of its own, in which shell commands run with the real binary on PATH and tests/data on PYTHONPATH.
class InFolder : public testing::Test {
 protected:
  Finished shell(const std::string& command) const;
  Finished tensift(const std::string& arguments) const { return shell("tensift " + arguments); }
  void writeGraph(const std::string& name, const std::string& body) const;
  fs::path path(const std::string& name) const { return folder_.path() / name; }

 private:
  ScratchFolder folder_;
};

}  // namespace tensift
