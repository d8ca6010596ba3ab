/* Linked into a schema of a C or C++ program. It reads the run's order from the environment before `main` starts. */
/* It must compile as C89 and as C++. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static unsigned *visits; /* a mapped file, so that the counts survive a crash */
static int *chosen;
static long long visits_left;

int _Schema_on(int unit) { return chosen[unit]; }

int _Schema_at(int unit) {
    visits[unit]++;
    if (--visits_left < 0) raise(SIGPROF);
    return chosen[unit];
}

/* The order is: the number of units, the most visits, CPU milliseconds, seconds of waiting, then units and variants. */
__attribute__((constructor(101))) static void start(void) {
    char *order = getenv("SCHEMA_ORDER");
    long units = strtol(order, &order, 10) + 1, milliseconds;
    int file = open(getenv("SCHEMA_VISITS"), O_RDWR | O_CREAT, 0600);
    struct itimerval timer = {{0, 0}, {0, 0}};
    visits_left = strtoll(order, &order, 10);
    milliseconds = strtol(order, &order, 10);
    alarm(strtol(order, &order, 10));
    if (ftruncate(file, units * sizeof *visits)) abort();
    visits = (unsigned *)mmap(0, units * sizeof *visits, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    chosen = (int *)mmap(0, units * sizeof *chosen, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    close(file);
    while (*order) {
        long unit = strtol(order, &order, 10);
        chosen[unit] = strtol(order, &order, 10);
    }
    timer.it_value.tv_sec = milliseconds / 1000;
    timer.it_value.tv_usec = milliseconds % 1000 * 1000;
    setitimer(ITIMER_PROF, &timer, 0);
}
