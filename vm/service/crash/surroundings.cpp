#include "service/crash/surroundings.hpp"

#include <link.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <span>

#include "frames/compiled_code.hpp"
#include "frames/compiler_counts.hpp"
#include "options/flags.hpp"
#include "options/options.hpp"
#include "platform/release.hpp"
#include "references/java_heap.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/clocks.hpp"
#include "support/utc_time.hpp"

// The linker's name for the header of this library.
extern "C" const ElfW(Ehdr)
    __ehdr_start;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace fermata::vm::service {
namespace {

using Segment = ElfW(Phdr);

// `bias` is what the loader has added to the file's addresses.
std::span<const uint8_t> build_id_of(uintptr_t bias, std::span<const Segment> segments) {
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const size_t alignment = std::max<size_t>(segment.p_align, 4);
    const uintptr_t start = bias + segment.p_vaddr;
    for (uintptr_t place = start; place + sizeof(ElfW(Nhdr)) <= start + segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(place);
      const uintptr_t content = align_up(place + sizeof *note + note->n_namesz, alignment);
      const std::string_view owner(reinterpret_cast<const char*>(note + 1), note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU"))
        return {reinterpret_cast<const uint8_t*>(content), note->n_descsz};
      place = align_up(content + note->n_descsz, alignment);
    }
  }
  return {};
}

void write_build_id(const CrashWriter& out, uintptr_t bias, std::span<const Segment> segments) {
  const std::span<const uint8_t> id = build_id_of(bias, segments);
  for (const uint8_t byte : id) out.print("{:02x}", byte);
  if (id.empty()) out.write("none");
}

void write_libraries(const CrashWriter& out) {
  const auto visit = [](dl_phdr_info* library, size_t, void* argument) {
    const auto& writer = *static_cast<const CrashWriter*>(argument);
    writer.print("  {:#018x} {}, build id ", library->dlpi_addr,
                 *library->dlpi_name != '\0' ? library->dlpi_name : "(the program)");
    write_build_id(writer, library->dlpi_addr, {library->dlpi_phdr, library->dlpi_phnum});
    writer.write("\n");
    return 0;
  };
  CrashWriter copy = out;
  dl_iterate_phdr(visit, &copy);
}

void write_heap(const CrashWriter& out, const HeapStatistics& heap) {
  const AddressRange addresses = java_heap->addresses();
  out.print("  at most {}K within [{}, {}), references of {} bytes{}\n", options.max_heap_size / kib,
            static_cast<void*>(addresses.start), static_cast<void*>(addresses.end()), heap_slot_size(),
            java_barrier.is_marking() ? ", being marked" : "");
  out.print("  young generation total {}K, used {}K\n", heap.eden.committed / kib, heap.eden.used / kib);
  out.print("  old generation   total {}K, used {}K\n", heap.old.committed / kib, heap.old.used / kib);
  out.print("  collections: {} young, {} concurrent, {} full\n", heap.young.count, heap.concurrent.count,
            heap.full.count);
}

// The atomics are statistics, with no partners.
void write_classes_and_code(const CrashWriter& out) {
  out.print("  Metaspace used {}K, {} classes loaded, {} unloaded\n", metaspace_bytes / kib,
            class_counts.loaded.load(), class_counts.unloaded.load());
  out.print("  CodeCache used {}K within [{}, {}), {} compilations, {} failed\n",
            compiler_counts.code_bytes / kib, static_cast<const void*>(code_space.start),
            static_cast<const void*>(code_space.start + code_space.size), compiler_counts.compiled.load(),
            compiler_counts.failed.load());
}

// It may be of any length.
void write_line(const CrashWriter& out, std::string_view text) {
  for (const std::string_view part : {std::string_view("  "), text, std::string_view("\n")}) out.write(part);
}

void write_flags(const CrashWriter& out, const std::vector<Flag>& flags) {
  for (const Flag& flag : flags) {
    if (flag.origin == FlagOrigin::by_default) continue;
    out.print("  {} = ", flag.name);
    std::visit([&](const auto& value) { out.print("{}", value); }, flag.value);
    out.write("\n");
  }
}

void write_jdk(const CrashWriter& out) {
  out.print("  {} at {}\n", jdk_release().number, options.java_home);
  char path[PATH_MAX] = {};
  fmt::format_to_n(path, sizeof path - 1, "{}/release", options.java_home);
  out.copy_lines(path, "  ", {"IMPLEMENTOR=", "JAVA_VERSION=", "JAVA_RUNTIME_VERSION="});
}

void write_machine(const CrashWriter& out) {
  utsname system{};
  uname(&system);
  out.print("  {} {} {} {}\n", system.sysname, system.release, system.version, system.machine);
  out.copy_lines("/etc/os-release", "  ", {"PRETTY_NAME="});
  out.print("  processors for the VM: {}\n", options.processor_count);
  out.copy_lines("/proc/cpuinfo", "  ", {"model name", "microcode", "flags"});
  out.copy_lines("/proc/loadavg", "  load: ");
  out.copy_lines("/proc/meminfo", "  ", {"MemTotal", "MemAvailable", "SwapTotal", "SwapFree", "Commit"});
  out.copy_lines("/sys/kernel/mm/transparent_hugepage/enabled", "  transparent huge pages: ");
}

}  // namespace

void write_identity(const CrashWriter& out) {
  out.print("# Time: {}, after {:.3f} s in process {}\n", UtcTime().text(),
            static_cast<double>(uptime_nanoseconds()) / 1e9, getpid());
  out.print("# Build: Fermata VM " FERMATA_VERSION ", {}, build id ", debug_build ? "debug" : "release");
  const auto base = reinterpret_cast<uintptr_t>(&__ehdr_start);
  write_build_id(out, base,
                 {reinterpret_cast<const Segment*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum});
  out.write("\n");
}

void write_surroundings(const CrashWriter& out, FunctionRef<HeapStatistics()> measure_heap) {
  out.section("Heap", [&] {
    if (java_heap != nullptr) write_heap(out, measure_heap());
    write_classes_and_code(out);
  });
  out.section("Command", [&] {
    if (const std::string* command = options.property("sun.java.command")) write_line(out, *command);
  });
  out.section("Options", [&] {
    for (const std::string& option : options.arguments) write_line(out, option);
  });
  // A healthy VM must not read a flag that a tool is setting.
  out.section("Flags", [&] {
    out.is_for_crash() ? write_flags(out, flags_for_crash_report()) : write_flags(out, all_flags());
  });
  out.section("JDK", [&] { write_jdk(out); });
  out.section("Process", [&] {
    out.copy_lines("/proc/self/status", "  ",
                   {"Vm", "Rss", "Threads", "FDSize", "SigIgn", "SigCgt", "Seccomp:"});
    out.copy_lines("/proc/self/limits", "  ");
  });
  out.section("Machine", [&] { write_machine(out); });
  out.section("Memory map", [&] { out.copy_lines("/proc/self/maps"); });
  // Last, because it takes a lock of the dynamic linker.
  out.section("Libraries", [&] { write_libraries(out); });
}

}  // namespace fermata::vm::service
