/*
 * SaslHandshake and SaslAuthenticate, for PLAIN and SCRAM. They are not in protocol/'s table,
 * because that lists what kt-broker serves.
 */
#include "transport/fault.h"
#include "transport/greeting.h"

#include <string.h>

enum {
    SASL_HANDSHAKE = 17,
    SASL_AUTHENTICATE = 36,
    HANDSHAKE_VERSION = 1,   /* from Kafka 1.0; before it, tokens went unframed */
    FIRST_WITH_LIFETIME = 1, /* of SaslAuthenticate */
};

typedef kt_greeting_step answer_fn(kt_greeting *greeting, kt_reader *frame);

static kt_greeting_step fail(kt_greeting *greeting, kt_cause cause, const char *detail)
{
    kt_fault(greeting->failure, cause, "%s", detail);
    return KT_GREETING_FAILED;
}

static kt_writer *begin_request(kt_greeting *greeting, int16_t api_key, int16_t version)
{
    kt_request_header header = kt_greeting_header(greeting, api_key, version);
    kt_writer *out = &greeting->request;
    kt_write_i32(out, 0);
    kt_write_i16(out, header.api_key);
    kt_write_i16(out, header.api_version);
    kt_write_i32(out, header.correlation_id);
    kt_write_string(out, header.client_id);
    return out;
}

static kt_greeting_step end_request(kt_greeting *greeting, answer_fn *on_answer)
{
    kt_writer *out = &greeting->request;
    if (out->failed)
        return fail(greeting, KT_CAUSE_OTHER, out->failed);
    kt_writer_patch_u32(out, 0, (uint32_t)(out->len - sizeof(int32_t)));
    greeting->on_answer = on_answer;
    return KT_GREETING_SEND;
}

static int16_t token_version(const kt_greeting *greeting)
{
    return kt_greeting_version(greeting, SASL_AUTHENTICATE, 0, FIRST_WITH_LIFETIME);
}

static int16_t read_error_code(const kt_greeting *greeting, kt_reader *frame)
{
    if (kt_read_i32(frame, "correlation_id") != greeting->header.correlation_id)
        kt_reader_fail(frame, "correlation_id", "is not the request's");
    return kt_read_i16(frame, "error_code");
}

/* In place; empty for null. */
static kt_span read_text(kt_reader *frame, const char *field)
{
    int16_t len = kt_read_i16(frame, field);
    const uint8_t *at = len > 0 ? kt_read_raw(frame, (size_t)len, field) : NULL;
    return at ? (kt_span){(const char *)at, (size_t)len} : kt_span_of("");
}

static bool is_sound(kt_greeting *greeting, const kt_reader *frame, const char *name)
{
    if (frame->failed)
        kt_fault(greeting->failure, KT_CAUSE_OTHER, "%s response: %s %s", name, frame->failed,
                 frame->reason);
    return !frame->failed;
}

static bool read_token(kt_greeting *greeting, kt_reader *frame, kt_span *token)
{
    int16_t code = read_error_code(greeting, frame);
    kt_span message = read_text(frame, "error_message");
    kt_bytes bytes = kt_read_bytes(frame, "auth_bytes");
    if (greeting->header.api_version >= FIRST_WITH_LIFETIME)
        greeting->session_lifetime_ms = kt_read_i64(frame, "session_lifetime_ms");
    *token = (kt_span){(const char *)bytes.data, bytes.len};
    if (!is_sound(greeting, frame, "SaslAuthenticate"))
        return false;
    if (code != 0)
        kt_fault(greeting->failure, KT_CAUSE_LOGIN, "%.*s",
                 KT_SPAN_ARGS(message.len ? message : kt_span_of(kt_error_code_name(code))));
    return code == 0;
}

static kt_greeting_step on_last_token(kt_greeting *greeting, kt_reader *frame)
{
    kt_span token;
    if (!read_token(greeting, frame, &token))
        return KT_GREETING_FAILED;
    const char *problem = greeting->scram.digest ? kt_scram_verify(&greeting->scram, token) : NULL;
    if (problem)
        return fail(greeting, KT_CAUSE_LOGIN, problem);
    greeting->has_logged_in = true;
    return KT_GREETING_DONE;
}

static kt_greeting_step send_scram(kt_greeting *greeting, const char *problem, answer_fn *on_answer)
{
    if (problem)
        return fail(greeting, KT_CAUSE_LOGIN, problem);
    kt_writer *out = begin_request(greeting, SASL_AUTHENTICATE, token_version(greeting));
    kt_write_bytes(out, greeting->scram.message.data, greeting->scram.message.len);
    return end_request(greeting, on_answer);
}

static kt_greeting_step on_challenge(kt_greeting *greeting, kt_reader *frame)
{
    kt_span challenge;
    if (!read_token(greeting, frame, &challenge))
        return KT_GREETING_FAILED;
    const char *password = greeting->settings->security.sasl_password;
    const char *problem = kt_scram_prove(&greeting->scram, password, challenge);
    return send_scram(greeting, problem, on_last_token);
}

/* The password is written last, so that growing the request leaves no copy of it behind. */
static kt_greeting_step send_plain(kt_greeting *greeting, const char *name, const char *password)
{
    kt_writer *out = begin_request(greeting, SASL_AUTHENTICATE, token_version(greeting));
    kt_write_count(out, 1 + strlen(name) + 1 + strlen(password));
    kt_write_i8(out, 0); /* no other identity to act as */
    kt_write_raw(out, name, strlen(name) + 1);
    kt_write_raw(out, password, strlen(password));
    return end_request(greeting, on_last_token);
}

static kt_greeting_step send_first_token(kt_greeting *greeting)
{
    const kt_security_settings *security = &greeting->settings->security;
    if (strcmp(security->sasl_mechanism, "PLAIN") == 0)
        return send_plain(greeting, security->sasl_username, security->sasl_password);
    const EVP_MD *digest =
        kt_ends_with(security->sasl_mechanism, "512") ? EVP_sha512() : EVP_sha256();
    const char *problem = kt_scram_begin(&greeting->scram, digest, security->sasl_username, NULL);
    return send_scram(greeting, problem, on_challenge);
}

static kt_greeting_step fail_mechanism(kt_greeting *greeting, kt_reader *frame)
{
    kt_buffer offered = {0};
    size_t count = kt_read_count(frame, sizeof(int16_t), "mechanisms");
    for (size_t i = 0; i < count && offered.len < sizeof greeting->failure->detail; i++) {
        kt_span name = read_text(frame, "mechanisms");
        kt_buffer_printf(&offered, "%s%.*s", i ? "," : "", KT_SPAN_ARGS(name));
    }
    if (is_sound(greeting, frame, "SaslHandshake"))
        fail(greeting, KT_CAUSE_MECHANISM, kt_buffer_text(&offered));
    kt_buffer_free(&offered);
    return KT_GREETING_FAILED;
}

static kt_greeting_step on_handshake(kt_greeting *greeting, kt_reader *frame)
{
    int16_t code = read_error_code(greeting, frame);
    if (!is_sound(greeting, frame, "SaslHandshake"))
        return KT_GREETING_FAILED;
    if (code == 0)
        return send_first_token(greeting);
    if (code == KT_ERR_UNSUPPORTED_SASL_MECHANISM)
        return fail_mechanism(greeting, frame);
    /* Kafka says the same to a second login that comes too soon, which a new connection cures. */
    bool takes_none = code == KT_ERR_ILLEGAL_SASL_STATE && !greeting->has_logged_in;
    kt_fault(greeting->failure, takes_none ? KT_CAUSE_NO_SASL : KT_CAUSE_OTHER,
             "it answered SaslHandshake with %s", kt_error_code_name(code));
    return KT_GREETING_FAILED;
}

kt_greeting_step kt_greeting_log_in(kt_greeting *greeting)
{
    if (!greeting->versions[SASL_HANDSHAKE].listed)
        return fail(greeting, KT_CAUSE_NO_SASL, "it does not list SaslHandshake");
    if (kt_greeting_version(greeting, SASL_HANDSHAKE, HANDSHAKE_VERSION, HANDSHAKE_VERSION) < 0 ||
        token_version(greeting) < 0)
        return fail(greeting, KT_CAUSE_LOGIN, "kt.engine=direct logs in to Kafka 1.0 or later");
    kt_writer *out = begin_request(greeting, SASL_HANDSHAKE, HANDSHAKE_VERSION);
    kt_write_string(out, greeting->settings->security.sasl_mechanism);
    return end_request(greeting, on_handshake);
}
