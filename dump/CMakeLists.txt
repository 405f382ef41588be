kt_add_component(dump SOURCES format.c USES kt_base OpenSSL::Crypto)
