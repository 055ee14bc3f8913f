"""A vendor's plug-in with four slips: in a backend, in two decompositions and in a kernel."""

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
