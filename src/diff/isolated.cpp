#include "diff/channel.hpp"
#include "diff/job.hpp"
#include "diff/nursery.hpp"
#include "text/text.hpp"

namespace cuberef {
namespace {

using namespace differ;
using Factory = std::function<std::unique_ptr<Backend>()>;

enum class Request : u8 { Lacks, Launch };
/// What an answer starts with. All but the first are exceptions, and their message follows.
enum class Answer : u8 { Done, Unsupported, Input, Launch, Backend };

/// Runs `action`, and begins the answer. Gives whether it succeeded.
bool answer(Channel& channel, const std::function<void()>& action) {
    const auto fail = [&](Answer kind, const std::string& message) {
        channel.put(kind);
        channel.put(message);
    };
    try {
        action();
        channel.put(Answer::Done);
        return true;
    } catch (const Unsupported& error) {
        fail(Answer::Unsupported, error.what());
    } catch (const BackendError& error) {
        fail(Answer::Backend, error.what());
        channel.put(error.failure());
    } catch (const InputError& error) {
        fail(Answer::Input, error.what());
    } catch (const std::exception& error) {
        fail(Answer::Launch, error.what());
    }
    return false;
}

/// Throws what `answer` caught.
void expect_done(Channel& channel) {
    const auto kind = channel.take<Answer>();
    if (kind == Answer::Done) return;
    const auto message = channel.take<std::string>();
    if (kind == Answer::Unsupported) throw Unsupported(message);
    if (kind == Answer::Input) throw InputError(message);
    if (kind == Answer::Backend) throw BackendError(channel.take<Failure>(), message);
    throw LaunchError(message);
}

void put_inputs(Channel& channel, const Job& job) {
    channel.put(job.inputs.size());
    for (std::size_t i = 0; i < job.inputs.size(); ++i) {
        const RawBuffer& input = job.inputs[i];
        channel.put(first_alias(job, i));
        channel.put(input.metadata());
        if (first_alias(job, i) != i) continue;
        channel.put(input.element());
        channel.put(input.size());
        channel.put_bytes(contents_of(input));
    }
}

std::vector<RawBuffer> take_inputs(Channel& channel) {
    std::vector<RawBuffer> inputs(channel.take<std::size_t>());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const auto first = channel.take<std::size_t>();
        const auto metadata = channel.take<std::vector<u64>>();
        if (first == i) {
            const auto element = channel.take<Scalar>();
            inputs[i] = RawBuffer(element, channel.take<std::size_t>());
            channel.take_bytes(inputs[i].bytes());
        }
        inputs[i] = inputs[first].with_metadata(metadata);
    }
    return inputs;
}

void serve_requests(Channel& channel, Backend& backend) {
    // A job usually comes twice, and its kernel keeps the code that was compiled the first time.
    std::string source;
    // The one before it keeps the engine's own state alive meanwhile, such as the JIT's session.
    std::optional<Kernel> kernel, previous;
    while (true) {
        channel.flush();
        const auto request = channel.take<Request>();
        if (auto sent = channel.take<std::string>(); !sent.empty()) {
            source = std::move(sent);
            previous = std::exchange(kernel, std::nullopt);
        }
        const auto cubes = channel.take<Dim3>();
        const auto dim = channel.take<Dim3>();
        const std::vector<RawBuffer> inputs = take_inputs(channel);
        std::string lack;
        const bool done = answer(channel, [&] {
            try {
                if (!kernel) kernel.emplace(text::parse_kernel(source, "<printed kernel>"));
            } catch (const InputError& error) {
                throw Unsupported(std::string("the kernel cannot be sent as text: ") + error.what());
            }
            const Job job{*kernel, cubes, dim, inputs};
            if (request == Request::Lacks)
                lack = backend.lacks(job);
            else
                backend.launch(job);
        });
        if (!done) continue;
        channel.put(lack);
        if (request == Request::Launch)
            for (const RawBuffer& input : inputs)
                channel.put_bytes(contents_of(input));
    }
}

void serve(Descriptor socket, const Factory& make) {
    Channel channel(std::move(socket));
    try {
        std::unique_ptr<Backend> backend;
        if (!answer(channel, [&] { backend = make(); })) return channel.flush();
        const BackendTraits traits = backend->traits();
        channel.put(backend->name());
        channel.put(traits.profile);
        channel.put(traits.plane);
        channel.put(traits.bounds);
        channel.put(traits.freedoms);
        serve_requests(channel, *backend);
    } catch (const Channel::Closed&) {
        return;
    }
}

class IsolatedBackend final : public Backend {
public:
    IsolatedBackend(const Factory& make, Seconds timeout)
        : nursery_([&](Descriptor socket) { serve(std::move(socket), make); }), timeout_(timeout) {
        supervised([] {});
    }

    std::string name() const override { return name_; }
    BackendTraits traits() const override { return traits_; }
    std::string lacks(const Job& job) override { return ask(Request::Lacks, job); }
    void launch(const Job& job) override { ask(Request::Launch, job); }

private:
    void start_worker() {
        Channel& channel = channel_.emplace(nursery_.start());
        // A driver may need longer to start than a short timeout gives a kernel.
        channel.set_deadline(Deadline(std::max(timeout_, default_backend_timeout)));
        expect_done(channel);
        name_ = channel.take<std::string>();
        traits_ = {channel.take<std::string>(), channel.take<unsigned>(), channel.take<Bounds>(),
                   channel.take<std::vector<Freedom>>()};
    }

    int stop_worker() {
        const int status = nursery_.stop();
        channel_.reset();
        sent_.reset();
        return status;
    }

    /// A worker that has failed is not used again: a GPU's context can stay broken after an error.
    void supervised(const std::function<void()>& exchange) {
        bool started = false;
        try {
            if (!channel_) start_worker();
            started = true;
            exchange();
        } catch (const Channel::Closed&) {
            throw BackendError(Failure::Crash, "its process " + describe_end(stop_worker()));
        } catch (const Unsupported&) {
            if (!started) stop_worker();
            throw;
        } catch (...) {
            if (channel_) stop_worker();
            throw;
        }
    }

    std::string ask(Request request, const Job& job) {
        std::string lack;
        supervised([&] {
            Channel& channel = channel_.value();
            channel.set_deadline(Deadline(std::min(timeout_, job.patience)));
            channel.put(request);
            channel.put(sent_ && &sent_->ir() == &job.kernel.ir() ? "" : text::print(job.kernel.ir()));
            sent_ = job.kernel;
            channel.put(job.cubes);
            channel.put(job.dim);
            put_inputs(channel, job);
            channel.flush();
            expect_done(channel);
            lack = channel.take<std::string>();
            if (request == Request::Launch)
                for (const RawBuffer& input : job.inputs)
                    channel.take_bytes(input.bytes());
        });
        return lack;
    }

    Nursery nursery_;
    Seconds timeout_;
    std::optional<Channel> channel_;
    /// The kernel that the worker has.
    std::optional<Kernel> sent_;
    std::string name_;
    BackendTraits traits_;
};

} // namespace

std::unique_ptr<Backend> isolated(const Factory& make, Seconds timeout) {
    return std::make_unique<IsolatedBackend>(make, timeout);
}

} // namespace cuberef
