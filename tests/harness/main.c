/* Runs the registered tests, each in a child process, and reports in the Test Anything Protocol. */
#include "harness/state.h"
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT_S = 300 };

static struct test_case *first_case, **last_link = &first_case;

void test_register(struct test_case *test_case)
{
    bool needs_jit = test_case->tier && !strcmp(test_case->tier, "jit");
    bool needs_direct = test_case->tier && !strcmp(test_case->tier, "direct");
    if ((needs_jit && !TEST_HAS_JIT) || (needs_direct && !TEST_HAS_DIRECT))
        return;
    *last_link = test_case;
    last_link = &test_case->next;
}

static bool is_selected(const char *name, char **globs)
{
    bool selected = !*globs;
    for (; *globs; globs++)
        selected |= !fnmatch(*globs, name, 0);
    return selected;
}

/* Returns the status of waitpid(). */
static int run_in_child(const struct test_case *test_case)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO); /* stdout belongs to the protocol. */
        alarm(TIME_LIMIT_S);
        test_execute(test_case);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        FAIL("cannot run a child process: %m");
    return status;
}

/* Returns false for a failure. */
static bool report(uint32_t number, const char *name, int status)
{
    bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == TEST_EXIT_SKIPPED;
    if (WIFSIGNALED(status))
        printf("# %s\n", WTERMSIG(status) == SIGALRM ? "Out of time" : strsignal(WTERMSIG(status)));
    printf("%s %u - %s%s%s\n", status && !skipped ? "not ok" : "ok", number, name, skipped ? " # SKIP " : "",
           skipped ? test_skip_reason : "");
    return !status || skipped;
}

int main(int argument_count, char **arguments)
{
    bool list = false, no_fork = false;
    for (arguments++; *arguments && **arguments == '-'; arguments++) {
        if (!strcmp(*arguments, "--list")) {
            list = true;
        } else if (!strcmp(*arguments, "--no-fork")) {
            no_fork = true;
        } else {
            fputs("Arguments: [--list] [--no-fork] [GLOB...]\n", stderr);
            return 2;
        }
    }

    test_skip_reason = mmap(NULL, TEST_SKIP_REASON_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(test_skip_reason != MAP_FAILED);
    uint32_t count = 0;
    bool all_passed = true;
    for (const struct test_case *test_case = first_case; test_case; test_case = test_case->next) {
        if (!is_selected(test_case->name, arguments))
            continue;
        count++;
        if (list) {
            puts(test_case->name);
            continue;
        }
        int status = 0;
        if (no_fork)
            test_execute(test_case);
        else
            status = run_in_child(test_case);
        all_passed &= report(count, test_case->name, status);
    }

    if (!count)
        fputs("No test has such a name; --list shows them.\n", stderr);
    else if (!list)
        printf("1..%u\n", count);
    return count && all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
