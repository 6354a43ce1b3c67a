#include "harness/sandbox.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void test_refuse_call(uint32_t call, uint32_t argument, uint32_t bits, uint32_t error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + sizeof(uint64_t) * argument),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof(filter) / sizeof(filter[0]), filter}))
        test_skip("no seccomp filters");
}

bool test_has_mapped(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    bool found = false;
    for (char line[1024]; fgets(line, sizeof(line), maps);)
        found |= strstr(line, text) != NULL;
    (void)fclose(maps);
    return found;
}

bool test_is_child(void)
{
    const pid_t child = fork();
    if (!child)
        return true;
    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    EXPECT_EQ(status, 0);
    return false;
}
