// Reads the part of PTX that NVRTC emits for our kernels. Anything else is an error.
#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "memory.hpp"

// All state spaces share one range of addresses, so cvta changes nothing.
constexpr u64 shared_base = 1 << 12, parameter_base = u64(1) << 24, stack_base = u64(1) << 25;

#define OPCODES(X) \
    X(mov) X(ld) X(st) X(cvta) X(cvt) X(setp) X(selp) X(bra) X(call) X(ret) X(exit) X(trap) \
    X(bar) X(barrier) X(shfl) X(vote) X(membar) X(fence) X(atom) X(red) X(add) X(addc) X(sub) \
    X(subc) X(mul) X(mad) X(madc) X(fma) X(div) X(rem) X(abs) X(neg) X(min) X(max) X(and) X(or) \
    X(xor) X(not) X(shl) X(shr) X(shf) X(bfi) X(bfe) X(prmt) X(clz) X(popc) X(brev) X(dp2a) \
    X(dp4a) X(sqrt) X(rsqrt) X(rcp) X(ex2) X(lg2) X(sin) X(cos) X(copysign) X(pack) X(unpack)
#define MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) \
    X(lo) X(hi) X(wide) X(cc) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(sat) X(ftz) X(v2) \
    X(v4) X(shared) X(global) X(l) X(wrap) X(up) X(down) X(bfly) X(ballot) X(any) X(all) X(warp) \
    X(add) X(min) X(max) X(and) X(or) X(exch) X(cas) X(rn) X(approx) X(full) X(param) X(local) \
    X(const) X(to) X(nc) X(uni) X(sync) X(idx) X(r) X(clamp) X(volatile) X(gl) X(cta) X(aligned)
#define AS_OPCODE(name) op_##name,
#define AS_MODIFIER(name) mod_##name,
#define AS_TEXT(name) #name,
enum Opcode : uint8_t { OPCODES(AS_OPCODE) };
enum Modifier { MODIFIERS(AS_MODIFIER) n_modifiers };
static_assert(n_modifiers <= 64);

enum Register {
    zero,
    sink,
    frame,
    tid,
    ntid = tid + 3,
    ctaid = ntid + 3,
    nctaid = ctaid + 3,
    n_fixed = nctaid + 3
};

struct Type {
    char kind = 0;  // b, u, s, f or p
    uint8_t bits = 0;
};

// Stands for a register, a constant or an address alike.
struct Value {
    int base = zero;
    u64 offset = 0;
};

struct Variable {
    Value address;
    u64 size = 0;
};

struct Function;

struct Instruction {
    Opcode opcode;
    Type type, source;
    bool guard_wants = false;
    int guard = zero;
    u64 modifiers = 0;
    std::vector<Value> operands;  // vectors flattened
    Function* callee = nullptr;

    bool has(Modifier modifier) const { return modifiers >> modifier & 1; }
};

struct Function {
    std::vector<std::pair<std::string_view, Variable>> parameters;  // the result first, if any
    bool returns = false;
    u64 frame_size = 0, parameter_size = 0, max_threads = 1024;
    int n_registers = n_fixed;
    std::string_view body;  // until it is parsed, at the first call
    std::vector<Instruction> code;
};

class Module {
public:
    static constexpr u64 dynamic_shared = 48 << 10;  // where it starts, after the static variables
    std::unordered_map<std::string_view, Function> functions;
    u64 static_shared = 0;
    int device;

    Module(const char* ptx, Memory& memory, int device)
        : device(device), text_(ptx), memory_(memory) {
        scopes_.emplace_back();
        start(text_);
        while (!token_.empty()) {
            if (accept(".entry")) parse_header(true);
            else if (accept(".func")) parse_header(false);
            else if (token_ == ".global" || token_ == ".const" || token_ == ".shared")
                declare(nullptr);
            else next();
        }
    }

    void parse_body(Function& function) {
        start(function.body);
        scopes_.resize(1);
        scopes_.emplace_back(function.parameters.begin(), function.parameters.end());
        std::unordered_map<std::string_view, u64> labels;
        std::vector<std::pair<u64, std::string_view>> branches;
        while (!token_.empty()) {
            if (accept("{")) scopes_.emplace_back();
            else if (accept("}")) scopes_.pop_back();
            else if (accept(".pragma")) skip_past(";");
            else if (accept(".reg")) declare_registers(function);
            else if (token_[0] == '.') declare(&function);
            else if (rest_[0] == ':') labels[next()] = function.code.size(), next();
            else function.code.push_back(parse_instruction(function.code.size(), branches));
        }
        for (auto [place, label] : branches)
            function.code[place].operands = {{zero, labels.at(label)}};
        function.code.push_back({op_ret});
    }

private:
    std::string text_;
    Memory& memory_;
    std::string_view token_, rest_;
    std::vector<std::unordered_map<std::string_view, Variable>> scopes_;

    static bool in_word(char c) {
        return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
    }

    void start(std::string_view text) { rest_ = text, next(); }

    std::string_view next() {
        std::string_view taken = token_;
        while (!rest_.empty() && (isspace(rest_[0]) || rest_.substr(0, 2) == "//"))
            rest_.remove_prefix(rest_[0] == '/' ? std::min(rest_.find('\n'), rest_.size()) : 1);
        size_t length = 0;
        while (length < rest_.size() && in_word(rest_[length])) ++length;
        token_ = rest_.substr(0, std::max<size_t>(length, 1));
        rest_.remove_prefix(token_.size());
        return taken;
    }

    bool accept(std::string_view wanted) { return token_ == wanted && (next(), true); }
    void skip_past(std::string_view wanted) {
        while (!token_.empty() && next() != wanted) {}
    }
    [[noreturn]] static void refuse(std::string_view what) {
        throw Fault("unknown in PTX: " + std::string(what));
    }

    u64 number() {
        bool negative = accept("-");
        std::string digits(next());
        bool is_float = digits.size() > 2 && digits[0] == '0' && strchr("fFdD", digits[1]);
        u64 value = strtoull(digits.c_str() + 2 * is_float, nullptr, is_float ? 16 : 0);
        return negative ? -value : value;
    }

    static Type type_named(std::string_view name) {
        if (name == "pred") return {'p', 1};
        if (name.size() < 2 || !strchr("busf", name[0]) || !isdigit(name[1])) return {};
        return {name[0], uint8_t(atoi(name.data() + 1))};
    }

    // Reads ".space [.align n] .type name[count]", and makes room for it at the end of `used`.
    std::pair<std::string_view, Variable> place(u64& used, Value origin) {
        u64 alignment = 1, itemsize = 1, count = 1;
        while (token_[0] == '.') {
            if (accept(".align")) alignment = number();
            else if (Type type = type_named(next().substr(1)); type.kind) itemsize = type.bits / 8;
        }
        std::string_view name = next();
        if (accept("[")) count = token_ == "]" ? 0 : number(), next();
        alignment = std::max(alignment, itemsize);
        origin.offset += used = (used + alignment - 1) / alignment * alignment;
        used += itemsize * count;
        return {name, {origin, itemsize * count}};
    }

    void declare(Function* function) {
        u64 unused = 0;
        bool is_shared = token_ == ".shared", is_global = token_ == ".global" || token_ == ".const";
        auto [name, variable] = is_shared   ? place(static_shared, {zero, shared_base})
                                : is_global ? place(unused, {})
                                            : place(function->frame_size, {frame, 0});
        if (is_shared && variable.size == 0) variable.address.offset = shared_base + dynamic_shared;
        if (is_global) {
            variable.address.offset = memory_.allocate(variable.size, device);
            char* bytes = memory_.bytes(variable.address.offset, variable.size, device);
            memset(bytes, 0, variable.size);
            if (accept("=") && accept("{")) {
                do *bytes++ = char(number());
                while (accept(","));
            }
        }
        scopes_.back()[name] = variable;
        skip_past(";");
    }

    // The variable of a numbered family, such as %r<9>, is listed under its stem.
    void declare_registers(Function& function) {
        next();
        do {
            scopes_.back()[next()] = {{function.n_registers, 0}};
            function.n_registers += accept("<") ? number() : 1;
            accept(">");
        } while (accept(","));
        next();
    }

    void parse_header(bool is_entry) {
        Function function;
        auto parse_parameters = [&] {
            while (!accept(")")) {
                function.parameters.push_back(
                    is_entry ? place(function.parameter_size, {zero, parameter_base})
                             : place(function.frame_size, {frame, 0}));
                accept(",");
            }
        };
        if ((function.returns = accept("("))) parse_parameters();
        std::string_view name = next();
        if (accept("(")) parse_parameters();
        while (token_ != "{" && token_ != ";")
            if (next() == ".maxntid") function.max_threads = number();
        if (accept(";")) return;
        size_t length = 0;
        for (int depth = 1; depth > 0; ++length)
            depth += (rest_.at(length) == '{') - (rest_[length] == '}');
        function.body = rest_.substr(0, length - 1);
        functions[name] = function;
        start(rest_.substr(length));
    }

    Value lookup(std::string_view name) {
        static const char* const special[] = {"%tid.", "%ntid.", "%ctaid.", "%nctaid."};
        std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
        for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
            if (auto found = scope->find(name); found != scope->end()) return found->second.address;
            if (auto found = scope->find(stem); found != scope->end() && name[0] == '%')
                return {found->second.address.base + atoi(name.data() + stem.size()), 0};
        }
        for (int k = 0; k < 4; ++k)
            if (name.substr(0, name.size() - 1) == special[k])
                return {tid + 3 * k + name.back() - 'x', 0};
        if (name == "_") return {sink, 0};
        refuse(name);
    }

    Value value() {
        Value found = token_ == "-" || isdigit(token_[0]) ? Value{zero, number()} : lookup(next());
        if (accept("+")) found.offset += number();
        return found;
    }

    template <size_t N>
    static int position(const char* const (&names)[N], std::string_view name) {
        size_t found = std::find(names, names + N, name) - names;
        if (found == N) refuse(name);
        return found;
    }

    Instruction parse_instruction(u64 place,
                                  std::vector<std::pair<u64, std::string_view>>& branches) {
        static const char* const opcodes[] = {OPCODES(AS_TEXT)};
        static const char* const modifiers[] = {MODIFIERS(AS_TEXT)};
        Instruction in{};
        if (accept("@")) in.guard_wants = !accept("!"), in.guard = value().base;
        std::string_view words = next();
        auto word = [&] {
            std::string_view first = words.substr(0, words.find('.'));
            words.remove_prefix(std::min(first.size() + 1, words.size()));
            return first;
        };
        in.opcode = Opcode(position(opcodes, word()));
        while (!words.empty()) {
            std::string_view name = word();
            if (Type type = type_named(name); type.kind)
                (in.type.kind ? in.source : in.type) = type;
            else in.modifiers |= u64(1) << position(modifiers, name);
        }
        if (in.opcode == op_bra) branches.emplace_back(place, next());
        if (in.opcode == op_mov && token_ == "{") in.opcode = op_unpack;
        while (!accept(";")) {
            if (strchr(",[]{}()|", token_[0])) next();
            else if (in.opcode == op_call && functions.count(token_))
                in.callee = &functions[next()];
            else in.operands.push_back(value());
        }
        if (in.opcode == op_mov && in.operands.size() > 2) in.opcode = op_pack;
        if (in.opcode == op_shfl && in.operands.size() == 5)
            in.operands.insert(in.operands.begin() + 1, {sink, 0});
        return in;
    }
};
