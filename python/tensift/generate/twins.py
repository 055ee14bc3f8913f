"""A part of the generator `state`: two programs that nearly agree, the second of which meets the first in the caches."""

from .grammar import Grammar, definitions, lines, with_definitions

# Each is defined anew for each twin.
HELPERS = definitions("""
    table = torch.tensor([1.0, 2.0, 4.0, 8.0]) * (1 + second)
    @torch.compiler.allow_in_graph
    def opaque(t):
        return t * (2 + second)
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            return t * 2
        @staticmethod
        def backward(ctx, grad):
            return grad * (2 + second)
    @torch.library.custom_op('twins::double', mutates_args=())
    def double(t: torch.Tensor) -> torch.Tensor:
        return t * 2
    #+
    double.register_fake(torch.empty_like)
    #+
    double.register_autograd(lambda ctx, grad: grad * (2 + second))
    @torch.library.custom_op('twins::turned', mutates_args=())
    def turned(t: torch.Tensor) -> torch.Tensor:
        return t.mT.contiguous().mT + 1 if second else t.contiguous() + 1
    #+
    turned.register_fake(lambda t: t.mT.contiguous().mT + 1 if second else t.contiguous() + 1)
    layer = nn.Linear(4, 4)
""")

RULES = {
    "Script": [
        "def run(second):\n    ...\n    def program(x, y):\n        $*Step\n        return x\n"
        "    x, y = torch.arange(16.0).view(4, 4) / 8 - 1, torch.ones(4, 4)\n    $Inputs\n    with $Context:\n"
        "        result = torch.compile(program$Options)(x, y)\n    if result.requires_grad:\n"
        "        result.sum().backward()\n    return result, x, y\n$Order\nresult = run(True)"
    ],
    "Order": lines("""
        run(False) ¶ torch._dynamo.reset()
        first = multiprocessing.get_context('fork').Process(target=run, args=(False,)) ¶ first.start() ¶ first.join()
        with torch._inductor.utils.fresh_cache(): ¶ >run($bool) ¶ >_saved = torch.compiler.save_cache_artifacts() ¶ torch._dynamo.reset() ¶ _saved and torch.compiler.load_cache_artifacts(_saved[0])
    """),
    "Step": lines("""
        x = x + y
        x = x * (3 if second else 2)
        x = x.long() * (2.0 if second else 2)
        x = 1 / (x * 0 * (-0.0 if second else 0.0)).abs().add(1).copysign(torch.tensor(-0.0 if second else 0.0))
        x = x * torch.tensor([1.0, 2.0, 3.0, 4.0 + second])
        x = x + torch.tensor([0.0] * 2000 + [float(second)] + [0.0] * 2000).sum()
        x = x * torch.tensor(1 + second * 2**-10)
        x = x * table
        x = x.sum(int(second), keepdim=True) + y
        x = F.gelu(x, approximate='tanh' if second else 'none')
        x = x @ y
        x = x + torch.ones(4)
        x = opaque(x)
        x = Scale.apply(x)
        x = double(x)
        x = turned(x.detach()).sin()
        x = layer(x)
        x = checkpoint(torch.cos if second else torch.sin, x, use_reentrant=False)
        x = torch.cond(y.sum() > 0, torch.cos if second else torch.sin, torch.neg, (x,))
        x = torch.vmap(torch.flipud, int(second))(x)
        x = x + y.flatten()[: x.size(0)]
        x = x + y.as_strided([4], [1])
        y.add_(1)
        x = x * 1 ¶ x.register_hook(lambda grad: grad * (2 + second))
    """),
    "Inputs": lines("""
        pass
        x.requires_grad_()
        x.requires_grad_(second)
        x = x.T if second else x
        x = x.double() if second else x
        y = x if second else y
        y = x.T if second else x[:]
        y = torch.arange(20.0)[4 * second :][:16].view(4, 4)
        x, y = [torch.arange(24.0).view(6, 4)].pop().unfold(0, 4, 1 + second)[:2]
        y = torch._neg_view(y) if second else y
        x, y = (x[:3, :3], y[:3, :3]) if second else (x, y)
        torch.set_default_dtype(torch.float64 if second else torch.float32)
    """),
    "Context": lines("""
        contextlib.nullcontext()
        torch.no_grad()
        torch.set_grad_enabled(second)
        torch.inference_mode(second)
        torch.autocast('cpu', enabled=second)
        torch.autocast('cpu', torch.float16 if second else torch.bfloat16)
        torch.autograd.graph.saved_tensors_hooks(lambda t: t * (1 + second), lambda t: t)
    """),
    "bool": ["False", "True"],
    "Options": ["", ", dynamic=True", ", options={'freezing': True}"],
}


def complete(text: str) -> str:
    own = with_definitions(HELPERS, text).partition("def run(")[0]
    helpers = [line for line in own.splitlines() if not line.startswith(("import ", "from "))]
    return with_definitions({}, text.replace("...", "\n    ".join(helpers)))


GRAMMAR = Grammar(RULES, complete, {"Step": (1, 2)}, {"Inputs": 0.15, "Context": 0.5, "Options": 0.7})
