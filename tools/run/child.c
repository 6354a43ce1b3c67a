/* Stands between a command and its caller without either noticing.
 *
 * The command gets our streams, process group, signal mask and ignored signals as they came. We block every signal and
 * take them one by one, so none can end us before we have reported. */
#include "run.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_default_action(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static int wait_and_pass_signals_on(pid_t child, const sigset_t *all)
{
    for (;;) {
        siginfo_t info;
        int status;
        if (sigwaitinfo(all, &info) < 0)
            continue;
        if (info.si_signo == SIGCHLD) {
            if (waitpid(child, &status, WNOHANG) == child)
                return status;
            continue;
        }
        /* A terminal signals the whole group, except that a hang-up goes to the session's leader. */
        const bool is_for_us_alone = info.si_signo == SIGALRM || (info.si_signo == SIGHUP && getsid(0) == getpid());
        if (info.si_code == SI_KERNEL ? is_for_us_alone : info.si_pid != child)
            kill(child, info.si_signo);
        if (info.si_signo == SIGTSTP || info.si_signo == SIGTTIN || info.si_signo == SIGTTOU)
            take_default_action(info.si_signo);
    }
}

struct run_outcome run_command(char **words)
{
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    /* While this is ignored, the kernel discards a child's status. */
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    int failure[2];
    const pid_t parent = getpid(), child = pipe2(failure, O_CLOEXEC) ? -1 : fork();
    if (child < 0)
        run_fail(RUN_EXIT_OWN_FAILURE, "cannot start a process: %m");
    if (child == 0) {
        /* SIGKILL cannot be passed on. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            raise(SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execvp(words[0], words);
        const int error = errno;
        if (write(failure[1], "", 1) < 0 || error != ENOENT)
            run_fail(RUN_EXIT_NOT_EXECUTABLE, "%s: %s", words[0], strerror(error));
        run_fail(RUN_EXIT_NOT_FOUND, "%s: command not found", words[0]);
    }

    close(failure[1]);
    const bool has_started = read(failure[0], &(char){0}, 1) == 0;
    close(failure[0]);
    /* The other end of a pipe must see it close when the command closes it. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    return (struct run_outcome){wait_and_pass_signals_on(child, &all), has_started};
}

void run_end_like(int wait_status)
{
    if (WIFEXITED(wait_status))
        _exit(WEXITSTATUS(wait_status));
    /* A core file of ours would replace the command's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0);
    take_default_action(WTERMSIG(wait_status));
    _exit(128 + WTERMSIG(wait_status));
}
