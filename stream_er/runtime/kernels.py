"""How functions become numba kernels, and the few primitives that all kernels share.

In a kernel an array index is never negative. With NUMBA_BOUNDSCHECK=1 every index is checked.
"""

import fcntl
import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from stream_er.runtime.compiling import Pipeline, load

Array = NDArray[Any]
Row = Any  # one element of a structured array; kernels pass it by reference
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels widen small integers, or numba would compile a step once for each width.
wide = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"\nfrom (stream_er[\w.]*) import (\([^)]*\)|.*)")
_IS_CHECKED = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
_INNER = {"_nrt": False, **_OPTIONS}


def kernel(function: Function) -> Function:
    """An entry point from Python: cached on disk, and run without the GIL."""
    return _cached(function, nogil=True, **_OPTIONS)


def shared(function: Function) -> Function:
    """A large step that kernels reach through `call_at`. It returns an integer.

    Any other step is compiled again in each kernel that calls it.
    """
    return _cached(function, **_INNER)


def _cached(function: Function, **options: Any) -> Function:
    folder = _cache_root() / _digest(function.__module__)
    # numba notices only changes to the kernel's own file, so the folder covers its imports.
    config: Any = numba.config
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher: Any = numba.njit(cache=True, **options)(function)
    finally:
        config.CACHE_DIR = before
    dispatcher.compile = partial(_in_turn, folder / f"{function.__name__}.lock", dispatcher.compile)
    dispatcher._cache.load_overload = partial(load, dispatcher._cache)
    return cast(Function, dispatcher)


def _in_turn(lock: Path, compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """If another process is compiling this kernel, wait and take its result from the cache."""
    with global_compiler_lock, ExitStack() as stack:
        with suppress(OSError):  # a cache that cannot be written to
            fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        return compile_or_load(signature)


def address_of(step: Any, *arguments: Any) -> int:
    """Where a shared step is. Every call must have arguments of exactly these types."""
    signature = tuple(map(numba.typeof, arguments))
    step.compile(signature)
    compiled = step.overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def inner(function: Function) -> Function:
    """A step of a kernel. It may not allocate, which spares it all reference counting."""
    return register_jitable(**_INNER)(function)


def inlined(function: Function) -> Function:
    """A step so short or so frequent that passing it its arrays would cost as much as its work."""
    return register_jitable(forceinline=True, **_INNER)(function)


def compiled() -> bool:
    """Whether the kernels are on disk already, so that this run will not stop to compile."""
    import stream_er.sampler.placement  # noqa: F401

    folder = _cache_root() / _digest("stream_er.sampler.placement")
    return any(folder.glob(f"*/*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"))


def _cache_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    root = Path(os.environ.get("STREAM_ER_CACHE") or Path(home, "stream-er"))
    return root / "checked" if _IS_CHECKED else root


@cache
def _digest(module: str) -> str:
    path = _PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    for origin, names in _IMPORT.findall(source):
        is_package = _PACKAGE.parent.joinpath(*origin.split(".")).is_dir()
        modules = [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
        source += "".join(map(_digest, modules if is_package else [origin]))
    return hashlib.sha256(source.encode()).hexdigest()[:16]


@inner
def mix(a: int, b: int) -> int:
    """A 32-bit hash of two 32-bit numbers; never 0, which marks an empty slot."""
    h = ((a * 0x2C1B3C6D) >> 7 ^ (b * 0x297A2D39) ^ a) & 0xFFFFFFFF
    h = ((h ^ h >> 16) * 0x7FEB352D) & 0xFFFFFFFF
    h = ((h ^ h >> 15) * 0x5BD1E995) & 0xFFFFFFFF
    return max(h ^ h >> 16, 1)


@inner
def uniform(state: Array) -> float:
    """The next number in [0, 1) of a SplitMix64 stream, whose state is one uint64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 9007199254740992.0


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = _item_address(context, builder, signature, arguments, checked=False)
        address = builder.bitcast(item, cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


# Asks the processor to load array[index] ahead of its use. Any index is safe.
prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))


def _bit_count(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


bit_count = cast(Callable[[int], int], intrinsic(_bit_count))


@inlined
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return bit_count((bits & -bits) - 1)


def _item_address(
    context: Any, builder: Any, signature: Any, arguments: Any, checked: bool = _IS_CHECKED
) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(
        context, builder, kind, array, [arguments[1]], boundscheck=checked
    )


def _add_one(typing_context: Any, counts: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _item_address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, address.type.pointee(1), "monotonic")

    return counts.dtype(counts, types.int64), generate


# Adds 1 to counts[index], safely beside another thread, and returns what it held before.
add_one = cast(Callable[[Array, int], int], intrinsic(_add_one))


def _claim(typing_context: Any, values: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _item_address(context, builder, signature, arguments)
        outcome = builder.cmpxchg(address, address.type.pointee(0), arguments[2], "monotonic")
        return builder.extract_value(outcome, 1)

    return types.boolean(values, types.int64, values.dtype), generate


# Sets values[index] if it is 0, safely beside another thread, and returns whether it was.
claim = cast(Callable[[Array, int, int], bool], intrinsic(_claim))


def _call_at(typing_context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        shape = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(values[0], shape.as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), generate


call_at = cast(Callable[[int, tuple[Any, ...]], int], intrinsic(_call_at))


def switch(steps: Sequence[Callable[..., int]]) -> Callable[[int, tuple[Any, ...]], int]:
    """Calls the step of that number, since a kernel cannot index a list of functions."""

    def choose(typing_context: Any, number: Any, arguments: Any) -> Any:
        functions = [typing_context.resolve_value_type(step) for step in steps]
        calls = [
            function.get_call_type(typing_context, (*arguments,), {}) for function in functions
        ]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = cgutils.alloca_once_value(builder, context.get_constant(types.int64, -1))
            unpacked, end = cgutils.unpack_tuple(builder, values[1]), builder.append_basic_block()
            cases = builder.switch(values[0], end)
            for case, (function, call) in enumerate(zip(functions, calls, strict=True)):
                block = builder.append_basic_block()
                cases.add_case(case, block)
                builder.position_at_end(block)
                step = context.get_function(function, call)
                value = step(builder, unpacked)
                builder.store(context.cast(builder, value, call.return_type, types.int64), result)
                builder.branch(end)
            builder.position_at_end(end)
            return builder.load(result)

        return types.int64(types.int64, arguments), generate

    return cast(Callable[[int, tuple[Any, ...]], int], intrinsic(choose))
