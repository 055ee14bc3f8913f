#include "support/files.h"

namespace tensift {

fs::path pythonPackageFolder() {
  return fs::weakly_canonical(ownExecutable().parent_path() / "../share/tensift/python");
}

// A conda package names it by a relative path.
fs::path ownPython() { return ownExecutable().parent_path() / TENSIFT_PYTHON; }

}  // namespace tensift
