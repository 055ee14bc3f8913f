#include "oracle/eager/ties.h"

namespace tensift {

void adoptTiedIndices(const BoundCall& call, const ClaimedIndices& claimed, const at::Tensor& indices) {
  // The claim is about another call of the program.
  if (claimed.indices.type != typeOfTensor(indices)) return;
  at::Tensor chosen = fromHost(claimed.indices, claimed.indices.type.dtype);
  at::Tensor operand = call.stack.front().toTensor().detach();
  const std::optional<int> position = call.op.schema().argumentIndexWithName("dim");
  if (position && operand.dim() > 0 && !(claimed.mayBeRounded && operand.is_floating_point())) {
    const bool isFlat = call.stack[*position].isNone();
    const int64_t dim = isFlat ? 0 : call.stack[*position].toInt();
    if (isFlat) operand = operand.flatten();
    const auto pickedBy = [&](const at::Tensor& given) {
      const at::Tensor along = isFlat ? given.flatten() : given.dim() < operand.dim() ? given.unsqueeze(dim) : given;
      return operand.gather(dim, along).reshape(given.sizes());
    };
    const at::Tensor inRange = chosen.clamp(0, operand.size(dim) - 1);
    const at::Tensor theirs = pickedBy(inRange);
    const at::Tensor own = pickedBy(indices);
    const at::Tensor isTie = theirs.eq(own).logical_or(theirs.isnan().logical_and(own.isnan()));
    chosen = chosen.where(isTie.logical_and(inRange.eq(chosen)), indices);
  }
  indices.variable_data().copy_(chosen);
}

}  // namespace tensift
