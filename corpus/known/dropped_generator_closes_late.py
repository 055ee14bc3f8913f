# title: the finally clause of a generator does not run when its last reference goes
# symptom: mismatch (value)
# affected: 2.16.0
# uses: AugAssign ClassDef GeneratorExp List LookupError Try Yield append list next
# construct: (k + j for k in _)
# construct: it = _; _; ys = list(it)
# construct: it = accumulator(_); next(it... = it.send(_); _; it.close()
import torch


class Failure(LookupError):
    pass


def accumulator(log):
    total = 0
    try:
        total += yield total
    except Failure as error:
        pass
    finally:
        log.append(total)


def program(x):
    xs = [1]
    ys = []
    it = accumulator(xs)
    next(it)
    it = (k for k in xs)
    ys = list(it)
    return x + 1, ys


x = torch.arange(3.0)
compiled = torch.compile(program)
compiled(x)
