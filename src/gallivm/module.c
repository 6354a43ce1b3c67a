/* The module's entry point: builds the function, tidies it, and has LLVM emit it.
 *
 * The driver's own passes have done the optimizing, so LLVM only removes the forms that nothing uses.
 * Each compile has its own context and target machine.
 *
 * LLVM and the C++ library are this module's own: linked in, or else shared in a namespace apart from the host's. So
 * their destructors can be dropped, and their handlers for fatal errors set, without the host noticing. */
#include "gallivm/emit.h"
#include "gallivm/link.h"
#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PASSES "function(mem2reg,instsimplify,adce,simplifycfg<no-speculate-blocks>)"

/* LLVM's requests for destructors come here, by the linker's doing or as the first definition in the namespace. They
 * would only free memory, perhaps under a running compile. */
#if GALLIVM_STATIC_LLVM
#define IN_PLACE_OF_ATEXIT __asm__("__wrap___cxa_atexit")
#else
#define IN_PLACE_OF_ATEXIT __asm__("__cxa_atexit") __attribute__((visibility("default")))
#endif
int gallivm_drop_destructor(void (*destructor)(void *), void *object, void *library) IN_PLACE_OF_ATEXIT;
int gallivm_drop_destructor(void (*destructor)(void *), void *object, void *library)
{
    return 0;
}

/* std::set_new_handler() and llvm::install_bad_alloc_error_handler(), which the C interface lacks. */
void gallivm_set_new_handler(void (*handler)(void)) __asm__("_ZSt15set_new_handlerPFvvE");
void gallivm_set_bad_alloc_handler(void (*handler)(void *, const char *, bool),
                                   void *context) __asm__("_ZN4llvm31install_bad_alloc_error_handlerEPFvPvPKcbES0_");

struct compile {
    const struct ir_flat *flat;
    struct gallivm_target target;
    enum gallivm_form form;
    struct gallivm_output *output;
    bool is_done;
    jmp_buf way_out;
};

static _Thread_local struct compile *current;
static atomic_bool is_broken;

/* LLVM cannot unwind, so what the compile holds is lost, and its globals may be half made. */
static void give_up(const char *reason)
{
    is_broken = true;
    gallivm_fail(current->output, "LLVM: %s", reason);
    longjmp(current->way_out, 1);
}

static void give_up_for_new(void)
{
    give_up("out of memory");
}

static void give_up_for_malloc(void *context, const char *reason, bool wants_diagnosis)
{
    give_up_for_new();
}

static void start_llvm(void)
{
    gallivm_set_new_handler(give_up_for_new);
    gallivm_set_bad_alloc_handler(give_up_for_malloc, NULL);
    LLVMInstallFatalErrorHandler(give_up);
#ifdef __x86_64__
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
#else
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
#endif
}

/* Without a handler, an error in the code generator ends the process. */
static void note_diagnostic(LLVMDiagnosticInfoRef info, void *context)
{
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(info);
    gallivm_fail(context, "LLVM: %s", text);
    LLVMDisposeMessage(text);
}

static LLVMTargetMachineRef create_machine(struct gallivm_target target, LLVMCodeGenOptLevel level)
{
#ifdef __x86_64__
    const char *triple = "x86_64-unknown-linux-gnu", *features = "+fast-gather,-prefer-256-bit";
    const char *cpu = target.isa == UTIL_ISA_AVX512 ? "x86-64-v4" : "x86-64-v3";
#else
    const char *triple = "aarch64-unknown-linux-gnu", *features = "+neon,-outline-atomics", *cpu = "generic";
#endif
    LLVMTargetRef llvm_target;
    if (LLVMGetTargetFromTriple(triple, &llvm_target, NULL))
        return NULL;
    return LLVMCreateTargetMachine(llvm_target, triple, cpu, features, level, LLVMRelocPIC, LLVMCodeModelSmall);
}

static LLVMModuleRef create_module(LLVMContextRef context, LLVMTargetMachineRef machine)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("scoria", context);
    char *triple = LLVMGetTargetMachineTriple(machine);
    LLVMSetTarget(module, triple);
    LLVMDisposeMessage(triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    return module;
}

static void add_attributes(LLVMModuleRef module)
{
    LLVMValueRef function = LLVMGetFirstFunction(module);
    static const char no_unwind[] = "nounwind";
    unsigned kind = LLVMGetEnumAttributeKindForName(no_unwind, sizeof(no_unwind) - 1);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetModuleContext(module), kind, 0));
    LLVMAddTargetDependentFunctionAttr(function, "no-builtins", "");
    LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
}

static bool verify(LLVMModuleRef module, struct gallivm_output *output)
{
#ifdef NDEBUG
    return true;
#else
    char *text = NULL;
    bool valid = !LLVMVerifyModule(module, LLVMReturnStatusAction, &text);
    if (!valid)
        gallivm_fail(output, "invalid LLVM IR: %s", text);
    LLVMDisposeMessage(text);
    return valid;
#endif
}

static bool run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, struct gallivm_output *output)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, PASSES, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return true;
    char *text = LLVMGetErrorMessage(error);
    gallivm_fail(output, "LLVM: %s", text);
    LLVMDisposeErrorMessage(text);
    return false;
}

static bool output_text(const char *text, size_t size_bytes, struct gallivm_output *output)
{
    output->bytes = (uint8_t *)strndup(text, size_bytes);
    output->size_bytes = size_bytes;
    return output->bytes || gallivm_fail(output, "no memory for the text");
}

static bool emit(LLVMModuleRef module, LLVMTargetMachineRef machine, enum gallivm_form form,
                 struct gallivm_output *output)
{
    if (form == GALLIVM_LLVM_IR) {
        char *text = LLVMPrintModuleToString(module);
        bool done = output_text(text, strlen(text), output);
        LLVMDisposeMessage(text);
        return done;
    }
    char *error = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    LLVMCodeGenFileType type = form == GALLIVM_CODE ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &error, &buffer)) {
        gallivm_fail(output, "LLVM: %s", error);
        LLVMDisposeMessage(error);
        return false;
    }
    const char *bytes = LLVMGetBufferStart(buffer);
    bool done = !output->message[0] && (form == GALLIVM_CODE ? gallivm_link((const uint8_t *)bytes, output)
                                                             : output_text(bytes, LLVMGetBufferSize(buffer), output));
    LLVMDisposeMemoryBuffer(buffer);
    return done;
}

static bool generate(const struct ir_flat *flat, struct gallivm_target target, enum gallivm_form form,
                     struct gallivm_output *output)
{
    LLVMTargetMachineRef machine =
        create_machine(target, gallivm_optimizes(flat) ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone);
    if (!machine)
        return gallivm_fail(output, "LLVM was built without this processor");

    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, output);
    LLVMModuleRef module = create_module(context, machine);
    bool done = gallivm_build_function(module, flat, target) || gallivm_fail(output, "no memory to compile");
    if (done) {
        add_attributes(module);
        done = verify(module, output) && run_passes(module, machine, output) && emit(module, machine, form, output);
    }
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
    return done;
}

static void *run_guarded(void *argument)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    current = argument;
    if (!setjmp(current->way_out)) {
        pthread_once(&started, start_llvm);
        current->is_done = generate(current->flat, current->target, current->form, current->output);
    }
    current = NULL;
    return NULL;
}

/* In a namespace of its own the module has a second C library, which is set up only in the threads that it starts. */
static void run_on_own_thread(struct compile *job)
{
    enum { STACK_BYTES = 8 << 20 };
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, run_guarded, job))
        gallivm_fail(job->output, "no thread for LLVM");
    else
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static bool compile(const struct ir_flat *flat, struct gallivm_target target, enum gallivm_form form,
                    struct gallivm_output *output)
{
    struct compile job = {flat, target, form, output};
    *output = (struct gallivm_output){0};
    if (is_broken)
        return gallivm_fail(output, "LLVM has had a fatal error");
    if (GALLIVM_STATIC_LLVM)
        run_guarded(&job);
    else
        run_on_own_thread(&job);
    return job.is_done;
}

__attribute__((visibility("default"))) const struct gallivm_module scoria_jit_module = {
    .version = SCORIA_VERSION,
    .op_count = IR_OP_COUNT,
    .compile = compile,
    .free = free,
};
