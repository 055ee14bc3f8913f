from tensift.reduce.siblings import inlined


def test_a_script_with_its_modules_inside_gives_the_same(tmp_path):
    (tmp_path / "base.py").write_text("from __future__ import annotations\nSTEP = 3\n")
    (tmp_path / "layers.py").write_text(
        "import math, base\ndef grow(n): return math.floor(n) + base.STEP\nif __name__ == '__main__': 1 / 0\n"
    )
    source = inlined("from layers import grow as g\nimport base as b\nresult = g(b.STEP)\n", str(tmp_path / "main.py"))
    scope = {"__name__": "__main__"}
    exec(source, scope)
    assert scope["result"] == 6
    assert inlined("import math\n", str(tmp_path / "main.py")) is None
