// fermata-java: the JDK's own launcher library, libjli, pointed at this VM.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "platform/java_home.hpp"
#include "support/basics.hpp"
#include "support/plain_text.hpp"

namespace fermata::launcher {
namespace {

using vm::StartupError;

// lib/fermata, beside the bin that holds this program.
std::string vm_folder() {
  std::error_code error;
  const std::filesystem::path executable = std::filesystem::canonical("/proc/self/exe", error);
  if (error) throw StartupError{"Cannot read /proc/self/exe."};
  std::string folder = executable.parent_path().parent_path() / "lib/fermata";
  if (access((folder + "/libjvm.so").c_str(), R_OK) != 0) {
    throw StartupError{"The VM is missing: cannot read " + folder + "/libjvm.so."};
  }
  return folder;
}

class LauncherLibrary {
 public:
  // Global, because the VM learns from this library's place which JDK to use.
  explicit LauncherLibrary(const std::string& jdk)
      : library_(dlopen((jdk + "/lib/libjli.so").c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (library_ == nullptr) throw StartupError{std::string("Cannot load the JDK's launcher: ") + dlerror()};
  }

  // Adds JDK_JAVA_OPTIONS, and replaces each @file by its content.
  std::vector<char*> expand(int count, char** arguments) const {
    call<void>("JLI_InitArgProcessing", /* is a tool */ false, /* takes no @files */ false);
    auto* from_environment = call<List*>("JLI_List_new", size_t{1});
    call<bool>("JLI_AddArgsFromEnvVar", from_environment, "JDK_JAVA_OPTIONS");
    std::vector<char*> expanded{arguments[0]};
    const auto add = [&](const List* list) {
      expanded.insert(expanded.end(), list->elements, list->elements + list->size);
    };
    add(from_environment);
    for (int index = 1; index < count; ++index) {
      if (const List* list = call<List*>("JLI_PreprocessArg", arguments[index], /* splits --source */ true)) {
        add(list);
      } else {
        expanded.push_back(strdup(arguments[index]));
      }
    }
    return expanded;
  }

  int launch(std::vector<char*> arguments, const std::string& version) const {
    const int count = static_cast<int>(arguments.size());
    arguments.push_back(nullptr);
    return call<int>("JLI_Launch", count, arguments.data(), /* a tool's arguments */ 0, nullptr,
                     /* a tool's class path */ 0, nullptr, version.c_str(), "0.0", "java", "openjdk",
                     /* is a tool */ false, /* expands wildcards */ true, /* is javaw */ false, 0);
  }

 private:
  struct List {
    char** elements;
    size_t size;
  };

  template <typename Result, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw StartupError{std::string("The JDK's launcher lacks ") + name + "."};
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  void* library_;
};

bool takes_next_argument(std::string_view option) {
  constexpr std::string_view options[] = {"-cp",
                                          "-classpath",
                                          "--class-path",
                                          "-p",
                                          "--module-path",
                                          "--upgrade-module-path",
                                          "-m",
                                          "--module",
                                          "-d",
                                          "--describe-module",
                                          "--add-modules",
                                          "--limit-modules",
                                          "--add-exports",
                                          "--add-opens",
                                          "--add-reads",
                                          "--patch-module",
                                          "--enable-native-access",
                                          "--source"};
  return std::ranges::find(options, option) != std::end(options);
}

// libjli obeys the last option that selects a VM, and then drops them all. So `selector` goes first, and in
// the place of each such option that libjli will see.
void select_vm(std::vector<char*>& arguments, const std::string& jdk, char* selector) {
  const std::string known_vms = vm::read_small_file(jdk + "/lib/jvm.cfg").value_or("");
  const auto selects_vm = [&](std::string_view option) {
    vm::take_prefix(option, "-J");
    return option.starts_with("-XXaltjvm=") ||
           std::ranges::any_of(vm::split(known_vms, "\n"), [&](std::string_view line) {
             return line.substr(0, line.find_first_of(" \t")) == option;
           });
  };
  for (size_t index = 1; index < arguments.size() && arguments[index][0] == '-'; ++index) {
    if (takes_next_argument(arguments[index])) {
      ++index;
    } else if (selects_vm(arguments[index])) {
      arguments[index] = selector;
    }
  }
  arguments.insert(arguments.begin() + 1, selector);
}

constexpr const char* own_help = R"(Fermata adds:
    --create-java-home <folder>
                  make a folder that serves as JAVA_HOME, so that build tools and
                  the JVMs that they start run on Fermata; or refresh such a folder
                  after the JDK or Fermata has changed. It takes no other option
)";

// Where the JDK's launcher prints its help for these arguments; null if they ask for none.
FILE* help_stream(const std::vector<char*>& arguments) {
  for (size_t index = 1; index < arguments.size() && arguments[index][0] == '-'; ++index) {
    const std::string_view option = arguments[index];
    if (option == "--help") return stdout;
    if (option == "-help" || option == "-h" || option == "-?") return stderr;
    // The launcher reads no further than these.
    if (option == "-m" || option == "--module" || option.starts_with("--module=") || option == "-version" ||
        option == "--version")
      break;
    if (takes_next_argument(option)) ++index;
  }
  return arguments.size() == 1 ? stderr : nullptr;
}

// For -fullversion, which libjli answers without a VM.
std::string full_version(const std::string& jdk) {
  for (const char* key : {"JAVA_RUNTIME_VERSION", "JAVA_VERSION"}) {
    if (std::string version = vm::release_value(jdk, key); !version.empty()) return version;
  }
  return "unknown";
}

[[noreturn]] void create_java_home(const char* home, const std::string& jdk, const std::string& vm_folder) {
  const std::string program = vm_folder + "/create-java-home";
  execl(program.c_str(), program.c_str(), home, jdk.c_str(), (vm_folder + "/libjvm.so").c_str(), nullptr);
  throw StartupError{"Cannot run " + program + ": " + std::strerror(errno)};
}

int run(int count, char** arguments) {
  const std::string jdk = vm::find_java_home();
  vm::refuse_other_releases(jdk);
  const std::string folder = vm_folder();
  if (count > 1 && std::string_view(arguments[1]) == "--create-java-home") {
    if (count != 3 || *arguments[2] == '\0')
      throw StartupError{"Usage: fermata-java --create-java-home FOLDER"};
    create_java_home(arguments[2], jdk, folder);
  }
  const LauncherLibrary library(jdk);
  std::vector<char*> expanded = library.expand(count, arguments);
  FILE* const help = help_stream(expanded);
  std::string selector = "-XXaltjvm=" + folder;
  select_vm(expanded, jdk, selector.data());
  const int status = library.launch(std::move(expanded), full_version(jdk));
  if (help != nullptr) std::fputs(own_help, help);
  return status;
}

}  // namespace
}  // namespace fermata::launcher

int main(int count, char** arguments) {
  try {
    return fermata::launcher::run(count, arguments);
  } catch (const fermata::vm::StartupError& error) {
    std::fprintf(stderr, "fermata-java: %s\n", error.message.c_str());
    return 1;
  }
}
