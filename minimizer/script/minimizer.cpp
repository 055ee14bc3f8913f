#include "minimizer/script/minimizer.h"

#include <map>

#include "minimizer/graph/passes.h"

namespace tensift {

std::string minimizeScript(std::string source, const ScriptSubject& subject) {
  std::map<std::string, bool> fails;
  for (std::string before; before != source;) {
    before = source;
    for (const std::string& pass : subject.passes) {
      size_t count = subject.countEdits(source, pass);
      const auto attempt = [&](size_t first, size_t last) {
        std::optional<std::string> candidate = subject.edit(source, pass, first, last);
        if (!candidate) return false;
        if (!fails.contains(*candidate)) {
          // Most edits fail, so the next ones are tried beside it.
          std::vector<std::string> batch{*candidate};
          for (size_t next = last; next < count && batch.size() < subject.width(); next += last - first) {
            const auto later = subject.edit(source, pass, next, std::min(next + last - first, count));
            if (later && !fails.contains(*later) && std::ranges::count(batch, *later) == 0) batch.push_back(*later);
          }
          const std::vector<bool> answers = subject.whichStillFail(batch);
          for (size_t i = 0; i < batch.size(); ++i) fails[batch[i]] = answers[i];
        }
        if (!fails[*candidate]) return false;
        source = std::move(*candidate);
        subject.onGain(source);
        count = subject.countEdits(source, pass);
        return true;
      };
      overChunks([&] { return count; }, attempt);
    }
  }
  return source;
}

}  // namespace tensift
