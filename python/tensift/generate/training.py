"""The generator `training`: a module, and some steps of training it or of frozen inference."""

import textwrap

from .grammar import Grammar, lines, needed, with_definitions
from .training_names import GLOBALS, MEMBERS

TENSORS = """
    $tensor
    $Module($Tensor)
    ($Tensor + $Tensor)
    ($Tensor * $weight)
    $Tensor.$activation()
    $Module($Tensor).$activation()
    ($Module($Tensor) + $tensor)
    $Module($Module($Tensor))
    ($Tensor * $Tensor)
    ($weight - $Module($Tensor))
    ($Module($Tensor) * $weight)
    ($Module($Tensor) / 2 + 1)
    torch.add($Module($Tensor), $tensor, alpha=2)
    $Module($Tensor).add_($tensor).relu_()
    ($Tensor @ self.matrix)
    $Tensor.softmax($dim)
    $Tensor.cumsum($dim)
    $Tensor.flip($dim)
    $Tensor.roll(1, $dim)
    ($Tensor - $tensor.mean($dim, keepdim=True))
    F.normalize($Tensor, dim=$dim)
    $Tensor.detach()
    $Tensor.clone()
    $Tensor.mT.contiguous().mT
    $Tensor.contiguous(memory_format=torch.channels_last)
    $Tensor[:, :1].expand_as(x)
    torch.cat($Tensor.chunk(2, $dim)[::-1], $dim)
    F.pad($Tensor, [1, -1])
    F.pad($Tensor, [1, 1, 0, 0], mode='replicate').unfold(3, 3, 1).mean(-1)
    F.max_pool2d($Tensor, 3, 1, 1)
    F.avg_pool2d($Tensor, 3, 1, 1, count_include_pad=False)
    F.interpolate(F.adaptive_avg_pool2d($Tensor, 3), (H, W), mode='bilinear')
    self.up(self.down($Tensor))
    self.mixer($Tensor.flatten(2)).view_as(x)
    F.scaled_dot_product_attention($Tensor, $tensor, $tensor, is_causal=True)
    (($Tensor @ $tensor.mT / 3).softmax(-1) @ $tensor)
    self.attention(*[$Tensor.flatten(0, 1)] * 3)[0].view_as(x)
    self.encoder($Tensor.flatten(0, 1)).view_as(x)
    self.recurrent($Tensor.flatten(0, 2)).view_as(x)
    ($Tensor + self.embedding(self.ids))
    ($Tensor @ self.embedding.weight.T @ self.embedding.weight / 4)
    ($Tensor * self.bounded(self.ids))
    ($Tensor + self.bag(self.ids[None]))
    $Tensor[:, :, self.ids % H]
    torch.where($tensor > 0.1, $Tensor, $weight)
    F.dropout($Tensor, 0.5, self.training)
    F.dropout2d($Tensor, 0.5, self.training)
    ($Tensor + torch.randn_like(x))
    Reverse.apply($Tensor, 0.5)
    PassThrough.apply($Tensor)
    Product.apply($Tensor, $tensor)
    InPlace.apply($Tensor * 1)
    torch.add(*WithSign.apply($Tensor))
    torch.sub(*Twice.apply($Tensor))
    Halves.apply($Tensor)[0]
    Softsign.apply($Tensor)
    Counted.apply($Tensor, self.count)
    Recorded.apply($Tensor, self.count)
    Nested.apply($Tensor)
    cube($Tensor.tanh())
    checkpoint(lambda x: $Tensor, $tensor, use_reentrant=False)
    checkpoint($Module, $Tensor, use_reentrant=False)
    checkpoint(lambda x: $Tensor, $tensor, use_reentrant=True)
    checkpoint(lambda x: $Tensor.sin(), $tensor, use_reentrant=False, context_fn=keep_products)
    torch.vmap(lambda x: $Tensor, in_dims=0)($tensor[None])[0]
    torch.func.grad(lambda x: $Tensor.sin().sum())($tensor)
    torch.func.jvp(lambda x: $Tensor, ($tensor.contiguous(),), (torch.ones_like(x),))[1]
    torch.func.vjp(lambda x: $Tensor, $tensor)[1]($tensor)[0]
    ($tensor @ torch.func.jacrev(lambda w: (w * $tensor.mean()).softmax(0))(self.gain))
    torch.func.functional_call(self.linear, {'weight': self.matrix * 2}, $Tensor)
    torch.cond($tensor.mean() > 0, lambda x: $Tensor.contiguous() * 2, lambda x: x.contiguous().cos(), ($tensor,))
    torch.while_loop(lambda k, x: k < 2, lambda k, x: (k + 1, $Tensor.contiguous().sin()), (torch.tensor(0), $tensor.contiguous()))[1]
    scan(lambda carry, row: (carry.tanh() + row, carry * self.gain), torch.zeros_like(x[0]), $Tensor)[1]
    flex_attention($Tensor.detach(), x.detach(), x.detach(), score_mod=lambda score, b, h, q, k: score + (q - k) / 4)
    torch.sparse.mm(self.links, $Tensor.reshape(-1, W).T).T.reshape(x.shape)
    associative_scan(lambda a, b: a + b, $Tensor, 1, combine_mode='generic')
    map_rows(lambda row, gain: (row * gain).sin(), $Tensor, self.gain)
    ($tensor @ torch.func.jacfwd(lambda w: (w * $tensor.mean()).softmax(0))(self.gain))
    ($tensor @ torch.func.hessian(lambda w: (w * $tensor.mean()).logsumexp(0))(self.gain))
    torch.func.grad_and_value(lambda x: ($Tensor.sin().sum(), x * 2), has_aux=True)($tensor)[1][1]
    torch.vmap(torch.vmap(Softsign.apply, 1, 1), 0, 0)($Tensor)
    torch.vmap(Rowwise.apply, 1, 1)($Tensor)
    torch.func.functionalize(lambda x: x.clone().mT.mul_(2).mT)($Tensor)
    region($Module, $Tensor)
    region($Module, region($Module, $Tensor))
    (region($Module, $tensor) - region(torch.sin, $Tensor))
    Unwrap.apply(Wrap.apply($Tensor).sin())
    Unwrap.apply((Wrap.apply($Tensor) * Wrap.apply($tensor)).mT).mT
    Unwrap.apply(self.wrapped(Wrap.apply($Tensor)))
    $Tensor.as_subclass(Loud).add($tensor).as_subclass(torch.Tensor)
    torch.nested.as_nested_tensor(list($Tensor.flatten(1, 2)), layout=torch.jagged).sin().values().view_as(x)
    ($Tensor @ torch.linalg.inv(self.matrix / 8 + torch.eye(W)))
    functools.reduce(lambda x, layer: layer(x), self.stack[::-1], $Tensor)
    self.experts['first' if self.training else 'second']($Tensor)
    self.lstm($Tensor.flatten(0, 1))[0].reshape(x.shape)
    torch.view_as_real(torch.view_as_complex($Tensor.reshape(-1, 2).contiguous()) * 1j).reshape(x.shape)
"""

LAYERS = """
    x = $Tensor
    skip = $Tensor
    x = x + $Tensor
    x = $Module(x)
    x = $Module($Tensor).$activation()
    x = x * 1 ¶ x += $Tensor
    x = x * 1 ¶ x[:, 0] = $Tensor[:, 1]
    x = x * 1 ¶ x.chunk(2, 1)[0].detach().mul_(2)
    x = x * 1 ¶ x.view(-1)[::2].mul_(self.scale)
    x = $Tensor * 1 ¶ x.register_hook(lambda grad: grad * 2)
    x = $Tensor * 1 ¶ skip = x.sin() + x ¶ x.register_hook(lambda grad: grad.flip(-1))
    x = $Tensor * 1 ¶ x.detach_()
    x = $Tensor.detach().requires_grad_()
    x = x * 1 ¶ with torch.no_grad(): ¶ >x.clamp_(-0.5, 0.5)
    with torch.no_grad(): ¶ >skip = $Tensor
    with torch.no_grad(): ¶ >skip = x[:]
    with torch.enable_grad(): ¶ >x = $Tensor
    with torch.no_grad(): ¶ >$weight.mul_(0.9)
    $weight.data.clamp_(-1, 0.9)
    self.gain.data = self.gain.data.flip(0)
    self.average.lerp_($Tensor.detach().mean((0, 1, 2)), 0.5)
    self.average = 0.5 * self.average + $Tensor.detach().mean((0, 1, 2))
    x = x * self.average.clone() ¶ self.average += 1
    x = x * self.count.item() ¶ self.count += 0.5
    accumulate(self.average[:2], $Tensor.detach())
    self.calls += 1 ¶ x = x * self.calls
    self.last = $Tensor
    x = x if self.last is None else x + self.last.mean() ¶ self.last = x.detach()
    if self.training: ¶ >x = $Tensor
    if x.mean() > 0: ¶ >x = $Tensor
    if x.size(0) > 2: ¶ >x = $Tensor
    for _ in range(2): ¶ >x = $Tensor
    torch._dynamo.graph_break()
    with torch.no_grad(): ¶ >x.mul_(0.9)
    x = x * 1 ¶ x.transpose_(1, 2).mul_(2).transpose_(1, 2)
    x = x * 1 ¶ rows = (self.ids > self.count).nonzero()[:, 0] ¶ x[:, :, rows] = $Tensor[:, :, rows]
    with torch.autocast('cpu'): ¶ >x = $Module($Tensor).float()
    with torch.autocast('cpu'): ¶ >skip = $Module(x).float() ¶ >with torch.autocast('cpu', enabled=False): ¶ >>x = $Tensor
    with torch.autograd.graph.saved_tensors_hooks(torch.neg, torch.neg): ¶ >x = $Tensor
    with forward_ad.dual_level(): ¶ >x = forward_ad.make_dual(x.clone(), x.cos()) ¶ >x = forward_ad.unpack_dual($Tensor).tangent
    with Halving(): ¶ >x = $Tensor.add(1)
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH): ¶ >x = F.scaled_dot_product_attention(x, $Tensor, x)
    x = x.detach().requires_grad_() ¶ x = torch.autograd.grad($Tensor.sin().sum(), x, create_graph=$bool)[0]
    x = $Tensor * self.scale ¶ x.retain_grad() ¶ self.last = x
    x = x * nn.Parameter(self.average + 1)
    with torch.no_grad(): ¶ >torch._foreach_lerp_([self.average, self.count], [self.gain, self.scale], 0.5)
"""

STEPS = """
    result = compiled(batch)
    result = compiled(batch) ¶ weighted(result[0]).backward()
    batch.requires_grad_() ¶ result = compiled(batch) ¶ weighted(result[0]).backward()
    result = compiled(batch) ¶ weighted(result[0]).backward() ¶ $Update
    batch = torch.randn(len(batch) + 1, C, H, W) ¶ result = compiled(batch) ¶ weighted(result[0]).backward()
    model.train(not model.training) ¶ result = compiled(batch) ¶ weighted(result[0]).backward()
    result = compiled(batch) ¶ sum(map(weighted, result)).backward() ¶ $Update
    result = compiled(batch) ¶ weighted(result[-1]).backward()
    result = compiled(batch), compiled(batch.flip(1)) ¶ weighted(result[0][0] * result[1][0]).backward()
    result = compiled(compiled(batch)[0]) ¶ weighted(result[0]).backward()
    result = compiled(batch) ¶ result[0].mT.sum(1).square().mean().backward()
    result = compiled(batch) ¶ weighted(result[0].mul_(2)).backward()
    next(model.parameters()).requires_grad_(False) ¶ result = compiled(batch) ¶ weighted(result[0]).backward()
    with torch.no_grad(): ¶ >result = compiled(batch)
    with torch.inference_mode(): ¶ >result = compiled(batch)
    result = compiled(batch) ¶ result = torch.autograd.grad(weighted(result[0]), next(model.parameters()))
    result = compiled(batch) ¶ weighted(result[0]).backward(inputs=list(model.parameters())[-1:])
    result = compiled(batch) ¶ result[0].backward(batch.detach().mT.contiguous().mT)
    result = compiled(batch) ¶ result[0].sum().backward()
    result = compiled(Wrapper(batch.detach())) ¶ weighted(Unwrap.apply(result[0])).backward()
    torch._dynamo.maybe_mark_dynamic(batch, 0) ¶ result = compiled(batch) ¶ weighted(result[0]).backward()
    model.load_state_dict({k: v * 2 for k, v in model.state_dict().items()}, assign=$bool) ¶ result = compiled(batch)
    with torch.autograd.graph.saved_tensors_hooks(torch.neg, torch.neg): ¶ >result = compiled(batch) ¶ weighted(result[0]).backward()
    with torch.autocast('cpu'): ¶ >result = compiled(batch) ¶ weighted(result[0]).backward()
"""

RULES = {
    "Script": lines("""
        $Model ¶ $Setting ¶ compiled = torch.compile(model$Options$backend) ¶ $*Step
        $Model ¶ model.eval() ¶ torch.set_grad_enabled(False) ¶ compiled = torch.compile(model, options={'freezing': True}) ¶ $*Inference
        $Model ¶ $Setting ¶ @torch.compile(dynamic=None$backend) ¶ def train(batch): ¶ >loss = weighted(model(batch)[0]) ¶ >loss.backward() ¶ >$Update ¶ >return loss.detach() ¶ $*Round
        $Model ¶ @torch.compile(dynamic=None$backend) ¶ def per_sample(weights, batch): ¶ >loss = lambda w, x: weighted(torch.func.functional_call(model, w, x[None])[0]) ¶ >return torch.vmap(torch.func.grad(loss), (None, 0))(weights, batch) ¶ result = per_sample(dict(model.named_parameters()), batch)
    """),
    "Model": [
        "C, H, W = $sizes\nclass Net(nn.Module):\n    ...\n    def forward(self, x):\n        $*Layer\n"
        "        return $Outputs\ntorch.manual_seed(0)\nmodel = Net()\nbatch = torch.randn(2, C, H, W)\n"
        "optimizer = torch.optim.$Optimizer"
    ],
    "Tensor": lines(TENSORS),
    "Layer": lines(LAYERS),
    "Step": lines(STEPS),
    "Inference": lines("""
        result = compiled(batch)
        result = compiled(torch.randn(3, C, H, W))
        result = compiled(batch.contiguous(memory_format=torch.channels_last))
    """),
    "Round": lines("""
        result = train(batch)
        result = train(torch.randn(3, C, H, W))
        optimizer.param_groups[0]['lr'] *= 2 ¶ result = train(batch)
    """),
    "Update": lines("""
        optimizer.step()
        optimizer.step() ¶ optimizer.zero_grad()
        torch.compile(optimizer.step, dynamic=None$backend)()
        optimizer.param_groups[0]['lr'] *= 2 ¶ torch.compile(optimizer.step, dynamic=None$backend)()
        optimizer.step() ¶ optimizer.zero_grad(set_to_none=False)
        torch.compile(nn.utils.clip_grad_norm_, dynamic=None$backend)(list(model.parameters()), 0.5) ¶ optimizer.step()
    """),
    "Optimizer": lines("""
        SGD(model.parameters(), lr=0.1)
        SGD(model.parameters(), lr=0.1, momentum=0.9, nesterov=True, weight_decay=0.1$how)
        Adam(model.parameters(), lr=0.1, eps=0.01$how)
        AdamW(model.parameters(), lr=torch.tensor(0.1), eps=0.01, amsgrad=True, maximize=True$how)
        RMSprop(model.parameters(), lr=0.1, eps=0.01, centered=True, momentum=0.5$how)
        Adagrad(model.parameters(), lr=0.1, eps=0.01, lr_decay=0.5$how)
        NAdam(model.parameters(), lr=0.1, eps=0.01$how)
        RAdam(model.parameters(), lr=0.1, eps=0.01$how)
        Adamax(model.parameters(), lr=0.1, eps=0.01$how)
        Adadelta(model.parameters()$how)
        ASGD(model.parameters(), lr=0.1, t0=1$how)
    """),
    "Outputs": lines("""
        (x,)
        x, $Tensor
        x, x
        x, x.detach()
        x[:], x.mT
        x, $weight
        x, x.mean(), $Tensor.argmax(-1) * 1.0
    """),
    "Setting": lines("""
        pass
        torch._functorch.config.activation_memory_budget = 0.0
        torch._functorch.config.activation_memory_budget = 0.4
        torch._functorch.config.activation_memory_budget = 0.7 ¶ torch._functorch.config.activation_memory_budget_solver = $solver
        torch._functorch.config.aggressive_recomputation = True
        torch._dynamo.config.capture_dynamic_output_shape_ops = True
        torch._dynamo.config.trace_autograd_ops = True
        torch._dynamo.config.compiled_autograd = True
        torch._dynamo.config.capture_scalar_outputs = True
        model.eval()
        model.to(memory_format=torch.channels_last)
    """),
    "Options": ["", ", dynamic=True"],
    "Module": [
        f"self.{name}"
        for name in [
            "linear",
            "conv",
            "batch_norm",
            "project",
            "tied",
            "pointwise",
            "depthwise",
            "dilated",
            "cumulative_norm",
            "instance_norm",
            "group_norm",
            "layer_norm",
            "rms_norm",
            "prelu",
            "normed",
            "spectral",
            "frozen",
            "hooked",
            "prehooked",
            "clipped",
            "accumulating",
            "rescaled",
            "orthogonal",
        ]
    ],
    "tensor": ["x", "skip", "x"],
    "weight": ["self.gain", "self.scale", "self.channels", "self.average"],
    "activation": ["sin", "relu", "tanh", "sigmoid", "abs", "square"],
    "dim": ["-1", "1", "2"],
    "bool": ["False", "True"],
    "solver": ["'dp'", "'greedy'", "'dp_knapsack_sliding_hirschberg'"],
    "how": ["", ", foreach=True", ", fused=True"],
    "sizes": ["2, 4, 4", "4, 6, 8", "4, 4, 4", "16, 2, 18", "6, 8, 16"],
    # Most of what training adds happens before Inductor, which takes ten times as long.
    "backend": ["", *[", backend='aot_eager'"] * 4, *[", backend='aot_eager_decomp_partition'"] * 3],
}
DRAWS = ("dropout(", "dropout2d(", "randn_like(")


def complete(text: str, device: str = "cpu") -> str:
    forward = text.partition("def forward")[2].partition("torch.manual_seed")[0]
    members = textwrap.indent("\n".join(needed(MEMBERS, forward).values()), " " * 8)
    text = text.replace("...", f"def __init__(self):\n        super().__init__()\n{members}" if members else "", 1)
    if "skip" in forward:
        text = text.replace("def forward(self, x):", "def forward(self, x):\n        skip = x")
    unused = ("pass",) if text.count("optimizer") > 1 else ("pass", "optimizer =")
    kept = [line for line in text.replace("dynamic=None, ", "").splitlines() if not line.startswith(unused)]
    if any(draw in forward for draw in DRAWS):
        kept.insert(0, "torch._inductor.config.fallback_random = True")
    if device != "cpu":
        kept = [line.replace("autocast('cpu'", f"autocast({device.partition(':')[0]!r}") for line in kept]
        kept.insert(0, f"torch.set_default_device({device!r})")
        # By default cuDNN computes float32 with ten bits, in some kernels and not in others.
        kept[:0] = ["torch.backends.cudnn.allow_tf32 = False"] * ("Conv" in members)
    return with_definitions(GLOBALS, "\n".join(kept).replace(", dynamic=None", "").replace("dynamic=None", ""))


GRAMMAR = Grammar(
    RULES,
    complete,
    {"Layer": (2, 4), "Step": (1, 3), "Inference": (1, 2), "Round": (2, 3)},
    {"Script": 0.7, "Tensor": 0.15, "Outputs": 0.5, "Setting": 0.5, "Options": 0.9, "Optimizer": 0.2, "Layer": 0.35},
    "probed = model(batch)[0]\nprobed.requires_grad and probed.sum().backward()\n",
    [*RULES["Tensor"][:4], *RULES["Layer"][:4], *RULES["Step"][:3]],
)
