/* A stand-in for libcuda with two cards. It runs no kernel but the one that copies words to the host, and prints each call
 * that bears on order or on copies. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM = 0x5000 };
enum { ANY_KERNEL = 1, SENDING_KERNEL };
static __thread size_t current;

void note(const char *what, size_t number) { printf("%s %zu\n", what, number); fflush(stdout); }
size_t current_context(void) { return current; }

int cuDriverGetVersion(int *version) { *version = 12000; return 0; }
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Recorded card"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { WATCHDOG = 17, MAJOR = 75, FP64_RATIO = 87 };
    *value = attribute == WATCHDOG ? 0 : attribute == MAJOR ? 8 : attribute == FP64_RATIO ? 2 : 1024;
    return 0;
}

int cuDevicePrimaryCtxRetain(size_t *context, int device) { *context = 1 + device; note("primary", device); return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSetCurrent(size_t context) { current = context; return 0; }
int cuStreamCreateWithPriority(size_t *stream, unsigned flags, int priority) { *stream = STREAM + current; return 0; }
int cuStreamSynchronize(size_t stream) { note("synchronize", stream); return 0; }
int cuStreamDestroy_v2(size_t stream) { return 0; }

int cuMemAlloc_v2(void **address, size_t bytes) { *address = calloc(bytes, 1); return 0; }
int cuMemFree_v2(void *address) { free(address); return 0; }
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { *memory = calloc(bytes, 1); return 0; }
int cuMemHostGetDevicePointer_v2(void **address, void *memory, unsigned flags) { *address = memory; return 0; }
int cuMemFreeHost(void *memory) { free(memory); return 0; }
int cuMemsetD8Async(void *to, unsigned char byte, size_t bytes, size_t stream) { memset(to, byte, bytes); return 0; }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, size_t stream) {
    note("copy", bytes);
    memcpy(to, from, bytes);
    return 0;
}
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, size_t stream) {
    return cuMemcpyHtoDAsync_v2(to, from, bytes, stream);
}

int cuEventCreate(size_t *event, unsigned flags) { *event = 1; return 0; }
int cuEventRecord(size_t event, size_t stream) { return 0; }
int cuEventQuery(size_t event) { return 0; }
int cuEventElapsedTime(float *milliseconds, size_t start, size_t end) { *milliseconds = 1; return 0; }
int cuEventDestroy_v2(size_t event) { return 0; }

int cuModuleLoadDataEx(size_t *module, const void *ptx, unsigned count, int *options, void **values) { *module = 1; return 0; }
int cuModuleGetFunction(size_t *function, size_t module, const char *name) {
    *function = strcmp(name, "readback_send") == 0 ? SENDING_KERNEL : ANY_KERNEL;
    return 0;
}
int cuModuleUnload(size_t module) { return 0; }

#ifndef CANNOT_LAUNCH
struct Span { void *address; size_t len; };

static void send(const struct Span *spans) {
    size_t *to = spans[2].address;
    for (int part = 0; part < 2; part++)
        for (size_t i = 0; i < spans[part].len; i++) *to++ = ((unsigned *)spans[part].address)[i];
}

int cuLaunchKernel(size_t function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned shared, size_t stream, void **arguments, void **extra) {
    note("launch", stream);
    if (function == SENDING_KERNEL) send(arguments[0]);
    return 0;
}
#endif
