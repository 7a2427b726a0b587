// Runs a kernel: block after block, and in a block each thread in turn until it has to wait.
#pragma once

#include <array>

#include "ptx_arithmetic.hpp"

using Dimensions = std::array<unsigned, 3>;

struct Launch {
    Module* module;
    Function* kernel;
    Dimensions grid, block;
    u64 dynamic_shared;
    std::vector<char> parameters;
};

class Machine {
public:
    explicit Machine(Memory& memory) : memory_(memory) {}

    void run(Launch& launch) {
        launch_ = &launch;
        recent_ = {};
        fenv_t host;
        feholdexcept(&host);  // a GPU's arithmetic leaves the host's flags alone
        try {
            for (unsigned z = 0; z < launch.grid[2]; ++z)
                for (unsigned y = 0; y < launch.grid[1]; ++y)
                    for (unsigned x = 0; x < launch.grid[0]; ++x) run_block({x, y, z});
        } catch (...) {
            fesetenv(&host);
            throw;
        }
        fesetenv(&host);
    }

private:
    enum State { runnable, waits_for_warp, waits_for_block, finished };

    struct Frame {
        Function* function;
        const Instruction* next;
        u64 first_register, stack_offset;
    };

    struct Thread {
        State state;
        bool carry;
        std::vector<Frame> frames;
        std::vector<u64> registers;
        std::vector<char> stack;

        u64* current() { return &registers[frames.back().first_register]; }
        const Instruction& last() { return frames.back().next[-1]; }
        u64 operand(int k) {
            return current()[last().operands[k].base] + last().operands[k].offset;
        }
    };

    // Who touched a place in shared memory since the last barrier.
    struct Use {
        u64 phase;
        const Thread* user;  // null if several have read it
        bool is_written;
    };

    Memory& memory_;
    u64 phase_ = 0;
    std::vector<Use> uses_ = std::vector<Use>(256 << 10);
    Launch* launch_;
    Allocation recent_;
    std::vector<Thread> threads_{1024};
    std::vector<char> shared_ = std::vector<char>(256 << 10);

    void enter(Thread& thread, Function& function) {
        if (function.code.empty()) launch_->module->parse_body(function);
        Frame entered{&function, function.code.data(), 0, 0};
        if (!thread.frames.empty()) {
            const Frame& caller = thread.frames.back();
            entered.first_register = caller.first_register + caller.function->n_registers;
            entered.stack_offset =
                (caller.stack_offset + caller.function->frame_size + 15) / 16 * 16;
        }
        if (u64 needed = entered.first_register + function.n_registers;
            thread.registers.size() < needed)
            thread.registers.resize(needed);
        if (u64 needed = entered.stack_offset + function.frame_size; thread.stack.size() < needed)
            thread.stack.resize(needed);
        thread.frames.push_back(entered);
        memmove(thread.current(), thread.registers.data(), n_fixed * sizeof(u64));
        thread.current()[frame] = stack_base + entered.stack_offset;
    }

    void run_block(Dimensions place) {
        const Dimensions& block = launch_->block;
        const unsigned count = block[0] * block[1] * block[2];
        for (unsigned number = 0; number < count; ++number) {
            Thread& thread = threads_[number];
            Dimensions index{number % block[0], number / block[0] % block[1],
                             number / block[0] / block[1]};
            thread.state = runnable;
            thread.frames.clear();
            enter(thread, *launch_->kernel);
            for (int axis = 0; axis < 3; ++axis) {
                thread.registers[tid + axis] = index[axis];
                thread.registers[ntid + axis] = block[axis];
                thread.registers[ctaid + axis] = place[axis];
                thread.registers[nctaid + axis] = launch_->grid[axis];
            }
        }
        memset(shared_.data(), 0xcd, launch_->module->static_shared);
        for (bool waiting = true; waiting;) {
            ++phase_;
            for (unsigned first = 0; first < count; first += 32)
                run_warp(&threads_[first], std::min(32u, count - first));
            waiting = false;
            for (unsigned number = 0; number < count; ++number)
                if (threads_[number].state == waits_for_block)
                    threads_[number].state = runnable, waiting = true;
        }
    }

    void run_warp(Thread* lanes, unsigned count) {
        while (true) {
            uint32_t waiting = 0, alive = 0;
            for (unsigned lane = 0; lane < count; ++lane) {
                if (lanes[lane].state == runnable) lanes[lane].state = resume(lanes[lane]);
                waiting |= uint32_t(lanes[lane].state == waits_for_warp) << lane;
                alive |= uint32_t(lanes[lane].state != finished) << lane;
            }
            if (waiting == 0) return;
            exchange(lanes, waiting, alive);
        }
    }

    // Completes the shuffles and votes at which the `waiting` lanes stand.
    void exchange(Thread* lanes, uint32_t waiting, uint32_t alive) {
        u64 offered[32] = {};
        uint32_t votes = 0;
        for (int lane = 0; lane < 32; ++lane) {
            if (!(waiting >> lane & 1)) continue;
            Opcode opcode = lanes[lane].last().opcode;
            if (opcode == op_shfl) offered[lane] = lanes[lane].operand(2);
            if (opcode == op_vote) votes |= uint32_t(lanes[lane].operand(1) & 1) << lane;
        }
        for (int lane = 0; lane < 32; ++lane) {
            if (!(waiting >> lane & 1)) continue;
            Thread& thread = lanes[lane];
            const Instruction& in = thread.last();
            uint32_t members = thread.operand(in.operands.size() - 1) & alive;
            if (members & ~waiting) throw Fault("a lane never reaches its warp's shuffle");
            thread.state = runnable;
            u64& result = thread.current()[in.operands[0].base];
            if (in.opcode == op_vote) {
                uint32_t cast = votes & members;
                result = in.has(mod_ballot) ? cast : in.has(mod_any) ? cast != 0 : cast == members;
            } else if (in.opcode == op_shfl) {
                int step = thread.operand(3) & 31, segment = thread.operand(4) >> 8 & 31;
                int limit = (lane & segment) | (thread.operand(4) & 31 & ~segment);
                int from = in.has(mod_up)     ? lane - step
                           : in.has(mod_down) ? lane + step
                           : in.has(mod_bfly) ? lane ^ step
                                              : (lane & segment) | (step & ~segment);
                bool is_valid = in.has(mod_up) ? from >= limit : from <= limit;
                result = offered[is_valid ? from : lane];
                thread.current()[in.operands[1].base] = is_valid;
            }
        }
    }

    char* use_shared(const Thread& thread, const Instruction& in, u64 offset, u64 size) {
        if (in.opcode != op_ld && in.opcode != op_st) return &shared_[offset];
        for (u64 element = offset; element < offset + size; element += in.type.bits / 8) {
            Use& use = uses_[element];
            if (use.phase != phase_) use = {phase_, &thread, false};
            use.is_written |= in.opcode == op_st;
            if (use.user != &thread) use.user = nullptr;
            if (use.is_written && use.user == nullptr) throw Fault("a race in shared memory");
        }
        return &shared_[offset];
    }

    char* resolve(Thread& thread, const Instruction& in, u64 address, u64 size) {
        if (in.has(mod_shared)) address = uint32_t(address);
        if (address & (size - 1)) throw Fault("an access is misaligned");
        if (!in.has(mod_global)) {
            auto within = [&](u64 base, u64 length) {
                return Allocation{base, length}.holds(address, size);
            };
            if (within(parameter_base, launch_->parameters.size()))
                return &launch_->parameters[address - parameter_base];
            if (within(stack_base, thread.stack.size())) return &thread.stack[address - stack_base];
            if (within(shared_base, launch_->module->static_shared) ||
                within(shared_base + Module::dynamic_shared, launch_->dynamic_shared))
                return use_shared(thread, in, address - shared_base, size);
        }
        if (!recent_.holds(address, size))
            recent_ = memory_.checked(address, size, launch_->module->device);
        return recent_.bytes + (address - recent_.address);
    }

    // Copies a call's arguments into the frame just entered, or its result back out.
    static void pass(Thread& thread, bool outwards) {
        const Frame &callee = thread.frames.back(), &caller = thread.frames.end()[-2];
        const Function& function = *callee.function;
        u64 begin = outwards ? 0 : function.returns;
        for (u64 k = begin; k < (outwards ? function.returns : function.parameters.size()); ++k) {
            const Variable& parameter = function.parameters[k].second;
            char* inner = &thread.stack[callee.stack_offset + parameter.address.offset];
            char* outer = &thread.stack[caller.stack_offset + caller.next[-1].operands[k].offset];
            memcpy(outwards ? outer : inner, outwards ? inner : outer, parameter.size);
        }
    }

    static u64 read(const char* bytes, int size) {
        return size == 4   ? *(const uint32_t*)bytes
               : size == 8 ? *(const u64*)bytes
               : size == 2 ? *(const uint16_t*)bytes
                           : *(const uint8_t*)bytes;
    }

    static u64 compute(const Instruction& in, u64 a, u64 b, u64 c, u64 d, bool& carry) {
        if (in.type.kind != 'f') return integer_instruction(in, a, b, c, d, carry);
        return in.type.bits == 32 ? float_instruction<float>(in, a, b, c)
                                  : float_instruction<double>(in, a, b, c);
    }

    static u64 atomic_result(const Instruction& in, u64 old, u64 a, u64 b) {
        if (in.has(mod_exch)) return a;
        if (in.has(mod_cas)) return extend(old, in.type) == extend(a, in.type) ? b : old;
        bool carry = false;
        Opcode opcode = in.has(mod_add)   ? op_add
                        : in.has(mod_min) ? op_min
                        : in.has(mod_max) ? op_max
                        : in.has(mod_and) ? op_and
                                          : op_or;
        return compute({opcode, in.type}, old, a, 0, 0, carry);
    }

    State resume(Thread& thread) {
        u64* registers = thread.current();
        const Instruction* next = thread.frames.back().next;
        while (true) {
            const Instruction& in = *next++;
            if ((registers[in.guard] & 1) != in.guard_wants) continue;
            const Value* operands = in.operands.data();
            const int count = in.operands.size(), size = in.type.bits / 8;
            auto get = [&](int k) {
                return k < count ? registers[operands[k].base] + operands[k].offset : 0;
            };
            auto set = [&](int k, u64 x) { registers[operands[k].base] = x; };
            switch (in.opcode) {
                case op_mov:
                case op_cvta: set(0, get(1)); break;
                case op_cvt: set(0, convert(in, get(1))); break;
                case op_selp: set(0, get(get(3) & 1 ? 1 : 2)); break;
                case op_bra: next = &thread.frames.back().function->code[get(0)]; break;
                case op_membar:
                case op_fence: break;
                case op_exit: return finished;
                case op_trap: throw Fault("the kernel trapped");
                case op_setp:
                    set(0, in.type.kind == 'f' ? compare(in, float_value(get(1), in.type),
                                                         float_value(get(2), in.type))
                           : in.type.kind == 's'
                               ? compare<i64>(in, extend(get(1), in.type), extend(get(2), in.type))
                               : compare(in, extend(get(1), in.type), extend(get(2), in.type)));
                    break;
                case op_pack: {
                    u64 whole = 0, width = in.type.bits / (count - 1);
                    for (int k = 1; k < count; ++k)
                        whole |= (get(k) & low_bits(width)) << width * (k - 1);
                    set(0, whole);
                    break;
                }
                case op_unpack: {
                    u64 whole = get(count - 1), width = in.type.bits / (count - 1);
                    for (int k = 0; k < count - 1; ++k) set(k, whole >> width * k);
                    break;
                }
                case op_ld: {
                    const char* bytes = resolve(thread, in, get(count - 1), size * (count - 1));
                    for (int k = 0; k < count - 1; ++k)
                        set(k, extend(read(bytes + k * size, size), in.type));
                    break;
                }
                case op_st: {
                    char* bytes = resolve(thread, in, get(0), size * (count - 1));
                    for (int k = 1; k < count; ++k) {
                        u64 x = get(k);
                        memcpy(bytes + (k - 1) * size, &x, size);
                    }
                    break;
                }
                case op_atom:
                case op_red: {
                    int k = in.opcode == op_atom;
                    char* bytes = resolve(thread, in, get(k), size);
                    u64 old = read(bytes, size),
                        updated = atomic_result(in, old, get(k + 1), get(k + 2));
                    memcpy(bytes, &updated, size);
                    if (in.opcode == op_atom) set(0, old);
                    break;
                }
                case op_call:
                case op_ret:
                    thread.frames.back().next = next;
                    if (in.opcode == op_call) enter(thread, *in.callee), pass(thread, false);
                    else if (thread.frames.size() == 1) return finished;
                    else pass(thread, true), thread.frames.pop_back();
                    registers = thread.current();
                    next = thread.frames.back().next;
                    break;
                case op_bar:
                case op_barrier:
                case op_shfl:
                case op_vote:
                    thread.frames.back().next = next;
                    return in.opcode == op_shfl || in.opcode == op_vote || in.has(mod_warp)
                               ? waits_for_warp
                               : waits_for_block;
                default: set(0, compute(in, get(1), get(2), get(3), get(4), thread.carry));
            }
        }
    }
};
