"""How numba compiles the kernels, and loads them from its cache.

numba optimises every function that a kernel calls and turns it into machine code, only to do both
again inside each caller. Here that is done once, for the kernel as a whole.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.runtime import _nrt_python  # type: ignore[attr-defined]
from numba.core.typed_passes import NopythonRewrites

from stream_er.runtime.unsigned_indices import UnsignIndices

config: Any = numba.config
_CALLED_FROM_OUTSIDE = ("_ZN7cpython", "cfunc.")  # how the names of numba's wrappers begin
_OURS, _OUR_WRAPPERS = "_ZN9stream_er", "_ZN7cpython9stream_er"
_ENVIRONMENTS_OF_NUMBA = "_ZN08NumbaEnv5numba"


class _Library(JITCodeLibrary):
    """The code of one function. If only other compiled code can call it, it is left as IR."""

    _is_step = False
    _unread_bitcode = b""  # of a kernel from the cache. Only a kernel that calls it needs that

    def _optimize_final_module(self) -> None:
        names = [function.name for function in self._final_module.functions]
        self._is_step = not any(name.startswith(_CALLED_FROM_OUTSIDE) for name in names)
        if self._is_step:
            return
        # A step that nothing else can call need not be passed the arrays that it does not read.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr and function.name.startswith(_OURS):
                function.linkage = "internal"
        # Loading a kernel would import the module of each of these, which no step reads.
        is_ours = any(name.startswith(_OUR_WRAPPERS) for name in names)
        for variable in self._final_module.global_variables if is_ours else ():
            if variable.name.startswith(_ENVIRONMENTS_OF_NUMBA):
                variable.linkage = "internal"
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

    @classmethod
    def _unserialize(cls, codegen: Any, state: Any) -> Any:
        name, kind, data = state
        if kind != "object":
            return super()._unserialize(codegen, state)
        library = codegen.create_library(name)
        library.enable_object_caching()
        library._set_compiled_object(data[0])
        library._unread_bitcode = data[1]
        library._finalize_final_module()
        return library

    def get_pointer_to_function(self, name: str) -> Any:
        if self._unread_bitcode:
            return self._codegen._engine.get_function_address(name)
        return super().get_pointer_to_function(name)

    def _get_module_for_linking(self) -> Any:
        if self._unread_bitcode:
            return llvm.parse_bitcode(self._unread_bitcode)
        return super()._get_module_for_linking()


@contextmanager
def _own_libraries(context: Any) -> Iterator[None]:
    codegen = context.codegen()  # numba's lock keeps other compilers from it
    usual = codegen._library_class, config.LOOP_VECTORIZE
    # The loops are over a few bytes or tokens, which vector code only makes slower.
    codegen._library_class, config.LOOP_VECTORIZE = _Library, False
    try:
        yield
    finally:
        codegen._library_class, config.LOOP_VECTORIZE = usual


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(UnsignIndices, NopythonRewrites)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        with _own_libraries(self.state.targetctx):
            return super().compile_extra(function)


@cache
def _name_the_runtime() -> None:
    """numba would also compile its reference counting, of which each kernel has a copy."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def load(kernels: Any, signature: Any, context: Any) -> Any:
    """A kernel from the cache, or None. numba would first import all that it needs to compile."""
    _name_the_runtime()
    with _own_libraries(context):
        return kernels._load_overload(signature, context)
