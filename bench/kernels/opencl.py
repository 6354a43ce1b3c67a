"""Runs an OpenCL C kernel through scoria-shader, or on PoCL."""

import ctypes
import os
import subprocess
import time
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CLANG = os.environ.get("OPENCL_CLANG", "clang-15")
LLVM_SPIRV = os.environ.get("OPENCL_LLVM_SPIRV", "llvm-spirv-15")


@dataclass
class Local:
    """Local memory."""

    count: int
    element_bytes: int


@dataclass
class Launch:
    """An argument is an int, a float, a Local, or an array for a buffer. The result is the first."""

    kernel: str
    arguments: Sequence[Any]
    global_size: Sequence[int]
    local_size: Sequence[int] = ()


@dataclass
class Result:
    buffer: Any
    milliseconds: float
    printed: str = ""


def compile_module(source: Path, module: Path, *flags: str) -> Path:
    bitcode = module.with_suffix(".bc")
    command = [CLANG, "-c", "-target", "spir64", "-cl-std=CL2.0", "-emit-llvm", "-w", *flags]
    subprocess.run([*command, "-o", bitcode, source], check=True)
    subprocess.run([LLVM_SPIRV, bitcode, "-o", module], check=True)
    return module


def run_on_scoria(
    tool: Path, module: Path, launch: Launch, options: Sequence[str] = (), variables: Mapping[str, str] | None = None
) -> Result:
    """Its files go beside the module."""
    words = []
    for index, argument in enumerate(launch.arguments):
        if isinstance(argument, array):
            words.append(str(module.with_suffix(f".{index}.raw")))
            Path(words[-1]).write_bytes(argument.tobytes())
        else:
            words.append(f"local:{argument.count}" if isinstance(argument, Local) else str(argument))
    for option, size in (("--global", launch.global_size), ("--local", launch.local_size)):
        words += [option, ",".join(map(str, size))] if size else []

    output = module.with_suffix(".out")
    command = [str(tool), "run", str(module), "--entry", launch.kernel, *words, "--out", f"0={output}", *options]
    printed = subprocess.check_output(command, text=True, env={**os.environ, **(variables or {})}, timeout=300)
    milliseconds = float(printed.split()[-2]) if "--time" in options else 0
    return Result(array(launch.arguments[0].typecode, output.read_bytes()), milliseconds, printed)


class Pocl:
    """One program on PoCL's first device."""

    PLATFORM_NAME = 0x902
    DEVICE_TYPE_CPU = 2
    READ_WRITE = 1

    def __init__(self, source: Path) -> None:
        self.library = ctypes.CDLL("libOpenCL.so.1")
        device = ctypes.c_void_p()
        self.call("GetDeviceIDs", self.platform(), ctypes.c_uint64(self.DEVICE_TYPE_CPU), 1, ctypes.byref(device), None)
        self.context = self.create("Context", None, 1, ctypes.byref(device), None, None)
        self.queue = self.create("CommandQueue", self.context, device, ctypes.c_uint64(0))
        text = ctypes.c_char_p(source.read_bytes())
        self.program = self.create("ProgramWithSource", self.context, 1, ctypes.byref(text), None)
        self.call("BuildProgram", self.program, 0, None, b"-w", None, None)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, "cl" + name)(*arguments):
            raise RuntimeError(f"cl{name} returned {status}")

    def create(self, name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(self.library, "clCreate" + name)
        function.restype = ctypes.c_void_p
        status = ctypes.c_int()
        handle = function(*arguments, ctypes.byref(status))
        if status.value:
            raise RuntimeError(f"clCreate{name} gave {status.value}")
        return ctypes.c_void_p(handle)

    def platform(self) -> ctypes.c_void_p:
        platforms, name = (ctypes.c_void_p * 16)(), ctypes.create_string_buffer(256)
        self.call("GetPlatformIDs", len(platforms), platforms, None)
        for platform in map(ctypes.c_void_p, filter(None, platforms)):
            self.call("GetPlatformInfo", platform, self.PLATFORM_NAME, ctypes.c_size_t(len(name)), name, None)
            if b"Portable Computing Language" in name.value:
                return platform
        raise RuntimeError("PoCL is not installed")

    def transfer(self, direction: str, buffer: ctypes.c_void_p, contents: Any) -> None:
        address, count = contents.buffer_info()
        span = ctypes.c_size_t(0), ctypes.c_size_t(count * contents.itemsize), ctypes.c_void_p(address)
        self.call(f"Enqueue{direction}Buffer", self.queue, buffer, 1, *span, 0, None, None)

    def bind(self, kernel: ctypes.c_void_p, index: int, argument: Any) -> Any:
        if isinstance(argument, Local):
            self.call("SetKernelArg", kernel, index, ctypes.c_size_t(argument.count * argument.element_bytes), None)
            return None
        value: Any
        if isinstance(argument, array):
            size = ctypes.c_size_t(len(argument) * argument.itemsize)
            value = self.create("Buffer", self.context, ctypes.c_uint64(self.READ_WRITE), size, None)
        else:
            value = ctypes.c_float(argument) if isinstance(argument, float) else ctypes.c_int(argument)
        self.call("SetKernelArg", kernel, index, ctypes.c_size_t(ctypes.sizeof(value)), ctypes.byref(value))
        return value

    def run(self, launch: Launch, runs: int = 1) -> Result:
        """Every run has the same input, and the time is the shortest, as with `scoria-shader run --time`."""
        kernel = self.create("Kernel", self.program, launch.kernel.encode())
        values = [self.bind(kernel, index, argument) for index, argument in enumerate(launch.arguments)]
        buffers = [pair for pair in zip(values, launch.arguments, strict=True) if isinstance(pair[1], array)]
        sizes = [(ctypes.c_size_t * 3)(*size) if size else None for size in (launch.global_size, launch.local_size)]
        seconds = []
        for _ in range(runs):
            for buffer, contents in buffers:
                self.transfer("Write", buffer, contents)
            start = time.perf_counter()
            self.call("EnqueueNDRangeKernel", self.queue, kernel, len(launch.global_size), None, *sizes, 0, None, None)
            self.call("Finish", self.queue)
            seconds.append(time.perf_counter() - start)

        result = Result(launch.arguments[0][:], 1000 * min(seconds))
        self.transfer("Read", values[0], result.buffer)
        for buffer, _ in buffers:
            self.call("ReleaseMemObject", buffer)
        self.call("ReleaseKernel", kernel)
        return result
