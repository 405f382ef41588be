#include "scripted_peer.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/properties.h"
#include "expect.h"
#include "protocol/big_endian.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <unistd.h>

static kt_status set(void *config, const kt_property *property, kt_error *err)
{
    return kt_config_set(config, property->name, property->value, err);
}

kt_settings *settings_from(const char *text)
{
    kt_config *config = kt_config_new();
    kt_settings *settings = NULL;
    kt_error err;
    if (kt_properties_parse(text, strlen(text), "f", NULL, set, config, &err) != KT_OK ||
        kt_settings_resolve(config, KT_ROLE_PRODUCER, &settings, &err) != KT_OK)
        fail_msg("%s", err.message);
    kt_config_free(config);
    return settings;
}

static X509 *certify(EVP_PKEY *key)
{
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"localhost", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    assert_true(X509_sign(certificate, key, EVP_sha256()) > 0);
    return certificate;
}

static void trust(X509 *certificate, kt_buffer *properties)
{
    BIO *pem = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(pem, certificate);
    kt_buffer_puts(properties, "security.protocol=SSL\nssl.truststore.certificates=");
    for (char byte; BIO_read(pem, &byte, 1) == 1;)
        kt_buffer_append(properties, byte == '\n' ? " " : &byte, 1);
    kt_buffer_putc(properties, '\n');
    BIO_free(pem);
}

static SSL *new_server(kt_buffer *properties)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *certificate = certify(key);
    trust(certificate, properties);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    SSL *ssl = SSL_new(context);
    assert_int_equal(SSL_use_cert_and_key(ssl, certificate, key, NULL, 1), 1);
    SSL_set_accept_state(ssl);
    SSL_CTX_free(context);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ssl;
}

static int listen_anywhere(const char *host, kt_address *address)
{
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof local;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&local, size), 0);
    assert_int_equal(listen(fd, 1), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&local, &size), 0);
    assert_true(kt_address_set(address, host, strlen(host), ntohs(local.sin_port)));
    return fd;
}

void peer_open(peer *p, const char *host, bool tls, const char *properties)
{
    kt_buffer text = {0};
    *p = (peer){.fd = -1, .ssl = tls ? new_server(&text) : NULL};
    kt_buffer_printf(&text, "socket.connection.setup.timeout.ms=60000\n%s", properties);
    p->settings = settings_from(kt_buffer_text(&text));
    kt_buffer_free(&text);
    assert_int_equal(kt_dialer_open(p->settings, &p->dialer, NULL), KT_OK);

    kt_address address;
    int listener = listen_anywhere(host, &address);
    p->connection = kt_connection_open(p->dialer, &address, -1);
    while ((p->fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) < 0) {
        peer_turn(p);
        assert_int_equal(p->state, KT_CONNECTION_OPENING);
    }
    close(listener);
    setsockopt(p->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (tls)
        SSL_set_fd(p->ssl, p->fd);
}

void peer_hang_up(peer *p)
{
    if (p->fd >= 0)
        close(p->fd);
    p->fd = -1;
}

void peer_close(peer *p)
{
    kt_connection_close(p->connection);
    kt_dialer_close(p->dialer);
    kt_settings_free(p->settings);
    SSL_free(p->ssl);
    peer_hang_up(p);
    kt_writer_free(&p->request);
}

void peer_turn(peer *p)
{
    struct pollfd ends[] = {kt_connection_pollfd(p->connection), {.fd = p->fd, .events = POLLIN}};
    poll(ends, 2, 10);
    p->state = kt_connection_advance(p->connection, ends[0].revents, kt_now_ms());
}

void peer_turn_until(peer *p, kt_connection_state state)
{
    do {
        if (p->ssl && p->fd >= 0 && !SSL_is_init_finished(p->ssl))
            SSL_accept(p->ssl);
        peer_turn(p);
    } while (p->state != state && p->state != KT_CONNECTION_FAILED);
    assert_int_equal(p->state, state);
}

static void take(peer *p, size_t len)
{
    uint8_t chunk[8192];
    kt_writer_clear(&p->request);
    while (p->request.len < len) {
        size_t want = len - p->request.len < sizeof chunk ? len - p->request.len : sizeof chunk;
        ssize_t got = p->ssl ? SSL_read(p->ssl, chunk, (int)want) : read(p->fd, chunk, want);
        if (got > 0) {
            kt_write_raw(&p->request, chunk, (size_t)got);
        } else {
            peer_turn(p);
            assert_int_not_equal(p->state, KT_CONNECTION_FAILED);
        }
    }
}

int16_t peer_read(peer *p)
{
    take(p, sizeof(int32_t));
    take(p, kt_load_be32(p->request.data));
    p->correlation_id = (int32_t)kt_load_be32(p->request.data + 4);
    return (int16_t)kt_load_be16(p->request.data);
}

void peer_write(peer *p, const void *data, size_t len)
{
    assert_int_equal(p->ssl ? SSL_write(p->ssl, data, (int)len) : write(p->fd, data, len), len);
}

void peer_answer(peer *p, const void *body, size_t len)
{
    kt_writer frame = {0};
    kt_write_count(&frame, sizeof(int32_t) + len);
    kt_write_i32(&frame, p->correlation_id);
    kt_write_raw(&frame, body, len);
    peer_write(p, frame.data, frame.len);
    kt_writer_free(&frame);
}

void peer_list_versions(peer *p)
{
    assert_int_equal(peer_read(p), KT_API_API_VERSIONS);
    PEER_ANSWER(p, "\0\x23\0\0\0\0");
    assert_int_equal(peer_read(p), KT_API_API_VERSIONS);
    assert_int_equal(kt_load_be16(p->request.data + 2), 0);
    PEER_ANSWER(p, "\0\0\0\0\0\4"
                   "\0\0\0\3\0\x09"
                   "\0\x11\0\0\0\1"
                   "\0\x24\0\0\0\2"
                   "\x7f\xff\0\0\0\0");
}
