#pragma once

#include "ir/builder.hpp"

#include <cuberef/dsl/recording.hpp>

namespace cuberef::dsl {

/// The kernel that a thread is recording. While it lives, it hides the one that was being recorded before.
class Recorder {
public:
    Recorder(std::string_view name, Scalar address, Site site);
    ~Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    /// This thread's recorder, with `site` as the location of what follows.
    static Recorder& at(Site site);
    void move_to(Site site);
    [[noreturn]] void fail(std::string_view cause) const;

    ir::Builder& builder() { return builder_; }
    Scalar address() const { return kernel_.address; }

    /// What `handle` is at this point. Each of these checks that it can be used here.
    ir::Value value(const Handle& handle);
    /// The operands of one op, whose effects are added to `effects`.
    ir::Values values(Handles operands, Effects& effects);
    u32 variable(const Handle& handle) const;
    u32 array(const Handle& handle) const;
    /// `result`, which has the address type, for a user who expects a `wanted` and could write `spelling`.
    ir::Value address_as(ir::Value result, Scalar wanted, std::string_view spelling);

    Handle handle(Handle::Kind kind, Type type, u64 id) const;
    Handle handle(ir::Value value, Effects effects = {}) const;

    enum class BlockKind : u8 { Branch, Loop, Condition };

    /// An open region. If an exception passes before it is closed, its ops are dropped.
    class Block {
    public:
        /// `levels` is how much deeper than the open block it will stand.
        Block(Recorder& recorder, BlockKind kind, const ir::Types& arguments = {}, unsigned levels = 1);
        ~Block();
        Block(const Block&) = delete;
        Block& operator=(const Block&) = delete;

        const ir::Values& arguments() const { return arguments_; }
        /// Also goes back to the location at which it was opened.
        ir::Region close(ir::Values yields = {});

    private:
        Recorder* recorder_;
        ir::Location location_;
        ir::Values arguments_;
    };

    /// Refuses `Break`, `Continue` or `Return` where it has nowhere to go.
    void check_exit(ir::Opcode code) const;
    /// Marks the last op.
    Branching mark();
    /// Finds it again. With `is_last`, nothing may have been recorded after it.
    ir::Op& marked(const Branching& mark, bool is_last = true);

    ir::Kernel finish();

private:
    struct OpenBlock {
        u32 number;
        BlockKind kind;
        unsigned depth;
    };

    void check_kernel(const Handle& handle, std::string_view what) const;
    void check_visible(const Handle& handle, std::string_view what, std::string_view advice) const;

    ir::Kernel kernel_;
    ir::Builder builder_;
    u64 serial_;
    Recorder* outer_;
    /// Outermost first, so in ascending order of number.
    std::vector<OpenBlock> open_{{0, BlockKind::Branch, 0}};
    u32 block_count_ = 1;
};

} // namespace cuberef::dsl
