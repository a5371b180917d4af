/* Switching between stacks: a few instructions on x86-64, and the much slower ucontext elsewhere. */
#pragma once

#include <cstddef>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace hm::emu
{
#ifdef __x86_64__
struct Context {
  void *stack_pointer;
};
#else
using Context = ucontext_t;
#endif

/* `entry` must never return. The end of the stack must be 16-byte aligned. */
void prepare_context(Context *context, char *stack, size_t bytes, void (*entry)());
extern "C" void hm_emu_switch(Context *from, Context *to);
} // namespace hm::emu
