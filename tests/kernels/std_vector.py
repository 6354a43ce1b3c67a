"""OpenCL.std's geometric functions, shuffles, vector loads and stores, and printf."""

import math
import struct
from array import array
from pathlib import Path

import kit
from std_integer import ROUNDINGS, float_samples, round_to_float

from opencl import Launch, run_on_scoria

GEOMETRY = """
kernel void geometry_T(global T *out, global T4 *in)
{
    T4 x = in[0], y = in[1];
    vstore4(cross(x, y), 0, out);
    vstore4(normalize(x), 1, out);
    vstore3(normalize(in[2].xyz), 0, out + 8);
    vstore2(normalize(in[3].xy), 0, out + 11);
    vstore2(normalize(in[3].zw), 0, out + 13);
    out[15] = length(x);
    out[16] = distance(x, y);
    out[17] = length(in[2]);
    out[18] = length(in[4]);
    float3 z = convert_float3(x.xyz);
    out[19] = fast_length(z);
    out[20] = fast_distance(z, 2 * z);
    out[21] = fast_normalize(z).y;
}
"""


def check_geometry(folder: Path) -> set[int]:
    module = kit.build(folder, GEOMETRY.replace("T", "float") + GEOMETRY.replace("T", "double"), "-O0")
    for name, code, huge, tiny in (("float", "f", 2.0**120, 2.0**-140), ("double", "d", 2.0**1000, 2.0**-1060)):
        vectors = [2, 3, 6, 0, 1, 1, 4, 0, 3 * huge, 0, -4 * huge, 0, -math.inf, 5, 0, 0, 3 * tiny, 0, 0, 4 * tiny]
        expected = [
            6,
            -2,
            -1,
            0,
            2 / 7,
            3 / 7,
            6 / 7,
            0,
            0.6,
            0,
            -0.8,
            -1,
            0,
            0,
            0,
            7,
            3,
            5 * huge,
            5 * tiny,
            7,
            7,
            3 / 7,
        ]
        actual = kit.run(
            module, Launch(f"geometry_{name}", [array(code, [9] * len(expected)), array(code, vectors)], [1])
        )
        for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
            assert math.isclose(got, wanted, rel_tol=3e-7 if code == "f" or index > 18 else 5e-16), (name, index, got)
    return kit.extended_instructions(module)


VECTORS = """
kernel void shuffles(global ushort *out, global ushort *in)
{
    prefetch(in, 32);
    ushort16 x = vload16(0, in);
    ushort8 mask = vload8(2, in);
    vstore8(shuffle(x, mask), 0, out);
    vstore8(shuffle2(x.s012f, x.even.hi, mask), 1, out);
    vstore3(vload3(2, in + 1), 5, out + 1);
}
kernel void load_halves(global float *out, global half *in)
{
    out[0] = vload_half(1, in);
    vstore3(vload_half3(1, in), 0, out + 1);
    vstore3(vloada_half3(1, in), 0, out + 4);
}
"""
STORES = """
kernel void store_TR(global half *out, global T *in)
{
    T x = in[get_global_id(0)];
    out += 12 * get_global_id(0);
    vstore_halfR(x, 1, out);
    vstore_half3R((T3)x, 1, out);
    vstorea_half3R((T3)x, 2, out);
}
"""


def check_vectors(folder: Path) -> set[int]:
    types = {"float": "f", "double": "d"}
    suffixes = {"": "rte"} | {"_" + rounding: rounding for rounding in ROUNDINGS}
    stores = "".join(STORES.replace("T", name).replace("R", suffix) for name in types for suffix in suffixes)
    module = kit.build(folder, VECTORS + stores, "-O0")

    inputs = array("H", [*range(100, 116), 3, 15, 16, 4, 7, 0xFFFF, 9, 2])
    expected = [103, 115, 100, 104, 107, 115, 109, 102, 115, 114, 100, 108, 114, 114, 101, 102, 107, 108, 109, 0]
    kit.expect_all("shuffles", kit.run(module, Launch("shuffles", [array("H", [0] * 20), inputs], [1])), expected)

    halves = array("H", struct.pack("8e", 0, 2**-24, 2, -3.5, 65504, math.inf, 6, 7))
    loaded = kit.run(module, Launch("load_halves", [array("f", [0] * 7), halves], [1]))
    kit.expect_all("halves", loaded, [2**-24, -3.5, 65504.0, math.inf, 65504.0, math.inf, 6.0])

    for name, code in types.items():
        values = float_samples(code)
        for suffix, rounding in suffixes.items():
            launch = Launch(
                f"store_{name}{suffix}", [array("H", [0] * 12 * len(values)), array(code, values)], [len(values)]
            )
            stored = (half for (half,) in struct.iter_unpack("e", kit.run(module, launch).tobytes()))
            wanted = (
                round_to_float(x, "e", rounding) if used == "x" else 0.0 for x in values for used in ".x.xxx..xxx."
            )
            kit.expect_all(launch.kernel, stored, wanted)
    return kit.extended_instructions(module)


PRINTS = r"""
kernel void prints(global int *status)
{
    int id = get_global_id(0);
    status[id] = printf("%d:", id - 1);
    if (id == 70) {
        printf("[%5.2f|%-4s|%#x|%c|%lu|%hhd|%%|%e]", 3.14159f, "ab", 255, 'z', -1L, 200, 1e300);
        printf("%v4hhu %.1v2hlf %n %d", (uchar4)(1, 2, 3, 250), (float2)(0.5f, -2));
    }
}
"""


def check_printf(folder: Path) -> set[int]:
    special = "[ 3.14|ab  |0xff|z|18446744073709551615|-56|%|1.000000e+300]1,2,3,250 0.5,-2.0 %n "
    expected = "".join(f"{i - 1}:" + (special if i == 70 else "") for i in range(4096))
    module = kit.build(folder, PRINTS)
    for tier in kit.TIERS:
        launch = Launch("prints", [array("i", [5] * 4096)], [4096])
        result = run_on_scoria(kit.TOOL, module, launch, variables={"SCORIA_TIER": tier, "SCORIA_THREADS": "3"})
        assert result.printed == expected, result.printed[:500]
        assert not any(result.buffer)
    return kit.extended_instructions(module)


STAND_INS = """
kernel void renamed(global int *out, float x, short y)
{
    vstore4((int4)(fmax(x, 2), fmin(x, 2), upsample((ushort)y, (ushort)3), clz(y)), 0, out);
}
"""


def check_unusual_instructions(folder: Path) -> set[int]:
    """LLVM's translator writes none of these four, so instructions with the same operands are changed into them."""
    fmax_common, fmin_common, s_upsample, popcount = 97, 98, 165, 166
    module = kit.build(folder, STAND_INS, "-O0")
    words = array("I", module.read_bytes())
    places = kit.extended_instruction_places(words)
    for at, instruction in zip(places, (fmax_common, fmin_common, s_upsample, popcount), strict=False):
        words[at] = instruction
    module.write_bytes(words.tobytes())
    actual = kit.run(module, Launch("renamed", [array("i", [0] * 4), 7.0, -2], [1]))
    kit.expect_all("renamed", actual, [7, 2, -2 * 65536 + 3, 15])
    return kit.extended_instructions(module)
