"""The templates of the generator `state`: ordinary Python around tensors, and what may change between two calls."""

from .grammar import lines

NAMES = {
    "int": [
        "1",
        "i",
        "n",
        "j",
        "0",
        "2",
        "-1",
        "3",
        "box.n",
        "COUNT",
        "x.shape[0]",
        "pair.left",
        "record.n",
        "Base.shared",
        "box.shared",
    ],
    "float": ["0.5", "rate", "r", "SCALE", "-2.0", "0.0"],
    "list": ["xs", "items", "ys", "alike", "box.items", "LOG", "record.items", "stack", "own.items", "Base.registry"],
    "dict": ["d", "table", "ordered", "groups", "tally", "lookup", "CONFIG", "box.table", "wrapped"],
    "key": ["'a'", "'c'", "'b'", "word"],
    "deque": ["q", "window"],
    "set": ["u", "seen"],
    "array": ["grid", "row"],
    "bytes": ["raw", "payload"],
    "tensor": ["x", "y", "t", "box.t", "tensors[0]", "tensors[-1]", "cell.mean"],
    "object": ["own", "box", "record", "space", "slotted", "checked"],
    "bool": ["True", "flag"],
    "variable": ["i", "j"],
    "operator": ["+", "-", "*", "//", "%", "&", "|", "^"],
    "comparison": ["<", "==", ">=", "!="],
    "dtype": ["torch.float64", "torch.int64", "torch.bfloat16"],
}

EXPRESSIONS = {
    "Int": """
        $int
        len($List)
        ($Int $operator $Int)
        $Dict.get($key, $Int)
        $List[$Int]
        $Dict[$key]
        len($Dict)
        len($set)
        len($Text)
        sum($Iterable)
        max($Iterable, default=$Int)
        min($Int, $Int, key=abs)
        max($Iterable, key=lambda k: k % 2, default=0)
        ($Int if $Bool else $Int)
        ($Int or $Int)
        ($Bool + $Bool)
        int($Float)
        round($Float)
        round($Int * 5, -1)
        math.floor($Float)
        math.ceil($Float)
        math.gcd($Int, $Int)
        math.prod($List)
        divmod($Int, $Int)[1]
        pow($Int, 2, 5)
        ($Int >> 1)
        (~$Int)
        abs(-$Int)
        ($Int).bit_length()
        int($Tensor.sum().item())
        index.item()
        $Tensor.stride(0)
        $Tensor.storage_offset()
        $Tensor.element_size()
        $Tensor.dim()
        $list.pop()
        $list.pop(0)
        $List.count($Int)
        $List.index($Int)
        $dict.pop($key, $Int)
        $dict.setdefault($key, $Int)
        $dict.popitem()[1]
        $deque.popleft()
        $deque[-1]
        next($Iterator, $Int)
        next(stream)
        next(countdown)
        functools.reduce(operator.sub, $Iterable, $Int)
        getattr($object, 'extra', $Int)
        vars($object).get('n', 0)
        len($object.__dict__)
        $object.n
        box.step($Int)
        own.step($Int)
        Other.bump()
        box.bump()
        box.twice($Int)
        celsius.value
        celsius.first
        logged.n
        number($Int)
        (number + $Int).n
        ($Int + number).n
        $List[number]
        sum(map(Number, $List), Number(0).n).n
        ring[$Int]
        tick()
        tick($Int)
        action($Int)
        scaled($Int)
        scaled($Int, plus=$Int)
        remember($Int)
        total(*$List, **$Dict)
        note($list, $Int)
        pair._replace(left=$Int).left
        sum(pair)
        (mode + $Int)
        Mode($Int % 2).value
        dice.randint(0, 9)
        dice.choice($List)
        random.randint(0, 9)
        random.randrange(9)
        (j := $Int)
        cell.steps
        len(cell.layers)
        len(list(cell.parameters()))
        heapq.heappushpop($list, $Int)
        operator.itemgetter(-1)($List)
        operator.attrgetter('n')($object)
        operator.methodcaller('step', $Int)(box)
        $Text.count('a')
        len({Key($Int), Key($Int)})
        len({Number($Int): 1, Number($Int): 2})
        {1: $Int, 1.0: $Int, True: 3}[1]
        len(range($Int, $Int * 3, 2))
        range(9)[$Int]
        slice($Int, None, -1).indices(4)[0]
        int($Array.sum())
        int($Array[$Int])
        int($Array.argmax())
        int(np.prod($Tensor.shape))
        $bytes[$Int]
        $bytes.find($Int % 4)
        int.from_bytes($bytes[:2], 'little')
        int($Text, 16)
        ord($Text[0])
        $Text.find('b', $Int)
        operator.length_hint($Iterator)
        pointer().n
        setting.get()
        checked.n
        Checked.n
        Derived($Int).step($Int)
        super(Box, box).step($Int)
        Derived.bump()
        Single($Int).n
        Options($Int, width=$Int).area
        sum(Span($Int, $Int))
        (Access.READ | Access($Int % 4)).value
        described($Int)
        described($List)
        len(inspect.signature(scaled).parameters)
        interrupted($list, $Int)
        torch.Size([2, $Int % 4]).numel()
        len($Tensor.shape + ($Int,))
        int($Tensor.max(0).indices)
        len(frozenset($Iterable) | {$Int})
        hash(($Int, 2)) % 5
    """,
    "Float": """
        $float
        ($Float + $Int)
        ($Float * $Float)
        ($Int / $Int)
        ($Float // $Float)
        ($Float % $Float)
        (2 ** $Int)
        (-$Float)
        float($Int)
        round($Float, 1)
        max($Float, $Int)
        math.sqrt(abs($Float))
        math.copysign(1, $Float)
        math.fmod($Float, 2)
        $Tensor.mean().item()
        $Tensor.tolist()[0]
        dice.random()
        random.random()
        random.uniform(0, $Int)
        float($Array.mean())
        (complex($Float, $Int) * 1j).real
        float(np.sqrt(abs($Float)))
        math.log2(abs($Int) + 1)
        torch.finfo($Tensor.dtype).eps
    """,
    "Text": """
        $key
        str($Int)
        f'{$Int}'
        f'{$Float:.1f}'
        f'{$List!r}'
        '%d' % $Int
        '{}{k}'.format($Int, k=$Int)
        ''.join($Dict)
        repr(record)
        str(mode.name)
        str($Tensor.dtype)
        type($Dict).__name__
        type($Float).__name__
        ($Text * $Int)
        $bytes.hex()
        $Text.replace('a', $Text).upper()
        '-'.join($Text.partition('b'))
        str(Failure($Int))
        repr($Dict)
        f'{mode} {pair} {$deque}'
    """,
    "Bool": """
        $bool
        ($Int $comparison $Int)
        ($Float $comparison $Float)
        ($List $comparison $List)
        ($Int < $Int <= $Int)
        ($Int in $Iterable)
        ($key in $Dict)
        ($Int in $set)
        ($Dict == $Dict)
        ($set <= $Set)
        ($list is $List)
        ($dict is $Dict)
        ($tensor is $Tensor)
        ($object == $object)
        (Key($Int) < Key($Int))
        (number == Number($Int))
        (Number($Int) in [number])
        (pair == ($Int, 2))
        (not $List)
        bool(number)
        bool(ring)
        any(k > 1 for k in $Iterable)
        all($Iterable)
        hasattr($object, 'extra')
        hasattr($Tensor, 'tag')
        isinstance($Int, bool)
        isinstance($Float, int)
        isinstance($Dict, collections.OrderedDict)
        isinstance(box, Other)
        callable(number)
        bool($Tensor.sum() > 3)
        $Tensor.requires_grad
        $Tensor.is_contiguous()
        $Tensor.is_floating_point()
        ($Tensor.grad is None)
        ($Tensor._base is None)
        torch.is_grad_enabled()
        torch.is_autocast_enabled('cpu')
        cell.training
        (cell.cache is None)
        (mode is Mode.ON)
        ($array is $Array)
        bool(($Array > $Int).any())
        issubclass(type($object), (Base, Record))
        isinstance($Iterable, collections.abc.Sequence)
        ($dict.keys() >= {$key})
        ($dict.items() == $Dict.items())
        (Span($Int, 2) < pair)
        torch.equal($Tensor, $Tensor)
        ($Tensor.data_ptr() == $Tensor.data_ptr())
        $Tensor.is_leaf
    """,
    "List": """
        $list
        list($Iterable)
        [$Int, $Int]
        ($List + $List)
        ($List * 2)
        $List[$Int:]
        $List[::-1]
        $List[$Int::-2]
        $List.copy()
        copy.copy($list)
        copy.deepcopy([$list, $list])[0]
        copy.copy($object).items
        sorted($Iterable)
        sorted($Iterable, key=lambda k: k % 2, reverse=True)
        sorted($Set)
        [k + $Int for k in $Iterable]
        [k for k in $Iterable if k > $Int]
        [f() for f in [lambda: k for k in $List]]
        [*$Iterable, $Int]
        [len(list(g)) for _, g in itertools.groupby($Iterable)]
        [a - b for a, b in itertools.product($List, $List[:2])]
        dataclasses.asdict(record)['items']
        dataclasses.replace(record, n=$Int).items
        dice.sample($List, 2)
        heapq.nsmallest(2, $Iterable)
        $Tensor.long().tolist()
        list($Tensor.shape)
        $Array.tolist()
        list($bytes)
        pytree.tree_leaves($Tree)
        pytree.tree_leaves(pytree.tree_map_only(int, tick, $Tree))
        [len(path) for path, _ in pytree.tree_flatten_with_path($Tree)[0]]
        [note($list, k) for k in $List[:2]]
        [int(k) for k in $Tensor]
        [a + b for a, b in itertools.combinations($List[:3], 2)]
    """,
    "Iterable": """
        $List
        $Iterator
        $dict.values()
        $deque
        range($Int % 4)
        tuple($List)
        pair
        ring
        Ring($list)
    """,
    "Iterator": """
        iter($list)
        (k + j for k in $Iterable)
        map(abs, $Iterable)
        reversed($list)
        iter($dict.values())
        map(tick, $Iterable)
        map(operator.add, $Iterable, $Iterable)
        filter(None, $Iterable)
        (a * b for a, b in zip($Iterable, $Iterable))
        (a * b for a, b in enumerate($Iterable, $Int))
        (len(k) + v for k, v in $dict.items())
        reversed($dict.values())
        itertools.chain($Iterable, $Iterable)
        itertools.chain.from_iterable([$list, $list])
        itertools.islice($Iterable, 1, None, 2)
        itertools.islice(itertools.cycle($Iterable), 5)
        itertools.islice(itertools.count($Int), 3)
        itertools.islice(stream, 2)
        itertools.accumulate($Iterable)
        itertools.repeat($Int, 2)
        itertools.takewhile(bool, $Iterable)
        itertools.dropwhile(bool, $Iterable)
        itertools.compress($Iterable, $Iterable)
        itertools.starmap(max, itertools.zip_longest($Iterable, $Iterable, fillvalue=0))
        itertools.starmap(max, itertools.pairwise($Iterable))
        itertools.tee($Iterable)[1]
        iter($list.pop, 1)
        Countdown($Int % 4)
    """,
    "Dict": """
        $dict
        {$key: $Int, $key: $Int}
        dict($Dict, c=$Int)
        ($Dict | $Dict)
        {**$Dict, 'c': $Int}
        $Dict.copy()
        copy.deepcopy($Dict)
        {k: v + 1 for k, v in $Dict.items()}
        dict(zip('abc', $Iterable))
        dict.fromkeys($Dict, $Int)
        collections.OrderedDict($Dict)
        collections.defaultdict(int, $Dict)
        collections.Counter($Dict)
        dict(collections.ChainMap($Dict, $Dict))
        dict(types.MappingProxyType($dict))
        dict(tally.most_common(1))
        (tally - collections.Counter($Dict))
        pair._asdict()
        {k: note($list, v) for k, v in $Dict.items()}
        pytree.tree_map(abs, $dict)
    """,
    "Set": """
        $set
        set($Iterable)
        {$Int, $Int}
        ($Set | $Set)
        ($Set - $Set)
        $Set.symmetric_difference($Iterable)
        $Set.intersection($Iterable)
        {k % 2 for k in $Iterable}
    """,
    "Array": """
        $array
        np.array([$Int, $Int, 3])
        $Tensor.detach().long().numpy()
        ($Array $operator $Int)
        ($Array $operator $Array)
        $Array[::-1]
        $Array[:]
        $Array.copy()
        $Array.cumsum()
        $Array.clip(0, $Int)
        $Array.astype(np.int32)
        np.asarray($Array)
        np.where($Array > $Int, $Array, $Int)
        np.roll($Array, $Int)
        np.sort($Array)
        np.concatenate([$Array, $Array])[1:4]
        np.full_like($Array, $Float)
    """,
    "Tree": """
        {'b': $Int, 'a': $list}
        [$dict, ($Int, None)]
        (pair, $deque)
        collections.OrderedDict(z=$List, y=$Int)
    """,
    "Tensor": """
        $tensor
        ($Tensor + $Int)
        ($Tensor * $Float)
        ($Tensor - $Tensor)
        ($Tensor + $Bool)
        ($Tensor ** $Int)
        $Tensor.clone()
        $Tensor.detach()
        $Tensor.data
        $Tensor.contiguous()
        $Tensor.float()
        $Tensor.to($dtype)
        $Tensor[:]
        $Tensor.roll($Int)
        $Tensor.clamp(max=$Float)
        $Tensor.add($Tensor, alpha=$Float)
        ($Tensor @ torch.eye(3))
        torch.full([3], $Float)
        torch.full_like($Tensor, $Int)
        torch.tensor([$Int, $Float, 1])
        (torch.arange(3) * $Float)
        torch.as_tensor($Tensor)
        torch.where(torch.tensor($Bool), $Tensor, $Float)
        sum(tensors)
        cell($Tensor)
        copy.deepcopy($Tensor)
        torch.from_numpy($Array.copy())
        torch.as_tensor($array)
        $Tensor.new_tensor($Float).expand(3)
        $Tensor[[$Int, 0, 1]]
        $Tensor.sort(descending=$Bool).values
        $Tensor.type_as($Tensor)
        torch.stack([*$Tensor][::-1])
        torch.randn(3, generator=source)
        max($Tensor[0], $Tensor[1]).expand(3)
    """,
}

STATEMENTS = """
    $variable = $Int
    $list.append($Int)
    $dict['z'] = $Int
    torch._dynamo.graph_break()
    t = $Tensor
    ys = $List
    $variable += $Int
    r = $Float
    r += $Float
    s = $Text
    xs = $List
    d = $Dict
    u = $Set
    j = int($Bool)
    i, *ys = $Iterable
    i, j = j, $Int
    COUNT += $Int
    SCALE = $Float
    $list.extend($Iterable)
    $list += $Iterable
    $list *= 2
    $list.insert($Int, $Int)
    $list[$Int] = $Int
    $list[$Int:$Int] = $Iterable
    $list[::2] = $list[::2][::-1]
    del $list[$Int]
    del $list[::2]
    $list.sort(key=lambda k: k % 2, reverse=$Bool)
    $list.reverse()
    $list.remove($Int)
    $list.clear()
    dice.shuffle($list)
    random.shuffle($list)
    random.seed($Int)
    heapq.heappush($list, $Int)
    $dict[$key] += $Int
    $dict.update($Dict, b=$Int)
    $dict |= $Dict
    del $dict[$key]
    $dict.clear()
    $dict['a'] = $dict.pop('a')
    ordered.move_to_end($key, last=$Bool)
    ordered.popitem(last=False)
    tally.update($Text)
    tally.subtract($Dict)
    groups.default_factory = lambda: 4
    $deque.append($Int)
    $deque.appendleft($Int)
    $deque.extendleft($Iterable)
    $deque.rotate($Int)
    $deque.reverse()
    $deque[0] = $Int
    $deque.remove($Int)
    $deque += $Iterable
    $set.add($Int)
    $set.discard($Int)
    $set ^= $Set
    $set.difference_update($Iterable)
    $object.n = $Int
    $object.extra = $Int
    del $object.extra
    $object.items = $List
    $object.table = $Dict
    $object.__dict__['n'] = $Int
    vars($object).update(extra=$Int)
    vars($object).pop('extra', 0)
    object.__setattr__($object, 'n', $Int)
    box.shared += $Int
    box.step = abs
    box.t = $Tensor
    box.__class__ = Other
    Base.shared = $Int
    Box.shared = $Int
    scaled.calls = getattr(scaled, 'calls', 0) + 1
    own = copy.copy(box)
    own = copy.deepcopy(box)
    own = box
    celsius.value = $Int
    celsius.value += $Int
    del celsius.first
    logged.n = $Int
    number += $Int
    ring[$Int] = $Int
    $tensor.add_($Int)
    $tensor += $Tensor
    $tensor[$Int] = $Float
    $tensor.copy_($Tensor)
    $tensor.data = $Tensor
    $tensor.data.mul_(2)
    $tensor.tag = $Int
    $tensor.grad = $Tensor
    $tensor.requires_grad_($Bool)
    $tensor.unsqueeze_(0)
    tensors.append($Tensor)
    tensors[0], tensors[-1] = tensors[-1], $Tensor
    cell.cache = $Tensor
    cell.mean = $Tensor
    cell.gain = $Int
    cell.train($Bool)
    cell.register_buffer('late', $Tensor)
    cell.layers.append(nn.Tanh())
    cell.weight.data.add_($Float)
    torch.set_grad_enabled($Bool)
    row = $Array
    $array[$Int] = $Int
    $array += $Array
    $array[1:] = $array[:-1]
    np.add($Array, $Int, out=$array)
    $array.sort()
    $bytes.append($Int % 9)
    $bytes[:1] = $bytes
    $bytes.extend(abs(k) for k in $Iterable)
    setting.set($Int)
    pointer().n = $Int
    source.manual_seed($Int)
    (cell(x) * $Tensor).sum().backward()
    cell.zero_grad()
    interrupted($list, $Int)
    token = setting.set($Int) ¶ $Statement ¶ setting.reset(token)
    class Local(Base): ¶ >shared = 5 ¶ $Statement ¶ j = Local().step($Int) + Local.bump()
    try: ¶ >raise Failure($Int) from KeyError($Int) ¶ except Failure as error: ¶ >$Statement ¶ >j = error.__cause__.args[0]
    try: ¶ >j = note($list, $Int) ¶ >$Statement ¶ except LookupError: ¶ >j = -6
    with torch.device('cpu'): ¶ >$Statement
    if $Bool: ¶ >$Statement ¶ else: ¶ >$Statement
    if $Bool: ¶ >return $Int
    for k in itertools.islice($Iterable, 5): ¶ >j += k ¶ >$Statement
    for k in $list: ¶ >j += k ¶ >$Statement ¶ >if len(ys) > 3: ¶ >>break ¶ >ys.append(k)
    for k in $List[:3]: ¶ >if $Bool: ¶ >>break ¶ else: ¶ >$Statement
    for k in range(3): ¶ >try: ¶ >>if $Bool: ¶ >>>continue ¶ >>$Statement ¶ >finally: ¶ >>j += k
    for k in $dict: ¶ >s += k ¶ >$Statement
    while j < 4: ¶ >$Statement ¶ >j = abs(j) + 1
    it = $Iterator ¶ $Statement ¶ ys = list(it)
    it = $Iterator ¶ j += next(it, 0) ¶ $Statement ¶ ys = list(it)
    it = $Iterator ¶ i = int($Int in it) ¶ ys = list(it)
    it = $Iterator ¶ ys = [a - b for a, b in zip(it, it)] + list(it)
    it = $Iterator ¶ i = int(any(it)) ¶ ys = list(it)
    it = $Iterator ¶ ys = list(itertools.islice(it, 1)) + [7, *it]
    view = $dict.keys() ¶ $Statement ¶ s = ''.join(view)
    view = vars($object) ¶ $Statement ¶ j = view.get('n', len(view))
    before = $List ¶ $Statement ¶ ys = before
    before = $Dict ¶ $Statement ¶ d = before
    before = $Tensor ¶ $Statement ¶ t = before
    method = $list.append ¶ $Statement ¶ method($Int)
    method = box.step ¶ $Statement ¶ j = method($Int)
    try: ¶ >$Statement ¶ >$Statement ¶ except (LookupError, ValueError, ArithmeticError, AttributeError) as error: ¶ >s = type(error).__name__
    try: ¶ >$Statement ¶ except (TypeError, StopIteration, RuntimeError): ¶ >j = -5 ¶ else: ¶ >$Statement
    try: ¶ >$Statement ¶ >raise Failure($Int) ¶ except LookupError as error: ¶ >j = error.code + len(error.args) ¶ finally: ¶ >$Statement
    try: ¶ >try: ¶ >>raise Failure(1) ¶ >except Failure: ¶ >>$Statement ¶ >>raise KeyError($Int) ¶ except KeyError as error: ¶ >j = error.__context__.code + error.args[0]
    try: ¶ >assert $Bool ¶ except AssertionError: ¶ >$Statement
    with contextlib.suppress(LookupError, ValueError): ¶ >$Statement ¶ >$Statement
    with Guard($list) as j: ¶ >$Statement
    with Guard($list, True): ¶ >$Statement ¶ >raise Failure(1)
    with pushed($list, $Int) as j: ¶ >$Statement
    with contextlib.ExitStack() as exits: ¶ >exits.callback($list.append, $Int) ¶ >$Statement
    with torch.no_grad(): ¶ >$Statement
    with torch.enable_grad(): ¶ >$Statement
    with torch.inference_mode(): ¶ >j = int($Bool)
    with torch.autocast('cpu', enabled=$Bool): ¶ >$Statement
    def inner(k=$Int): ¶ >nonlocal j ¶ >j += k ¶ >return $Int ¶ $Statement ¶ i = inner()
    def inner(): ¶ >try: ¶ >>return $Int ¶ >finally: ¶ >>$list.append($Int) ¶ i = inner()
    def inner(): ¶ >yield $Int ¶ >yield (yield from $Iterable) or $Int ¶ it = inner() ¶ j += next(it) ¶ $Statement ¶ ys = list(it)
    it = accumulator($list) ¶ next(it) ¶ j = it.send($Int) ¶ $Statement ¶ it.close()
    it = accumulator($list) ¶ next(it) ¶ $Statement ¶ j = it.throw(Failure($Int)) ¶ ys = list(it)
    def inner(): ¶ >$Statement ¶ >torch._dynamo.graph_break() ¶ >return $Int ¶ $Statement ¶ j = $Int + inner()
    local = counter() ¶ local() ¶ $Statement ¶ box.action = local ¶ j = local($Int)
    later = functools.partial(total, *$List, k=$Int) ¶ $Statement ¶ j = later(k=$Int)
    match $List: ¶ >case [i]: ¶ >>j = 0 ¶ >case [1, *ys] | [*ys, 2]: ¶ >>j = 1
    match $Dict: ¶ >case {'a': 1, **d}: ¶ >>j = 0 ¶ >case {'b': j}: ¶ >>pass
    match $object: ¶ >case Record(n=j) | Box(n=j): ¶ >>i = 0
"""

CHANGES = """
    pass
    n += 1
    x = torch.arange(3.0) + 1
    items.append(4)
    table['z'] = 3
    box.extra = 5
    n = 0
    n = -n
    n = True
    n = 2.0
    rate += 1
    rate = -0.0
    rate = 2
    flag = not flag
    flag = 2
    word = 'c'
    index += 1
    COUNT += 2
    SCALE *= 3
    mode = Mode.OFF
    pair = Pair(2, 5)
    x = torch.arange(6.0)[::2]
    x = torch.arange(4.0)[1:]
    x = torch.arange(6.0).view(2, 3)
    x = torch.arange(1.0)
    x = x.detach().to($dtype)
    x = x.detach().clone().requires_grad_()
    x = nn.Parameter(torch.ones(3), requires_grad=False)
    x.grad = torch.ones_like(x)
    x.tag = 5
    y = x
    y = x[:]
    y = y.clone()
    box.t = x
    tensors[0] = x
    tensors[0] = tensors[-1]
    tensors.append(torch.ones(3))
    alike = items
    box.items = items
    items = LOG
    items = tuple(items)
    table = CONFIG
    box.table = table
    table = collections.OrderedDict(table)
    $list[0] += 1
    $list.pop()
    $list.reverse()
    $dict['a'] += 1
    $dict['c'] = 6
    $dict['a'] = $dict.pop('a')
    del $dict['a']
    ordered.move_to_end('a')
    groups.default_factory = lambda: 9
    window.append(5)
    window = collections.deque(window, maxlen=2)
    seen.add(7)
    seen.discard(1)
    $object.n += 3
    $object.extra = 4
    del $object.extra
    box.shared = 8
    box.step = lambda k: -k
    box.twice = abs
    box.__class__ = Other
    Base.shared += 1
    Box.shared = 9
    Box.extra = 6
    Base.step = lambda self, k: k - 4
    Box.step = lambda self, k: 0
    Base.twice = staticmethod(abs)
    Celsius.value = property(lambda self: 11, Celsius.value.fset)
    celsius.raw += 1
    Number.__call__ = lambda self, k: k
    Number.__bool__ = lambda self: False
    Number.__add__ = lambda self, k: self
    Ring.__getitem__ = lambda self, k: [5, 6, 7][k]
    Defaulting.__missing__ = lambda self, key: -1
    number.n -= 1
    ring.cells.clear()
    scaled.__defaults__ = (5,)
    scaled.__kwdefaults__['plus'] = 1
    scaled = lambda k, by=1, plus=0: -k
    action = functools.partial(scaled, by=4)
    action.keywords['plus'] = 2
    action = abs
    tick(5)
    tick = counter()
    next(stream)
    dice.seed(5)
    random.seed(5)
    cell.eval()
    cell.gain = 3
    cell.cache = torch.ones(3)
    cell.mean = torch.ones(3)
    cell.weight = nn.Parameter(torch.full([3], 2.0))
    cell.weight.requires_grad_(False)
    cell.layers[1].max_val = 1
    cell.layers[0] = nn.Tanh()
    del cell.layers[0]
    cell.forward = torch.neg
    cell.layers[0].forward = torch.neg
    cell.register_forward_hook(lambda module, args, out: out + 1)
    cell.double()
    torch.set_grad_enabled(False)
    torch.set_autocast_enabled('cpu', True)
    torch.set_default_dtype(torch.float64)
    grid[0] += 2
    grid = grid.astype(np.int32)
    grid = np.arange(6)[::2]
    n = np.int64(3)
    rate = np.float64(2.5)
    payload.append(4)
    setting.set(6)
    pointer().n += 1
    vars(Checked)['n'].least = 5
    source.manual_seed(5)
    torch._dynamo.maybe_mark_dynamic(x, 0)
"""

RULES = (
    NAMES
    | {kind: lines(text) for kind, text in EXPRESSIONS.items()}
    | {
        "Statement": lines(STATEMENTS),
        "Change": lines(CHANGES),
        "Call": ["$Change\nresult = compiled(...)"],
        "Setting": lines("""
            pass
            torch._dynamo.config.nested_graph_breaks = True
            torch._dynamo.config.capture_scalar_outputs = True
            torch._dynamo.config.enable_trace_load_build_class = True
        """),
        "Options": ["", ", dynamic=True"],
        "Script": [
            "$*Statement\n...\n$Setting\ncompiled = torch.compile(program$Options$backend)\nresult = compiled(...)\n$*Call"
        ],
        # Nearly all that can go wrong here is Dynamo's, which is ten times as fast alone.
        "backend": ["", *[", backend='eager'"] * 50, *[", backend='aot_eager'"] * 8],
    }
)
