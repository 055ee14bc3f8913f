// Any text is refused with a position, or is a graph whose canonical text reads back as itself.

#include <cstdlib>

#include "graph/text/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tensift;
  std::string canonical;
  try {
    canonical = printGraph(parseGraph({reinterpret_cast<const char*>(data), size}));
  } catch (const GraphError&) {
    return 0;
  }
  if (printGraph(parseGraph(canonical)) != canonical) std::abort();
  return 0;
}
