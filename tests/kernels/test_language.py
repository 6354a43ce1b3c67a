#!/usr/bin/env python3
"""What kernels have and shaders lack: unstructured control flow, and pointers that go anywhere."""

import random
from array import array
from pathlib import Path

import kit
import tap

from opencl import Launch, Local

MASK = 0xFFFFFFFF
END = -1


def random_graph(rng: random.Random) -> list[list[int]]:
    """The successors of each block. Most such graphs have loops with several entries."""
    count = rng.randint(3, 12)
    return [[rng.randrange(END, count) for _ in range(rng.choice((1, 2, 2, 2, 4)))] for _ in range(count)]


def graph_source(name: str, graph: list[list[int]]) -> str:
    """After the walk, work-items exchange results across a barrier, which they must therefore reach together."""
    blocks = ""
    for number, targets in enumerate(graph):
        jumps = [f"goto {'end' if target == END else f'b{target}'};" for target in targets]
        blocks += f"b{number}: x = x * 1664525 + y + {number}; t = x; x = y; y = t; if (--fuel == 0) goto end;\n"
        if len(targets) == 2:
            blocks += f"if (y >> 20 & 1) {jumps[1]} else {jumps[0]}\n"
        else:
            cases = "".join(f"case {i}: {jump} " for i, jump in enumerate(jumps) if i)
            # With a range that it knew, LLVM would narrow the selector to a width that SPIR-V lacks.
            blocks += f"switch (rotate(y, 12u) % ({len(targets)} * get_work_dim())) {{ {cases} default: {jumps[0]} }}\n"
    return (
        f"kernel void {name}(global uint *out) {{ local uint shared[32];\n"
        f"uint id = get_local_id(0), x = id * 2654435761u, y = 1, t, fuel = 20 + id;\n{blocks}"
        "end: shared[id] = x ^ y ^ fuel; barrier(CLK_LOCAL_MEM_FENCE); out[id] = shared[31 - id]; }\n"
    )


def walk(graph: list[list[int]], item: int) -> int:
    x, y, fuel, block = item * 2654435761 & MASK, 1, 20 + item, 0
    while block != END and fuel:
        x, y, fuel = y, x * 1664525 + y + block & MASK, fuel - 1
        block = graph[block][y >> 20 & len(graph[block]) - 1]
    return x ^ y ^ fuel


def test_random_jumps_lead_where_they_should(folder: Path) -> None:
    rng = random.Random(1)
    graphs = {f"graph{i}": random_graph(rng) for i in range(20)}
    for level in kit.LEVELS:
        module = kit.build(folder, "".join(graph_source(*pair) for pair in graphs.items()), level)
        for name, graph in graphs.items():
            actual = kit.run(module, Launch(name, [array("I", [0] * 32)], [32], [32]))
            kit.expect_all(f"{name} at {level}", actual, (walk(graph, 31 - item) for item in range(32)))


POINTERS = """
#define KERNEL(name) kernel void name(global int *out, global int *in, local int *shared)
#define ID ((int)get_global_id(0))
#define APART __attribute__((noinline))

APART void bump(int *anywhere, int by) { *anywhere += by; }
KERNEL(generic_pointers)
{
    int own = 1000;
    shared[ID] = 2000;
    int *chosen = ID % 3 == 0 ? &own : ID % 3 == 1 ? (int *)&shared[ID] : (int *)&in[ID];
    bump(chosen, ID);
    out[ID] = *chosen + (to_local(chosen) ? 10000 : 0) + (to_private(chosen) == &own ? 20000 : 0);
}

struct node { struct node *next; int value; };
KERNEL(private_list)
{
    struct node nodes[5], *first = 0;
    for (int i = 0; i < 5; i++) {
        struct node *node = &nodes[(i + ID) % 5];
        *node = (struct node){first, i};
        first = node;
    }
    for (; first; first = first->next)
        out[ID] = 10 * out[ID] + first->value + 1;
}

KERNEL(punning)
{
    union { ulong whole; uchar bytes[8]; ushort2 pairs[2]; } fixed = {0x0807060504030201}, indexed = fixed;
    fixed.bytes[5] = ID;
    indexed.bytes[ID % 8] = 0;
    out[ID] = fixed.pairs[1].x + (indexed.whole >> 8 * (ID % 8) & 0xffff);
}

struct __attribute__((packed)) tight { char tag; int value; short rest[2]; };
APART int by_value(struct tight copy) { copy.rest[copy.tag & 1] += copy.value; return copy.rest[0]; }
KERNEL(packed_structs)
{
    struct tight items[3];
    for (int i = 0; i < 3; i++)
        items[i] = (struct tight){ID, 10 * i, {1, 2}};
    out[ID] = by_value(items[ID % 3]) + 100 * items[ID % 3].rest[0] + 1000 * sizeof(items);
}

constant int primes[] = {2, 3, 5}, squares[] = {1, 4, 9};
constant int *constant tables[] = {primes, squares + 1};
global int tickets = 100;
KERNEL(program_variables)
{
    atomic_inc(&tickets);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = tables[ID & 1][1] + tickets;
}

KERNEL(addresses_as_integers)
{
    global int *aligned = (global int *)((uintptr_t)(in + ID) & ~(uintptr_t)15);
    for (global int *at = aligned + 1; at >= in; at--)
        out[ID]++;
    out[ID] += 100 * *aligned + 10000 * (in + ID - aligned);
}

KERNEL(strided_copies)
{
    event_t copied = async_work_group_strided_copy(shared, in + 1, 10, 2, 0);
    wait_group_events(1, &copied);
    out[ID] = shared[ID % 10];
}

KERNEL(atomics)
{
    local atomic_int largest;
    local atomic_flag taken;
    if (ID == 0) {
        atomic_init(&largest, -1);
        atomic_flag_clear(&taken);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_max_explicit(&largest, ID, ID % 2 ? memory_order_relaxed : memory_order_seq_cst);
    if (!atomic_flag_test_and_set(&taken))
        atomic_add(in, 1000);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[ID] = atomic_load(&largest) + atomic_cmpxchg(in, -1, 0);
}
"""


def test_pointers_keep_their_meaning(folder: Path) -> None:
    items = range(24)
    expected = {
        "generic_pointers": [(21000, 12000, i)[i % 3] + i for i in items],
        "private_list": [54321 for _ in items],
        "punning": [5 + 256 * i + (256 * (i % 8 + 2) if i % 8 < 7 else 0) for i in items],
        "packed_structs": [27101 + (0 if i % 2 else 10 * (i % 3)) for i in items],
        "program_variables": [124 + (9 if i % 2 else 3) for i in items],
        "addresses_as_integers": [101 * (i & ~3) + 2 + 10000 * (i % 4) for i in items],
        "strided_copies": [1 + 2 * (i % 10) for i in items],
        "atomics": [1023 for _ in items],
    }
    for level in kit.LEVELS:
        module = kit.build(folder, POINTERS, level)
        for name, values in expected.items():
            launch = Launch(name, [array("i", [0] * 24), array("i", items), Local(24, 4)], [24], [24])
            kit.expect_all(f"{name} at {level}", kit.run(module, launch), values)


WORK_ITEMS = """
kernel void ids(global uint *out)
{
    uint axis = get_global_linear_id() % 3;
    vstore8((uint8)(get_work_dim(), get_global_size(axis), get_global_id(axis), get_local_size(axis),
                    get_local_id(axis), get_num_groups(axis), get_group_id(axis), get_local_linear_id()),
            get_global_linear_id(), out);
}
"""


def test_work_items_know_their_places(folder: Path) -> None:
    whole, group, expected = (6, 4, 2), (3, 2, 1), []
    for linear in range(48):
        at, axis = (linear % 6, linear // 6 % 4, linear // 24), linear % 3
        expected += [3, whole[axis], at[axis], group[axis], at[axis] % group[axis], 2, at[axis] // group[axis]]
        expected.append(at[0] % 3 + at[1] % 2 * 3)
    module = kit.build(folder, WORK_ITEMS)
    kit.expect_all("ids", kit.run(module, Launch("ids", [array("I", [0] * 8 * 48)], whole, group)), expected)


tap.run_module()
