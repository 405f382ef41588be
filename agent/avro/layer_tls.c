/*
 * TLS on memory BIOs, as it may lie inside zlib. No close_notify is sent or required: a frame shows
 * by itself whether it is whole, and only an acknowledged one counts.
 */
#include "agent/avro/layer.h"
#include "base/error.h"
#include "transport/tls_context.h"

#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 64 << 10 /* given to OpenSSL at once, which keeps its buffers small */
};

typedef struct {
    kt_avro_layer layer;
    SSL *ssl;
    kt_buffer early; /* written before the handshake was over */
    bool broken;
} tls_layer;

static kt_status fail_tls(tls_layer *self, kt_error *err)
{
    self->broken = true;
    bool distrusts = ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_CERTIFICATE_VERIFY_FAILED;
    const char *reason = kt_tls_take_reason();
    if (distrusts)
        return kt_fail(err, KT_EIO, "the peer's certificate is not trusted: %s; check truststore",
                       X509_verify_cert_error_string(SSL_get_verify_result(self->ssl)));
    return kt_fail(err, KT_EIO, "TLS failed: %s", reason);
}

static kt_status tls_unwrap(kt_avro_layer *layer, kt_avro_step *step, kt_error *err)
{
    tls_layer *self = (tls_layer *)layer;
    size_t offered = step->input.len < PIECE_BYTES ? step->input.len : PIECE_BYTES;
    ERR_clear_error();
    if (!layer->has_more &&
        BIO_write_ex(SSL_get_rbio(self->ssl), step->input.at, offered, &step->used) != 1)
        return kt_fail_nomem(err);
    layer->has_more = SSL_read_ex(self->ssl, step->room, step->room_len, &step->made) == 1;
    if (layer->has_more)
        return KT_OK;
    step->made = 0;
    int error = SSL_get_error(self->ssl, 0);
    layer->holds_part =
        SSL_has_pending(self->ssl) || strcmp(SSL_rstate_string(self->ssl), "RB") == 0; /* body */
    if (error == SSL_ERROR_ZERO_RETURN)
        return kt_fail(err, KT_ECLOSED, "the peer closed the connection");
    return error == SSL_ERROR_WANT_READ ? KT_OK : fail_tls(self, err);
}

static kt_status take_records(tls_layer *self, kt_buffer *out, kt_error *err)
{
    BIO *records = SSL_get_wbio(self->ssl);
    size_t len = BIO_ctrl_pending(records);
    if (!len)
        return KT_OK;
    char *room = kt_buffer_reserve(out, len);
    if (!room || BIO_read_ex(records, room, len, &len) != 1)
        return kt_fail_nomem(err);
    out->len += len;
    return KT_OK;
}

static kt_status encrypt_all(tls_layer *self, kt_span data, kt_buffer *out, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t at = 0, written; rc == KT_OK && at < data.len; at += written) {
        size_t piece = data.len - at < PIECE_BYTES ? data.len - at : PIECE_BYTES;
        ERR_clear_error();
        if (SSL_write_ex(self->ssl, data.at + at, piece, &written) != 1)
            return fail_tls(self, err);
        rc = take_records(self, out, err);
    }
    return rc;
}

static kt_status tls_wrap(kt_avro_layer *layer, kt_span data, kt_buffer *out, kt_error *err)
{
    tls_layer *self = (tls_layer *)layer;
    kt_status rc = take_records(self, out, err);
    if (rc != KT_OK)
        return rc;
    if (self->broken || !SSL_is_init_finished(self->ssl)) {
        kt_buffer_append(&self->early, data.at, data.len);
        return self->early.failed ? kt_fail_nomem(err) : KT_OK;
    }
    rc = encrypt_all(self, (kt_span){self->early.data, self->early.len}, out, err);
    kt_buffer_free(&self->early);
    return rc == KT_OK ? encrypt_all(self, data, out, err) : rc;
}

static void tls_free(kt_avro_layer *layer)
{
    tls_layer *self = (tls_layer *)layer;
    SSL_free(self->ssl);
    kt_buffer_free(&self->early);
    free(self);
}

static bool start(SSL *ssl, bool is_server)
{
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(ssl) || !SSL_get_wbio(ssl))
        return false;
    if (is_server) {
        SSL_set_accept_state(ssl);
        return SSL_set_num_tickets(ssl, 0) == 1; /* no Avro client resumes a session */
    }
    ERR_clear_error();
    return SSL_get_error(ssl, SSL_connect(ssl)) == SSL_ERROR_WANT_READ;
}

kt_avro_layer *kt_avro_tls_layer(SSL_CTX *context, bool is_server)
{
    tls_layer *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->layer = (kt_avro_layer){.unwrap = tls_unwrap, .wrap = tls_wrap, .free = tls_free};
    if ((self->ssl = SSL_new(context)) && start(self->ssl, is_server))
        return &self->layer;
    tls_free(&self->layer);
    return NULL;
}
