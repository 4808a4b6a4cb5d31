// Objects move, so the address of the VM's record stands for a loader. Sizes are in the measure of
// -XX:MaxMetaspaceSize.
#include "service/commands/class_reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "natives/java_values.hpp"
#include "options/options.hpp"
#include "runtime/classes/loaders.hpp"
#include "support/text.hpp"

namespace fermata::vm::service {
namespace {

struct ClassTotals {
  size_t count = 0, bytes = 0;

  void operator+=(ClassTotals other) {
    count += other.count;
    bytes += other.bytes;
  }
};

struct LoaderEntry {
  Loader *loader, *parent = nullptr;  // The boot loader is the parent of all that name none.
  std::string name{}, type = "<boot class loader>";
  std::vector<const Class*> classes{};
  ClassTotals ordinary{}, hidden{};
};

class LoaderCensus {
 public:
  // Local references keep all of it loaded, so it may be read in the blocked state.
  explicit LoaderCensus(JavaThread& thread) {
    std::vector<const Class*> classes;
    std::vector<Loader*> loaders{loader_of(nullptr)};
    {
      const std::lock_guard lock(metadata_lock);
      for (const auto& group : class_groups) {
        if (group->loader != nullptr) loaders.push_back(group->loader.get());
        Object* const keeper = group->loader != nullptr ? group->loader->object
                               : group->classes.empty() ? nullptr
                                                        : group->classes.front()->mirror_object;
        thread.handles.locals.add(keep_alive(keeper));
        for (const auto& klass : group->classes) classes.push_back(klass.get());
      }
    }
    for (Loader* loader : loaders) add(loader);
    // This also comes to the parents that it adds.
    for (size_t index = 1; index < entries_.size(); ++index, thread.poll()) describe(index);
    for (const Class* klass : classes) {
      count(*klass);
      thread.poll();
    }
  }

  const std::vector<LoaderEntry>& entries() const { return entries_; }  // The boot loader's first.

  ClassTotals totals() const {
    ClassTotals all;
    for (const LoaderEntry& entry : entries_) {
      all += entry.ordinary;
      all += entry.hidden;
    }
    return all;
  }

 private:
  LoaderEntry& add(Loader* loader) {
    const auto [place, is_new] = places_.try_emplace(loader, entries_.size());
    if (is_new) entries_.push_back({loader});
    return entries_[place->second];
  }

  void describe(size_t index) {
    static constinit KnownField<Ref> parent{"java/lang/ClassLoader", "parent"},
        name{"java/lang/ClassLoader", "name"};
    LoaderEntry& entry = entries_[index];
    const Ref object = entry.loader->object;
    entry.name = text_or_empty(name.get(object));
    entry.type = object->klass()->external_name();
    entry.parent = loader_of(parent.get(object));
    add(entry.parent);
  }

  void count(const Class& klass) {
    if (klass.is_primitive()) return;
    LoaderEntry& entry = add(klass.loader);
    entry.classes.push_back(&klass);
    (klass.is_hidden ? entry.hidden : entry.ordinary) +=
        {1,
         klass.metaspace_charge.bytes() + (klass.file != nullptr ? klass.file->metaspace_charge.bytes() : 0)};
  }

  std::vector<LoaderEntry> entries_;
  std::unordered_map<const Loader*, size_t> places_;
};

std::string printable(std::string_view modified_utf8) {
  return encode_utf8(decode_modified_utf8(modified_utf8));
}

uintptr_t id_of(const Loader* loader) {
  return loader == nullptr || loader->is_boot() ? 0 : reinterpret_cast<uintptr_t>(loader);
}

std::string title_of(const LoaderEntry& entry) {
  if (entry.parent == nullptr) return "<bootstrap>";
  return entry.name.empty() ? entry.type : fmt::format("\"{}\", {}", entry.name, entry.type);
}

std::string list_classes(const LoaderEntry& entry, std::string_view indent) {
  std::string text;
  for (const Class* klass : entry.classes)
    text += fmt::format("{}{:9}{}\n", indent, text.empty() ? "Classes:" : "", klass->external_name());
  const size_t count = entry.classes.size();
  return text + fmt::format("{}{:9}({} class{})\n", indent, "", count, count == 1 ? "" : "es");
}

std::string name_with_loader(const Class& klass) {
  const uintptr_t id = id_of(klass.loader);
  return fmt::format("{}/{}", klass.external_name(), id != 0 ? fmt::format("{:#018x}", id) : "null");
}

std::string describe_in_hierarchy(const Class& klass, bool with_interfaces) {
  std::string indent;
  for (const Class* above = klass.super; above != nullptr; above = above->super) indent += "|  ";
  std::string text = fmt::format("{}{}{}\n", indent.empty() ? "" : indent.substr(3) + "|--",
                                 name_with_loader(klass), klass.is_interface() ? " (intf)" : "");
  if (!with_interfaces) return text;
  for (const Class* declared : klass.interfaces)
    text += fmt::format("{}implements {} (declared intf)\n", indent, name_with_loader(*declared));
  for (const InterfaceTable& table : klass.interface_tables) {
    if (std::ranges::count(klass.interfaces, table.interface) == 0)
      text += fmt::format("{}implements {} (inherited intf)\n", indent, name_with_loader(*table.interface));
  }
  return text;
}

// A unit of 0 is the largest that fits.
std::string scaled(size_t bytes, size_t unit) {
  if (unit == 0) unit = bytes >= gib ? gib : bytes >= mib ? mib : bytes >= kib ? kib : 1;
  if (unit == 1) return fmt::format("{} bytes", bytes);
  return fmt::format("{:.2f} {}B", static_cast<double>(bytes) / static_cast<double>(unit),
                     unit == gib   ? 'G'
                     : unit == mib ? 'M'
                                   : 'K');
}

}  // namespace

std::string print_loader_statistics(JavaThread& thread, const CommandLine&) {
  const LoaderCensus census(thread);
  const BlockedScope blocked(thread);
  const auto columns = [](ClassTotals totals) {
    return fmt::format("{0:6}  {1:8}  {1:8}", totals.count, totals.bytes);
  };
  std::string text =
      "ClassLoader         Parent              CLD*               Classes   ChunkSz   BlockSz  Type\n";
  for (const LoaderEntry& entry : census.entries()) {
    text +=
        fmt::format("{:#018x}  {:#018x}  {:#018x}  {}  {}\n", id_of(entry.loader), id_of(entry.parent),
                    reinterpret_cast<uintptr_t>(entry.loader->group), columns(entry.ordinary), entry.type);
    if (entry.hidden.count != 0)
      text += fmt::format("{:60}{}   + hidden classes\n", "", columns(entry.hidden));
  }
  return printable(text) +
         fmt::format("Total = {:<52}{}  \n", census.entries().size(), columns(census.totals())) +
         "ChunkSz: What the classes count towards -XX:MaxMetaspaceSize\nBlockSz: The same\n";
}

std::string print_loader_tree(JavaThread& thread, const CommandLine& line) {
  const bool shows_classes = line.is_on("show-classes"), is_verbose = line.is_on("verbose");
  const bool folds = (line.value("fold").empty() || line.is_on("fold")) && !shows_classes && !is_verbose;
  const LoaderCensus census(thread);
  const BlockedScope blocked(thread);
  std::unordered_map<const Loader*, std::vector<const LoaderEntry*>> children;
  for (const LoaderEntry& entry : census.entries()) children[entry.parent].push_back(&entry);
  struct Branch {
    const LoaderEntry* entry;
    std::string indent;
    size_t alike = 0;  // Siblings of the same name and class, without children, that it stands for.
    bool is_last = false;
  };
  std::string text;
  for (std::vector<Branch> pending{{&census.entries().front(), "", 0, true}}; !pending.empty();) {
    const Branch branch = std::move(pending.back());
    pending.pop_back();
    const LoaderEntry& entry = *branch.entry;
    if (entry.parent != nullptr) text += branch.indent + "|\n";
    text += fmt::format("{}+-- {}{}{}\n", branch.indent, title_of(entry),
                        is_verbose ? fmt::format(" {{{:#018x}}}", id_of(entry.loader)) : "",
                        branch.alike != 0 ? fmt::format(" (+ {} more)", branch.alike) : "");
    const std::string indent = branch.indent + (branch.is_last ? "      " : "|     ");
    if (shows_classes)
      text += list_classes(entry, indent + (children.contains(entry.loader) ? "|     " : "      "));
    if (!children.contains(entry.loader)) continue;
    std::vector<Branch> below;
    std::unordered_map<std::string, size_t> leaves;
    for (const LoaderEntry* child : children[entry.loader]) {
      const bool may_fold = folds && !children.contains(child->loader);
      const size_t place =
          may_fold ? leaves.try_emplace(title_of(*child), below.size()).first->second : below.size();
      if (place == below.size()) {
        below.push_back({child, indent});
      } else {
        ++below[place].alike;
      }
    }
    below.back().is_last = true;
    pending.insert(pending.end(), below.rbegin(), below.rend());
  }
  return printable(text);
}

std::string print_class_hierarchy(JavaThread& thread, const CommandLine& line) {
  const std::string wanted = encode_modified_utf8(decode_modified_utf8(line.value("classname")));
  const bool with_interfaces = line.is_on("-i"), with_subclasses = line.is_on("-s");
  const LoaderCensus census(thread);
  const BlockedScope blocked(thread);
  std::unordered_map<const Class*, std::vector<const Class*>> subclasses;
  std::unordered_set<const Class*> named, shown;
  for (const LoaderEntry& entry : census.entries()) {
    for (const Class* klass : entry.classes) {
      if (klass->is_array()) continue;
      subclasses[klass->super].push_back(klass);
      if (klass->external_name() != wanted) continue;
      named.insert(klass);
      for (const Class* above = klass; above != nullptr; above = above->super) shown.insert(above);
    }
  }
  std::string text;
  // With whether all that is below it is shown too.
  std::vector<std::pair<const Class*, bool>> pending{{subclasses[nullptr].front(), wanted.empty()}};
  while (!pending.empty()) {
    const auto [klass, shows_all] = pending.back();
    pending.pop_back();
    if (!shows_all && !shown.contains(klass)) continue;
    text += describe_in_hierarchy(*klass, with_interfaces);
    for (const Class* subclass : subclasses[klass])
      pending.emplace_back(subclass, shows_all || (with_subclasses && named.contains(klass)));
  }
  return printable(text);
}

std::string print_metaspace(JavaThread& thread, const CommandLine& line) {
  const size_t unit = line.value("scale") == "dynamic" ? 0 : line.unit("scale", 0);
  const bool shows_classes = line.is_on("show-classes");
  std::string text;
  if (!line.is_on("basic")) {
    const LoaderCensus census(thread);
    const BlockedScope blocked(thread);
    if (shows_classes || line.is_on("show-loaders")) {
      text += "\nUsage per loader:\n\n";
      for (size_t number = 0; const LoaderEntry& entry : census.entries()) {
        text += fmt::format("{:4}: {}, {} classes, {} used\n", ++number, title_of(entry),
                            entry.classes.size(), scaled(entry.ordinary.bytes + entry.hidden.bytes, unit));
        if (shows_classes) text += list_classes(entry, "      ");
      }
    }
    text = printable(text) + fmt::format("\nTotal Usage - {} loaders, {} classes:\n", census.entries().size(),
                                         census.totals().count);
  }
  // Statistics, with no partners.
  const size_t both = metaspace_bytes, in_class_space = std::min<size_t>(class_space_bytes, both);
  return text +
         fmt::format(
             "\nUsage:\n  Non-class: {:>12} used.\n      Class: {:>12} used.\n       Both: {:>12} used.\n\n"
             "MaxMetaspaceSize: {}\nCompressedClassSpaceSize: {}\nInitial GC threshold: {}\nCDS: off\n",
             scaled(both - in_class_space, unit), scaled(in_class_space, unit), scaled(both, unit),
             options.max_metaspace_size == SIZE_MAX ? "unlimited" : scaled(options.max_metaspace_size, unit),
             scaled(options.max_class_space_size, unit), scaled(options.metaspace_size, unit));
}

}  // namespace fermata::vm::service
