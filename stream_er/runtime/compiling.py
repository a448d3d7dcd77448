"""The numba pipeline of the kernels.

numba optimises every function that a kernel calls and turns it into machine code, only to do both
again inside each caller. Here that is done once, for the kernel as a whole.
"""

from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.typed_passes import NopythonRewrites

from stream_er.runtime.unsigned_indices import UnsignIndices

config: Any = numba.config
_CALLED_FROM_OUTSIDE = ("_ZN7cpython", "cfunc.")  # how the names of numba's wrappers begin


class _Library(JITCodeLibrary):
    """The code of one function. If only other compiled code can call it, it is left as IR."""

    _is_step = False

    def _optimize_final_module(self) -> None:
        names = (function.name for function in self._final_module.functions)
        self._is_step = not any(name.startswith(_CALLED_FROM_OUTSIDE) for name in names)
        if not self._is_step:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._is_step:
            self._finalized = True
        else:
            super()._finalize_final_module()

    @property
    def codegen(self) -> Any:
        # A step has no machine code in which numba could note its Python environment.
        return SimpleNamespace(set_env=lambda *_: None) if self._is_step else self._codegen


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(UnsignIndices, NopythonRewrites)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()  # numba's lock keeps other compilers from it
        usual = codegen._library_class, config.LOOP_VECTORIZE
        # The loops are over a few bytes or tokens, which vector code only makes slower.
        codegen._library_class, config.LOOP_VECTORIZE = _Library, False
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class, config.LOOP_VECTORIZE = usual
