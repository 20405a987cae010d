"""Every small edit of a piece of source, made from its syntax tree. Each changes one statement."""

import ast
import copy

_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.FloorDiv],
    ast.BitAnd: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq, ast.GtE, ast.LtE],
    ast.NotEq: [ast.Eq, ast.Lt],
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
}
_LOOK_ALIKES = [
    *(("truth", "pred"), ("true", "pred"), ("true", "found"), ("true", "guess"), ("true_map", "pred_map")),
    *(("source", "target"), ("forth", "back"), ("box", "other"), ("width", "height"), ("int", "float")),
    *(("min", "max"), ("sum", "max"), ("mean", "median"), ("nanmean", "nanmedian"), ("nanmean", "mean")),
    ("any", "all"),
]


def _with(node, **fields):
    return type(node)(**dict(ast.iter_fields(node)) | fields)


def _look_alikes(name):
    return [b if name == a else a for a, b in _LOOK_ALIKES if name in (a, b)]


def _cut(node):
    """A sequence without its first item, without its last, and without all but 50."""
    return [
        ast.parse(f"list({ast.unparse(node)})[{part}]", mode="eval").body for part in ("1:", ":-1", ":50")
    ]


def _replacements(node):
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
        case ast.BoolOp(values=values):
            yield from values
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.Compare(ops=[op]):
            yield from (_with(node, ops=[other()]) for other in _OPERATORS.get(type(op), ()))
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=float(value)):
            yield from (ast.Constant(value * 1.1), ast.Constant(0.0))
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (_with(node, id=other) for other in _look_alikes(name))
        case ast.Attribute(attr=name):
            yield from (_with(node, attr=other) for other in _look_alikes(name))
        case ast.Call(keywords=keywords):
            yield from (_with(node, keywords=[k for k in keywords if k is not gone]) for gone in keywords)
        case ast.For(iter=items):
            yield from (_with(node, iter=each) for each in _cut(items))
        case ast.AugAssign(target=target, value=value):
            yield from (ast.Pass(), ast.Assign([target], value, lineno=0))
        case ast.Continue():
            yield from (ast.Pass(), ast.Break())
        case ast.Assign():
            yield ast.Pass()
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))


def edits(source):
    """The edited sources, without repeats."""
    tree, found = ast.parse(source), {}
    for parent in ast.walk(tree):
        for field, held in ast.iter_fields(parent):
            for position, node in enumerate(held if isinstance(held, list) else [held]):
                for new in map(copy.deepcopy, _replacements(node)):
                    spliced = (
                        [*held[:position], new, *held[position + 1 :]] if isinstance(held, list) else new
                    )
                    setattr(parent, field, spliced)
                    found[ast.unparse(ast.fix_missing_locations(tree))] = None
                    setattr(parent, field, held)
    return [each for each in found if each != ast.unparse(tree)]
