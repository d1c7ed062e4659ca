"""Numba's compiler, less the work whose product is never run.

No public interface reaches these steps, which is why pyproject.toml bounds numba's version.
"""

import dis
from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler, registry, types

OPTIONS = {
    "nopython": True,
    # Everything that lets loops vectorise, but NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


class _EntryLibrary(codegen.JITCodeLibrary):
    """The code of a function that Python calls, with that of its helpers."""

    has_loop = False

    def add_ir_module(self, module: Any) -> None:
        """A loop gains little from a copy at each call, and each copy is slow to compile: LLVM may choose."""
        for function in module.functions if self.has_loop else ():
            if not function.is_declaration:
                function.attributes.discard("alwaysinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        """Each caller has its own helpers: a shared copy rounds differently when it comes from the cache."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal
        super()._optimize_final_module()

    def _optimize_functions(self, module: Any) -> None:
        """Numba builds a pass manager even for each declaration, and spends long on the Python wrapper."""
        module.data_layout = self._codegen._data_layout
        super()._optimize_functions(_OwnFunctions(module))


class _OwnFunctions:
    """Stands in for an LLVM module, with only the functions that are worth optimising one by one."""

    def __init__(self, module: Any) -> None:
        self.functions = [
            function
            for function in module.functions
            if not function.is_declaration and not function.name.startswith("_ZN7cpython")
        ]


class _InlinedLibrary(_EntryLibrary):
    """Stays LLVM code: its callers optimise it and turn it into machine code, as part of themselves."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class EntryPipeline(compiler.Compiler):
    """For a call from Python."""

    library_class: type = _EntryLibrary

    def define_pipelines(self) -> Any:
        state: Any = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.has_loop = any("BACKWARD" in step.opname for step in dis.Bytecode(state.func_id.code))
        state.library.enable_object_caching()
        return super().define_pipelines()


class _InlinedPipeline(EntryPipeline):
    """For a call from compiled code."""

    library_class = _InlinedLibrary

    def define_pipelines(self) -> Any:
        state: Any = self.state
        # Not among the options, or numba would compile `np.zeros` and the like again for them.
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class InlinedFunction(registry.CPUDispatcher):
    """A function as compiled callers see it."""

    def __init__(self, function: Any) -> None:
        super().__init__(function, targetoptions=dict(OPTIONS), pipeline_class=_InlinedPipeline)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile anew for each constant that is passed."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, result: Any) -> None:
        name = result.fndesc.mangled_name  # stands for the entry point, which it lacks
        self.targetctx.insert_user_function(name, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=name)
