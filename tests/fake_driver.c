/* A stand-in for libcuda that fails as FAKE_FAULT says. Zero is success; the other numbers are CUresult codes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int fault(const char *name) { return strcmp(getenv("FAKE_FAULT"), name) == 0; }

int cuDriverGetVersion(int *version) { *version = fault("old-driver") ? 10020 : 12000; return 0; }
int cuInit(unsigned flags) { return fault("no-card") ? 100 : fault("mismatch") ? 803 : 0; }
int cuDeviceGetCount(int *count) { *count = getenv("FAKE_CARDS") ? atoi(getenv("FAKE_CARDS")) : 1; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Fake card"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = 77; *total = 1 << 30; return 0; }
int cuMemAlloc_v2(size_t *address, size_t bytes) { *address = 4096; return fault("memory") ? 2 : 0; }
int cuStreamCreateWithPriority(size_t *stream, unsigned flags, int priority) { *stream = 1; return 0; }

/* Under mpirun each rank notes its cards in a file. */
int cuDevicePrimaryCtxRetain(size_t *context, int device) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (rank) {
        FILE *cards = fopen(rank, "a");
        fprintf(cards, "%d", device);
        fclose(cards);
    }
    *context = 1;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MAJOR = 75, MINOR = 76 };
    *value = attribute == MAJOR ? (fault("old-card") ? 6 : 9) : attribute == MINOR ? 1 : 1024;
    return 0;
}

int cuModuleLoadDataEx(void **module, const void *ptx, unsigned count, int *options, void **values) {
    enum { ERROR_LOG = 5 };
    for (unsigned i = 0; i < count; i++)
        if (options[i] == ERROR_LOG) strcpy(values[i], "line 3: the fake compiler objects");
    return 218;
}

int cuCtxSetCurrent(void *context) { return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuStreamDestroy_v2(void *stream) { return 0; }
int cuMemFree_v2(size_t address) { return 0; }
int cuMemcpyHtoDAsync_v2(size_t to, const void *from, size_t bytes, void *stream) { return 0; }
