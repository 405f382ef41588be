# Apart from base/, so that libkt does not link PCRE2.
kt_add_component(regex
  SOURCES
    java_syntax.c
    regex.c
    replacement.c
  USES kt_base PkgConfig::pcre2)
