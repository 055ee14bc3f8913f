"""How a script's repro calls a compiled function on both sides. What it then compares comes with the request."""

import re
import textwrap
from typing import Any, NamedTuple


class Check(NamedTuple):
    """See reports/repro/checks.h."""

    kind: str = ""
    helper: str = ""
    aspect: str = ""
    assertion: str = ""


# Each is the body of a function that makes one call on both sides, with arguments of their own.
RESULTS = """
    with torch.compiler.set_stance("force_eager"):
        expected = compiled(*copy.deepcopy(args){copied_keywords})
    actual = compiled(*args{keywords})
"""
ASPECTS = """
    def observe(*args, **kwargs):
        result = compiled(*args, **kwargs)
        return result, {aspect}
    with torch.compiler.set_stance("force_eager"):
        _, expected = observe(*copy.deepcopy(args){copied_keywords})
    result, actual = observe(*args{keywords})
"""
ARGUMENTS = """
    expected, actual = copy.deepcopy(args), args
    with torch.compiler.set_stance("force_eager"):
        compiled(*expected{copied_keywords})
    result = compiled(*actual{keywords})
"""
GRADIENTS = """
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
ENDINGS = """
    def ending(args):
        try:
            compiled(*args{keywords})
        except Exception:
            return "raises"
        return "returns"
    with torch.compiler.set_stance("force_eager"):
        expected = ending(copy.deepcopy(args))
    actual = ending(args)
"""
# By the kind of the bug, with what the function returns in the call's place.
ON_COPIES = {
    "value": (RESULTS, "actual"),
    "mutation": (ARGUMENTS, "result"),
    "gradient": (GRADIENTS, "compiled(*args{keywords})"),
    "swallowed-error": (ENDINGS, "None"),
}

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
"""
COMPILING = """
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
DEPLOYING = """
def deploy_and_check(deploy, *given, **options):
    function, args, kwargs = {subject}
    def observe(run, args, kwargs):
{observe}

    expected = in_fork(lambda: observe(function, args, kwargs)[1])
    made = deploy(*given, **options)
    result, actual = observe({run}, args, kwargs)
    {assertion}
    return made
"""
GIVEN_MODULE = 'given[0], options.get("args") or given[1], options.get("kwargs") or {}'
# By target: the module with its example inputs, and how to run what was made of it.
DEPLOYMENTS = {
    "export": (GIVEN_MODULE, "made.module()"),
    "aoti": ("given[0].module(), *given[0].example_inputs", "torch._inductor.aoti_load_package(made)"),
    "onnx": (GIVEN_MODULE, "lambda *args, **kwargs: ys[0] if len(ys := made(*args, **kwargs)) == 1 else ys"),
}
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


def aspect_of(check: Check, call: dict[str, Any]) -> str:
    place = call["observed"]
    others = [code for _, code in (*call["input_places"], *call["output_places"]) if code not in ("", place)]
    return check.aspect.format(x=place, others=f"[{', '.join(others)}]")


def on_copies(check: Check, call: dict[str, Any], has_keywords: bool, is_used: bool) -> str | None:
    """Nothing where the difference lies beyond the arguments and the result."""
    aspect = aspect_of(check, call) if check.aspect and call["observed"] else ""
    is_elsewhere = re.search(r"\bfunction\b| is ", aspect) or (call["is_python_value"] and check.kind != "value")
    if call["order"] > 1 or is_elsewhere or not (aspect or check.kind in ON_COPIES):
        return None
    body, returned = (ASPECTS, "result") if aspect else ON_COPIES[check.kind]
    if not is_used and body is ARGUMENTS:
        body = body.replace("result = ", "")
    fields = {"keywords": ", **kwargs" * has_keywords, "copied_keywords": ", **copy.deepcopy(kwargs)" * has_keywords}
    text = (
        body.format(aspect=aspect, **fields)
        + f"    {check.assertion}"
        + f"\n    return {returned}".format(**fields) * is_used
    )
    if call["shares_random_numbers"]:
        text = re.sub(r"^( +)(?=.*\bcompiled\(\*)", r"\1torch.manual_seed(0)\n\1", text, flags=re.MULTILINE)
    return f"def check_against_eager(compiled, *args{fields['keywords']}):{text}"


def bodies_of_observe(check: Check, call: dict[str, Any]) -> list[str]:
    place, outputs = call["observed"], [code for _, code in call["output_places"]]
    if check.kind == "swallowed-error":
        return ['try:\n    return run(*args, **kwargs), "returns"\nexcept Exception:\n    return None, "raises"']
    if not place:
        return []
    if check.kind == "gradient" and not call["is_python_value"]:
        template = FIRST_GRADIENT if call["order"] == 1 else GRADIENT
        fields = {"input": place, "outputs": ", ".join(outputs), "orders": "(2, 1)"}
        bodies = [template.format(cotangent=cotangent, **fields) for cotangent in COTANGENTS]
        return [x if "=generator" in x else re.sub(r" *generator = .*\n", "", x) for x in bodies]
    start = RAISING_CALL if call["raises"] else CALL
    if call["is_backward"]:
        start += f"\ntorch.autograd.backward([y.sum() for y in [{', '.join(outputs)}]])"
    if check.aspect:
        looks = f"return result, {aspect_of(check, call)}"
        # On one side there may be no Python value in that place.
        wary = f"try:\n    {looks}\nexcept Exception as error:\n    return result, type(error)"
        return [f"{start}\n{ending}" for ending in ([looks, wary] if call["is_python_value"] else [looks])]
    # An input is looked up before the call, which may put another in its place.
    if check.kind == "mutation":
        return [f"x = {place}\n{start}\nreturn result, torch.as_tensor(x).detach()"]
    return [f"{start}\nreturn result, torch.as_tensor({place}).detach()"]


def observations(check: Check, call: dict[str, Any]) -> list[tuple[str, str]]:
    """Each is the body of `observe`, and the assertion on what it gives."""
    return [(body, check.assertion) for body in bodies_of_observe(check, call)]


def forking(source: str) -> str:
    draws = re.search(r"^(import|from) random\b", source, re.MULTILINE) is not None
    return IN_FORK.format(
        keep_random="state = random.getstate()" * draws, restore_random="random.setstate(state)" * draws
    )


def deployed(observe: str, assertion: str, call: dict[str, Any], source: str) -> str:
    subject, run = DEPLOYMENTS[call["backend"]]
    return forking(source) + DEPLOYING.format(
        subject=subject, observe=textwrap.indent(observe, " " * 8), run=run, assertion=assertion
    )


def in_fork(observe: str, assertion: str, call: dict[str, Any], *, decorates: bool, patches: bool, source: str) -> str:
    """For a function that uses or changes more than its arguments. Its eager side is a fork, as in tensift."""
    is_module = call["is_module"]
    run = "forward" if is_module else "compiled"
    name = 'getattr(function, "__name__", type(function).__name__)'
    return (
        forking(source)
        + COMPILING.format(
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
        )
        + ("torch.compile = compile_and_check" * patches)
    )
