#include "graph/ir/scaling.h"

#include "oracle/eager/eager.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

TEST(Scaling, WidthsThatAreSplitIntoHeadsStillFit) {
  Graph graph = graphOf(
      "input x f32[2,5,768]\ninput w f32[2304,768]\ny = linear(x, w)\nq, k, v = split(y, 768, 2)\n"
      "h = view(q, [2, 5, 12, 64])\nreturn h, k, v");
  scaleDown(graph, 64, 1 << 15);
  EXPECT_THAT(graph.inputs[1].type.shape, ElementsAre(288, 96));
  EXPECT_FALSE(runEager(graph).failure);
}

TEST(Scaling, IndicesStayInsideAVocabularyThatIsCut) {
  Graph graph = graphOf("input w f32[50257,768]\ninput ids i64[3,7] range=[11,31000]\ny = embedding(w, ids)\nreturn y");
  scaleDown(graph, 64, 1 << 16);
  EXPECT_LE(elementCount(graph.inputs[0].type.shape), 1 << 16);
  EXPECT_EQ(graph.inputs[0].type.shape[0] % 16, 50257 % 16);
  EXPECT_FALSE(runEager(graph).failure);
}

TEST(Scaling, ALayoutKeepsItsOrderAndItsGaps) {
  Graph graph = graphOf("input a f32[1024,2048] strides=[1,1024]\ninput b f32[4,1024] strides=[3072,1]\nreturn a, b");
  scaleDown(graph, 64, 1 << 13);
  EXPECT_THAT(graph.inputs[0].type.shape, ElementsAre(64, 128));
  EXPECT_THAT(graph.inputs[0].layoutStrides(), ElementsAre(1, 64));
  EXPECT_THAT(graph.inputs[1].layoutStrides(), ElementsAre(192, 1));
}

}  // namespace
}  // namespace tensift
