#include "libcuda/core/launch.h"

#include "libcuda/core/graph/capture.h"

#include <cstring>

namespace heddle::cuda {
namespace {

using ParameterBuffer = std::array<std::byte, abi::maxParameterBytes>;

std::atomic<uint64_t> grids;

bool fits(abi::Dim3 size, abi::Dim3 limit) {
    return size.x != 0 && size.y != 0 && size.z != 0 && size.x <= limit.x && size.y <= limit.y &&
           size.z <= limit.z;
}

std::span<const std::byte> pack(const ptx::Kernel& kernel, void** arguments, ParameterBuffer& buffer) {
    std::memset(buffer.data(), 0, kernel.parameterBytes);
    for (const ptx::Parameter& parameter : kernel.parameters) {
        require(arguments && *arguments, "an argument of the kernel is missing");
        std::memcpy(buffer.data() + parameter.offset, *arguments++, parameter.size);
    }
    return {buffer.data(), kernel.parameterBytes};
}

/// The parameters that the caller has packed and described in a list of keys and values.
std::span<const std::byte> unwrap(const ptx::Kernel& kernel, void** extra) {
    const std::byte* bytes = nullptr;
    size_t size = 0;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            bytes = static_cast<const std::byte*>(extra[1]);
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = required(static_cast<const size_t*>(extra[1]));
        else
            fail(CUDA_ERROR_INVALID_VALUE, "`extra` holds an unknown key");
    }
    require((bytes ? size : 0) >= kernel.parameterBytes,
            "`extra` holds too few bytes for the kernel's parameters");
    return {bytes, kernel.parameterBytes};
}

std::span<const std::byte> gather(const Function& function, void** arguments, void** extra,
                                  ParameterBuffer& buffer) {
    bool hasExtra = extra && extra[0] != CU_LAUNCH_PARAM_END;
    require(!(arguments && hasExtra), "the arguments are given both one by one and in `extra`");
    const ptx::Kernel& source = function.code().source();
    return hasExtra ? unwrap(source, extra) : pack(source, arguments, buffer);
}

/// The node takes the attributes of its stream, unless the launch has its own.
void captureLaunch(Stream& stream, node::Kernel kernel, std::span<const CUlaunchAttribute> attributes) {
    for (auto id : {CU_STREAM_ATTRIBUTE_PRIORITY, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                    CU_STREAM_ATTRIBUTE_MEM_SYNC_DOMAIN})
        kernel.attributes.set(id, stream.attribute(id));
    for (const CUlaunchAttribute& attribute : attributes)
        if (node::Kernel::hasAttribute(attribute.id))
            kernel.attributes.set(attribute.id, attribute.value);
    capture::add(stream, Operation(std::move(kernel)));
}

} // namespace

uint64_t latestGridId() {
    return grids;
}

void checkShape(const Function& function, const LaunchShape& shape) {
    KernelCode& code = function.code();
    require(fits(shape.grid, maxGrid), "the grid is empty or too large");
    require(fits(shape.block, maxBlock), "the block is empty or too large");
    require(shape.block.volume() <= code.maxThreadsPerBlock(),
            "the block has more threads than the kernel allows");
    require(code.source().requiredBlock.value_or(shape.block) == shape.block,
            "the block is not the one that the kernel requires");

    const device::Properties& properties = code.device().properties();
    require(code.load(shape.block).resources.staticSharedBytes <= properties.sharedBytesPerBlock,
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the kernel has more shared memory than the device");
    require(shape.dynamicSharedBytes <= function.maxDynamicSharedBytes(),
            "the dynamic shared memory is more than the kernel has opted in to");

    if (shape.cooperative) {
        if (!properties.cooperativeLaunch)
            throw Unsupported("this device cannot launch cooperative kernels");
        uint64_t resident = function.residentBlocks(shape.block.volume(), shape.dynamicSharedBytes);
        require(shape.grid.volume() <= resident * properties.multiprocessors,
                CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "the device cannot hold all blocks at once");
    }
}

std::vector<std::byte> parametersOf(const Function& function, void** arguments, void** extra) {
    ParameterBuffer buffer;
    auto parameters = gather(function, arguments, extra, buffer);
    return {parameters.begin(), parameters.end()};
}

KernelLaunch launchOf(Function& function, const LaunchShape& shape, std::span<const std::byte> parameters) {
    Context& context = function.module().context();
    const KernelCode::Loaded& code = function.code().load(shape.block);
    context.services().provide(code.resources.services);
    abi::LaunchHeader header{
        .variables = function.module().variables().table(),
        .status = context.statusAddress(),
        .gridId = ++grids,
        .grid = shape.grid,
        .block = {static_cast<uint16_t>(shape.block.x), static_cast<uint16_t>(shape.block.y),
                  static_cast<uint16_t>(shape.block.z)},
        .multiprocessors = static_cast<uint16_t>(context.device().properties().multiprocessors),
        .dynamicSharedBytes = shape.dynamicSharedBytes,
        .kernelId = static_cast<uint32_t>(function.id()),
    };
    return {code.kernel.get(), {header, parameters, shape.cooperative}};
}

void launch(Stream& stream, Function& function, const LaunchShape& shape, void** arguments, void** extra,
            std::span<const CUlaunchAttribute> attributes) {
    require(&function.module().context() == &stream.context(), CUDA_ERROR_INVALID_HANDLE,
            "the function and the stream belong to different contexts");
    if (stream.capturing()) {
        captureLaunch(stream, {function, shape, arguments, extra}, attributes);
        return;
    }
    checkShape(function, shape);
    ParameterBuffer buffer;
    auto parameters = gather(function, arguments, extra, buffer);
    stream.context().services().flush();
    stream.submit(launchOf(function, shape, parameters));
}

} // namespace heddle::cuda
