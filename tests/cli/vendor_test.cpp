// A backend with several bugs that end in the same operator.

#include "store/store.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Vendor : public InFolder {
 protected:
  static constexpr const char* kBackend = " --json --backend vendor_backend:backend";

  Json minimize(const std::string& body) const {
    writeGraph("bug.graph", body);
    return tensift(std::string("minimize bug.graph") + kBackend).json();
  }
};

TEST_F(Vendor, ACampaignCountsARepeatAndStoresAnotherBugOfTheSameOperator) {
  const Json scan = minimize("input x f32[4]\nc = cumsum(x, 0)\ny = relu(c)\nreturn y");
  tensift("mark --reported https://example.org/1 " + scan["id"].get<std::string>());
  const auto queue = [&](const std::string& body) {
    Store(Workdir(path("tensift-out")))
        .add({torchSpec("vendor_backend:backend"), {}, graphOf(body), {Verdict::Mismatch, "", {}, Mismatch{}}});
  };
  queue("input x bf16[3,5]\ns = sin(x)\nc = cumsum(s, 1)\ny = relu(c)\nz = neg(y)\nreturn z");
  queue("input x f32[4]\ns = sin(x)\nm = mul(s, x)\na = add(m, x)\ny = relu(a)\nreturn y");
  const Finished night = tensift(std::string("fuzz --target torch --runs 0 --jobs 1 --fail-on-new") + kBackend);
  EXPECT_EQ(night.status, 1);
  const Json bugs = night.json()["bugs"];
  ASSERT_EQ(bugs.size(), 2);
  EXPECT_EQ(bugs[0]["standing"], "new");
  EXPECT_EQ(bugs[0]["signature"], "torch[vendor_backend:backend] mismatch (value) at mul, add, relu");
  EXPECT_EQ(bugs[1]["hits"], 2);

  EXPECT_EQ(tensift("retest --json --backend aot_eager " + bugs[0]["id"].get<std::string>()).json()[0]["status"],
            "not-there");
  EXPECT_EQ(tensift("list --json").json()[0]["standing"], "new");
  EXPECT_THAT(tensift("list --json --backend inductor").json(), IsEmpty());
  EXPECT_EQ(tensift(std::string("list") + kBackend).json().size(), 2);
}

TEST_F(Vendor, ABystanderMakesNoSecondEntry) {
  const Json first = minimize("input x f32[4]\nr = roll(x, [1])\ny = exp(r)\nreturn y");
  const Json second = minimize("input x f32[4]\nr = roll(x, [1])\ny = tanh(r)\nreturn y");
  EXPECT_EQ(second["duplicate_of"], first["id"]);
  EXPECT_THAT(readFile(second["graph"]), HasSubstr("tanh"));
  EXPECT_EQ(tensift("list --json").json().size(), 1);
}

TEST_F(Vendor, AGradientThatIsRightForOnesIsFoundWithAFailingRepro) {
  const std::string flip = "input x f32[3] requires_grad\ny = flip(x, [0])\nreturn y\nbackward";
  const Json bug = minimize(flip);
  EXPECT_EQ(bug["kind"], "gradient");
  EXPECT_EQ(bug["repro_fails"], true);
  writeGraph("even.graph", flip + " y=[2, 5, 2]");
  EXPECT_EQ(tensift(std::string("run even.graph") + kBackend).json()["verdict"], "ok");
}

}  // namespace
}  // namespace tensift
