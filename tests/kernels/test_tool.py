#!/usr/bin/env python3
"""scoria-shader as a user meets it: its manual's examples, its files, and its answers to bad input."""

import os
import re
import shlex
import struct
import subprocess
import sys
from array import array
from pathlib import Path

import kit
import tap

GLSLANG = Path(sys.argv[2])

KERNELS = """
kernel void scale(global float *values, float factor) { values[get_global_id(0)] *= factor; }
kernel void stray(global int *out, int index) { int own[4] = {0}; own[index] = 1; *out = own[*out]; }
kernel void race(global int *out, local int *shared) { shared[0] = get_local_id(0); *out = shared[0]; }
"""
SHADER = """#version 450
layout(local_size_x = 4) in;
layout(set = 1, binding = 2) buffer Block { uint count; float values[]; } data;
void main() { data.values[gl_GlobalInvocationID.x] = data.count; }
"""


def tool(folder: Path, words: str, **variables: str) -> "subprocess.CompletedProcess[str]":
    command = [str(kit.TOOL), *shlex.split(words)]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False)


def output(folder: Path, words: str) -> str:
    result = tool(folder, words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(folder: Path, words: str, *parts: str) -> None:
    result = tool(folder, words)
    assert result.returncode in (1, 2) and result.stderr.count("\n") == 1, (words, result)
    assert all(part in result.stderr for part in parts), (words, result.stderr)


def npy(descr: str, shape: str, data: bytes, order: str = "False") -> bytes:
    header = f"{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def prepare(folder: Path) -> None:
    kit.build(folder, KERNELS, "-O0", "-fno-discard-value-names").rename(folder / "k.spv")
    (folder / "s.comp").write_text(SHADER)
    subprocess.run([GLSLANG, "--quiet", "-V", "s.comp", "-o", "s.spv"], cwd=folder, check=True)


def test_the_manual_s_examples_run_from_the_installed_package(folder: Path) -> None:
    """A block that starts with a comment is a file. In a console block, `$ ` starts a command; output follows."""
    kit.need_compiler()
    root = folder / "root"
    subprocess.run(["meson", "install", "-C", kit.BUILD, "--no-rebuild", "--quiet", "--destdir", root], check=True)
    installed = next(path for path in root.rglob("scoria-shader") if path.is_symlink())
    variables = {"PATH": f"{installed.parent}:{GLSLANG.parent}:{os.environ['PATH']}", "SCORIA_TIER": kit.TIERS[-1]}

    commands = 0
    manual = (tap.SOURCE / "docs/scoria-shader.md").read_text()
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", manual, re.DOTALL | re.MULTILINE):
        if name := re.match(r"// (\S+)\n", text):
            (folder / name[1]).write_text(text)
        for example in text.split("$ ")[1:] if language == "console" else []:
            command, expected = example.split("\n", 1)
            shell = ["sh", "-c", f"({command}) 2>&1"]
            result = subprocess.run(shell, cwd=folder, env=os.environ | variables, capture_output=True, check=False)
            pattern = ".*".join(map(re.escape, expected.split("...")))
            assert re.fullmatch(pattern, result.stdout.decode(), re.DOTALL), (command, result.stdout)
            commands += 1
    assert commands >= 10


def test_arrays_keep_their_shape_and_modules_have_either_byte_order(folder: Path) -> None:
    prepare(folder)
    words = array("I", (folder / "k.spv").read_bytes())
    words.byteswap()
    (folder / "swapped.spv").write_bytes(words.tobytes())
    (folder / "in.npy").write_bytes(npy(">f4", "2, 2", struct.pack(">4f", 1, 2, 3, 4)))
    output(folder, "run swapped.spv --entry scale in.npy -0.5 --global 4 --out values=out.npy --time 3")
    assert (folder / "out.npy").read_bytes() == npy("<f4", "2, 2", struct.pack("<4f", -0.5, -1, -1.5, -2))


def test_every_step_can_be_dumped(folder: Path) -> None:
    prepare(folder)
    for step in output(folder, "dump s.spv --after list").strip().split(", "):
        if step not in ("llvm", "assembly") or "jit" in kit.TIERS:
            assert len(output(folder, f"dump s.spv --after {step}").splitlines()) > 5, step
    refusal(folder, "dump s.spv --after lunch", "lunch", "flattening")


def test_what_is_not_a_module_is_named(folder: Path) -> None:
    prepare(folder)
    (folder / "text.spvasm").write_text("OpCapability Shader\n")
    (folder / "cut.spv").write_bytes((folder / "s.spv").read_bytes()[:30])
    refusal(folder, "check absent.spv", "absent.spv", "No such file")
    refusal(folder, "check s.comp", "GLSL", "glslangValidator")
    refusal(folder, "check text.spvasm", "SPIR-V text", "spirv-as")
    refusal(folder, "check source.cl", "OpenCL C", "clang")
    refusal(folder, "check module-O0.bc", "bitcode", "llvm-spirv")
    refusal(folder, "check cut.spv", "30 bytes")
    refusal(folder, "frobnicate", "--help")


def test_bad_arguments_are_named(folder: Path) -> None:
    prepare(folder)
    (folder / "ints.npy").write_bytes(npy("<i4", "1,", bytes(4)))
    (folder / "cut.npy").write_bytes(npy("<f4", "9,", bytes(4)))
    (folder / "fortran.npy").write_bytes(npy("<f4", "1, 1", bytes(4), "True"))
    (folder / "short.raw").write_bytes(bytes(3))
    scale = "run k.spv --entry scale --global 1"
    refusal(folder, "run k.spv --global 1", "--entry", "scale, stray, race")
    refusal(folder, "run k.spv --entry absent", "absent", "scale")
    refusal(folder, f"{scale} zeros:1", "argument 1 (factor) is missing", "float32")
    refusal(folder, f"{scale} zeros:1 2 3", "takes 2 arguments")
    refusal(folder, f"{scale} zeros:1 two", "factor", "float32")
    refusal(folder, f"{scale} ints.npy 2", "int32", "save the array as float32")
    refusal(folder, f"{scale} cut.npy 2", "not a whole .npy")
    refusal(folder, f"{scale} fortran.npy 2", "Fortran")
    refusal(folder, f"{scale} short.raw 2", "3 bytes", "at least 4")
    refusal(folder, f"{scale} zeros:1 2 --print factor", "no buffer")
    refusal(folder, "run k.spv --entry stray --global 1 zeros:1 1.5", "1.5", "int32")
    refusal(folder, "run k.spv --entry race --global 1 zeros:1 zeros:1", "local:N")
    refusal(folder, "run k.spv --entry race --global 1 zeros:1 local:99999", "limit on local memory")
    refusal(folder, "run s.spv zeros:8 --global 6", "round it up to 8")
    refusal(folder, "run s.spv zeros:8", "--global")


def test_numbers_are_read_from_text_however_it_is_written(folder: Path) -> None:
    prepare(folder)
    scale = "run k.spv --entry scale --global 4"
    for name, contents in {
        "plain.csv": b"1,2\n3,4\n",
        "SHEET.CSV": b'\xef\xbb\xbfleft;right\r\n"1";2\r\n3; 4\r\n',
        "saved.txt": b"# four\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00",
        "tabs.tsv": b"1\t2\r3\t4\r",
        "nested.json": b"[[1, 2],\n [3, 4]]",
        "unnamed": b"1 2 3 4\n",
        "array.dat": npy("<f4", "4,", struct.pack("<4f", 1, 2, 3, 4)),
    }.items():
        (folder / name).write_bytes(contents)
        assert output(folder, f"{scale} {name} 2 --print 0") == "2 4 6 8\n", name
    assert output(folder, "RUN k.spv --entry scale --Global ' 4 ' ' [1, 2, 3, 4] ' ' 2' --print 0") == "2 4 6 8\n"
    assert output(folder, "run s.spv '2.0e+00 0 0 0 0' --groups 1 --print 0") == "2 2 2 2 2\n"
    output(folder, f"{scale} plain.csv 0.5 --out 0=result.txt")
    assert (folder / "result.txt").read_text() == "0.5\n1\n1.5\n2\n"

    (folder / "letters").write_bytes(struct.pack("<4f", *[0.9] * 4))
    (folder / "letters.txt").write_bytes(struct.pack("<4f", *[0.9] * 4))
    for argument in ("letters", "raw:letters.txt"):
        assert output(folder, f"{scale} {argument} 1 --print 0") == "0.9 0.9 0.9 0.9\n"


def test_text_that_would_be_misread_is_refused_by_name(folder: Path) -> None:
    prepare(folder)
    for contents, cause in {
        b"1,2\n3,four\n": 'line 2 has "four"',
        b"1,,3,4": "empty field",
        b"1,2\n,4": "empty field",
        b"1,5;2,5": "decimals with a point",
        b"1 2 3 1e99": "1e99",
        b"": "no numbers",
        "1,2".encode("utf-16"): "UTF-8",
    }.items():
        (folder / "bad.csv").write_bytes(contents)
        refusal(folder, "run k.spv --entry scale --global 1 bad.csv 2", "bad.csv", cause)
    (folder / "many.npz").write_bytes(b"PK\3\4" + bytes(60))
    refusal(folder, "run k.spv --entry scale --global 1 many.npz 2", "many.npz", "numpy.save")


def compile_shader(folder: Path, name: str, source: str) -> None:
    (folder / f"{name}.comp").write_text(f"#version 450\n{source}")
    subprocess.run([GLSLANG, "--quiet", "-V", f"{name}.comp", "-o", f"{name}.spv"], cwd=folder, check=True)


def test_a_constant_is_read_in_its_own_type(folder: Path) -> None:
    source = """
        layout(constant_id = 0) const float single = 0;
        layout(constant_id = 1) const double wide = 0;
        layout(constant_id = 2) const bool flag = false;
        layout(constant_id = 3) const int whole = 0;
        layout(binding = 0) buffer Block { float values[4]; };
        void main() { values = float[](single, float(wide), float(flag), whole); }"""
    compile_shader(folder, "c", source)
    run = "run c.spv 0,0,0,0 --groups 1 --print 0 --constant"
    assert output(folder, f"{run} 0=2 --constant 1=1e-3 --constant 2=True --constant 3=-7") == "2 0.001 1 -7\n"
    refusal(folder, f"{run} 3=0.5", "3=0.5", "int32")
    refusal(folder, f"{run} 9=1", "no specialization constant 9")


def test_a_device_address_touches_nothing(folder: Path) -> None:
    source = """#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { uint word; };
        layout(binding = 0) buffer Block { uint result; };
        layout(push_constant) uniform Push { Far far; };
        void main() { far.word = 5; result = far.word + atomicAdd(far.word, 1) + 1; }"""
    compile_shader(folder, "far", source)
    for address in (0, 4096, 1 << 62):
        refusal(folder, f"run far.spv 9 {address} --groups 1", "device address outside every buffer")
        for tier in kit.TIERS:
            result = tool(folder, f"run far.spv 9 {address} --groups 1 --unchecked --print 0", SCORIA_TIER=tier)
            assert result.stdout == "1\n", result


def test_a_stray_access_is_reported_and_no_result_replaces_the_file(folder: Path) -> None:
    prepare(folder)
    (folder / "kept").write_text("as it was")
    refusal(folder, "run k.spv --entry scale 1,2 3 --global 3 --out 0=kept", "out-of-range", "values", "longer buffer")
    refusal(folder, "run k.spv --entry stray 0 4 --global 1 --out 0=kept", "out-of-range private write")
    refusal(folder, "run k.spv --entry stray 0 -100000000 --global 1", "out-of-range private write")
    refusal(folder, "run s.spv zeros:3 --groups 1 --out 0=kept", "out-of-range", "binding 2")
    refusal(folder, "run s.spv zeros:4 --groups 1 --out 0=absent/result", "cannot write")
    assert (folder / "kept").read_text() == "as it was"
    assert output(folder, "run k.spv --entry scale 1,2 3 --global 999 --unchecked --print 0") == "3 6\n"


def test_scoria_check_finds_races(folder: Path) -> None:
    prepare(folder)
    words = "run k.spv --entry race zeros:1 local:1 --global 2"
    assert tool(folder, words, SCORIA_CHECK="0").stderr == ""
    reported = tool(folder, words, SCORIA_CHECK="1")
    assert reported.returncode == 0 and "race on shared memory" in reported.stderr
    assert tool(folder, words, SCORIA_CHECK="fatal").returncode == 1


def test_what_kernels_cannot_use_is_refused_by_name(folder: Path) -> None:
    sources = {
        "images": "kernel void k(global int *o, image2d_t i) { *o = get_image_width(i); }",
        "pipes": "kernel void k(global int *o, read_only pipe int p) { read_pipe(p, o); }",
        "device-side enqueue": "kernel void k(global int *o) { enqueue_marker(get_default_queue(), 0, 0, 0); }",
        "recursion": "int f(int n) { return n ? n + f(n - 1) : 0; } kernel void k(global int *o) { *o = f(*o); }",
    }
    for name, source in sources.items():
        refusal(folder, f"check {kit.build(folder, source, '-O0')}", name)


tap.run_module()
