# title: with dynamic=True, a float plus a random number comes back as a tensor after a graph break
# symptom: mismatch (value)
# affected: 2.16.0
# uses: AugAssign Random _dynamo dynamic= graph_break random
# construct: dice.random()
# construct: dynamic=True
# construct: r += _
# construct: torch._dynamo.graph_break()
import random
import torch


def program(dice):
    r = 0.5
    torch._dynamo.graph_break()
    r += dice.random()
    return r


dice = random.Random(0)
compiled = torch.compile(program, dynamic=True)
compiled(dice)
