#include <stdio.h>
#include <string.h>

#include "harness.h"

extern const Check thread_checks[], lifetime_checks[], allocator_checks[], growth_checks[], size_checks[],
    big_shader_checks[], geometry_checks[], robust_checks[], cache_checks[], host_checks[], repeat_checks[],
    state_checks[], attachment_checks[], shader_rule_checks[], driver_thread_checks[], wayland_checks[],
    bad_spirv_checks[], endless_checks[], stray_checks[];

static const struct {
    const char *group;
    const Check *checks;
} families[] = {
    {"load", thread_checks},     {"load", lifetime_checks},      {"load", allocator_checks},
    {"load", growth_checks},     {"load", size_checks},          {"load", big_shader_checks},
    {"load", geometry_checks},   {"load", robust_checks},        {"load", cache_checks},
    {"load", host_checks},       {"load", repeat_checks},        {"spec", state_checks},
    {"spec", attachment_checks}, {"spec", shader_rule_checks},   {"spec", driver_thread_checks},
    {"spec", wayland_checks},    {"mistakes", bad_spirv_checks}, {"mistakes", endless_checks},
    {"mistakes", stray_checks},
};

int main(int argc, char **argv)
{
    bool list = argc == 2 && strcmp(argv[1], "--list") == 0;
    for (size_t i = 0; argc == 2 && i < COUNT(families); i++) {
        for (const Check *check = families[i].checks; check->name; check++) {
            if (list) {
                printf("%s %s %u %u\n", check->name, families[i].group, check->seconds, check->memory_mib);
            } else if (strcmp(argv[1], check->name) == 0) {
                check->run();
                stage("process exit");
                printf("vkstress pass: %s\n", check->name);
                return 0;
            }
        }
    }
    if (!list)
        fputs("usage: vkstress --list | vkstress CHECK\n", stderr);
    return list ? 0 : 2;
}
