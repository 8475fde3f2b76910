"""The tool for arithmetic, which a model is bad at."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

import simpleeval
from pydantic import BaseModel, Field

from sidecar.errors import ToolError
from sidecar.tools.tool import AnyTool, Tool, ToolContext
from sidecar.workspace.text import clip

# Arithmetic on integers cannot be interrupted and holds the interpreter's lock, so their size is bounded beforehand.
MAX_DIGITS = 3_000


class MathArguments(BaseModel):
    expression: str = Field(max_length=1_000, description="For example `ceil(log2(5e6)) * (2**10 - 1)`.")


def math_evaluate(arguments: MathArguments, context: ToolContext) -> str:
    calculator = simpleeval.SimpleEval(operators=_OPERATORS, functions=_FUNCTIONS, names=_CONSTANTS)
    try:
        tree = ast.parse(arguments.expression.strip().replace("^", "**"), mode="eval")
        if not all(_is_arithmetic(node) for node in ast.walk(tree.body)):
            raise ToolError(f"Only arithmetic on numbers is supported. {_VOCABULARY}")
        result = calculator.eval(arguments.expression, ast.Expr(tree.body))
        if callable(result):
            raise ToolError("A function needs its arguments, in parentheses.")
        return str(result)
    except (simpleeval.NameNotDefined, simpleeval.FunctionNotDefined, simpleeval.OperatorNotDefined) as error:
        raise ToolError(f"The expression uses something unknown. {_VOCABULARY}") from error
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ToolError("This is not a well-formed expression, or it is nested too deeply.") from error
    except (ArithmeticError, ValueError, TypeError, simpleeval.InvalidExpression) as error:
        raise ToolError(f"Cannot evaluate it: {error}.") from error


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    if isinstance(node, ast.keyword):
        return False
    if isinstance(node, ast.expr):
        return isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Call | ast.Name)
    return True  # The other nodes are operators.


def _bounded(function: Callable[..., Any], digits: Callable[..., float]) -> Callable[..., Any]:
    """Wraps a function so that it refuses a huge result. `digits` estimates the result's size from the arguments."""

    def call(*numbers: Any) -> Any:
        if all(isinstance(number, int) for number in numbers) and digits(*numbers) > MAX_DIGITS:
            raise OverflowError(f"it would take numbers of more than {MAX_DIGITS:,} digits")
        return function(*numbers)

    return call


def _digits(*factors: int) -> float:
    """About how many digits the product of these has."""
    return sum(math.log10(abs(factor) or 1) for factor in factors)


_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_MATH_FUNCTIONS = (
    "sqrt",
    "cbrt",
    "exp",
    "log",
    "log2",
    "log10",
    "floor",
    "ceil",
    "trunc",
    "gcd",
    "hypot",
    "degrees",
    "radians",
)
_TRIGONOMETRY = ("sin", "cos", "tan", "asin", "acos", "atan", "atan2")
_FUNCTIONS = {name: getattr(math, name) for name in (*_MATH_FUNCTIONS, *_TRIGONOMETRY)} | {
    "abs": abs,
    "min": min,
    "max": max,
    "int": int,
    "xor": operator.xor,
    "round": _bounded(round, lambda number, places=0: -places),
    "pow": _bounded(pow, lambda base, power: _digits(base) * power),
    "lcm": _bounded(math.lcm, _digits),
    "factorial": _bounded(math.factorial, lambda n: n * _digits(n)),
    "perm": _bounded(math.perm, lambda n, k: k * _digits(n)),
    "comb": _bounded(math.comb, lambda n, k: min(k, n - k) * _digits(n)),
}
_OPERATORS = simpleeval.DEFAULT_OPERATORS | {
    ast.Pow: _FUNCTIONS["pow"],
    ast.Mult: _bounded(operator.mul, _digits),
    ast.LShift: _bounded(operator.lshift, lambda number, bits: _digits(number) + _digits(2) * bits),
}
_VOCABULARY = f"There are + - * / // % ** << >> & | ~, comparisons, and {', '.join([*_CONSTANTS, *_FUNCTIONS])}."

TOOLS: list[AnyTool] = [
    Tool(
        "math_evaluate",
        f"Evaluates an arithmetic expression. Integers are exact, and ^ means a power. {_VOCABULARY}",
        MathArguments,
        math_evaluate,
        lambda arguments: f"calculating {clip(arguments.expression, 40)}",
    ),
]
