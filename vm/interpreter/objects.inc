// Part of the dispatch loop: arrays, fields, allocation, type tests and monitors.
// clang-format off

#define READ_OPERATIONS(name, T) \
  do_element_##name: { \
    auto* array = top[-2].as<Object*>(); \
    if (UNLIKELY(!is_in_bounds(array, top[-1]))) RAISE(new_bad_access(thread, array, top[-1].as<int32_t>())); \
    top -= 2; \
    push(top, element_of<T>(array, top[1])); \
    NEXT(1); \
  } \
  do_load_element_##name: { \
    auto* array = top[-1].as<Object*>(); \
    const Slot index = locals[pc->operand]; \
    if (UNLIKELY(!is_in_bounds(array, index))) goto do_load; \
    top -= 1; \
    push(top, element_of<T>(array, index)); \
    NEXT(2); \
  } \
  do_load_load_element_##name: { \
    auto* array = locals[pc[0].operand].as<Object*>(); \
    const Slot index = locals[pc[1].operand]; \
    if (UNLIKELY(!is_in_bounds(array, index))) goto do_load; \
    push(top, element_of<T>(array, index)); \
    NEXT(3); \
  } \
  do_field_##name: { \
    auto* object = top[-1].as<Object*>(); \
    if (UNLIKELY(object == nullptr)) goto null_pointer; \
    top -= 1; \
    push(top, load_from<T>(object, pc->operand)); \
    NEXT(1); \
  }
READ_OPERATIONS(int, int32_t)
READ_OPERATIONS(wide, int64_t)
READ_OPERATIONS(reference, Object*)
READ_OPERATIONS(byte, int8_t)
READ_OPERATIONS(char, uint16_t)
READ_OPERATIONS(short, int16_t)

#define LOAD_FIELD(name, T) \
  do_load_field_##name: { \
    auto* object = locals[pc->operand].as<Object*>(); \
    if (UNLIKELY(object == nullptr)) goto do_load; \
    push(top, load_from<T>(object, pc[1].operand)); \
    NEXT(2); \
  }
LOAD_FIELD(int, int32_t)
LOAD_FIELD(reference, Object*)

// Each statement stores `value` at `place`, which is in `object`.
#define SET_ELEMENT(name, T, statement) \
  do_set_element_##name: { \
    Slot* const first = top - 2 - slots_of<T>; \
    auto* object = first[0].as<Object*>(); \
    if (UNLIKELY(!is_in_bounds(object, first[1]))) RAISE(new_bad_access(thread, object, first[1].as<int32_t>())); \
    auto* place = element_place<T>(object, first[1]); \
    const auto value = first[2].as<T>(); \
    statement; \
    top = first; \
    NEXT(1); \
  }
#define SET_FIELD(name, T, statement) \
  do_set_field_##name: { \
    auto* object = top[-1 - slots_of<T>].as<Object*>(); \
    if (UNLIKELY(object == nullptr)) goto null_pointer; \
    auto* place = field_place<T>(object, pc->operand); \
    const auto value = pop<T>(top); \
    statement; \
    top -= 1; \
    NEXT(1); \
  }
#define WRITE_OPERATIONS(name, T) SET_ELEMENT(name, T, *place = value) SET_FIELD(name, T, *place = value)
WRITE_OPERATIONS(int, int32_t)
WRITE_OPERATIONS(wide, int64_t)
WRITE_OPERATIONS(char, uint16_t)
WRITE_OPERATIONS(short, int16_t)
SET_FIELD(byte, int8_t, *place = value)
SET_FIELD(boolean, int8_t, *place = value & 1)
SET_FIELD(reference, Object*, store_reference(place, value))
SET_ELEMENT(byte, int8_t, *place = object->klass()->component->type == Type::boolean ? value & 1 : value)
SET_ELEMENT(reference, Object*,
  if (UNLIKELY(value != nullptr && !value->klass()->is_subtype_of(object->klass()->component))) goto bad_element;
  store_reference(place, value))

bad_element:
  RAISE(new_bad_store(thread, top[-1].as<Object*>()->klass()));

do_array_length:
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  top[-1] = Slot::of(top[-1].as<Object*>()->length);
  NEXT(1);

do_load_array_length:
  if (UNLIKELY(locals[pc->operand].bits == 0)) goto do_load;
  push(top, locals[pc->operand].as<Object*>()->length);
  NEXT(2);

do_volatile_field: {
  const auto type = static_cast<Type>(pc->small);
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  top[-1] = load_value(type, top[-1].as<Object*>()->address<char>(pc->operand));
  top += slot_count(type) - 1;
  NEXT(1);
}

do_referent:
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  top[-1] = Slot::of(load_referent(top[-1].as<Object*>()));
  NEXT(1);

do_set_volatile_field: {
  const auto type = static_cast<Type>(pc->small);
  Slot* const first = top - 1 - slot_count(type);
  if (UNLIKELY(first->bits == 0)) goto null_pointer;
  store_value(type, first->as<Object*>()->address<char>(pc->operand), first[1], true);
  top = first;
  NEXT(1);
}

do_static_int:
  push(top, *data_cell<int32_t*>(pc));
  NEXT(2);

do_static_wide:
  push(top, *data_cell<int64_t*>(pc));
  NEXT(2);

do_static_reference:
  push(top, load_reference(data_cell<HeapSlot*>(pc)));
  NEXT(2);

do_any_static:
  *top = load_value(static_cast<Type>(pc->small), data_cell<void*>(pc));
  top += slot_count(static_cast<Type>(pc->small));
  NEXT(2);

do_set_any_static:
  top -= slot_count(static_cast<Type>(pc->small));
  store_value(static_cast<Type>(pc->small), data_cell<void*>(pc), *top, pc->operand != 0);
  NEXT(2);

do_new_object: {
  Class* klass = class_operand(pc);
  Object* object = try_allocate(thread, klass, klass->instance_size);
  if (UNLIKELY(object == nullptr)) {
    SAVE_PC();
    object = offer_as_sample(thread, new_instance(thread, klass));
  }
  push(top, object);
  NEXT(1);
}

do_make_finalizable:
  SAVE_PC();
  register_finalizer(thread, Handle(locals->reference()));
  NEXT(1);

do_new_array:
  SAVE_PC();
  top[-1] = Slot::of(offer_as_sample(thread, new_array(thread, class_operand(pc), top[-1].as<int32_t>())));
  NEXT(1);

do_new_multi_array: {
  SAVE_PC();
  Object* array = new_multi_array_from(thread, class_operand(pc), top, pc->small);
  top -= pc->small;
  push(top, array);
  NEXT(1);
}

do_check_cast: {
  const auto* object = top[-1].as<Object*>();
  if (UNLIKELY(object != nullptr && !object->klass()->is_subtype_of(class_operand(pc))))
    RAISE(new_bad_cast(thread, object->klass(), class_operand(pc)));
  NEXT(1);
}

do_instance_of: {
  const auto* object = top[-1].as<Object*>();
  top[-1] = Slot::of(object != nullptr && object->klass()->is_subtype_of(class_operand(pc)));
  NEXT(1);
}

do_monitor_enter:
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  SAVE_PC();
  enter_monitor(thread, top[-1].as<Ref>(), frame);
  frame->flags |= Frame::holds_monitors;
  top -= 1;
  NEXT(1);

do_monitor_exit:
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  SAVE_PC();
  if (!exit_monitor(thread, top[-1].as<Ref>(), frame)) {
    throw_new(thread, errors::illegal_monitor_state, "current thread is not owner");
  }
  top -= 1;
  NEXT(1);

do_enter_synchronized:
  SAVE_PC();
  enter_monitor(thread, frame->method->is_static() ? frame->method->holder->mirror() : locals->as<Ref>(),
                frame);
  frame->flags |= Frame::holds_monitors;
  NEXT(1);
// clang-format on
