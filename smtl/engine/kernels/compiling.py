"""Compiles kernels on first use, and keeps them on disk where that is possible."""

import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import compiler, compiler_lock, event, runtime
from numba.core.types.function_type import CompileResultWAP

from smtl.feedback import notice
from smtl.garbage import without_collecting

F = TypeVar("F", bound=Callable[..., Any])

_NEEDLESS = {
    "DeadBranchPrune",
    "FindLiterallyCalls",
    "InlineClosureLikes",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "NopythonRewrites",  # of expressions on whole arrays
    "RewriteSemanticConstants",
    "WithLifting",
}


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    """numba optimises each function alone and again with its module, and the second is enough.

    The first is private to numba, so turning it off may come to nothing.
    """

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = library or target.codegen().create_library("kernel")
        library.enable_object_caching()
        library._optimize_functions = lambda module: None
        super().__init__(typing, target, library, *others)

    def define_pipelines(self) -> list[Any]:
        """Without the passes for what no kernel has, which would each search it in vain."""
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]


# Kernels allocate nothing, and compile sooner without numba's reference counts (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_jit = partial(numba.njit, pipeline_class=_Compiler)


def routine(function: F) -> F:
    """A function that only compiled code calls. It is compiled into each kernel that uses it."""
    dispatcher = _jit(function, no_cpython_wrapper=True, **_OPTIONS)
    # numba would compile it anew for each constant that it is given.
    typed = dispatcher.get_call_template
    plain = numba.types.unliteral
    dispatcher.get_call_template = lambda kinds, named: typed([*map(plain, kinds)], named)
    return cast(F, dispatcher)


class Kernel:
    """A function that Python calls. It is serial and releases the GIL; threads stay outside."""

    options = _OPTIONS

    def __init__(self, function: Callable[..., Any], signature: str) -> None:
        self._function = function
        self._signature = signature
        self._compiled: Any = None
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        return (self._compiled or self.ready())(*arguments)

    def ready(self) -> Any:
        """Loads or compiles it now, so that any notice comes from this thread."""
        with self._lock, without_collecting():
            if self._compiled is None:
                self._compiled = self._compile()
            return self._compiled

    def _compile(self) -> Any:
        # numba's cache misses edits to a callee in another file, so its name covers them.
        function = self._function
        function.__qualname__ = f"{function.__name__}_{fingerprint(function, self.options)}"
        dispatcher, saved = _jit(function, **self.options), None
        with suppress(RuntimeError):  # raised where no folder is writable
            dispatcher.enable_caching()
            saved = _Saved(Path(dispatcher.stats.cache_path), function)
        if saved and saved.is_intact():
            _load_early(dispatcher, self._signature)
        elif saved and not saved.discard():
            dispatcher, saved = _jit(function, **self.options), None
        if not dispatcher.signatures:
            # An OSError comes from saving to a full disk, once the code is compiled.
            with event.install_listener("numba:compile", _Announcer()), suppress(OSError):
                dispatcher.compile(self._signature)
                if saved:
                    saved.seal()
        dispatcher.disable_compile()
        return dispatcher


class Callback(Kernel):
    """A function that kernels call by its address, so that it is compiled only if it is used."""

    options = _OPTIONS | {"no_cfunc_wrapper": False, "no_cpython_wrapper": True}

    @cached_property
    def address(self) -> int:
        (compiled,) = self.ready().overloads.values()
        return CompileResultWAP(compiled).__wrapper_address__()


def kernel(signature: str) -> Callable[[Callable[..., Any]], Kernel]:
    """Declares a `Kernel` with this numba signature."""
    return lambda function: Kernel(function, signature)


class _Saved:
    """numba's files for one kernel. It runs whatever they hold, so they get a checksum."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        module = Path(inspect.getfile(function)).stem
        self._folder = folder
        self._pattern = f"{module}.{function.__qualname__}-*.nb[ic]"
        self._checksum = folder / f"{module}.{function.__qualname__}.sha256"

    def is_intact(self) -> bool:
        with suppress(OSError):
            return self._checksum.read_bytes() == self._digest()
        return False

    def seal(self) -> None:
        self._checksum.write_bytes(self._digest())

    def discard(self) -> bool:
        """Whether the files are gone."""
        with suppress(OSError):
            for file in self._folder.glob(self._pattern):
                file.unlink(missing_ok=True)
            return True
        return False

    def _digest(self) -> bytes:
        files = sorted(self._folder.glob(self._pattern))
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest().encode()


def _load_early(dispatcher: Any, signature: str) -> None:
    """Before it reads its cache numba imports all that it could compile, scipy too, which would
    double a short command's time. This shortcut is private to numba, so it may come to nothing."""
    with suppress(AttributeError, OSError), compiler_lock.global_compiler_lock:
        runtime.rtsys.initialize(dispatcher.targetctx)
        if loaded := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
            dispatcher.add_overload(loaded)


def fingerprint(function: Callable[..., Any], options: object = None) -> str:
    """A digest of the files of the functions that a kernel reaches, and of their constants."""
    files, constants, seen, pending = set(), {repr(options)}, set(), [function]
    while pending:
        if (current := pending.pop()) in seen:
            continue
        seen.add(current)
        files.add(inspect.getfile(current))
        for name, value in _globals_of(current.__code__, current.__globals__):
            if isinstance(value, Number | str | tuple):
                constants.add(f"{name}={value!r}")
            elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
                pending.append(value.__wrapped__)  # a routine, or an intrinsic
    digest = hashlib.sha256(repr(sorted(constants)).encode())
    for content in sorted(map(_content, files)):
        digest.update(content)
    return digest.hexdigest()[:12]


def _globals_of(code: CodeType, scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The globals that `code` may read, with the attributes of those that are modules."""
    for name in code.co_names:
        value = scope.get(name)
        yield name, value
        if isinstance(value, ModuleType):
            yield from ((inner, vars(value).get(inner)) for inner in code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_of(constant, scope)


@cache
def _content(file: str) -> bytes:
    return Path(file).read_bytes()


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: object) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            notice("compiling kernels for this machine; later runs reuse them")

    def on_end(self, _: object) -> None:
        pass
