# title: random.seed of a number that is no constant is an internal error, not a graph break
# symptom: crash AsPythonConstantNotImplementedError in torch/_dynamo/variables/base.py:as_python_constant: UnspecializedPythonVariable() is not a constant
# symptom: crash AsPythonConstantNotImplementedError in torch/_dynamo/variables/base.py:as_python_constant: SymNodeVariable() is not a constant
# affected: 2.16.0
# construct: random.seed(_)
import random
import torch


def program():
    random.seed(random.randrange(1))


compiled = torch.compile(program)
compiled()
