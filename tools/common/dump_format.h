/* What kt-consume --json and kt-produce --json agree on. docs/dump.md defines the format. */
#pragma once

/* Readers refuse members that they do not know, so a new member needs a new version. */
#define KT_DUMP_VERSION 1

/* Added to the name of a member whose bytes are not text. */
#define KT_DUMP_BASE64 "_base64"
