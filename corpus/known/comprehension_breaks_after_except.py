# title: a graph break in a comprehension behind an except clause is a KeyError in Dynamo
# symptom: crash KeyError in torch/_dynamo/bytecode_transformation.py:devirtualize_jumps: Instruction()
# affected: 2.16.0
# construct: [note(_, k) for k in _[:2]]
# construct: try: try: raise Failure(1); ...ntext__.code + error.args[0]
# construct: ys = _
import torch


class Failure(LookupError):
    pass


@torch.compiler.disable
def note(log, k):
    log.append(k)


def program():
    xs = [1]
    try:
        raise Failure(1)
    except Failure:
        pass
    [note(xs, k) for k in xs[:1]]


compiled = torch.compile(program)
compiled()
