"""The code by which a repro compares a compiled function with eager."""

import re
import textwrap
from typing import Any

EAGER = """
    with torch.compiler.set_stance("force_eager"):
        expected = compiled(*copy.deepcopy(args){copied_keywords})
    actual = compiled(*args{keywords})
"""
VALUES = "torch.testing.assert_close(actual, expected{tolerances}, equal_nan=True)"
EQUAL = 'assert actual == expected, f"eager {{expected}}, compiled {{actual}}"'

# By the kind of the bug, the body of a function that makes one call on both sides, each with its own arguments.
ON_COPIES = {
    "value": EAGER + f"    {VALUES}",
    "dtype": EAGER + "    torch.testing.assert_close(actual, expected, rtol=0, atol=1e30, equal_nan=True)",
    "strides": EAGER + "    torch.testing.assert_close(actual, expected, rtol=0, atol=1e30, check_stride=True)",
    "mutation": """
    expected, actual = copy.deepcopy(args), args
    with torch.compiler.set_stance("force_eager"):
        compiled(*expected{copied_keywords})
    result = compiled(*actual{keywords})
"""
    + f"    {VALUES}",
    "aliasing": EAGER.replace("copy.deepcopy(args)", "args")
    + """    def sharing(result):
        values = [*args, *(result if isinstance(result, (list, tuple)) else [result])]
        addresses = [x.untyped_storage().data_ptr() for x in values if torch.is_tensor(x)]
        return [addresses.index(address) for address in addresses]
    assert sharing(actual) == sharing(expected), "they share memory differently"
""",
    "gradient": """
    def gradients():
        output = compiled(*args{keywords})
        leaves = [x for x in (*args, *getattr(compiled, "parameters", list)()) if getattr(x, "requires_grad", False)]
        outputs = [x for x in (output if isinstance(output, (list, tuple)) else [output]) if x.requires_grad]
        torch.manual_seed(0)
        return torch.autograd.grad(outputs, leaves, [torch.rand_like(x) for x in outputs], materialize_grads=True)
    with torch.compiler.set_stance("force_eager"):
        expected = gradients()
    actual = gradients()
"""
    + f"    {VALUES}",
    "swallowed-error": """
    def raises(args):
        try:
            compiled(*args{keywords})
        except Exception:
            return True
        return False
    with torch.compiler.set_stance("force_eager"):
        expected = raises(copy.deepcopy(args))
    assert raises(args) == expected, "the compiled function returns, where eager raises an error"
""",
}
ON_COPIES["shape"] = ON_COPIES["dtype"]
RETURNS = {"mutation": "result", "gradient": "compiled(*args{keywords})", "swallowed-error": "None"}

IN_FORK = """
def in_fork(action):
    reader, writer = os.pipe()
    {keep_random}
    if os.fork() == 0:
        try:
            {restore_random}
            torch.set_num_threads(1)
            with open(writer, "wb") as pipe:
                pickle.dump(action(), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        return pickle.load(pipe)

def compile_and_check(function{default}, {plain}**options):
    {decorator}
    compiled = {compile}(function, **options)
    {guard}
    def observe(run, args, kwargs):
{observe}

    def check(*args, {forward}**kwargs):
        expected = in_fork(lambda: observe(function, args, kwargs)[1])
        result, actual = observe({run}, args, kwargs)
        {assertion}
        return {result}

    {ending}
"""
CALL = "result = run(*args, **kwargs)"
RAISING_CALL = f"try:\n    {CALL}\nexcept Exception:\n    result = None"
GRADIENT = """x = {input}
result = run(*args, **kwargs)
outputs = [y for y in [{outputs}] if y.requires_grad]
for order in {orders}:
    generator = torch.Generator().manual_seed(0)
    cotangents = [{cotangent} for y in outputs]
    gradient = torch.zeros_like(x)
    if outputs:
        (gradient,) = torch.autograd.grad(outputs, x, cotangents, create_graph=order > 1, materialize_grads=True)
    outputs = [gradient] if gradient.requires_grad else []
return result, gradient.detach()"""
FIRST_GRADIENT = """x = {input}
result = run(*args, **kwargs)
outputs = [{outputs}]
generator = torch.Generator().manual_seed(0)
cotangents = [{cotangent} for y in outputs]
return result, torch.autograd.grad(outputs, x, cotangents, materialize_grads=True)"""
COTANGENTS = ("torch.rand(y.shape, generator=generator).to(y)", "torch.ones(()).to(y).expand(y.shape)")
# What to look at in the place that differs, by the kind of the bug.
ASPECTS = {
    "dtype": "{}.dtype",
    "shape": "{}.shape",
    "strides": "{}.stride()",
    "aliasing": "[{}.untyped_storage().data_ptr() == x.untyped_storage().data_ptr() for x in [{others}]]",
}


def on_copies(kind: str, place: str, has_keywords: bool, is_used: bool, tolerances: str, reseeds: bool) -> str:
    """`place` is that of a Python value in the result."""
    body = ON_COPIES[kind].rstrip() + f"\n    return {RETURNS.get(kind, 'actual')}" * is_used
    body = body.replace("result = compiled(", "result = compiled(" if is_used else "compiled(").format(
        keywords=", **kwargs" * has_keywords,
        copied_keywords=", **copy.deepcopy(kwargs)" * has_keywords,
        tolerances=tolerances,
    )
    if place:
        sides = (re.sub(r"\bresult\b", side, place, count=1) for side in ("actual", "expected"))
        body = body.replace(VALUES.format(tolerances=tolerances), "assert {} == {}".format(*sides))
    if reseeds:
        body = re.sub(r"^( +)(?=.*\bcompiled\(\*)", r"\1torch.manual_seed(0)\n\1", body, flags=re.MULTILINE)
    return f"def check_against_eager(compiled, *args{', **kwargs' * has_keywords}):{body}"


def observations(kind: str, call: dict[str, Any], tolerances: str) -> list[tuple[str, str]]:
    """Each is the body of `observe`, and the assertion on what it gives."""
    close, equal = VALUES.format(tolerances=tolerances), EQUAL.format()
    place, outputs = call["observed"], [code for _, code in call["output_places"]]
    if kind == "swallowed-error":
        return [
            ('try:\n    return run(*args, **kwargs), "returns"\nexcept Exception:\n    return None, "raises"', equal)
        ]
    if not place:
        return []
    if kind == "gradient" and not call["is_python_value"]:
        template = FIRST_GRADIENT if call["order"] == 1 else GRADIENT
        fields = {"input": place, "outputs": ", ".join(outputs), "orders": "(2, 1)"}
        bodies = [template.format(cotangent=cotangent, **fields) for cotangent in COTANGENTS]
        return [(x if "=generator" in x else re.sub(r" *generator = .*\n", "", x), close) for x in bodies]
    start = RAISING_CALL if call["raises"] else CALL
    if call["is_backward"]:
        start += f"\ntorch.autograd.backward([y.sum() for y in [{', '.join(outputs)}]])"
    if call["is_python_value"]:
        # On one side there may be nothing in that place.
        looks = f"try:\n    return result, repr({place})\nexcept Exception as error:\n    return result, type(error)"
        return [(f"{start}\nreturn result, repr({place})", equal), (f"{start}\n{looks}", equal)]
    if kind in ASPECTS:
        others = ", ".join(
            code for _, code in (*call["input_places"], *call["output_places"]) if code not in ("", place)
        )
        return [(f"{start}\nreturn result, {ASPECTS[kind].format(place, others=others)}", equal)]
    # An input is looked up before the call, which may put another in its place.
    if kind == "mutation":
        return [(f"x = {place}\n{start}\nreturn result, torch.as_tensor(x).detach()", close)]
    return [(f"{start}\nreturn result, torch.as_tensor({place}).detach()", close)]


def in_fork(observe: str, assertion: str, call: dict[str, Any], *, decorates: bool, patches: bool, source: str) -> str:
    """For a function that uses or changes more than its arguments. Its eager side is a fork, as in tensift."""
    draws, is_module = re.search(r"^(import|from) random\b", source, re.MULTILINE) is not None, call["is_module"]
    run = "forward" if is_module else "compiled"
    name = 'getattr(function, "__name__", type(function).__name__)'
    return IN_FORK.format(
        keep_random="state = random.getstate()" * draws,
        restore_random="random.setstate(state)" * draws,
        default="=None" * decorates,
        plain="*, compile=torch.compile, " * patches,
        decorator="if function is None: return functools.partial(compile_and_check, **options)" * decorates,
        compile="compile" if patches else "torch.compile",
        guard=f"if {name} != {call['function']!r}: return compiled" * patches,
        observe=textwrap.indent(observe, " " * 8),
        forward="forward=compiled.forward, " * is_module,
        run=run,
        assertion=assertion,
        # Taking the gradient has used up the graph of the first result.
        result=f"{run}(*args, **kwargs)" if "torch.autograd." in observe else "result",
        ending="compiled.forward = check; return compiled" if is_module else "return check",
    ) + ("torch.compile = compile_and_check" * patches)
