"""The generator `transforms`: a small function under `torch.func`, control flow, flex attention or custom operators."""

from .grammar import Grammar, definitions, lines, with_definitions

GLOBALS = definitions("""
    class Dual(torch.autograd.Function):
        generate_vmap_rule = True
        @staticmethod
        def forward(t):
            return t.sin()
        @staticmethod
        def setup_context(ctx, inputs, output):
            pass
        @staticmethod
        def backward(ctx, grad):
            return grad * 3
        @staticmethod
        def jvp(ctx, tangent):
            return tangent * 5
    class Rowwise(torch.autograd.Function):
        @staticmethod
        def forward(t):
            return t * 2
        @staticmethod
        def setup_context(ctx, inputs, output):
            pass
        @staticmethod
        def backward(ctx, grad):
            return grad * 3
        @staticmethod
        def vmap(info, dims, t):
            return t * 4, dims[0]
    @torch.library.custom_op('own::swap_', mutates_args=['a', 'b'])
    def swap_(a: torch.Tensor, b: torch.Tensor) -> None:
        a.add_(b)
        b.sub_(a).neg_()
    @torch.library.custom_op('own::shift_', mutates_args=['parts', 'extra'])
    def shift_(parts: list[torch.Tensor], extra: torch.Tensor | None, by: float) -> torch.Tensor:
        for part in parts + [extra] * (extra is not None):
            part.add_(by)
        return parts[0] * 2
    #+
    shift_.register_fake(lambda parts, extra, by: parts[0] * 2)
    def registered(name, schema, body):
        if not hasattr(torch.ops.own, name):
            torch.library.define(f'own::{name}', schema)
            torch.library.impl(f'own::{name}', 'CompositeImplicitAutograd', body)
        return getattr(torch.ops.own, name)
    same = registered('same', '(Tensor(a) t) -> Tensor(a)', lambda t: t[...])
    doubled_ = registered('doubled_', '(Tensor(a!) t) -> Tensor(a!)', lambda t: t.mul_(2))
    def distributed(t, placement):
        if not torch.distributed.is_initialized():
            torch.distributed.init_process_group('fake', store=FakeStore(), rank=0, world_size=1)
        mesh = torch.distributed.init_device_mesh('cpu', (1,))
        return DTensor.from_local(t.detach(), mesh, [placement]).requires_grad_(t.requires_grad)
    @triton.jit
    def scale_kernel(source, target, count, factor, BLOCK: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(target + at, tl.load(source + at, at < count) * factor + 1, at < count)
    @triton.jit
    def gather_kernel(source, target, count, factor, BLOCK: tl.constexpr):
        for start in range(0, count, BLOCK):
            at = start + tl.arange(0, BLOCK)
            taken = (at < count) & (tl.program_id(0) == 0)
            tl.atomic_add(target + at * 0, tl.load(source + at, taken).to(tl.float32), taken)
    @triton.jit
    def choose_kernel(source, target, count, factor, BLOCK: tl.constexpr):
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        if factor > 1:
            tl.store(source + at, factor, at < count)
        else:
            tl.store(target + at, tl.load(target + at, at < count) + tl.load(source + at, at < count), at < count)
    def launch(kernel, source, target, factor):
        assert source.is_contiguous() and target.is_contiguous()
        count = min(source.numel(), target.numel())
        kernel[lambda meta: (triton.cdiv(count, meta['BLOCK']),)](source, target, count, factor, BLOCK=16)
        return target
    def heads(t):
        return (t.flatten()[:1] + torch.arange(2 * 20 * 8).view(1, 2, 20, 8).sin() * t.mean()).detach().float()
    def tangent(function, t):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(function(forward_ad.make_dual(t.clone(), t.cos()))).tangent
""")

STEPS = lines("""
    x = $Transform(x)
    x = $Transform($Tensor)
    x = torch.vmap($Pair, $dims)(x, y)
    x = $Pair(x, y)
    x = $Control
    x = x * 1 ¶ y.add_(1) ¶ x = $Control
    x = $Custom
    x = $Product
    x = launch($Kernel, $Source, $Target, $factor) + x.sum()
    x = $Tensor ¶ x = $Tensor
""")

RULES = {
    "Script": [
        "def program(x, y):\n    $*Step\n    return x\ntorch.manual_seed(0)\n$Setting\n"
        "x, y = torch.rand($shape, dtype=$dtype) + 0.5, torch.rand($shape) + 0.5\n$Inputs\n"
        "compiled = torch.compile(program$Options$backend)\nresult = compiled(x, y)\n$Afterwards"
    ],
    # Flex attention takes ten times as long as another step.
    "Step": [*STEPS * 3, "x = flex_attention(heads(x), heads(y), heads($Tensor)$Score$Mask)"],
    "Transform": lines("""
        (lambda x: $Tensor)
        torch.func.grad(lambda x: $Function(x).sum())
        torch.vmap($Function)
        torch.func.jacrev($Function)
        torch.func.jacfwd($Function)
        torch.func.hessian(lambda x: $Function(x).sum())
        torch.vmap($Function, -1, -1)
        torch.vmap($Function, chunk_size=2)
        (lambda x: torch.func.jvp($Function, (x,), (x.cos(),))[1])
        (lambda x: torch.func.vjp($Function, x)[1]($Function(x))[0])
        (lambda x: torch.func.grad_and_value(lambda x: ($Function(x).sum(), x * 2), has_aux=True)(x)[0])
        (lambda x: tangent($Function, x))
        torch.func.functionalize($Function)
        (lambda x: checkpoint($Function, x, use_reentrant=False))
    """),
    "Function": ["(lambda x: $Tensor)", "$Transform"],
    "Pair": lines("""
        (lambda x, y: $Tensor * y)
        torch.func.grad(lambda x, y: ($Tensor * y).sum(), $argument)
        torch.func.jacrev(lambda x, y: $Tensor * y, $argument)
        torch.func.jacfwd(lambda x, y: $Tensor * y, $argument)
        torch.func.hessian(lambda x, y: ($Tensor * y).sum(), $argument)
        torch.vmap($Pair, $dims)
    """),
    "Tensor": lines("""
        $tensor
        ($Tensor * $Tensor)
        $Tensor.$pointwise()
        ($Tensor + $Tensor)
        $Tensor.$reduction()
        ($Tensor @ $Tensor)
        ($Tensor * $Tensor.$reduction())
        $Tensor.$along(-1)
        ($Tensor / ($Tensor.abs() + 1))
        ($Tensor ** 3)
        $Tensor.mT
        $Tensor[..., 0]
        $Tensor[..., 1:]
        $Tensor[None]
        $Tensor.flatten()
        $Tensor.diagonal(0, -2, -1)
        $Tensor.flip(-1)
        $Tensor.clamp(0.7, 1.2)
        $Tensor.detach()
        $Tensor.double()
        $Tensor.clone().mul_($tensor)
        $Tensor.clone().index_fill_(-1, torch.tensor([0]), 2)
        $Tensor.index_select(-1, torch.tensor([1, 1, 0]))
        torch.stack([$Tensor, $Tensor])
        torch.where($tensor > 1, $Tensor, 0.5)
        torch.outer($Tensor, $Tensor)
        torch.linalg.det($Tensor + 2 * torch.eye(3))
        F.pad($Tensor, [1, 0])
        F.layer_norm($Tensor, [3])
        F.mse_loss($Tensor, $tensor)
        Dual.apply($Tensor)
        Rowwise.apply($Tensor)
    """),
    "Control": lines("""
        torch.cond(y.sum() > 1, lambda x: $Body, lambda x: $Body, (x,))
        torch.cond(x.numel() > 3, lambda x: $Body, lambda x: $Body, (x,))
        torch.cond(y.sum() > 1, lambda: (x * 2, 3), lambda: (x + y.sum(), 4))[0]
        torch.while_loop(lambda k, x: k < 2, lambda k, x: (k + 1, $Body), ($start, x))[1]
        torch.while_loop(lambda k, x: $Test, lambda k, x: (k + 1, $Body * k), ($start, x))[1]
        torch.while_loop(lambda k, x: $Test, lambda k, x: (k + 1, $Body), ($start, x))[0] * x
        scan(lambda x, row: ($Body + row.sum(), x * 2), x, torch.stack([y, y * 2])$reverse)[$argument]
        scan(lambda x, k: ($Indexed, x.sum()), x, torch.arange(2)$reverse)[0]
        map_rows(lambda x, y: $Body, x, y)
        associative_scan(lambda a, b: a * b, $Tensor, 0, combine_mode='generic'$reverse)
    """),
    "Body": lines("""
        x.sin()
        (x * $Tensor.sum())
        (x + $Tensor)
        x.clone().add_(y.sum())
        x.mul_(2).clone()
        (x + y.add_(1).sum())
        $Control
        $Custom
    """),
    "Test": lines("""
        k < 3
        (k < 3) & (x.sum() < 99)
        k < x.numel()
        y.sum() + k < y.numel() + 3
        y.add_(1).mean() < 5
    """),
    "Indexed": lines("""
        x + k
        x + x[k]
        x + x.select(0, k.item())
        x.select_scatter(x[0] * 2, 0, k.item())
        x.index_fill(0, k[None], 2)
    """),
    "Custom": lines("""
        shift_([$Written], None, 1.5)
        shift_([$Written, $Written], $Written, 1.5) + x.sum()
        (swap_($Written, $Written), x + y.sum())[1]
        (swap_(*x.unbind()[:2]), x * 2)[1]
        same($Written).add_(1) + x.sum()
        doubled_($Written).add_(1) + x.sum()
    """),
    "Written": ["x", "y", "x.clone()", "x[0]", "x[1:]", "x[..., ::2]", "x.mT", "y.view(-1)[:1]", "same(x)", "(x * 1)"],
    "Kernel": ["scale_kernel", "gather_kernel", "choose_kernel"],
    # Where the two share memory they start at the same element, or the kernel itself would race.
    "Source": ["x", "x.clone()", "x[0]", "(x * 1)"],
    "Target": ["torch.zeros_like(y)", "y", "x", "y.view(-1)[:1]", "torch.ones(12)[2:]", "y.sin()"],
    "factor": ["2", "1", "0.5", "x.numel()"],
    "Score": [
        "",
        ", score_mod=lambda score, b, h, q, k: score + (q - k) / 8",
        ", score_mod=lambda score, b, h, q, k: score.tanh() * (h + 1)",
        ", score_mod=lambda score, b, h, q, k: score * y.flatten()[0].detach()",
        ", scale=0.5",
    ],
    "Mask": ["", *[", block_mask=create_block_mask(lambda b, h, q, k: $Rule, $batch, 20, 20, 'cpu'$block)"] * 4],
    "Rule": ["q >= k", "(q - k).abs() < 4", "q // 6 == k // 6", "(k < 3) | (q >= k + h)", "q > k", "k % 2 == h"],
    "Product": lines("""
        torch._int_mm($Bytes, $Bytes.mT) * y.mean()
        torch._int_mm($Bytes.mT, $Bytes).to(x.dtype) * x.mean() + y.mean()
        torch._weight_int8pack_mm(heads(x)[0, 0], $Bytes, heads(y)[0, 0, :, 0].contiguous())
        F.linear(heads(x), $Bytes.float()) * heads(y)[0, 0, :, 0]
        torch._scaled_mm($Eighths, $Eighths.T, x.mean().detach().float(), y.mean().detach(), out_dtype=torch.float32)
        $Eighths.float() @ $Eighths.T.float()
    """),
    "Bytes": ["(torch.arange(160).view(20, 8) % 7 - 3).to(torch.int8)", "(heads(y)[0, 0] > 1).to(torch.int8)"],
    "Eighths": ["(torch.arange(256).view(16, 16) % 7 / 2).to($narrow)"],
    "Inputs": lines("""
        pass
        x.requires_grad_()
        y.requires_grad_()
        x = x.permute(*range(x.dim())[::-1])
        y = x
        x = TwoTensor(x, x * 2).requires_grad_($bool)
        x, y = distributed(x.requires_grad_($bool), $placement), distributed(y, $placement)
    """),
    "Afterwards": lines("""
        pass
        result.requires_grad and result.sum().backward()
        result = compiled(torch.cat([x, x]), torch.cat([y, y]))
    """),
    "Setting": lines("""
        pass
        torch._dynamo.config.capture_scalar_outputs = True
        torch.set_grad_enabled(False)
    """),
    "Options": ["", ", dynamic=True"],
    "tensor": ["x", "x", "x", "y"],
    "pointwise": ["sin", "exp", "tanh", "square", "sigmoid", "rsqrt", "relu", "abs"],
    "reduction": ["sum", "prod", "mean", "amax", "trace", "norm", "std"],
    "along": ["softmax", "log_softmax", "cumsum", "cumprod", "logsumexp", "sum", "prod"],
    "shape": ["[3, 3]", "[3, 3]", "[3]", "[3]", "[]", "[3, 1]", "[3, 2, 3]"],
    "dtype": [*["torch.float32"] * 5, "torch.float64", "torch.float16", "torch.bfloat16"],
    "narrow": ["torch.float8_e4m3fn", "torch.float8_e5m2"],
    "dims": ["0", "0", "(0, None)", "(None, 0)", "(-1, 0)"],
    "bool": ["False", "True"],
    "placement": ["Replicate()", "Shard(0)"],
    "argument": ["0", "1"],
    "start": ["torch.tensor(0)", "0"],
    "reverse": ["", ", reverse=True"],
    "batch": ["None, 2", "1, 2"],
    "block": ["", ", BLOCK_SIZE=8", ", BLOCK_SIZE=(16, 4)"],
    "backend": ["", *[", backend='aot_eager'"] * 2],
}


def complete(text: str) -> str:
    kept = [line for line in text.splitlines() if line != "pass"]
    return with_definitions(GLOBALS, "\n".join(kept))


GRAMMAR = Grammar(
    RULES,
    complete,
    {"Step": (1, 1)},
    {"Tensor": 0.3, "Function": 0.6, "Body": 0.2, "Inputs": 0.6, "Afterwards": 0.6, "Setting": 0.5, "Options": 0.85},
    fillers=[*STEPS[:2], *RULES["Tensor"][:4]],
    depth=5,
)
