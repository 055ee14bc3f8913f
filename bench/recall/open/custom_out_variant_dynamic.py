"""Right behaviour: a custom operator that has an out variant compiles with symbolic sizes."""

# Releases without Tag.out_variant cannot run this script at all.
import torch

library = torch.library.Library("demo", "DEF")
library.define("product(Tensor left, Tensor right) -> Tensor")
library.define("product.out(Tensor left, Tensor right, *, Tensor(a!) out) -> ()", tags=torch.Tag.out_variant)


def product_into(left, right, out):
    out.copy_(left @ right)


library.impl("product", torch.bmm, "CPU")
library.impl("product.out", product_into, "CPU")
library.impl("product", lambda left, right: left.new_empty(*left.shape[:2], right.shape[2]), "Meta")
library.impl("product.out", lambda left, right, out: None, "Meta")

if __name__ == "__main__":
    left = torch.randn(1200, 51, 64, dtype=torch.bfloat16)
    right = torch.randn(1200, 64, 51, dtype=torch.bfloat16)
    torch._dynamo.mark_dynamic(left, 1)
    torch._dynamo.mark_dynamic(right, 2)
    torch.compile(lambda a, b: torch.ops.demo.product(a, b))(left, right)
