#include "graph/text.h"
#include "reports/reports.h"

namespace tensift {

BugFiles writeBugFiles(const Workdir& workdir, const Bug& bug) {
  BugFiles files = workdir.bug(bug.id());
  const PythonProgram repro = reproScript(bug);
  for (const auto& [name, content] : repro.dataFiles) writeFile(files.folder / name, content);
  if (!bug.script) writeFile(files.graph, printGraph(bug.graph));
  writeFile(files.repro, repro.source);
  writeFile(files.report, markdownReport(bug));
  // The data of an earlier, larger graph.
  for (const fs::directory_entry& entry : fs::directory_iterator(files.folder)) {
    if (entry.path().extension() == ".bin" && !repro.dataFiles.contains(entry.path().filename())) fs::remove(entry);
  }
  return files;
}

}  // namespace tensift
