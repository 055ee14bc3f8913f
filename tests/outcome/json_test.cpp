#include "outcome/json.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

TEST(Protocol, RefusesAFloatWhereAnIntegerBelongs) {
  const Json clean = Json::parse(readFile(sourcePath("tests/parsers/protocol/result.json")));
  ASSERT_EQ(clean.get<RunResult>().observations.size(), 1);
  for (const std::string place :
       {"call", "index", "aliases/0", "tensor/shape/0", "tensor/strides/0", "tensor/cells/0"}) {
    Json damaged = clean;
    damaged.at(Json::json_pointer("/observations/0/" + place)) = 1e30;
    EXPECT_THAT([&] { damaged.get<RunResult>(); }, testing::ThrowsMessage<std::invalid_argument>(HasSubstr("integer")))
        << place;
  }
}

}  // namespace
}  // namespace tensift
