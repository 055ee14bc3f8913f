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
  // Gets up to `width()` candidates at once. The result is the same for every width.
  std::function<std::vector<bool>(const std::vector<std::string>& sources)> whichStillFail;
  std::function<size_t()> width = [] { return 1; };
  std::function<void(const std::string& source)> onGain = [](const std::string&) {};
};

std::string minimizeScript(std::string source, const ScriptSubject& subject);

}  // namespace tensift
