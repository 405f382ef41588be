/* OpenSSL's own socket BIO uses write(), which raises SIGPIPE; this one goes through socket.h. */
#include "transport/tls.h"

#include "transport/fault.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

struct kt_tls {
    SSL *ssl;
    BIO_METHOD *method;
    int fd;
    kt_failure *failure;
    kt_io socket_outcome; /* of the latest read or write beneath OpenSSL */
    bool broken;
    char record[SSL3_RT_MAX_PLAIN_LENGTH]; /* small pieces, gathered */
};

static int note_outcome(BIO *bio, kt_io outcome, int direction)
{
    kt_tls *tls = BIO_get_data(bio);
    tls->socket_outcome = outcome;
    BIO_clear_retry_flags(bio);
    if (outcome == KT_IO_WAIT)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return outcome == KT_IO_DONE;
}

static int read_socket(BIO *bio, char *data, size_t room, size_t *moved)
{
    kt_tls *tls = BIO_get_data(bio);
    kt_io outcome = kt_socket_read(tls->fd, data, room, moved, tls->failure);
    return note_outcome(bio, outcome, BIO_FLAGS_READ);
}

static int write_socket(BIO *bio, const char *data, size_t len, size_t *moved)
{
    kt_tls *tls = BIO_get_data(bio);
    struct iovec piece = {(void *)(uintptr_t)data, len};
    kt_io outcome = kt_socket_write(tls->fd, &piece, 1, moved, tls->failure);
    return note_outcome(bio, outcome, BIO_FLAGS_WRITE);
}

static long control_socket(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static bool attach_socket(kt_tls *tls)
{
    tls->method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "kt socket");
    if (!tls->method)
        return false;
    BIO_meth_set_read_ex(tls->method, read_socket);
    BIO_meth_set_write_ex(tls->method, write_socket);
    BIO_meth_set_ctrl(tls->method, control_socket);
    BIO *bio = BIO_new(tls->method);
    if (!bio)
        return false;
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    return true;
}

/* Certificates and SNI carry neither an IPv6 zone nor a final dot, and SNI no IP address. */
static bool name_peer(SSL *ssl, kt_address address, bool checks_host_name)
{
    char *host = address.host;
    size_t len = strcspn(host, "%");
    host[len > 1 && host[len - 1] == '.' ? len - 1 : len] = '\0';
    X509_VERIFY_PARAM *expected = SSL_get0_param(ssl);
    if (kt_address_is_numeric(&address))
        return !checks_host_name || X509_VERIFY_PARAM_set1_ip_asc(expected, host) == 1;
    /* To OpenSSL, an empty name means no check, and a leading dot any name in the domain. */
    if (*host == '\0' || *host == '.')
        return false;
    return SSL_set_tlsext_host_name(ssl, host) == 1 &&
           (!checks_host_name || X509_VERIFY_PARAM_set1_host(expected, host, 0) == 1);
}

kt_tls *kt_tls_open(const kt_tls_context *context, int fd, kt_failure *failure)
{
    kt_tls *tls = calloc(1, sizeof *tls);
    if (!tls) {
        kt_fault(failure, KT_CAUSE_OTHER, "out of memory");
        return NULL;
    }
    tls->fd = fd;
    tls->failure = failure;
    tls->ssl = SSL_new(context->ssl);
    if (tls->ssl && attach_socket(tls) &&
        name_peer(tls->ssl, failure->address, context->checks_host_name))
        return tls;
    kt_fault(failure, KT_CAUSE_OTHER, "cannot start TLS with that host: %s", kt_tls_take_reason());
    kt_tls_close(tls);
    return NULL;
}

void kt_tls_close(kt_tls *tls)
{
    if (!tls)
        return;
    if (tls->ssl && !tls->broken && SSL_is_init_finished(tls->ssl))
        SSL_shutdown(tls->ssl);
    SSL_free(tls->ssl);
    BIO_meth_free(tls->method);
    ERR_clear_error();
    free(tls);
}

static kt_cause cause_of(int reason)
{
    switch (reason) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
        return KT_CAUSE_BROKER_CERTIFICATE;
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        return KT_CAUSE_CLIENT_CERTIFICATE;
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
    case SSL_R_TLSV1_ALERT_INSUFFICIENT_SECURITY:
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_NO_PROTOCOLS_AVAILABLE:
    case SSL_R_NO_CIPHERS_AVAILABLE:
        return KT_CAUSE_TLS;
    case SSL_R_WRONG_VERSION_NUMBER: /* the answer was not TLS */
        return KT_CAUSE_TLS_HUNG_UP;
    default: /* such as a damaged record, which the next connection may be spared */
        return KT_CAUSE_OTHER;
    }
}

static void note_fault(kt_tls *tls)
{
    unsigned long code = ERR_peek_last_error();
    kt_cause cause =
        ERR_GET_LIB(code) == ERR_LIB_SSL ? cause_of(ERR_GET_REASON(code)) : KT_CAUSE_OTHER;
    if (cause == KT_CAUSE_TLS_HUNG_UP && SSL_get_session(tls->ssl) &&
        SSL_get0_peer_certificate(tls->ssl))
        cause = KT_CAUSE_OTHER; /* it has spoken TLS before */
    if (cause == KT_CAUSE_BROKER_CERTIFICATE)
        tls->failure->x509_error = (int)SSL_get_verify_result(tls->ssl);
    kt_fault(tls->failure, cause, "%s%s", cause == KT_CAUSE_OTHER ? "TLS failed: " : "",
             kt_tls_take_reason());
}

/* `result` is that of a call that began with an empty error queue. */
static kt_io outcome_of(kt_tls *tls, int result)
{
    int error = result == 1 ? SSL_ERROR_NONE : SSL_get_error(tls->ssl, result);
    if (error == SSL_ERROR_NONE)
        return KT_IO_DONE;
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        return KT_IO_WAIT;
    tls->broken = true;
    if (error == SSL_ERROR_SSL) {
        note_fault(tls);
        return KT_IO_FAILED;
    }
    ERR_clear_error();
    return tls->socket_outcome == KT_IO_FAILED ? KT_IO_FAILED : KT_IO_CLOSED;
}

kt_io kt_tls_handshake(kt_tls *tls)
{
    ERR_clear_error();
    return outcome_of(tls, SSL_connect(tls->ssl));
}

kt_io kt_tls_read(kt_tls *tls, void *data, size_t room, size_t *moved)
{
    ERR_clear_error();
    return outcome_of(tls, SSL_read_ex(tls->ssl, data, room, moved));
}

/* A record for each small piece would cost a system call and a packet each. */
static struct iovec next_record(kt_tls *tls, const struct iovec *pieces, size_t count)
{
    if (count == 1 || pieces[0].iov_len >= sizeof tls->record)
        return pieces[0];
    size_t len = 0;
    for (size_t i = 0; i < count && len < sizeof tls->record; i++) {
        size_t room = sizeof tls->record - len;
        size_t part = pieces[i].iov_len < room ? pieces[i].iov_len : room;
        memcpy(tls->record + len, pieces[i].iov_base, part);
        len += part;
    }
    return (struct iovec){tls->record, len};
}

kt_io kt_tls_write(kt_tls *tls, const struct iovec *pieces, size_t count, size_t *moved)
{
    struct iovec record = next_record(tls, pieces, count);
    ERR_clear_error();
    return outcome_of(tls, SSL_write_ex(tls->ssl, record.iov_base, record.iov_len, moved));
}

bool kt_tls_wants_to_write(const kt_tls *tls)
{
    return SSL_want_write(tls->ssl);
}
