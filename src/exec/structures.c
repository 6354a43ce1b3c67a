/* Builds and copies of acceleration structures. One that cannot be done loses the device, since rays would go astray.
 */
#include "exec/internal.h"

static void finish(struct exec_queue *queue, const char *failure)
{
    if (failure)
        program_cancel(queue->programs, failure);
}

void exec_do_build_structures(struct exec_queue *queue, const struct exec_cmd_build_structures *command)
{
    finish(queue, accel_build(queue->pool, command->builds, command->count));
}

void exec_do_copy_structure(struct exec_queue *queue, const struct exec_cmd_copy_structure *command)
{
    finish(queue, accel_copy(&command->copy));
}
