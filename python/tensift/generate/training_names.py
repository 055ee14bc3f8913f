"""What a script of the generator `training` can name. It gets only those that it does."""

from .grammar import definitions

GLOBALS = definitions("""
    class Reverse(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t, factor):
            ctx.factor = factor
            return t.view_as(t)
        @staticmethod
        def backward(ctx, grad):
            return -ctx.factor * grad, None
    class PassThrough(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            return t
        @staticmethod
        def backward(ctx, grad):
            return grad.tanh()
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a, b):
            ctx.save_for_backward(a, b)
            return a * b
        @staticmethod
        def backward(ctx, grad):
            a, b = ctx.saved_tensors
            return grad * b if ctx.needs_input_grad[0] else None, 2 * grad * a
    class InPlace(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            ctx.mark_dirty(t)
            return t.mul_(2)
        @staticmethod
        def backward(ctx, grad):
            return grad * 3
    class WithSign(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            sign = t.sign()
            ctx.mark_non_differentiable(sign)
            ctx.save_for_backward(sign)
            return t.abs(), sign
        @staticmethod
        def backward(ctx, grad, _):
            return grad * ctx.saved_tensors[0]
    class Twice(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            out = t.sin()
            return out, out
        @staticmethod
        def backward(ctx, first, second):
            return first + 3 * second
    class Halves(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            ctx.set_materialize_grads(False)
            return t + 1, t * 2
        @staticmethod
        def backward(ctx, first, second):
            return first if second is None else 5 * second
    class Softsign(torch.autograd.Function):
        generate_vmap_rule = True
        @staticmethod
        def forward(t):
            return t / (1 + t.abs())
        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.save_for_backward(output)
        @staticmethod
        def backward(ctx, grad):
            return grad * (1 - ctx.saved_tensors[0].abs())
    class Counted(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t, count):
            ctx.count = count
            count.add_(1)
            return t * 1
        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.count.mean(), None
    class Recorded(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t, record):
            ctx.record = record
            return t * 1
        @staticmethod
        def backward(ctx, grad):
            ctx.record.add_(grad.mean())
            return grad, None
    class Nested(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            ctx.save_for_backward(t)
            return Product.apply(t, t.cos()) + torch.is_grad_enabled()
        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(ctx, grad):
            return grad * ctx.saved_tensors[0] + torch.is_grad_enabled()
    @torch.library.custom_op('net::cube', mutates_args=())
    def cube(t: torch.Tensor) -> torch.Tensor:
        return t**3
    #+
    cube.register_fake(torch.empty_like)
    #+
    cube.register_autograd(lambda ctx, grad: grad * ctx.saved_tensors[0], setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs))
    @torch.library.custom_op('net::accumulate', mutates_args=['total'])
    def accumulate(total: torch.Tensor, t: torch.Tensor) -> None:
        total.add_(t.mean())
    keep_products = functools.partial(create_selective_checkpoint_contexts, [torch.ops.aten.mm.default, torch.ops.aten.addmm.default, torch.ops.aten.convolution.default])
    class Rowwise(torch.autograd.Function):
        @staticmethod
        def forward(t):
            return t.flip(0)
        @staticmethod
        def setup_context(ctx, inputs, output):
            pass
        @staticmethod
        def backward(ctx, grad):
            return grad.flip(0) * 2
        @staticmethod
        def vmap(info, dims, t):
            return Rowwise.apply(t.movedim(dims[0], 1)), 1
    @torch.compiler.nested_compile_region
    def region(layer, t):
        return layer(t).tanh() + t
    class Wrapper(torch.Tensor):
        @staticmethod
        def __new__(cls, inner, size=None, strides=None):
            return torch.Tensor._make_wrapper_subclass(cls, size or inner.shape, strides or inner.stride(), inner.storage_offset(), dtype=inner.dtype, device=inner.device)
        def __init__(self, inner, *_):
            self.inner = inner
        def __tensor_flatten__(self):
            return ['inner'], None
        @staticmethod
        def __tensor_unflatten__(parts, _, size, strides):
            return Wrapper(parts['inner'], size, strides)
        @classmethod
        def __torch_dispatch__(cls, op, kinds, args, kwargs=None):
            plain, named = pytree.tree_map_only(Wrapper, lambda t: t.inner, (args, kwargs or {}))
            wrapped = pytree.tree_map_only(torch.Tensor, Wrapper, op(*plain, **named))
            return torch.utils._python_dispatch.return_and_correct_aliasing(op, args, named, wrapped)
    class Wrap(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            return Wrapper(t.clone())
        @staticmethod
        def backward(ctx, grad):
            return grad.inner.clone()
    class Unwrap(torch.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            return t.inner.clone()
        @staticmethod
        def backward(ctx, grad):
            return Wrapper(grad.clone())
    class Loud(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, kinds, args=(), kwargs=None):
            return super().__torch_function__(torch.sub if function is torch.Tensor.add else function, kinds, args, kwargs)
    class Halving(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, kinds, args=(), kwargs=None):
            out = function(*args, **kwargs or {})
            return out / 2 if function in (torch.Tensor.add, F.linear) else out
    def weighted(t):
        return (t * torch.linspace(-1, 2, t.numel()).view(t.shape)).sum() / 8
""")

# Tensors are [batch, C, H, W].
MEMBERS = definitions("""
    self.linear = nn.Linear(W, W)
    self.project = nn.Linear(W, W, bias=False)
    self.tied = nn.Linear(W, W)
    #+
    self.tied.weight = self.linear.weight
    self.conv = nn.Conv2d(C, C, 3, padding=1)
    self.pointwise = nn.Conv2d(C, C, 1, bias=False)
    self.depthwise = nn.Conv2d(C, C, 3, padding='same', groups=C, padding_mode='circular')
    self.dilated = nn.Conv2d(C, C, 3, padding=2, dilation=2)
    self.down = nn.Conv2d(C, C, 2, 2)
    self.up = nn.ConvTranspose2d(C, C, 3, 2, 1, output_padding=1)
    self.mixer = nn.Conv1d(C, C, 3, padding=1)
    self.batch_norm = nn.BatchNorm2d(C)
    self.cumulative_norm = nn.BatchNorm2d(C, momentum=None, affine=False)
    self.instance_norm = nn.InstanceNorm2d(C, affine=True, track_running_stats=True)
    self.group_norm = nn.GroupNorm(2, C)
    self.layer_norm = nn.LayerNorm(W)
    self.rms_norm = nn.RMSNorm(W)
    self.prelu = nn.PReLU(C)
    self.normed = nn.utils.parametrizations.weight_norm(nn.Linear(W, W))
    self.spectral = nn.utils.parametrizations.spectral_norm(nn.Linear(W, W))
    self.frozen = nn.Linear(W, W).requires_grad_(False)
    self.hooked = nn.Linear(W, W)
    #+
    self.hooked.register_forward_hook(lambda module, args, out: out + args[0])
    self.prehooked = nn.Linear(W, W)
    #+
    self.prehooked.register_full_backward_pre_hook(lambda module, grads: (grads[0] * 2,))
    self.clipped = nn.Linear(W, W)
    #+
    self.clipped.weight.register_hook(lambda grad: grad.tanh())
    self.accumulating = nn.Linear(W, W)
    #+
    self.accumulating.bias.register_post_accumulate_grad_hook(lambda bias: setattr(bias, 'grad', bias.grad * 2))
    self.rescaled = nn.Linear(W, W)
    #+
    self.rescaled.register_forward_pre_hook(lambda module, args, kwargs: ((args[0] * 2,), kwargs), with_kwargs=True)
    self.orthogonal = nn.utils.parametrizations.orthogonal(nn.Linear(W, W), orthogonal_map='cayley')
    self.wrapped = nn.Linear(W, W, bias=False)
    #+
    self.wrapped.weight = nn.Parameter(Wrapper(torch.randn(W, W) / 3), requires_grad=False)
    self.stack = nn.Sequential(nn.Linear(W, W), nn.GELU(), nn.LayerNorm(W))
    self.experts = nn.ModuleDict({'first': nn.Linear(W, W), 'second': nn.SiLU()})
    self.lstm = nn.LSTM(W, W, batch_first=True)
    self.embedding = nn.Embedding(5, W, padding_idx=0)
    self.bounded = nn.Embedding(5, W, max_norm=1.0, scale_grad_by_freq=True)
    self.bag = nn.EmbeddingBag(5, W)
    self.attention = nn.MultiheadAttention(W, 2, batch_first=True)
    self.encoder = nn.TransformerEncoderLayer(W, 2, 8, dropout=0.0, batch_first=True)
    self.recurrent = nn.GRUCell(W, W)
    self.gain = nn.Parameter(torch.linspace(0.5, 1.5, W))
    self.scale = nn.Parameter(torch.tensor(0.7))
    self.channels = nn.Parameter(torch.linspace(-1, 2, C).view(C, 1, 1))
    self.matrix = nn.Parameter(torch.randn(W, W).T / 3)
    self.average = nn.Buffer(torch.ones(W))
    self.count = nn.Buffer(torch.tensor(1.0))
    self.ids = nn.Buffer(torch.arange(H) * 2 % 5)
    self.links = torch.eye(W).roll(1, 0).to_sparse()
    self.calls = 0
    self.last = None
""")
