"""The statement by which a script runs its own tests."""

import ast

RUNS_TESTS = "raise SystemExit(pytest.main([__file__]))"


def with_guarded_run(statement: ast.stmt) -> ast.stmt:
    """pytest imports the script once more and returns its status, but reducing may take the guard and the exit away."""
    is_guard = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
    body = statement.body if isinstance(statement, ast.If) and is_guard else [statement]
    last = body[-1]
    if not isinstance(last, ast.Expr | ast.Raise) or "pytest.main([__file__])" not in ast.unparse(last):
        return statement
    return ast.If(ast.parse("__name__ == '__main__'", mode="eval").body, [*body[:-1], *ast.parse(RUNS_TESTS).body], [])
