#include "store/identity.h"

#include "store/bug_status.h"
#include "store/store.h"
#include "support/release.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

const std::string kDivision = "input x f32[2]\ny = div(x, x)\nreturn y";
const std::string kOldSignature = "torch mismatch (value) at div";

Bug wrongResult(const std::string& body, const std::string& backend = "inductor", Kind kind = Kind::Value) {
  Bug bug{.target = torchSpec(backend),
          .environment = {{"torch", "2.14.1"}},
          .graph = graphOf(body),
          .outcome = {Verdict::Mismatch, "differs", {}, Mismatch{kind}},
          .reduced = true};
  bug.signature = identityOf(bug);
  return bug;
}

Bug blamedOn(Bug bug, const std::string& stage, const std::string& culprit) {
  bug.bisection = {.stage = stage, .culprit = culprit, .bystanders = std::vector<std::string>()};
  return bug;
}

TEST(Identity, TellsApartCompilersProgramsAndWhatTheyNeed) {
  const std::vector<Bug> bugs{wrongResult(kDivision),
                              wrongResult(kDivision, "vendor"),
                              wrongResult(kDivision, "inductor", Kind::DType),
                              wrongResult("input x f32[2]\ns = sin(x)\ny = div(s, x)\nreturn y"),
                              wrongResult("input x i8[2]\ny = div(x, x)\nreturn y"),
                              wrongResult("input x bf16[2]\ny = div(x, x)\nreturn y"),
                              wrongResult("input x f32[1] values=[nan]\ny = div(x, x)\nreturn y"),
                              wrongResult("input x f32[2]\ny = div(x, x, rounding_mode=\"trunc\")\nreturn y"),
                              wrongResult("option dynamic=true\n" + kDivision)};
  std::set<std::string> signatures;
  for (const Bug& bug : bugs) EXPECT_TRUE(signatures.insert(bug.signature).second) << bug.signature;
  EXPECT_EQ(bugs.front().signature, kOldSignature);
  EXPECT_EQ(wrongResult("input a f64[7] seed=9\nb = div_(a, 2)\nreturn b", "inductor", Kind::Mutation).signature,
            kOldSignature);
}

class Entries : public InFolder {
 protected:
  Store store{Workdir(path("work"))};
};

TEST_F(Entries, OneOfAnEarlierReleaseKeepsItsIdAndMarkToItself) {
  Bug vendors = wrongResult(kDivision, "vendor");
  vendors.signature = kOldSignature;
  store.save(vendors);
  EXPECT_EQ(store.signatureFor(identityOf(vendors)), kOldSignature);
  EXPECT_FALSE(store.findByIdentity(kOldSignature));
  EXPECT_NE(store.signatureFor(kOldSignature), kOldSignature);
}

TEST_F(Entries, MergingGoesByTheProgramAndEveryIdResolves) {
  Bug vendors = wrongResult(kDivision, "vendor");
  const Bug sameAsVendors = vendors;
  vendors.signature = kOldSignature;
  store.save(vendors);
  store.mark(kOldSignature, kReported, "https://example.org/1");
  const std::vector<Bug> others{wrongResult(kDivision), sameAsVendors};
  const Bug inductors = store.absorb(others).front().bug;
  EXPECT_EQ(store.bugCount(), 2);
  EXPECT_EQ(statusOf(store.findById(inductors.id())), BugStatus::New);
  EXPECT_EQ(store.findById(sameAsVendors.id()).mark.status, kReported);
  for (const Store::Absorbed& again : store.absorb(others)) EXPECT_FALSE(again.hasChanged);
}

TEST_F(Entries, OneCulpritIsOneEntryUntilTheUserMarksAnother) {
  const Bug first = blamedOn(wrongResult("input x f32[2]\ny = gelu(x)\nreturn y"), "decomposition", "gelu");
  const Bug second =
      blamedOn(wrongResult("input x f32[2]\ny = gelu(x)\nreturn y", "inductor", Kind::DType), "decomposition", "gelu");
  store.save(first);
  store.save(second);
  ASSERT_EQ(store.entries().size(), 1);
  EXPECT_THAT(store.entries().front().sameCause, ElementsAre(second.id()));
  EXPECT_EQ(store.findById(second.id()).listedUnder, first.id());
  store.mark(second.signature, kReported, "https://example.org/1");
  EXPECT_EQ(store.entries().size(), 2);
}

TEST_F(Entries, TheGravestSymptomStandsForItsCauseUnlessAnotherIsMarked) {
  Bug aliasing = blamedOn(wrongResult("input x f32[2]\ny = add(x, 0)\nreturn y", "inductor", Kind::Aliasing),
                          "inductor_pass", "fold");
  Bug value = blamedOn(wrongResult("input x f32[2]\ny = add(x, 0)\nz = add_(x, 1)\nreturn y"), "inductor_pass", "fold");
  aliasing.foundAt = 1;
  value.foundAt = 2;
  store.save(aliasing);
  store.save(value);
  ASSERT_EQ(store.entries().size(), 1);
  EXPECT_EQ(store.entries().front().id(), value.id());
  store.mark(aliasing.signature, kReported, "https://example.org/1");
  ASSERT_EQ(store.entries().size(), 1);
  EXPECT_EQ(store.entries().front().id(), aliasing.id());
}

TEST_F(Entries, ALoweringDoesNotSwallowASequence) {
  store.save(blamedOn(wrongResult(kDivision), "lowering", "div"));
  store.save(blamedOn(wrongResult("input x f32[2]\ns = sin(x)\ny = div(s, x)\nreturn y"), "lowering", "div"));
  EXPECT_EQ(store.entries().size(), 2);
}

TEST_F(Entries, StridesBehindAnyWriteAreOneEntry) {
  const auto save = [&](const std::string& call, Kind kind) {
    const std::string body = "input x f32[2,2] strides=[1,2]\nc = clone(x)\ny = " + call + "\nreturn y";
    store.save(blamedOn(wrongResult(body, "inductor", kind), "aot_autograd", ""));
  };
  save("tril_(c)", Kind::Strides);
  save("fill_(c, 0)", Kind::Strides);
  EXPECT_EQ(store.entries().size(), 1);
  save("triu(c)", Kind::Strides);
  save("tril_(c)", Kind::Value);
  EXPECT_EQ(store.entries().size(), 3);
}

TEST(Releases, NightliesAndCandidatesComeBeforeTheirRelease) {
  const std::vector<std::string> inOrder{"2.9.1",    "2.10.0",    "2.16.0.dev20260901", "2.16.0.dev20260902",
                                         "2.16.0a0", "2.16.0rc1", "2.16.0rc10",         "2.16.0",
                                         "2.16.1"};
  for (size_t a = 0; a < inOrder.size(); ++a) {
    for (size_t b = 0; b < inOrder.size(); ++b)
      EXPECT_EQ(isOlderRelease(inOrder[a], inOrder[b]), a < b) << a << " " << b;
  }
}

}  // namespace
}  // namespace tensift
