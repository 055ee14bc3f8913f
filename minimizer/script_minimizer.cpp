#include "minimizer/script_minimizer.h"

#include <set>

#include "minimizer/passes.h"

namespace tensift {

std::string minimizeScript(std::string source, const ScriptSubject& subject) {
  std::set<std::string> tried;
  for (std::string before; before != source;) {
    before = source;
    for (const std::string& pass : subject.passes) {
      size_t count = subject.countEdits(source, pass);
      overChunks([&] { return count; },
                 [&](size_t first, size_t last) {
                   std::optional<std::string> candidate = subject.edit(source, pass, first, last);
                   if (!candidate || !tried.insert(*candidate).second || !subject.stillFails(*candidate)) return false;
                   source = std::move(*candidate);
                   count = subject.countEdits(source, pass);
                   return true;
                 });
    }
  }
  return source;
}

}  // namespace tensift
