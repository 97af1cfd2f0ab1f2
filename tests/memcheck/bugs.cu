// Makes the mistake that its argument names, and then ends as if all were well. A comment marks the line of
// each. With the argument `none`, every kernel keeps just within its bounds.
#include <cuda_pipeline.h>
#include <unistd.h>

#include <cstdio>
#include <string>

constexpr int threads = 64;
constexpr int blocks = 4;

__device__ char table[256];
__device__ char beyondTable[256];
__constant__ char fixed[16];

/// Thread 5 of block 2 goes `stray` bytes further than the others.
__device__ int place(int last, int stray) {
    return blockIdx.x == 2 && threadIdx.x == 5 ? last + stray : last;
}

__global__ void writeByte(char* bytes, int index, int stray) {
    bytes[place(index, stray)] = 1; // write
}

__global__ void readWord(const char* bytes, int* out, int index, int stray) {
    *out = *reinterpret_cast<const int*>(bytes + place(index, stray)); // read
}

__global__ void addTo(int* words, int index, int stray) {
    atomicAdd(&words[place(index, stray)], 1); // update
}

__global__ void useVariable(int stray) {
    table[place(255, stray)] = beyondTable[0]; // variable
}

__global__ void useShared(int* out, int stray, int dynamicStray) {
    __shared__ char first[threads];
    __shared__ char second[threads];
    extern __shared__ char dynamic[];
    first[threadIdx.x] = second[threadIdx.x] = 1;
    __syncthreads();
    first[place(threads - 1, stray)] = 2; // shared
    dynamic[place(99, dynamicStray)] = 3; // dynamic
    __syncthreads();
    *out = first[threadIdx.x] + second[threadIdx.x] + dynamic[99];
}

__device__ __noinline__ void poke(char* anywhere) {
    *anywhere = 4; // generic
}

__global__ void useLocal(int* out, int stray, int genericStray) {
    char own[40] = {};
    own[place(39, stray)] = 1; // local
    poke(threadIdx.x == 0 ? reinterpret_cast<char*>(out) : own + place(39, genericStray));
    *out = static_cast<unsigned char>(own[threadIdx.x % 40]);
}

__global__ void useHeap(int stray, bool freesFirst) {
    auto* bytes = static_cast<volatile char*>(malloc(32));
    if (freesFirst && place(0, 1) == 1)
        free(const_cast<char*>(bytes));
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
    bytes[place(31, stray)] = 1; // heap
    free(const_cast<char*>(bytes));
}

__global__ void copyAhead(const char* bytes, int index, int stray) {
    __shared__ int staged[threads];
    __pipeline_memcpy_async(&staged[threadIdx.x], bytes + place(index, stray), sizeof(int)); // copy
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

__global__ void meet(bool disagrees) {
    if (disagrees && blockIdx.x == 2 && threadIdx.x >= 32)
        asm volatile("bar.sync 1;"); // other barrier
    else
        __syncthreads(); // barrier
}

char* allocate(size_t bytes) {
    char* memory = nullptr;
    cudaMalloc(&memory, bytes);
    return memory;
}

int main(int, char** arguments) {
    auto is = [mistake = std::string(arguments[1])](const char* name) {
        return static_cast<int>(mistake == name);
    };
    char* before = allocate(1024);
    char* bytes = allocate(1024);
    char* odd = allocate(1023);
    auto* out = reinterpret_cast<int*>(allocate(1024));

    writeByte<<<blocks, threads>>>(bytes, 1023, is("overrun"));
    writeByte<<<blocks, threads>>>(bytes, 0, -is("underrun"));
    readWord<<<blocks, threads>>>(odd, out, 1016, 4 * is("straddle"));
    readWord<<<blocks, threads>>>(bytes, out, 8, 2 * is("misaligned"));
    addTo<<<blocks, threads>>>(out, 255, is("atomic"));
    useVariable<<<blocks, threads>>>(is("variable"));
    useShared<<<blocks, threads, 100>>>(out, is("shared") - threads * is("before-shared"), is("dynamic"));
    useLocal<<<blocks, threads>>>(out, is("local"), is("generic"));
    useHeap<<<blocks, threads>>>(is("heap"), is("heap-freed"));
    copyAhead<<<blocks, threads>>>(bytes, 1020, 4 * is("copy"));
    meet<<<blocks, threads>>>(is("deadlock"));

    cudaFree(before);
    char* again = allocate(1024); // which would take the same place
    writeByte<<<blocks, threads>>>(is("freed") ? before : again, 7, 0);

    void* constant = nullptr;
    cudaGetSymbolAddress(&constant, fixed);
    writeByte<<<blocks, threads>>>(is("constant") ? static_cast<char*>(constant) : again, 0, 0);

    if (is("late")) { // after the time that an exit usually gives
        cudaLaunchHostFunc(nullptr, [](void*) { sleep(3); }, nullptr);
        writeByte<<<blocks, threads>>>(bytes, 1023, 1);
        return 0;
    }

    char pageable[8];
    writeByte<<<blocks, threads>>>(is("host") ? pageable : again, 0, 0);

    // A free in a stream's order comes after the launches that are queued, however long they wait.
    volatile bool* held = nullptr;
    cudaMallocHost(&held, 1);
    if (held) {
        *held = true;
        auto hold = [](void* flag) {
            while (*static_cast<volatile bool*>(flag)) {
            }
        };
        cudaLaunchHostFunc(nullptr, hold, const_cast<bool*>(held));
        char* pooled = nullptr;
        cudaMallocAsync(&pooled, 512, nullptr);
        writeByte<<<blocks, threads>>>(pooled, 511, is("pool"));
        cudaFreeAsync(pooled, nullptr);
        writeByte<<<blocks, threads>>>(is("pool-freed") ? pooled : again, 3, 0);
        *held = false;
    }
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
