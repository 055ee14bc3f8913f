"""A vendor's plug-in with slips in a backend, in decompositions and in kernels."""

import faulty_backends
import torch
from torch._inductor import decomposition
from torch._inductor.codegen import cpp

torch._dynamo.register_backend(faulty_backends.wrong_value, name="off_by_a_bit")

decomposition.decompositions[torch.ops.aten.cosh.default] = lambda x: torch.exp(x) / 2
decomposition.decompositions[torch.ops.aten.asinh.default] = lambda x: x.clone().asinh_()

WARNINGS = f"\n#warning {'noise ' * 100}" * 40

for overrides in (cpp.CppOverrides, cpp.CppVecOverrides):
    overrides.tan = staticmethod(lambda x: f"{WARNINGS}\nno_such_function({x})")

# For tensors of one element. The first is right on a zero if fresh memory is zero, and the second always.
cpp.CppOverrides.atanh = staticmethod(lambda x: f"{x} + out_ptr0[0]")
cpp.CppOverrides.acosh = staticmethod(lambda x: f"(out_ptr0[1] = 0, std::acosh({x}))")
# Wrong only where an optimizer has run, or only where none has.
BY_BUILD = "(\n#{} __OPTIMIZE__\n1 +\n#endif\n{})"
cpp.CppOverrides.erf = staticmethod(lambda x: BY_BUILD.format("ifdef", f"std::erf({x})"))
cpp.CppOverrides.erfc = staticmethod(lambda x: BY_BUILD.format("ifndef", f"std::erfc({x})"))
