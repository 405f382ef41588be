/* Tuning the allocator for commands that stream records. */
#pragma once

/*
 * Requests, fetches and input blocks come and go at a steady rate. By default glibc returns them
 * to the kernel each time, and faulting the pages back in costs more than the command's own work.
 */
void kt_keep_freed_memory(void);

/*
 * For a process whose threads come and go, as the agent's do at a reload. Each new one may get
 * another of glibc's arenas, up to eight a core, and every arena keeps its own freed memory.
 * Call it before the first thread starts. MALLOC_ARENA_MAX overrides it.
 */
void kt_limit_arenas(void);
