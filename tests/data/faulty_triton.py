"""Makes Inductor write wrong Triton code for a few operators."""

from torch._inductor.codegen.triton import TritonOverrides

WRONG = {
    "cosh": "tl_math.exp({})",
    # The right value, after a look past the end of the input.
    "sinh": "libdevice.sinh({}) + 0 * tl.load(in_ptr0 + xindex + 1, xmask)",
    # Right for one program only.
    "atan": "libdevice.atan({}) + tl.program_id(0)",
    # Right where the first operand is false, if the program that stores the last element in place runs last.
    "logical_xor": "({} != {}) | (0 < tl.load(in_ptr0 + 11))",
    "asinh": "tl.where({} > 0, tl.zeros([3], tl.float32), 0)",
    "acos": "tl.inline_asm_elementwise('mov.b32 $0, $1;', '=f,f', [{}], tl.float32, True, 1)",
}

for name, code in WRONG.items():
    setattr(TritonOverrides, name, staticmethod(code.format))
