#include "graph/text.h"
#include "reports/reports.h"

namespace tensift {

std::map<std::string, std::string> filesOf(const Bug& bug) {
  const BugFiles names{};
  PythonProgram repro = reproScript(bug);
  std::map<std::string, std::string> files = std::move(repro.dataFiles);
  if (!bug.script) files[names.graph] = printGraph(bug.graph);
  files[names.repro] = std::move(repro.source);
  files[names.report] = markdownReport(bug);
  return files;
}

BugFiles writeBugFiles(const Workdir& workdir, const Bug& bug) {
  BugFiles files = workdir.bug(bug.id());
  const auto contents = filesOf(bug);
  for (const auto& [name, content] : contents) writeFile(files.folder / name, content);
  // The data of an earlier, larger graph.
  for (const fs::directory_entry& entry : fs::directory_iterator(files.folder)) {
    if (entry.path().extension() == ".bin" && !contents.contains(entry.path().filename())) fs::remove(entry);
  }
  return files;
}

}  // namespace tensift
