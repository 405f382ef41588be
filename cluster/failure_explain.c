#include "cluster/failure.h"

#include "base/error.h"

#include <openssl/x509.h>
#include <stdio.h>
#include <string.h>

/* Earlier releases repeat the client's nonce, which Kafka 4 refuses as a wrong password. */
#define RDKAFKA_WITH_CORRECT_SCRAM 0x02060100

/* What follows `marker` in the detail, or all of it. */
static const char *detail_after(const kt_failure *failure, const char *marker)
{
    const char *found = strstr(failure->detail, marker);
    return found ? found + strlen(marker) : failure->detail;
}

/* Where the tools look, and kt-broker listens, when neither is told otherwise. */
static bool is_default_address(const kt_address *address)
{
    return address->port == 9092 &&
           (strcmp(address->host, "localhost") == 0 || strcmp(address->host, "127.0.0.1") == 0);
}

static void explain_network(const kt_failure *failure, const kt_failure_context *context,
                            kt_error *err)
{
    const char *cause = failure->detail;
    const char *remedy = "check the address, and that the broker is running";
    if (failure->cause == KT_CAUSE_REFUSED) {
        cause = "connection refused";
        if (is_default_address(&failure->address))
            remedy = "start a broker with 'kt-broker --daemon', or check the address";
    } else if (failure->cause == KT_CAUSE_DNS) {
        cause = "the host name does not resolve";
        remedy = "check its spelling, and DNS";
    } else if (failure->cause == KT_CAUSE_SILENT) {
        cause = "no answer";
        remedy = "check the address, and any firewall on the way";
    }
    if (context->advertised)
        remedy = "check that the broker is running, and that its advertised.listeners names an "
                 "address that this machine can reach";
    kt_fail(err, KT_EUNREACHABLE, "%s; %s", cause, remedy);
}

static void explain_needs_tls(const kt_failure_context *context, kt_error *err)
{
    kt_fail(err, KT_EAUTH, "the listener expects TLS, but security.protocol is %s; set it to %s",
            context->security->protocol_name,
            context->security->sasl ? "SASL_SSL" : "SSL, or SASL_SSL to log in as well");
}

static void explain_hang_up(const kt_failure *failure, const kt_failure_context *context,
                            kt_error *err)
{
    bool tls = context->security->tls;
    if (context->peer == KT_PEER_ZOOKEEPER)
        kt_fail(err, KT_EUNREACHABLE,
                "that is ZooKeeper, not a broker; give a broker's address (usually port 9092), or "
                "pass this one as --zookeeper or zookeeper.connect");
    else if (context->peer == KT_PEER_HTTP)
        kt_fail(err, KT_EUNREACHABLE, "that is an HTTP server, not a broker; check the port");
    else if (context->peer == KT_PEER_TLS && !tls)
        explain_needs_tls(context, err);
    else if (failure->cause == KT_CAUSE_TLS_HUNG_UP && context->peer != KT_PEER_TLS)
        kt_fail(err, KT_EUNREACHABLE,
                "it hung up during the TLS handshake, as a listener without TLS does; use the TLS "
                "listener's port, or set security.protocol to %s",
                context->security->sasl ? "SASL_PLAINTEXT" : "PLAINTEXT");
    else if (failure->cause == KT_CAUSE_DROPPED && !context->security->sasl)
        kt_fail(err, KT_EUNREACHABLE,
                "it hung up at the first request, as a listener that expects a SASL login does; "
                "set security.protocol to %s, with sasl.mechanism and sasl.jaas.config",
                tls ? "SASL_SSL" : "SASL_PLAINTEXT");
    else if (tls && !context->security->has_client_certificate)
        kt_fail(err, KT_EUNREACHABLE,
                "it hung up before answering; if the listener requires a client certificate, set "
                "ssl.keystore.location");
    else
        kt_fail(err, KT_EUNREACHABLE,
                "it hung up before answering; check that this is a broker's port%s, and that "
                "security.protocol (%s) matches the listener",
                context->advertised ? " (see its advertised.listeners)" : "",
                context->security->protocol_name);
}

static void explain_certificate(const kt_failure *failure, kt_error *err)
{
    int reason = failure->x509_error;
    if (reason == X509_V_ERR_HOSTNAME_MISMATCH || reason == X509_V_ERR_IP_ADDRESS_MISMATCH)
        kt_fail(err, KT_EAUTH,
                "its certificate is not for the host name '%s'; connect by a name that it lists, "
                "or set ssl.endpoint.identification.algorithm to empty to skip this check",
                failure->address.host);
    else if (reason == X509_V_ERR_CERT_HAS_EXPIRED || reason == X509_V_ERR_CERT_NOT_YET_VALID)
        kt_fail(err, KT_EAUTH, "its %s; renew it, or correct this machine's clock",
                X509_verify_cert_error_string(reason));
    else
        kt_fail(err, KT_EAUTH,
                "its certificate is not trusted (%s); set ssl.truststore.location to a store that "
                "holds the CA that signed it",
                reason ? X509_verify_cert_error_string(reason) : "verification failed");
}

static void explain_login(const kt_failure *failure, const kt_failure_context *context,
                          kt_error *err)
{
    const char *reason = detail_after(failure, "SASL authentication error: ");
    const char *mechanism = context->security->sasl_mechanism;
    int version = context->rdkafka_version;
    if (mechanism && strstr(mechanism, "SCRAM") && version && version < RDKAFKA_WITH_CORRECT_SCRAM)
        kt_fail(err, KT_EAUTH,
                "the SASL login failed (%s); check the user name and password. Even with the right "
                "ones, librdkafka %d.%d.%d cannot do SCRAM with Kafka 4.x: upgrade it to 2.6.1 or "
                "later, use PLAIN over TLS, or produce with kt.engine=direct",
                reason, version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
    else
        kt_fail(err, KT_EAUTH, "the SASL login failed (%s); check the %s in sasl.jaas.config",
                reason,
                context->security->sasl_username ? "user name and password" : "credentials");
}

static void explain_cause(const kt_failure *failure, const kt_failure_context *context,
                          kt_error *err)
{
    switch (failure->cause) {
    case KT_CAUSE_OTHER:
    case KT_CAUSE_SILENT:
    case KT_CAUSE_REFUSED:
    case KT_CAUSE_DNS:
        explain_network(failure, context, err);
        break;
    case KT_CAUSE_HUNG_UP:
    case KT_CAUSE_TLS_HUNG_UP:
    case KT_CAUSE_DROPPED:
        explain_hang_up(failure, context, err);
        break;
    case KT_CAUSE_NEEDS_TLS:
        explain_needs_tls(context, err);
        break;
    case KT_CAUSE_NO_SASL:
        kt_fail(err, KT_EAUTH,
                "the listener takes no SASL login; use the SASL listener's port, or set "
                "security.protocol to %s",
                context->security->tls ? "SSL" : "PLAINTEXT");
        break;
    case KT_CAUSE_TLS:
        kt_fail(err, KT_EAUTH,
                "the TLS handshake failed (%s); check the protocols and ciphers of both sides, and "
                "whether the listener requires a client certificate",
                detail_after(failure, "SSL routines::"));
        break;
    case KT_CAUSE_CLIENT_CERTIFICATE:
        kt_fail(err, KT_EAUTH,
                "the listener requires a client certificate that it trusts; set "
                "ssl.keystore.location to one");
        break;
    case KT_CAUSE_BROKER_CERTIFICATE:
        explain_certificate(failure, err);
        break;
    case KT_CAUSE_MECHANISM:
        kt_fail(err, KT_EAUTH,
                "the listener does not offer SASL %s; set sasl.mechanism to one of: %s",
                context->security->sasl_mechanism, detail_after(failure, "supported mechanisms: "));
        break;
    case KT_CAUSE_LOGIN:
        explain_login(failure, context, err);
        break;
    }
}

kt_status kt_failure_explain(const kt_failure *failure, const kt_failure_context *context,
                             kt_error *err)
{
    kt_status status = kt_failure_is_final(failure) ? KT_EAUTH : KT_EUNREACHABLE;
    char broker[32] = "a broker";
    if (failure->broker_id >= 0)
        snprintf(broker, sizeof broker, "broker %d", failure->broker_id);

    explain_cause(failure, context, err);
    if (context->advertised)
        return kt_wrap(err, status, "cannot connect to %s at its advertised address %s", broker,
                       failure->address.text);
    return kt_wrap(err, status, "cannot connect to %s", failure->address.text);
}
