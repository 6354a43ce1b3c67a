/* The files that SCORIA_DUMP asks for. */
#include "program/code/dump.h"
#include "util/util.h"

FILE *program_open_dump(const char *name, const char *ending)
{
    const char *folder = util_options()->dump_dir;
    if (!*folder)
        return NULL;
    char path[2 * UTIL_PATH_BYTES];
    (void)snprintf(path, sizeof(path), "%s/%s.%s", folder, name, ending);
    FILE *file = fopen(path, "we");
    if (!file)
        util_log(UTIL_LOG_WARNING, "SCORIA_DUMP: cannot write %s: %m", path);
    return file;
}
