// Between a program's host code and the simulator's Python, which share one process.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 61, SIGNAL_STACK_BYTES = 4 << 20, HEAP_TEST_S = 2 };

// Where the program stands: its frames, innermost first, as offsets in its library.
struct Backtrace {
  uint64_t signal, address, count, offsets[MOST_FRAMES];
};

// host.py has the same struct.
struct Hooks {
  void (*call)(int function, void** arguments, void* result);
  void (*absent)(const char* function);
  int (*is_guard)(void* address, int is_atomic);  // if so, the access can be tried again
  void (*end)(int status, const struct Backtrace* crash);  // does not return
  int (*interrupt)(int signal);                            // Python's PyErr_SetInterruptEx
  int crash_file;  // where the parent reads of a crash, in case Python does not survive it
};

static struct Hooks hooks;
static const char* program;
static uintptr_t program_start, program_end;
static pid_t own_process;
static volatile sig_atomic_t stop_signal, is_ending;
static _Thread_local volatile sig_atomic_t in_python __attribute__((tls_model("initial-exec")));

static int find_program(struct dl_phdr_info* library, size_t size, void* unused) {
  if (strcmp(library->dlpi_name, program)) return 0;
  program_start = library->dlpi_addr;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    uintptr_t end = program_start + library->dlpi_phdr[i].p_vaddr + library->dlpi_phdr[i].p_memsz;
    if (end > program_end) program_end = end;
  }
  return 1;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context* frame, void* into) {
  struct Backtrace* trace = into;
  int is_exact;  // as for the instruction that faulted. A return address lies after its call.
  uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
  if (program_start < address && address < program_end)
    trace->offsets[trace->count++] = address - !is_exact - program_start;
  return trace->count == MOST_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void bridge_backtrace(struct Backtrace* trace) {
  if (!program_end) dl_iterate_phdr(find_program, NULL);
  trace->count = 0;
  _Unwind_Backtrace(add_frame, trace);
}

static void die_of(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void crash(int number, void* address) {
  static struct Backtrace trace;
  if (is_ending++ || getpid() != own_process) die_of(number);
  trace.signal = number, trace.address = (uintptr_t)address;
  pwrite(hooks.crash_file, &trace, sizeof trace, 0);
  bridge_backtrace(&trace);
  pwrite(hooks.crash_file, &trace, sizeof trace, 0);
  // A crash inside malloc or free leaves the heap locked, and Python would wait for ever.
  signal(SIGALRM, SIG_DFL);
  alarm(HEAP_TEST_S);
  free(malloc(1 << 16));
  alarm(0);
  in_python = 1;
  hooks.end(-number, &trace);
}

// Whether the instruction that faulted has the `lock` prefix.
static int is_atomic(const ucontext_t* state, const void* address) {
#ifdef __x86_64__
  const unsigned char* code = (const unsigned char*)state->uc_mcontext.gregs[REG_RIP];
  return code == address ? 0 : code[code[0] == 0x66] == 0xF0;  // not after a wild jump
#else
  return 0;
#endif
}

static void on_fault(int number, siginfo_t* info, void* state) {
  if (number == SIGSEGV && info->si_code == SEGV_ACCERR && getpid() == own_process) {
    int saved = errno, was_in_python = in_python;
    in_python = 1;
    int is_guard = hooks.is_guard(info->si_addr, is_atomic(state, info->si_addr));
    in_python = was_in_python, errno = saved;
    if (is_guard) return;
  }
  crash(number, info->si_addr);
}

static void on_stop(int number, siginfo_t* info, void* unused) {
  if (stop_signal) return;  // a terminal's Ctrl-C comes twice: also by way of the parent
  stop_signal = number;
  if (in_python)
    hooks.interrupt(number);
  else
    crash(number, NULL);
}

static void on_exit_call(int status, void* unused) {
  if (getpid() != own_process) return;
  in_python = is_ending = 1;
  hooks.end(status & 255, NULL);
}

void bridge_call(int function, void** arguments, void* result) {
  int saved = errno, was_in_python = in_python;
  in_python = 1;
  hooks.call(function, arguments, result);
  in_python = was_in_python, errno = saved;
  if (stop_signal && !is_ending) crash(stop_signal, NULL);  // Python has not seen it
}

void bridge_absent(const char* function) {
  in_python = 1;
  hooks.absent(function);
}

// Call a host function or a stream's callback. One that has fewer parameters ignores the rest.
void bridge_call_back(void (*function)(void*, void*, void*), void* a, void* b, void* c) {
  in_python = 0;
  function(a, b, c);
  in_python = 1;
}

static void handle(int number, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
  sigaction(number, &action, NULL);
}

// Load the program and run it. It returns only if that fails, with the reason.
const char* bridge_run(const struct Hooks* given, const char* library, int argc, char** argv) {
  hooks = *given, program = library, own_process = getpid();
  program_invocation_short_name = basename(program_invocation_name = argv[0]);  // for assert
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setvbuf(stdout, NULL, _IOLBF, 0);  // so that a crash loses no line
  stack_t stack = {.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
  sigaltstack(&stack, NULL);  // the program's own may be what has overflowed
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) handle(faults[i], on_fault);
  handle(SIGINT, on_stop), handle(SIGTERM, on_stop);
  signal(SIGPIPE, SIG_DFL);  // which Python ignores
  on_exit(on_exit_call, NULL);  // first, so that it runs after the program's own destructors
  void* loaded = dlopen(library, RTLD_NOW);
  if (!loaded) return dlerror();
  int (*main)(int, char**, char**) = dlsym(loaded, "main");
  exit(main(argc, argv, environ));
}
