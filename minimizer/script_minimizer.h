#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tensift {

// All that the minimizer knows of a script. Each pass has a list of edits for a source.
struct ScriptSubject {
  std::vector<std::string> passes;
  std::function<size_t(const std::string& source, const std::string& pass)> countEdits;
  // Nothing unless the edits from `first` up to `last` give a simpler script that is worth a run.
  std::function<std::optional<std::string>(const std::string& source, const std::string& pass, size_t first,
                                           size_t last)>
      edit;
  // Its every yes is a gain.
  std::function<bool(const std::string& source)> stillFails;
};

std::string minimizeScript(std::string source, const ScriptSubject& subject);

}  // namespace tensift
