// As round_trip.cpp, on the CPU device of the only OpenCL platform that the loader is shown.

#include "bench/overheads/measure.h"

#include <CL/cl.h>

using namespace heddle::bench;

namespace {

template <class Create, class... Arguments>
auto make(Create create, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto handle = create(arguments..., &status);
    must(status);
    return handle;
}

} // namespace

int main() {
    return statusOf([] {
        cl_platform_id platform = nullptr;
        cl_device_id device = nullptr;
        must(clGetPlatformIDs(1, &platform, nullptr));
        must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
        cl_context context = make(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
        cl_command_queue queue = make(clCreateCommandQueueWithProperties, context, device, nullptr);
        const char* source = "kernel void empty() {}";
        cl_program program = make(clCreateProgramWithSource, context, 1U, &source, nullptr);
        must(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
        cl_kernel empty = make(clCreateKernel, program, "empty");

        size_t one = 1;
        std::printf(
            "%.0f\n", bestStep(20, 1000, [&](size_t) {
                must(clEnqueueNDRangeKernel(queue, empty, 1, nullptr, &one, &one, 0, nullptr, nullptr));
                must(clFinish(queue));
            }));
    });
}
