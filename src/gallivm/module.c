/* The module's entry point: builds the function, tidies it, and has LLVM emit it.
 *
 * The driver's own passes have done the optimizing, so LLVM only makes phis and removes the forms that nothing uses.
 * Each compile has its own context and target machine, and no option of LLVM's is set: the host may share the library.
 */
#include "gallivm/emit.h"
#include "gallivm/link.h"
#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdlib.h>

#define PASSES "function(mem2reg,instsimplify,adce,simplifycfg<no-speculate-blocks>)"

#if GALLIVM_STATIC_LLVM
/* The linker sends LLVM's requests for destructors here. They would only free memory, perhaps under a running compile.
 */
int gallivm_drop_destructor(void (*destructor)(void *), void *object, void *library) __asm__("__wrap___cxa_atexit");
int gallivm_drop_destructor(void (*destructor)(void *), void *object, void *library)
{
    return 0;
}
#endif

static void start_llvm(void)
{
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

static LLVMTargetMachineRef create_machine(struct gallivm_target target)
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
    return LLVMCreateTargetMachine(llvm_target, triple, cpu, features, LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelSmall);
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

static bool compile(const struct ir_flat *flat, struct gallivm_target target, enum gallivm_form form,
                    struct gallivm_output *output)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_llvm);
    *output = (struct gallivm_output){0};
    LLVMTargetMachineRef machine = create_machine(target);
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

__attribute__((visibility("default"))) const struct gallivm_module scoria_jit_module = {
    .version = SCORIA_VERSION,
    .op_count = IR_OP_COUNT,
    .has_destructors = !GALLIVM_STATIC_LLVM,
    .compile = compile,
};
