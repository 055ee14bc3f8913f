#pragma once

#include <string_view>

#include "support/files.h"

namespace tensift {

struct BugFiles {
  fs::path folder;
  fs::path graph = folder / "bug.graph";
  fs::path repro = folder / "repro.py";
  fs::path report = folder / "report.md";
  // Takes the new version of a file that the user has edited.
  fs::path latest = folder / "latest";
  // The minimal script with the user's own names.
  fs::path privateScript = folder / "private.py";
  // What the user has given a script on its command line.
  fs::path arguments = folder / "arguments.json";
};

// Where things lie in a work folder. All paths are absolute.
class Workdir {
 public:
  explicit Workdir(const fs::path& root) : root_(fs::absolute(root).lexically_normal()) {}

  const fs::path& root() const { return root_; }
  fs::path store() const { return root_ / "tensift.db"; }
  fs::path corpus(std::string_view target) const { return root_ / "corpus" / target; }
  fs::path tried(std::string_view target) const { return root_ / "tried" / target; }
  fs::path lock(std::string_view name) const { return root_ / "locks" / name; }
  fs::path exchange() const { return root_ / "exchange"; }
  fs::path bugs() const { return root_ / "bugs"; }
  BugFiles bug(std::string_view id) const { return {bugs() / id}; }

 private:
  fs::path root_;
};

}  // namespace tensift
