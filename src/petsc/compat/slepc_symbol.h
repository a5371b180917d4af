/* The way to a SLEPc that the program has loaded. hipmat itself is never linked with it. */
#pragma once

/* NULL if there is none, or it has no such function or variable. */
void *HmSlepcSymbol(const char name[]);
