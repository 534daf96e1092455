#include "targets.hpp"

#include "measure.hpp"

#include <cuberef/device.hpp>

#include <fmt/core.h>

#include <sys/resource.h>

#include <algorithm>

namespace cuberef::bench {
namespace {

namespace fs = std::filesystem;
const fs::path kernels = CUBEREF_BENCH_KERNELS;
const fs::path own_kernels = kernels.parent_path() / "targets";

double milliseconds(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// The median of each, from turns that they take one after the other.
std::vector<double> medians(unsigned rounds, const std::vector<std::function<double()>>& trials) {
    std::vector<std::vector<double>> times(trials.size());
    for (unsigned round = 0; round < rounds; ++round)
        for (std::size_t i = 0; i < trials.size(); ++i)
            times[i].push_back(trials[i]());
    std::vector<double> found;
    std::ranges::transform(times, std::back_inserter(found), median);
    return found;
}

RawBuffer repeated(const RawBuffer& pattern, std::size_t length) {
    RawBuffer whole(pattern.element(), length);
    for (std::span rest = whole.bytes(); !rest.empty();) {
        const std::size_t piece = std::min(rest.size(), pattern.bytes().size());
        std::ranges::copy(pattern.bytes().first(piece), rest.begin());
        rest = rest.subspan(piece);
    }
    return whole;
}

/// A kernel's file with its inputs.
class Job {
public:
    /// With a `length`, each buffer is repeated up to that many elements.
    explicit Job(fs::path file, std::size_t length = 0) : file_(std::move(file)), workload_(load(file_)) {
        for (std::size_t i = 0; length > 0 && i < workload_.inputs.size(); ++i)
            if (workload_.program.kernel().parameters()[i].is_buffer)
                workload_.inputs[i] = repeated(workload_.inputs[i], length);
        arguments_ = workload_.program.arguments(workload_.inputs);
    }

    double launch(const Device& device) const {
        return launch(device, workload_.program, workload_.cubes, workload_.dim);
    }
    /// From a kernel that nothing has compiled, but which is parsed already.
    double first_launch(const Device& device, std::optional<Dim3> cubes = {},
                        std::optional<Dim3> dim = {}) const {
        return launch(device, Program::load(file_), cubes.value_or(workload_.cubes),
                      dim.value_or(workload_.dim));
    }
    double compile(const Device& device) const {
        const Program program = Program::load(file_);
        return milliseconds(
            [&] { device.prepare(program.kernel(), workload_.cubes, workload_.dim, arguments_); });
    }
    Entry start_on(Contender& peer) const {
        Outputs unused;
        return peer.start(peer.sources(file_).at(0), workload_, unused);
    }

private:
    double launch(const Device& device, const Program& program, Dim3 cubes, Dim3 dim) const {
        return milliseconds(
            [&] { device.launch(program.kernel(), cubes, dim, std::span<const Argument>(arguments_)); });
    }

    fs::path file_;
    Workload workload_;
    std::vector<Argument> arguments_;
};

Device device_with(Engine engine, unsigned threads = 0) {
    return Device({.engine = engine, .threads = threads, .cache = false});
}

void latencies() {
    const Job tiny(own_kernels / "tiny.cube");
    const Device device = device_with(Engine::Auto);
    const std::unique_ptr<Contender> intel = make_peer("intel");
    const Entry entry = tiny.start_on(*intel);
    const auto first = medians(
        9, {[&] { return tiny.first_launch(device); }, [&] { return tiny.start_on(*intel).compile_time; }});
    fmt::print("first result of a small kernel: {:.3f} ms, against {:.1f} on Intel: {:.0f}x\n", first[0],
               first[1], first[1] / first[0]);

    const auto launches = [&] {
        std::vector<double> times(round_trips);
        std::ranges::generate(times, [&] { return tiny.launch(device); });
        return median(times);
    };
    const auto trip = medians(9, {launches, entry.round_trip});
    fmt::print("launch and wait, one cube: {:.2f} us, against {:.2f} on Intel: {:.1f}x\n", 1e3 * trip[0],
               1e3 * trip[1], trip[1] / trip[0]);
}

void disk_cache() {
    const Device device({.engine = Engine::Jit});
    std::vector<double> times;
    for (const fs::path& file : fs::directory_iterator(kernels)) {
        if (file.extension() != ".cube") continue;
        const Job job(file);
        job.compile(device);
        times.push_back(medians(5, {[&] { return job.compile(device); }})[0]);
    }
    fmt::print("from the disk cache, passes included: median {:.2f} ms, worst {:.2f}\n", median(times),
               std::ranges::max(times));
}

void choice_of_engine() {
    fmt::print("auto over the better engine, compile time included, from 1 to 10^8 units:\n");
    constexpr u32 most_units = 100'000'000;
    for (const fs::path& file :
         {own_kernels / "tiny.cube", kernels / "scan_cube.cube", kernels / "black_scholes.cube"}) {
        const Job job(file, most_units);
        fmt::print("  {:14}", file.stem().string());
        for (u32 units = 1; units <= most_units; units *= 10) {
            const u32 dim = std::min(units, 256U);
            const auto on = [&](Engine engine) {
                return [&, device = device_with(engine)] {
                    // Or whichever follows the JIT would pay for cold caches.
                    job.first_launch(device_with(Engine::Interp), 1, dim);
                    return job.first_launch(device, units / dim, dim);
                };
            };
            const auto times =
                medians(units < most_units ? 7 : 3, {on(Engine::Auto), on(Engine::Interp), on(Engine::Jit)});
            fmt::print(" {:.2f}", times[0] / std::min(times[1], times[2]));
        }
        fmt::print("\n");
    }
}

void throughput() {
    const Device device = device_with(Engine::Jit);
    const Job peak(own_kernels / "fma_peak.cube");
    const Job product(own_kernels / "tensor_matmul.cube");
    // Both make 2^30 fma steps.
    const auto times =
        medians(31, {[&] { return peak.launch(device); }, [&] { return product.launch(device); }});
    fmt::print("cmma product, 1024^3: {:.1f} ms, {:.0f}% of the fma peak of {:.0f} GFLOP/s\n", times[1],
               100 * times[0] / times[1], 0x1p31 / times[0] / 1e6);

    const Job job(kernels / "nbody.cube");
    const auto on = [&](unsigned threads) {
        return [&, with = device_with(Engine::Jit, threads)] { return job.launch(with); };
    };
    const auto scaling = medians(31, {on(1), on(2)});
    fmt::print("two threads against one, nbody: {:.2f}x\n", scaling[0] / scaling[1]);
}

void memory() {
    const Job tiny(own_kernels / "tiny.cube");
    const Device device = device_with(Engine::Jit);
    const auto peak_after = [&](u32 cubes) {
        tiny.first_launch(device, cubes);
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_maxrss;
    };
    peak_after(1000);
    const long few = peak_after(1000);
    fmt::print("peak memory, from 10^3 to 10^7 cubes: {} KiB more\n", peak_after(10'000'000) - few);
}

} // namespace

void report_targets() {
    // First, while the peak is its own.
    memory();
    disk_cache();
    throughput();
    choice_of_engine();
    latencies();
}

} // namespace cuberef::bench
