/* Going into the background, in two steps so that whoever started us learns how the start went. */
#pragma once

/*
 * Forks; call it before any thread starts. The child gets KT_PROCEED, and keeps the terminal's
 * stdout and stderr for now. The parent waits, and gets the status to exit with: success once the
 * child calls kt_daemon_detach, or else the child's own.
 */
int kt_daemon_fork(void);

/* Lets go of stdin and stdout, and lets the parent exit. */
void kt_daemon_detach(void);
