#include "runtime/message_log.hpp"

namespace cuberef::runtime {

using Layout = passes::MessageLogLayout;

MessageLog::MessageLog(const Layout& layout)
    : layout_(layout), words_(1 + std::size_t{Layout::capacity} * layout.entry_words) {}

engine::Binding MessageLog::binding() {
    return {reinterpret_cast<std::byte*>(words_.data()), words_.size() * sizeof(u64)};
}

void MessageLog::add_to(LaunchReport& report) const {
    const u64 kept = std::min<u64>(words_[0], Layout::capacity);
    for (u64 i = 0; i < kept; ++i) {
        const auto entry = std::span(words_).subspan(1 + i * layout_.entry_words, layout_.entry_words);
        report.messages.push_back(layout_.sites.at(entry[0])(entry.subspan(1)));
    }
    report.omitted_messages = words_[0] - kept;
}

} // namespace cuberef::runtime
