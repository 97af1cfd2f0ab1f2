#include "tests/kernels/trial.h"

#include "tests/conformance/fixture.h"
#include "tests/kernels/inputs.h"

#include <cstdlib>
#include <iostream>

namespace heddle::model {
namespace {

constexpr size_t casesInKernel = 128;
constexpr unsigned blockSize = 128;

using InputSource = std::function<Inputs(const Case&, size_t row)>;

/// Fills what a wider register holds above each source, which the instruction must ignore.
Inputs withLitter(const Case& c, Inputs in) {
    for (size_t i = 0; i < c.sources.size(); ++i)
        if (c.sources[i].format.kind != 'p')
            in[i] |= 0xa5c3'96e1'5ab4'd287 & ~lowBits(c.sources[i].format.totalBits());
    return in;
}

class Batch {
public:
    Batch(std::span<const Case> cases, CUfunction kernel) : cases_(cases), kernel_(kernel) {}

    /// The number of rows is a multiple of the block size.
    Faults run(size_t rows, const InputSource& source) const {
        std::vector<Inputs> inputs;
        std::vector<Inputs> littered;
        for (const Case& c : cases_)
            for (size_t row = 0; row < rows; ++row)
                littered.push_back(withLitter(c, inputs.emplace_back(source(c, row))));
        std::vector<Outcome> outcomes = execute(littered, rows);

        Faults faults;
        for (size_t index = 0; index < cases_.size(); ++index) {
            const Model& model = modelOf(cases_[index]);
            for (size_t row = index * rows; row < (index + 1) * rows; ++row) {
                if (auto fault = judge(model, cases_[index], inputs[row], outcomes[row])) {
                    faults.push_back(*fault);
                    break;
                }
            }
        }
        return faults;
    }

private:
    std::vector<Outcome> execute(std::span<const Inputs> inputs, size_t rows) const {
        std::vector<Outcome> outcomes(inputs.size());
        size_t outcomeBytes = std::span(outcomes).size_bytes();
        CUdeviceptr in = get(cuMemAlloc, inputs.size_bytes() + outcomeBytes);
        CUdeviceptr out = in + inputs.size_bytes();
        must(cuMemcpyHtoD(in, inputs.data(), inputs.size_bytes()));
        std::array<void*, 2> arguments{&in, &out};
        must(cuLaunchKernel(kernel_, rows / blockSize, cases_.size(), 1, blockSize, 1, 1, 0, nullptr,
                            arguments.data(), nullptr));
        must(cuMemcpyDtoH(outcomes.data(), out, outcomeBytes));
        must(cuMemFree(in));
        return outcomes;
    }

    std::span<const Case> cases_;
    CUfunction kernel_;
};

} // namespace

Faults inBatches(std::span<const Case> cases, std::string (*write)(std::span<const Case>),
                 const std::function<Faults(std::span<const Case>, CUfunction)>& run) {
    if (cases.size() <= casesInKernel) {
        CUmodule module = nullptr;
        CUresult loaded = cuModuleLoadData(&module, newestPtx(write(cases)).c_str());
        if (loaded != CUDA_ERROR_INVALID_PTX || isHeddle()) {
            must(loaded);
            return run(cases, functionOf(module, "run"));
        }
        if (cases.size() == 1) {
            std::cout << "This GPU lacks " << cases.front().spelling << "\n";
            return {};
        }
    }
    size_t first = cases.size() > casesInKernel ? casesInKernel : cases.size() / 2;
    Faults faults = inBatches(cases.first(first), write, run);
    std::ranges::copy(inBatches(cases.subspan(first), write, run), std::back_inserter(faults));
    return faults;
}

bool isSimulated() {
    const char* device = std::getenv("HEDDLE_DEVICE");
    return device != nullptr && std::string_view(device) == "hip";
}

Faults trySamples(std::span<const Case> cases) {
    size_t rows = (isSimulated() ? 256 : 2048) * (isFullRun() ? 8 : 1);
    Random random = seeded();
    return inBatches(cases, kernelFor, [&](std::span<const Case> some, CUfunction kernel) {
        return Batch(some, kernel).run(rows, [&](const Case& c, size_t row) {
            return pickInputs(c, row, random);
        });
    });
}

Faults trySweep(std::span<const Case> cases, uint64_t stride) {
    uint64_t count = lowBits(cases.front().sources[0].format.totalBits()) / stride + 1;
    uint64_t rows = std::min<uint64_t>((count + blockSize - 1) / blockSize * blockSize, 4096);
    unsigned workers = isSimulated() ? 1 : std::thread::hardware_concurrency();
    CUcontext context = get(cuCtxGetCurrent);

    auto sweepShare = [&](const Batch& batch, unsigned worker) {
        must(cuCtxSetCurrent(context));
        Faults faults;
        for (uint64_t first = worker * rows; first < count && faults.empty(); first += workers * rows)
            faults = batch.run(rows, [&](const Case& c, size_t row) {
                return Inputs{((first + row) * stride) & lowBits(c.sources[0].format.totalBits())};
            });
        return faults;
    };
    return inBatches(cases, kernelFor, [&](std::span<const Case> some, CUfunction kernel) {
        Batch batch(some, kernel);
        std::vector<std::future<Faults>> shares;
        shares.reserve(workers);
        for (unsigned worker = 0; worker < workers; ++worker)
            shares.push_back(std::async(std::launch::async, sweepShare, std::cref(batch), worker));
        Faults faults;
        for (std::future<Faults>& share : shares)
            std::ranges::copy(share.get(), std::back_inserter(faults));
        return faults;
    });
}

std::vector<Case> withConstants(std::vector<Case> cases) {
    Random random = seeded();
    for (Case& c : cases) {
        uint64_t known = 1 + random() % lowBits(c.sources.size());
        Inputs values = pickInputs(c, random() % 256, random);
        for (size_t i = 0; i < c.sources.size(); ++i)
            if ((known >> i) & 1)
                c.sources[i].constant = values[i];
    }
    return cases;
}

} // namespace heddle::model
