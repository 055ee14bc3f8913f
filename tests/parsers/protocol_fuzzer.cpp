// Any line from a worker is refused with an exception, or gives something that is safe to use.

#include <cstdlib>

#include "outcome/json.h"
#include "outcome/signature.h"

namespace tensift {
namespace {

void use(const Outcome& outcome) {
  if (outcome.isBug()) failureKey(outcome);
  if (outcome.failure) describe(*outcome.failure);
}

void use(const RunResult& result) {
  for (const Observation& observation : result.observations) {
    const Tensor& tensor = observation.tensor;
    for (size_t i = 0; i < tensor.type.cellCount(); ++i) formatCell(tensor.type.dtype, tensor.cells[i]);
  }
}

template <typename Message>
void tryAs(const Json& json) {
  std::optional<Message> message;
  try {
    message = json.get<Message>();
  } catch (const std::exception&) {
    return;
  }
  use(*message);
}

}  // namespace
}  // namespace tensift

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tensift;
  const Json json = Json::parse(data, data + size, nullptr, false);
  // That would have it read any file that it makes up.
  if (json.is_discarded() || json.dump().find("cells_file") != std::string::npos) return -1;
  tryAs<Outcome>(json);
  tryAs<RunResult>(json);
  return 0;
}
