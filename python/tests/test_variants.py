import ast

from tensift.reduce.variants import neighbours

SCRIPT = """
import torch

def program(x, secret_table):
    total = len(secret_table.keys())
    return x + total

torch.manual_seed(7)
x = torch.ones(3)
compiled = torch.compile(program)
compiled(x, {"a": 1})
"""


def test_each_respect_has_variants_of_one_change():
    found = {(one["respect"], one["change"]): one["text"] for one in neighbours(SCRIPT)}
    assert "secret_table.items()" in found["operators", "items for keys"]
    assert "x * total" in found["operators", "* for +"]
    assert "torch.ones(3, dtype=torch.int64)" in found["dtypes", "int64"]
    assert "torch.ones(17)" in found["numbers", "17 for each 3"]
    assert "torch.compile(program, dynamic=True)" in found["situations", "dynamic=True"]
    assert found["situations", "one more call"].count("compiled(x") == 2
    assert found["further steps", "a statement twice"].count("total = ") == 2
    assert ".clone()" in found["views", "x.clone()"]


def test_variants_are_distinct_programs_that_keep_the_seed_and_show_no_own_name():
    found = neighbours(SCRIPT)
    assert len({ast.dump(ast.parse(text)) for text in [SCRIPT, *(one["text"] for one in found)]}) == len(found) + 1
    assert all("manual_seed(7)" in one["text"] and "secret" not in one["change"] for one in found)
