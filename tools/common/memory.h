/* Tuning the allocator for commands that stream records. */
#pragma once

/*
 * Requests, fetches and input blocks come and go at a steady rate. By default glibc returns them
 * to the kernel each time, and faulting the pages back in costs more than the command's own work.
 */
void kt_keep_freed_memory(void);
