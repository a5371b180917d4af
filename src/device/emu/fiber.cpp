#include "fiber.hpp"

namespace hm::emu
{
#ifdef __x86_64__
/* Saves the six registers that a callee must keep. It leaves by a jump, as a return would be mispredicted. */
asm(".pushsection .text\n"
    ".globl hm_emu_switch\n"
    ".hidden hm_emu_switch\n"
    ".type hm_emu_switch, @function\n"
    "hm_emu_switch:\n"
    "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, (%rdi)\n"
    "  mov (%rsi), %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "  pop %rax\n"
    "  jmp *%rax\n"
    ".popsection\n");

void prepare_context(Context *context, char *stack, size_t bytes, void (*entry)())
{
  void **top = reinterpret_cast<void **>(stack + bytes);
  top[-1] = nullptr; /* where a call would have put its return address */
  top[-2] = reinterpret_cast<void *>(entry);
  context->stack_pointer = top - 8;
}
#else
void prepare_context(Context *context, char *stack, size_t bytes, void (*entry)())
{
  getcontext(context);
  context->uc_stack.ss_sp = stack;
  context->uc_stack.ss_size = bytes;
  makecontext(context, entry, 0);
}

void hm_emu_switch(Context *from, Context *to) { swapcontext(from, to); }
#endif
} // namespace hm::emu
