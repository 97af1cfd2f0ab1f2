// usage: plugin_host reload|leave_running PLUGIN
//
// A program that has CUDA only through the library that it opens.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void require(bool holds, const char* what) {
    if (holds)
        return;
    std::fprintf(stderr, "this is false: %s\n", what);
    std::_Exit(EXIT_FAILURE);
}

void* open(const char* path) {
    void* plugin = dlopen(path, RTLD_NOW);
    require(plugin != nullptr, "the plugin loads");
    return plugin;
}

int call(void* plugin, const char* name) {
    return reinterpret_cast<int (*)()>(dlsym(plugin, name))();
}

void reload(const char* path) {
    for (int round = 0; round < 3; ++round) {
        void* plugin = open(path);
        require(call(plugin, "countOnceMore") == 2, "the plugin starts afresh");
        require(dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD), "the plugin goes");
    }
}

void leaveRunning(const char* path) {
    require(call(open(path), "startEndlessKernel") == 0, "the kernel starts");
    if (fork() == 0)
        std::exit(EXIT_SUCCESS);
    int status = -1;
    require(wait(&status) > 0 && status == 0, "a child gets through the plugin's destructors");
}

} // namespace

int main(int count, char** words) {
    require(count == 3, "there are two arguments");
    alarm(120);
    (std::string_view(words[1]) == "reload" ? reload : leaveRunning)(words[2]);
}
