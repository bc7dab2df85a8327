/* A stand-in for libcuda. It runs no kernel but the one that copies words to the host.
 * Zero is success; the other numbers are CUresult codes.
 *
 * FAKE_FAULT     none: only its compiler fails. idle: nothing does, and launches are noted in the file `calls`.
 *                Or old-driver, no-card, mismatch, old-card, memory or stub.
 * FAKE_FUNCTION  fails with FAKE_STATUS.
 * FAKE_CARDS     how many there are, of which the first FAKE_BUSY belong to other processes.
 * FAKE_CUDA, FAKE_MAJOR, FAKE_FP64_RATIO and FAKE_WATCHDOG describe them. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is(const char *variable, const char *value) { return getenv(variable) && strcmp(getenv(variable), value) == 0; }
static int fault(const char *name) { return is("FAKE_FAULT", name); }
static int number(const char *variable, int usual) { return getenv(variable) ? atoi(getenv(variable)) : usual; }

#define STATUS (fault("stub") ? 34 : is("FAKE_FUNCTION", __func__) ? number("FAKE_STATUS", 999) : 0)

static void note(const char *file, const char *format, ...) {
    va_list values;
    va_start(values, format);
    FILE *notes = fopen(file, "a");
    vfprintf(notes, format, values);
    fclose(notes);
    va_end(values);
}

int cuGetErrorName(int status, const char **name) {
    *name = fault("stub")   ? NULL
            : status == 2   ? "CUDA_ERROR_OUT_OF_MEMORY"
            : status == 46  ? "CUDA_ERROR_DEVICE_UNAVAILABLE"
            : status == 100 ? "CUDA_ERROR_NO_DEVICE"
            : status == 218 ? "CUDA_ERROR_INVALID_PTX"
            : status == 226 ? "CUDA_ERROR_CONTAINED"
            : status == 702 ? "CUDA_ERROR_LAUNCH_TIMEOUT"
            : status == 803 ? "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"
            : status == 810 ? "CUDA_ERROR_MPS_CLIENT_TERMINATED"
                            : NULL;
    return *name ? 0 : fault("stub") ? 34 : 1;
}

int cuDriverGetVersion(int *version) { *version = fault("old-driver") ? 10020 : number("FAKE_CUDA", 12000); return STATUS; }
int cuInit(unsigned flags) { return fault("no-card") ? 100 : fault("mismatch") ? 803 : STATUS; }
int cuDeviceGetCount(int *count) { *count = number("FAKE_CARDS", 1); return STATUS; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return STATUS; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Fake card"); return STATUS; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return STATUS; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { PROCESSORS = 16, WATCHDOG = 17, MAJOR = 75, MINOR = 76, FP64_RATIO = 87 };
    *value = attribute == PROCESSORS   ? 20
             : attribute == WATCHDOG   ? number("FAKE_WATCHDOG", 0)
             : attribute == MAJOR      ? (fault("old-card") ? 6 : number("FAKE_MAJOR", 9))
             : attribute == MINOR      ? 1
             : attribute == FP64_RATIO ? number("FAKE_FP64_RATIO", 2)
                                       : 1024;
    return STATUS;
}

/* Under mpirun each rank notes its cards in a file. */
int cuDevicePrimaryCtxRetain(size_t *context, int device) {
    if (device < number("FAKE_BUSY", 0)) return 46;
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (rank) note(rank, "%d", device);
    *context = 1;
    return STATUS;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return STATUS; }
int cuCtxSetCurrent(void *context) { return STATUS; }

int cuStreamCreateWithPriority(size_t *stream, unsigned flags, int priority) { *stream = 1; return STATUS; }
int cuStreamSynchronize(void *stream) { return STATUS; }
int cuStreamQuery(void *stream) { return STATUS; }
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) { return STATUS; }
int cuStreamDestroy_v2(void *stream) { return STATUS; }

int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = 77; *total = 1 << 30; return STATUS; }
int cuMemAlloc_v2(void **address, size_t bytes) { *address = calloc(bytes, 1); return fault("memory") ? 2 : STATUS; }
int cuMemFree_v2(void *address) { free(address); return STATUS; }
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { *memory = calloc(bytes, 1); return STATUS; }
int cuMemHostGetDevicePointer_v2(void **address, void *memory, unsigned flags) { *address = memory; return STATUS; }
int cuMemFreeHost(void *memory) { free(memory); return STATUS; }
int cuMemsetD8Async(void *to, unsigned char byte, size_t bytes, void *stream) { memset(to, byte, bytes); return STATUS; }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream) { memcpy(to, from, bytes); return STATUS; }
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, void *stream) { memcpy(to, from, bytes); return STATUS; }

int cuEventCreate(size_t *event, unsigned flags) { *event = 1; return STATUS; }
int cuEventRecord(void *event, void *stream) { return STATUS; }
int cuEventQuery(void *event) { return STATUS; }
int cuEventElapsedTime(float *milliseconds, void *start, void *end) { *milliseconds = 1; return STATUS; }
int cuEventDestroy_v2(void *event) { return STATUS; }

int cuModuleLoadDataEx(size_t *module, const void *ptx, unsigned count, int *options, void **values) {
    enum { ERROR_LOG = 5 };
    *module = 1;
    if (fault("idle")) return STATUS;
    for (unsigned i = 0; i < count; i++)
        if (options[i] == ERROR_LOG) strcpy(values[i], "line 3: the fake compiler objects");
    return 218;
}
int cuModuleGetFunction(char **function, void *module, const char *name) { *function = strdup(name); return STATUS; }
int cuModuleUnload(void *module) { return STATUS; }

struct Span { void *address; size_t len; };

static void send(const struct Span *spans) {
    size_t *to = spans[2].address;
    for (int part = 0; part < 2; part++)
        for (size_t i = 0; i < spans[part].len; i++) *to++ = ((unsigned *)spans[part].address)[i];
}

int cuLaunchKernel(const char *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                   unsigned depth, unsigned shared, void *stream, void **arguments, void **extra) {
    note("calls", "%s %u\n", function, x * width);
    if (strcmp(function, "readback_send") == 0) send(arguments[0]);
    return STATUS;
}

int cuStreamBeginCapture_v2(void *stream, int mode) { return STATUS; }
int cuStreamEndCapture(void *stream, size_t *graph) { *graph = 1; return STATUS; }
int cuGraphInstantiateWithFlags(size_t *executable, void *graph, unsigned long long flags) {
    note("calls", "graph %llu\n", flags);
    *executable = 1;
    return STATUS;
}
int cuGraphLaunch(void *executable, void *stream) { return STATUS; }
int cuGraphDestroy(void *graph) { return STATUS; }
int cuGraphExecDestroy(void *executable) { return STATUS; }
