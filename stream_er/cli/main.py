"""The `stream-er` program: finds the subcommands, and turns every failure into one line."""

import os
import pkgutil
import sys
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from stream_er.errors import SettingsError, StreamErError
from stream_er.runtime.allocator import share_heaps
from stream_er.runtime.interpreter import collect_seldom, on_one_stack

DEBUG_VARIABLE = "STREAM_ER_DEBUG"


class WrongUsage(click.ClickException):
    exit_code = 2


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _module_names() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _module_names():
            return None
        module = import_module(f"stream_er.cli.{cmd_name.replace('-', '_')}")
        command: click.Command | None = getattr(module, "command", None)
        if command:
            command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not self.get_command(ctx, args[0]):
            for close in get_close_matches(args[0], self.list_commands(ctx), 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = on_one_stack(partial(super().invoke, ctx))
            sys.stdout.flush()  # so that a closed pipe fails here, and not at exit
            return result
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except BrokenPipeError:
            # The reader left, as `head` does. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get(DEBUG_VARIABLE):
                raise
            raise _for_users(error) from error


def _module_names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return sorted(module.name.replace("_", "-") for module in modules if module.name[0] != "_")


def _for_users(error: BaseException) -> click.ClickException:
    match error:
        case SettingsError():
            return WrongUsage(str(error))
        case StreamErError():
            message = str(error)
        case KeyboardInterrupt():
            message = "interrupted. A state folder keeps every batch that was finished."
        case MemoryError():
            message = "out of memory. A state folder keeps every batch that was finished."
        case OSError(filename=str() | Path() as name, strerror=str() as cause):
            message = f"{name}: {cause}"
        case OSError():
            message = error.strerror or str(error)
        case _:
            message = (
                f"a fault in stream-er ({type(error).__name__}: {error}). "
                f"Run it again with {DEBUG_VARIABLE}=1 for the details to report."
            )
    return click.ClickException(message)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stream-er", prog_name="stream-er")
def main() -> None:
    """Find the records that describe the same thing, in files and in Kafka topics."""
    collect_seldom()
    # The matrices are small, and BLAS's idle threads would spin on the cores that kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator, and numpy's huge pages for passing arrays, each hold on to 30 MB.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    share_heaps()
    sys.setswitchinterval(0.0005)  # a thread between two kernels should not wait long for the GIL
