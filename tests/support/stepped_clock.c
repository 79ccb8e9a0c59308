// SPDX-License-Identifier: GPL-3.0-or-later
// Preloaded, it puts the time of day ahead by a second for each byte in the file $CLOCK_STEP.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time)
{
    const int result = syscall(SYS_clock_gettime, clock, time);
    struct stat step;
    if (clock == CLOCK_REALTIME && stat(getenv("CLOCK_STEP"), &step) == 0)
        time->tv_sec += step.st_size;
    return result;
}

int gettimeofday(struct timeval* time, void* zone)
{
    struct timespec now;
    const int result = clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return result;
}
