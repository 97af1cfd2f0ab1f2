#include "support/calls/print.h"

#include "support/calls/tag.h"
#include "support/text.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

namespace heddle::calls {
namespace {

using Kind = Type::Kind;

constexpr size_t mostElements = 8;
constexpr size_t mostCharacters = 256;

/// As many of the program's bytes as can be read.
std::string peek(uintptr_t address, size_t bytes) {
    std::string copy(bytes, '\0');
    iovec to{copy.data(), bytes};
    // The kernel need not read a part of an element, so the end of a page is the end of one.
    size_t first = std::min(bytes, 4096 - address % 4096);
    iovec from[] = {{std::bit_cast<void*>(address), first},
                    {std::bit_cast<void*>(address + first), bytes - first}};
    copy.resize(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, from, 2, 0), 0));
    return copy;
}

std::optional<uint64_t> peekNumber(uintptr_t address, size_t bytes) {
    std::string copy = peek(address, bytes);
    uint64_t number = 0;
    std::memcpy(&number, copy.data(), std::min(copy.size(), sizeof number));
    return copy.size() == bytes ? std::optional(number) : std::nullopt;
}

struct Value {
    const Type* type = nullptr;
    const char* bytes = nullptr;

    uint64_t bits() const {
        uint64_t result = 0;
        std::memcpy(&result, bytes, std::min<size_t>(type->bytes, sizeof result));
        return result;
    }

    int64_t number() const {
        unsigned spare = 64 - 8 * type->bytes;
        return static_cast<int64_t>(bits() << spare) >> spare;
    }

    const char* constant() const {
        auto found = std::ranges::find(type->constants, number(), &Constant::value);
        return found == type->constants.end() ? nullptr : found->name;
    }
};

std::string address(uint64_t bits) {
    return bits == 0 ? "NULL" : format("{:#x}", bits);
}

void append(std::string& list, std::string_view separator, std::string_view item) {
    list.append(list.empty() ? "" : separator).append(item);
}

std::string inQuotes(std::string_view characters) {
    std::string text = "\"";
    for (char character : characters) {
        if (character == '\0')
            return text + '"';
        text += character == '"' || character == '\\' ? std::string{'\\', character} : std::string{character};
    }
    return text + "\"...";
}

/// An array of characters may hold a name, or the bytes of an identifier.
std::string characters(std::string_view bytes) {
    std::string_view text = bytes.substr(0, bytes.find('\0'));
    if (bytes.size() > 64 && text.size() < bytes.size())
        return inQuotes(bytes);
    std::string digits = "0x";
    for (unsigned char byte : bytes)
        digits += format("{:02x}", byte);
    return digits;
}

std::string flags(Value value) {
    if (const char* name = value.constant())
        return name;
    std::string sum;
    uint64_t rest = value.bits();
    for (auto [name, number] : value.type->constants) {
        if (auto bits = static_cast<uint64_t>(number); bits != 0 && (rest & bits) == bits) {
            append(sum, "|", name);
            rest &= ~bits;
        }
    }
    if (rest != 0 || sum.empty())
        append(sum, "|", rest == 0 ? "0" : format("{:#x}", rest));
    return sum;
}

/// Prints the fields of one record or call, the latest enumeration among which is the tag of a union.
class Printer {
public:
    explicit Printer(bool written) : written_(written) {}

    std::string fields(std::span<const Field> fields, std::span<const Value> values) {
        std::string list;
        for (size_t at = 0; at < fields.size(); ++at) {
            const Field& field = fields[at];
            std::string text = field.length < 0 ? print(values[at]) : print(values[at], values[field.length]);
            if (*field.name != '\0')
                append(list, ", ", format("{}={}", field.name, text));
            else if (text != "{}")
                append(list, ", ", text.substr(1, text.size() - 2));
            if (field.type->kind == Kind::Enumeration)
                tag_ = values[at];
        }
        return list;
    }

    std::string print(Value value) {
        const Type& type = *value.type;
        switch (type.kind) {
        case Kind::Opaque:
            return "?";
        case Kind::Signed:
        case Kind::Character:
            return std::to_string(value.number());
        case Kind::Unsigned:
            return std::to_string(value.bits());
        case Kind::Real:
            return type.bytes == 4 ? format("{}", std::bit_cast<float>(static_cast<uint32_t>(value.bits())))
                                   : format("{}", std::bit_cast<double>(value.bits()));
        case Kind::Address:
        case Kind::AttributeValue:
            return address(value.bits());
        case Kind::Enumeration:
            return value.constant() ? value.constant() : std::to_string(value.number());
        case Kind::Flags:
            return flags(value);
        case Kind::Input:
        case Kind::Output:
            return pointer(value, 1);
        case Kind::Array:
            if (type.element->kind == Kind::Character)
                return characters({value.bytes, type.bytes});
            return elements({type.element, value.bytes}, type.bytes / std::max(type.element->bytes, 1U));
        case Kind::Structure:
        case Kind::Union:
            return record(value);
        }
        return {};
    }

private:
    /// A pointer, with the neighbour that says what it points to.
    std::string print(Value value, Value neighbour) {
        if (value.type->kind == Kind::AttributeValue) {
            bool narrow =
                std::ranges::count(value.type->constants, neighbour.number(), &Constant::value) != 0;
            std::optional<uint64_t> number =
                written_ ? peekNumber(value.bits(), narrow ? 4 : 8) : std::nullopt;
            if (!number)
                return address(value.bits());
            return format("[{}]", *number > UINT32_MAX ? address(*number) : std::to_string(*number));
        }
        if (!neighbour.type->element)
            return pointer(value, neighbour.bits());
        // The call has stored the count.
        auto count = written_ ? peekNumber(neighbour.bits(), neighbour.type->element->bytes) : std::nullopt;
        return count ? pointer(value, *count) : address(value.bits());
    }

    std::string elements(Value first, size_t count) {
        std::string list;
        for (size_t at = 0; at < std::min(count, mostElements); ++at)
            append(list, ", ", print({first.type, first.bytes + at * first.type->bytes}));
        return format("[{}{}]", list, count > mostElements ? ", ..." : "");
    }

    std::string pointer(Value value, size_t count) {
        const Type* element = value.type->element;
        if (!element || element->kind == Kind::Opaque)
            return address(value.bits());
        // Many a record that is an input is not declared constant.
        bool isRecord = element->kind == Kind::Structure || element->kind == Kind::Union;
        if (value.bits() == 0 || (value.type->kind == Kind::Output && !written_ && !isRecord))
            return address(value.bits());
        if (element->kind == Kind::Character) {
            std::string text = peek(value.bits(), mostCharacters);
            return text.empty() ? address(value.bits()) : inQuotes(text);
        }
        size_t bytes = std::min(count, mostElements) * element->bytes;
        std::string copy = peek(value.bits(), bytes);
        if (copy.size() != bytes)
            return address(value.bits());
        Value first{element, copy.data()};
        return isRecord && count == 1 ? print(first) : elements(first, count);
    }

    std::string record(Value value) {
        std::span<const Field> shown = value.type->fields;
        if (value.type->kind == Kind::Union) {
            Value tag = tag_;
            if (!shown.empty() && shown[0].type->kind == Kind::Enumeration) { // each member starts with it
                tag = {shown[0].type, value.bytes + shown[0].offset};
                shown = shown.subspan(1);
            }
            if (tag.type)
                shown = memberFor(tag.constant(), tag.type->constants, shown);
        }
        std::vector<Value> values;
        for (const Field& field : shown)
            values.push_back({field.type, value.bytes + field.offset});
        return format("{{{}}}", Printer(written_).fields(shown, values));
    }

    bool written_;
    Value tag_;
};

} // namespace

std::string print(const Type& type, const void* value) {
    return Printer(true).print({&type, static_cast<const char*>(value)});
}

std::string print(std::span<const Field> parameters, const void* const* arguments, bool written) {
    std::vector<Value> values;
    for (const Field& parameter : parameters)
        values.push_back({parameter.type, static_cast<const char*>(*arguments++)});
    return Printer(written).fields(parameters, values);
}

} // namespace heddle::calls
