// fermata.CollectorControl, with which tests force interleavings. The JDK has no such class, so it exists
// only for a program that puts it on the boot class path.
#include "collector/generational_collector.hpp"
#include "natives/builtin.hpp"

namespace fermata::vm {
namespace {

template <CycleBreakpoint place>
void run_to(JavaThread& thread) {
  java_collector.cycle_thread().run_cycle_to(thread, place);
}

void collect_young(JavaThread& thread) {
  java_collector.collect(thread, CollectionKind::young, "Breakpoint");
}

void collect_all(JavaThread& thread) {
  java_collector.collect(thread, CollectionKind::thorough, "Breakpoint");
}

constexpr Builtin control_methods[] = {
    builtin<run_to<CycleBreakpoint::after_initial_mark>>("beginCycle"),
    builtin<run_to<CycleBreakpoint::before_marking>>("scanRoots"),
    builtin<run_to<CycleBreakpoint::before_remark>>("mark"),
    builtin<run_to<CycleBreakpoint::before_sweeping>>("remark"),
    builtin<run_to<CycleBreakpoint::before_moving>>("findReferences"),
    builtin<run_to<CycleBreakpoint::end>>("finishCycle"),
    builtin<collect_young>("collectYoung"),
    builtin<collect_all>("collectAll"),
};

}  // namespace

extern const BuiltinClass collector_control_builtins{"fermata/CollectorControl", control_methods};

}  // namespace fermata::vm
