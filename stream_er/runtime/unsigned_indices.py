"""A numba pass after which no index counts from the end of an array.

numba tests every signed index for being negative, which is a quarter of a comparison's time.
"""

from typing import Any

from numba.core import ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([_unsigned(one) for one in index.types])
    return types.uintp if isinstance(index, types.Integer) else index


@register_pass(mutates_CFG=False, analysis_only=False)
class UnsignIndices(FunctionPass):
    _name = "stream_er_unsign_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in [*state.calltypes.items()]:
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]  # it refuses to overwrite
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True
