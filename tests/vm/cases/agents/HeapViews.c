#include <sched.h>
#include <stdatomic.h>

#include "agent.h"

enum { line_size = 80, most_lines = 64, longest_array = 64 };

static jvmtiEnv* jvmti;
static char lines[most_lines][line_size];
static size_t line_count;
static atomic_int freed_count, collections;
static atomic_long freed_sum;
static int samples_by_length[longest_array];

#define NOTE(...) snprintf(lines[line_count++], line_size, __VA_ARGS__)

static int compare_lines(const void* one, const void* other) { return strcmp(one, other); }

static void print_lines(const char* title) {
  puts(title);
  qsort(lines, line_count, line_size, compare_lines);
  for (size_t index = 0; index < line_count; ++index) printf("  %s\n", lines[index]);
  line_count = 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): JVMTI gives the types. */
static jint on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong class_tag,
                         UNUSED jlong referrer_class_tag, UNUSED jlong size, jlong* tag, jlong* referrer_tag,
                         jint length, UNUSED void* data) {
  /* Which constants have been resolved differs. */
  if (*tag == 0 || kind == JVMTI_HEAP_REFERENCE_CONSTANT_POOL) return 0;
  NOTE("%ld -> %ld kind %d index %d class %ld length %d", *referrer_tag, *tag, kind,
       info != NULL ? info->field.index : -1, class_tag, length);
  return JVMTI_VISIT_OBJECTS;
}

static jint on_object(jlong class_tag, UNUSED jlong size, jlong* tag, jint length, UNUSED void* data) {
  NOTE("%ld class %ld length %d", *tag, class_tag, length);
  return 0;
}

static jint on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, UNUSED jlong class_tag,
                     jlong* tag, jvalue value, jvmtiPrimitiveType type, UNUSED void* data) {
  const double number = type == 'D'   ? value.d
                        : type == 'J' ? (double)value.j
                        : type == 'I' ? value.i
                                      : value.b;
  if (*tag != 4) NOTE("%ld kind %d index %d %c %g", *tag, kind, info->field.index, type, number);
  return 0;
}

static jint on_array(UNUSED jlong class_tag, UNUSED jlong size, jlong* tag, jint count,
                     jvmtiPrimitiveType type, const void* elements, UNUSED void* data) {
  NOTE("%ld has %d of %c, ending in %d", *tag, count, type, ((const jshort*)elements)[count - 1]);
  return 0;
}

static jint on_string(UNUSED jlong class_tag, UNUSED jlong size, jlong* tag, const jchar* text, jint length,
                      UNUSED void* data) {
  NOTE("%ld has %d characters, the second %c", *tag, length, text[1]);
  return 0;
}

static jvmtiIterationControl count_instance(UNUSED jlong class_tag, UNUSED jlong size, UNUSED jlong* tag,
                                            void* count) {
  ++*(jint*)count;
  return JVMTI_ITERATION_CONTINUE;
}
/* NOLINTEND(readability-non-const-parameter) */

static void on_free(UNUSED jvmtiEnv* environment, jlong tag) {
  freed_sum += tag;
  ++freed_count;
}

static void on_collection(UNUSED jvmtiEnv* environment) { ++collections; }

static void on_sample(UNUSED jvmtiEnv* environment, JNIEnv* env, jthread thread, jobject object, jclass type,
                      UNUSED jlong size) {
  jmethodID method = NULL;
  jlocation location = 0;
  char* name = NULL;
  if (TRY(GetFrameLocation, thread, 0, &method, &location) != JVMTI_ERROR_NONE) return;
  CALL(GetMethodName, method, &name, NULL, NULL);
  if (strcmp(name, "allocate") == 0 && strcmp(signature_of(jvmti, type), "[I") == 0)
    ++samples_by_length[(*env)->GetArrayLength(env, object)];
}

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  jvmti = new_environment(vm);
  const jvmtiCapabilities wanted = {.can_tag_objects = 1,
                                    .can_generate_object_free_events = 1,
                                    .can_generate_garbage_collection_events = 1,
                                    .can_generate_sampled_object_alloc_events = 1};
  const jvmtiEventCallbacks callbacks = {
      .ObjectFree = on_free, .GarbageCollectionFinish = on_collection, .SampledObjectAlloc = on_sample};
  CALL(AddCapabilities, &wanted);
  CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_OBJECT_FREE, NULL);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL);
  return JNI_OK;
}

JNIEXPORT void Java_HeapViews_tag(UNUSED JNIEnv* env, UNUSED jclass klass, jobject object, jlong tag) {
  CALL(SetTag, object, tag);
}

JNIEXPORT jlong Java_HeapViews_tagOf(UNUSED JNIEnv* env, UNUSED jclass klass, jobject object) {
  jlong tag = -1;
  CALL(GetTag, object, &tag);
  return tag;
}

JNIEXPORT jobjectArray Java_HeapViews_tagged(JNIEnv* env, UNUSED jclass klass, jlong tag) {
  jint count = 0;
  jobject* objects = NULL;
  CALL(GetObjectsWithTags, 1, &tag, &count, &objects, NULL);
  return (*env)->NewObjectArray(env, count, (*env)->FindClass(env, "java/lang/Object"),
                                count != 0 ? objects[0] : NULL);
}

static const jvmtiHeapCallbacks heap_callbacks = {.heap_iteration_callback = on_object,
                                                  .heap_reference_callback = on_reference,
                                                  .primitive_field_callback = on_field,
                                                  .array_primitive_value_callback = on_array,
                                                  .string_primitive_value_callback = on_string};

JNIEXPORT void Java_HeapViews_follow(UNUSED JNIEnv* env, UNUSED jclass klass, jobject start) {
  CALL(FollowReferences, 0, NULL, start, &heap_callbacks, NULL);
  print_lines("references");
}

JNIEXPORT void Java_HeapViews_iterate(UNUSED JNIEnv* env, UNUSED jclass klass) {
  CALL(IterateThroughHeap, JVMTI_HEAP_FILTER_UNTAGGED, NULL, &heap_callbacks, NULL);
  print_lines("objects");
}

JNIEXPORT jint Java_HeapViews_countInstances(UNUSED JNIEnv* env, UNUSED jclass klass, jclass type) {
  jint count = 0;
  CALL(IterateOverInstancesOfClass, type, JVMTI_HEAP_OBJECT_EITHER, count_instance, &count);
  return count;
}

JNIEXPORT jlong Java_HeapViews_awaitFreed(UNUSED JNIEnv* env, UNUSED jclass klass, jint count) {
  const int earlier = collections;
  for (; freed_count < count; sched_yield())
    check((*jvmti)->ForceGarbageCollection(jvmti), "ForceGarbageCollection");
  return collections > earlier ? freed_sum : -1;
}

JNIEXPORT void Java_HeapViews_sample(UNUSED JNIEnv* env, UNUSED jclass klass, jint interval) {
  CALL(SetHeapSamplingInterval, interval);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

JNIEXPORT jint Java_HeapViews_samplesOfLength(UNUSED JNIEnv* env, UNUSED jclass klass, jint length) {
  CALL(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
  return samples_by_length[length];
}
