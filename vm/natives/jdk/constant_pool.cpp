// jdk.internal.reflect.ConstantPool, through which the JDK reads annotations. Each native takes the pool
// object, the class that it belongs to, and an index.
#include <algorithm>

#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/reflection.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

// Once the class has been redefined this is its first pool, and added constants follow it. See
// runtime/redefinition/annotation_pool.hpp.
Pool pool_of(Class& klass) {
  return klass.history != nullptr ? Pool(&klass, klass.history->first()) : &klass;
}

// The class keeps them.
const ConstantPool& constants_of(Class& klass) {
  return (klass.history != nullptr ? klass.history->first().file : klass.file)->constants;
}

int32_t get_size(JavaThread&, Unused, Class& klass) {
  const size_t added = klass.history != nullptr ? klass.history->added_constants.entries.size() : 0;
  return static_cast<int32_t>(constants_of(klass).size() + added);
}

// Of any kind if `tags` is empty.
Constant constant_at(JavaThread& thread, Class& klass, int32_t index, std::initializer_list<Tag> tags) {
  if (index <= 0 || index >= get_size(thread, {}, klass)) {
    throw_new(thread, errors::illegal_argument, "Constant pool index out of bounds");
  }
  const ConstantPool& first = constants_of(klass);
  const Constant constant = std::cmp_less(index, first.size())
                                ? first[index]
                                : klass.history->added_constants.entries[index - first.size()];
  if (tags.size() != 0 && std::find(tags.begin(), tags.end(), constant.tag) == tags.end()) {
    throw_new(thread, errors::illegal_argument, "Wrong type at constant pool index");
  }
  return constant;
}

Constant member_at(JavaThread& thread, Class& klass, int32_t index) {
  return constant_at(thread, klass, index, {Tag::field, Tag::method, Tag::interface_method});
}

int8_t get_tag(JavaThread& thread, Unused, Class& klass, int32_t index) {
  return static_cast<int8_t>(constant_at(thread, klass, index, {}).tag);
}

template <typename T, Tag tag>
T get_number(JavaThread& thread, Unused, Class& klass, int32_t index) {
  return Slot{constant_at(thread, klass, index, {tag}).bits}.as<T>();
}

Ref get_utf8(JavaThread& thread, Unused, Class& klass, int32_t index) {
  const Constant constant = constant_at(thread, klass, index, {Tag::utf8});
  return new_string(thread, std::string_view(constant.text, constant.first));
}

Ref get_string(JavaThread& thread, Unused, Class& klass, int32_t index) {
  constant_at(thread, klass, index, {Tag::string});
  return resolve_constant(thread, pool_of(klass), index);
}

template <bool loads>
Class* get_class(JavaThread& thread, Unused, Class& klass, int32_t index) {
  constant_at(thread, klass, index, {Tag::class_name});
  return loads ? resolve_class(thread, pool_of(klass), index)
               : find_loaded_class(klass.loader, constants_of(klass).text_of(index));
}

template <bool loads>
Ref get_method(JavaThread& thread, Unused, Class& klass, int32_t index) {
  const Constant constant = constant_at(thread, klass, index, {Tag::method, Tag::interface_method});
  Class* holder = get_class<loads>(thread, {}, klass, constant.first);
  if (holder == nullptr) return nullptr;
  const auto [name, descriptor] = constants_of(klass).name_and_type_of(index);
  Method* method = holder->find_method(name, descriptor);
  if (method == nullptr)
    throw_new(thread, "java/lang/RuntimeException", "Unable to look up method in target class");
  return new_reflected_method(thread, method);
}

template <bool loads>
Ref get_field(JavaThread& thread, Unused, Class& klass, int32_t index) {
  Class* holder = get_class<loads>(thread, {}, klass, constant_at(thread, klass, index, {Tag::field}).first);
  if (holder == nullptr) return nullptr;
  const auto [name, descriptor] = constants_of(klass).name_and_type_of(index);
  Field* field = lookup_field(thread, holder, name, descriptor);
  if (field == nullptr)
    throw_new(thread, "java/lang/RuntimeException", "Unable to look up field in target class");
  return new_reflected_field(thread, field);
}

int32_t get_class_index(JavaThread& thread, Unused, Class& klass, int32_t index) {
  return member_at(thread, klass, index).first;
}

int32_t get_name_and_type_index(JavaThread& thread, Unused, Class& klass, int32_t index) {
  return constant_at(thread, klass, index,
                     {Tag::field, Tag::method, Tag::interface_method, Tag::invoke_dynamic})
      .second;
}

Ref get_member_texts(JavaThread& thread, Unused, Class& klass, int32_t index) {
  const std::string_view holder = constants_of(klass).text_of(member_at(thread, klass, index).first);
  const auto [name, descriptor] = constants_of(klass).name_and_type_of(index);
  const std::string texts[] = {std::string(holder), std::string(name), std::string(descriptor)};
  return new_string_array(thread, texts);
}

Ref get_name_and_type_texts(JavaThread& thread, Unused, Class& klass, int32_t index) {
  const Constant pair = constant_at(thread, klass, index, {Tag::name_and_type});
  const std::string texts[] = {std::string(constants_of(klass).utf8(pair.first)),
                               std::string(constants_of(klass).utf8(pair.second))};
  return new_string_array(thread, texts);
}

constexpr Builtin constant_pool_methods[] = {
    builtin<get_size>("getSize0"),
    builtin<get_tag>("getTagAt0"),
    builtin<get_number<int32_t, Tag::int_value>>("getIntAt0"),
    builtin<get_number<int64_t, Tag::long_value>>("getLongAt0"),
    builtin<get_number<float, Tag::float_value>>("getFloatAt0"),
    builtin<get_number<double, Tag::double_value>>("getDoubleAt0"),
    builtin<get_utf8>("getUTF8At0"),
    builtin<get_string>("getStringAt0"),
    builtin<get_class<true>>("getClassAt0"),
    builtin<get_class<false>>("getClassAtIfLoaded0"),
    builtin<get_method<true>>("getMethodAt0"),
    builtin<get_method<false>>("getMethodAtIfLoaded0"),
    builtin<get_field<true>>("getFieldAt0"),
    builtin<get_field<false>>("getFieldAtIfLoaded0"),
    builtin<get_class_index>("getClassRefIndexAt0"),
    builtin<get_name_and_type_index>("getNameAndTypeRefIndexAt0"),
    builtin<get_member_texts>("getMemberRefInfoAt0"),
    builtin<get_name_and_type_texts>("getNameAndTypeRefInfoAt0"),
};

}  // namespace

extern const BuiltinClass constant_pool_builtins{"jdk/internal/reflect/ConstantPool", constant_pool_methods};

}  // namespace fermata::vm
