/* Running under a service manager. */
#pragma once

/* Tells systemd, if it started this process with Type=notify, that start-up is over. */
void kt_service_ready(void);
