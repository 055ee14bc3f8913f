"""What a script of the generator `state` can name. It gets only those that it does."""

from .grammar import definitions

GLOBALS = definitions("""
    COUNT = 1
    LOG = [4, 0]
    CONFIG = {'a': 2, 'b': 7}
    SCALE = 0.5
    class Mode(enum.IntEnum):
        OFF = 0
        ON = 1
    Pair = collections.namedtuple('Pair', 'left right')
    @dataclasses.dataclass
    class Record:
        n: int = 1
        items: list = dataclasses.field(default_factory=list)
    @dataclasses.dataclass(frozen=True, order=True)
    class Key:
        n: int
    class Base:
        shared = 3
        registry = [1]
        def step(self, k):
            return k + 1
        @classmethod
        def bump(cls):
            cls.shared += 1
            return cls.shared
        @staticmethod
        def twice(k):
            return 2 * k
    class Box(Base):
        def __init__(self, n=1):
            self.n, self.items, self.table, self.t = n, [3, 1, 2], {'a': 5}, torch.ones(3)
        def step(self, k):
            self.n += 1
            return super().step(k) + self.n
    class Other(Base):
        pass
    class Celsius:
        def __init__(self):
            self.raw, self.writes = 2, 0
        @property
        def value(self):
            return self.raw * 2
        @value.setter
        def value(self, k):
            self.raw, self.writes = k, self.writes + 1
        @functools.cached_property
        def first(self):
            return self.raw
    class Slotted:
        __slots__ = ('n', 'extra')
        def __init__(self, n=2):
            self.n = n
    class Logged:
        def __init__(self):
            self.__dict__['writes'] = []
        def __setattr__(self, name, value):
            self.writes.append(name)
            self.__dict__[name] = value
        def __getattr__(self, name):
            if name.startswith('_'):
                raise AttributeError(name)
            return len(self.writes)
    class Number:
        def __init__(self, n):
            self.n = n
        def __add__(self, k):
            return Number(self.n + k)
        def __radd__(self, k):
            return Number(self.n - k)
        def __iadd__(self, k):
            self.n += 2 * k
            return self
        def __lt__(self, other):
            return self.n < other.n
        def __eq__(self, other):
            return self.n % 2 == other.n % 2 if isinstance(other, Number) else NotImplemented
        def __hash__(self):
            return self.n % 2
        def __bool__(self):
            return self.n > 1
        def __index__(self):
            return self.n
        def __call__(self, k):
            return self.n * k
    class Ring:
        def __init__(self, cells):
            self.cells, self.reads = cells, 0
        def __len__(self):
            return len(self.cells)
        def __getitem__(self, k):
            self.reads += 1
            return self.cells[k]
        def __setitem__(self, k, value):
            self.cells[k % len(self.cells)] = value
    class Countdown:
        def __init__(self, n):
            self.n = n
        def __iter__(self):
            return self
        def __next__(self):
            self.n -= 1
            if self.n < 0:
                raise StopIteration
            return self.n
    class Defaulting(dict):
        def __missing__(self, key):
            self[key] = len(self)
            return self[key]
    class Stack(list):
        def append(self, k):
            super().append(k + 1)
    class Failure(LookupError):
        def __init__(self, code):
            super().__init__(code, 1)
            self.code = code
    class Guard:
        def __init__(self, log, swallows=False):
            self.log, self.swallows = log, swallows
        def __enter__(self):
            self.log.append(7)
            return len(self.log)
        def __exit__(self, kind, error, trace):
            self.log.append(8 if kind is None else 9)
            return self.swallows
    @contextlib.contextmanager
    def pushed(log, k):
        log.append(k)
        try:
            yield len(log)
        finally:
            log.append(-k)
    def accumulator(log):
        total = 0
        try:
            while total < 50:
                total += (yield total) or 1
        except Failure as error:
            yield error.code
        finally:
            log.append(total)
        return total
    def counter():
        count = 0
        def tick(k=1):
            nonlocal count
            count += k
            return count
        return tick
    def scaled(k, by=2, *, plus=0):
        return k * by + plus
    def remember(k, seen=[]):
        seen.append(k)
        return len(seen)
    def total(*args, **kwargs):
        return sum(args) + 2 * sum(kwargs.values())
    @torch.compiler.disable
    def note(log, k):
        log.append(k)
        return len(log)
    def interrupted(log, k):
        log.append(k)
        torch._dynamo.graph_break()
        return len(log)
    setting = contextvars.ContextVar('setting', default=1)
    class AtLeast:
        def __init__(self, least):
            self.least = least
        def __get__(self, owner, kind):
            return self.least if owner is None else owner.stored
        def __set__(self, owner, k):
            owner.stored = max(k, self.least)
    class Checked:
        n = AtLeast(2)
        def __init__(self):
            self.n = 1
    class Doubling(Base):
        def step(self, k):
            return 2 * super().step(k)
    class Derived(Box, Doubling):
        @classmethod
        def bump(cls):
            return super().bump() + 10
    class Interning(type):
        def __call__(cls, n):
            return cls.made.setdefault(n % 2, super().__call__(n))
    class Single(metaclass=Interning):
        made = {}
        def __init__(self, n):
            self.n = n
    @dataclasses.dataclass(slots=True)
    class Options:
        height: int
        width: int = dataclasses.field(default=2, kw_only=True)
        area: int = dataclasses.field(init=False)
        def __post_init__(self):
            self.area = self.height * self.width
    class Span(tuple):
        def __new__(cls, start, length):
            return super().__new__(cls, (start, start + length))
    class Access(enum.Flag):
        READ = 1
        WRITE = 2
    @functools.singledispatch
    def described(k):
        return k + 1
    #+
    described.register(list, len)
    target = Box(4)
    class Cell(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight, self.gain, self.steps, self.cache = nn.Parameter(torch.ones(3)), 2, 0, None
            self.register_buffer('mean', torch.zeros(3))
            self.layers = nn.ModuleList([nn.ReLU(), nn.Hardtanh(-2, 2)])
        def forward(self, t):
            self.steps += 1
            for layer in self.layers:
                t = layer(t)
            if self.training:
                self.mean += 1
            return t * self.weight * self.gain + self.mean
""")

ARGUMENTS = definitions("""
    x = torch.arange(3.0)
    y = torch.tensor([2.0, -1.0, 5.0])
    index = torch.tensor(1)
    n = 2
    rate = 1.5
    flag = True
    word = 'ab'
    items = [3, 1, 2]
    alike = [5, 6]
    table = {'a': 1, 'b': 2}
    ordered = collections.OrderedDict(a=1, b=2)
    groups = collections.defaultdict(int, a=1)
    tally = collections.Counter(a=2, b=1)
    lookup = Defaulting(a=1)
    stack = Stack([1, 2])
    window = collections.deque([1, 2], maxlen=3)
    seen = {1, 2}
    tensors = [torch.ones(3), torch.zeros(3)]
    pair = Pair(1, 2)
    box = Box()
    record = Record(2, [1])
    space = types.SimpleNamespace(n=1)
    slotted = Slotted()
    celsius = Celsius()
    logged = Logged()
    number = Number(2)
    ring = Ring([1, 2, 3])
    stream = iter(list(range(60)))
    countdown = Countdown(40)
    tick = counter()
    action = functools.partial(scaled, by=3)
    dice = random.Random(0)
    mode = Mode.ON
    cell = Cell()
    grid = np.array([4, -1, 2])
    payload = bytearray([1, 2, 3])
    wrapped = collections.UserDict(a=1, b=2)
    checked = Checked()
    pointer = weakref.ref(target)
    source = torch.Generator().manual_seed(0)
""")

# The function returns those that it has.
LOCALS = definitions("""
    i = 1
    j = 2
    r = 0.5
    s = 'b'
    xs = [1, 2, 3]
    ys = []
    d = {'a': 1, 'b': 2}
    q = collections.deque([1], maxlen=3)
    u = {1, 3}
    t = torch.ones(3)
    own = Box(2)
    row = np.arange(3)
    raw = bytearray([3, 0])
""")
