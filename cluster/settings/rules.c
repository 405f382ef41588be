#include "cluster/settings/rules.h"

#include "base/error.h"
#include "cluster/settings/resolver.h"

/* clang-format off */
#define IGNORE(name) {name, KT_ROLE_ANY, KT_RULE_IGNORE, NULL, NULL}
#define WARN(name, roles, reason) {name, roles, KT_RULE_WARN, NULL, reason}
#define REFUSE(name, roles, tolerated, reason) {name, roles, KT_RULE_REFUSE, tolerated, reason}
#define WHERE_KNOWN(name, roles) {name, roles, KT_RULE_WHERE_KNOWN, NULL, NULL}
/* clang-format on */

#define SERIALIZATION "org.apache.kafka.common.serialization."
#define BYTE_CLASSES(kind)                                                                         \
    SERIALIZATION "String" kind "," SERIALIZATION "ByteArray" kind "," SERIALIZATION               \
                  "ByteBuffer" kind "," SERIALIZATION "Bytes" kind
#define OAUTH "org.apache.kafka.common.security.oauthbearer."

static const char no_java[] = "kt cannot run Java classes; remove the property";
static const char no_serializer[] =
    "kt cannot run Java classes, and passes bytes as they are; convert them in your program, and "
    "remove the property or name Kafka's String or ByteArray class";
static const char no_encoding[] =
    "kt passes bytes as they are; convert them with iconv, and remove the property";
static const char no_transactions[] =
    "kt has no transactions; remove the property to produce idempotently without them";
static const char no_store_type[] = "kt reads PEM and PKCS12 files; export the store as one";
static const char no_java_security[] =
    "kt uses OpenSSL, not Java's security providers; remove the property, and choose providers "
    "with ssl.providers or OPENSSL_CONF";
static const char no_assertion[] =
    "kt cannot log in with a JWT assertion; use a client id and secret, and remove the property";
static const char own_partitioner[] =
    "libkt chooses partitions itself, as Java does; use partitioner.class";
static const char own_events[] = "kt handles librdkafka's events itself; remove the property";

static const kt_setting_rule rules[] = {
    /* Java classes, and features that kt lacks. */
    REFUSE("key.serializer", KT_ROLE_PRODUCER, BYTE_CLASSES("Serializer"), no_serializer),
    REFUSE("value.serializer", KT_ROLE_PRODUCER, BYTE_CLASSES("Serializer"), no_serializer),
    REFUSE("key.deserializer", KT_ROLE_CONSUMER, BYTE_CLASSES("Deserializer"), no_serializer),
    REFUSE("value.deserializer", KT_ROLE_CONSUMER, BYTE_CLASSES("Deserializer"), no_serializer),
    REFUSE("serializer.encoding", KT_ROLE_PRODUCER, "UTF-8,UTF8", no_encoding),
    REFUSE("key.serializer.encoding", KT_ROLE_PRODUCER, "UTF-8,UTF8", no_encoding),
    REFUSE("value.serializer.encoding", KT_ROLE_PRODUCER, "UTF-8,UTF8", no_encoding),
    REFUSE("deserializer.encoding", KT_ROLE_CONSUMER, "UTF-8,UTF8", no_encoding),
    REFUSE("key.deserializer.encoding", KT_ROLE_CONSUMER, "UTF-8,UTF8", no_encoding),
    REFUSE("value.deserializer.encoding", KT_ROLE_CONSUMER, "UTF-8,UTF8", no_encoding),
    REFUSE("metric.reporters", KT_ROLE_ANY, "org.apache.kafka.common.metrics.JmxReporter", no_java),
    REFUSE("config.providers", KT_ROLE_ANY, NULL,
           "kt does not expand ${...}; write the values in the file, and remove the property"),
    REFUSE("transactional.id", KT_ROLE_PRODUCER, NULL, no_transactions),
    REFUSE("transaction.two.phase.commit.enable", KT_ROLE_PRODUCER, "false", no_transactions),
    REFUSE("bootstrap.controllers", KT_ROLE_ADMIN, NULL,
           "kt talks only to brokers; use bootstrap.servers"),

    /* Security that cannot be honoured. */
    REFUSE("security.providers", KT_ROLE_ANY, NULL, no_java_security),
    REFUSE("ssl.provider", KT_ROLE_ANY, "SunJSSE", no_java_security),
    REFUSE("ssl.secure.random.implementation", KT_ROLE_ANY, "SHA1PRNG,NativePRNG,DRBG",
           no_java_security),
    REFUSE("ssl.keymanager.algorithm", KT_ROLE_ANY, "SunX509,NewSunX509,PKIX", no_java_security),
    REFUSE("ssl.trustmanager.algorithm", KT_ROLE_ANY, "SunX509,PKIX", no_java_security),
    REFUSE("ssl.engine.factory.class", KT_ROLE_ANY,
           "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory", no_java),
    REFUSE("ssl.keystore.type", KT_ROLE_ANY, "PEM,PKCS12,JKS", no_store_type),
    REFUSE("ssl.truststore.type", KT_ROLE_ANY, "PEM,PKCS12,JKS", no_store_type),
    REFUSE("ssl.protocol", KT_ROLE_ANY, "TLS,SSL,TLSv1.2,TLSv1.3",
           "kt speaks TLSv1.2 and TLSv1.3; name one of them"),
    REFUSE("sasl.client.callback.handler.class", KT_ROLE_ANY, NULL, no_java),
    REFUSE("sasl.login.class", KT_ROLE_ANY, NULL, no_java),
    REFUSE("sasl.login.callback.handler.class", KT_ROLE_ANY,
           OAUTH "OAuthBearerLoginCallbackHandler," OAUTH "secured.OAuthBearerLoginCallbackHandler",
           no_java),
    REFUSE("sasl.oauthbearer.jwt.retriever.class", KT_ROLE_ANY,
           OAUTH "DefaultJwtRetriever," OAUTH "ClientCredentialsJwtRetriever", no_java),
    REFUSE("sasl.oauthbearer.jwt.validator.class", KT_ROLE_ANY,
           OAUTH "DefaultJwtValidator," OAUTH "ClientJwtValidator", no_java),
    REFUSE("sasl.oauthbearer.header.urlencode", KT_ROLE_ANY, "false",
           "kt sends the client id and secret as given; encode them yourself, and remove it"),
    REFUSE("sasl.oauthbearer.assertion.algorithm", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.aud", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.exp.seconds", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.iss", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.jti.include", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.nbf.seconds", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.claim.sub", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.file", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.private.key.file", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.private.key.passphrase", KT_ROLE_ANY, NULL, no_assertion),
    REFUSE("sasl.oauthbearer.assertion.template.file", KT_ROLE_ANY, NULL, no_assertion),

    /* librdkafka's own, where they would break a promise of kt's. */
    REFUSE("delivery.report.only.error", KT_ROLE_PRODUCER, "false",
           "libkt reports every record; remove the property"),
    REFUSE("partitioner", KT_ROLE_PRODUCER, "murmur2_random", own_partitioner),
    REFUSE("sticky.partitioning.linger.ms", KT_ROLE_PRODUCER, "0", own_partitioner),
    REFUSE("queuing.strategy", KT_ROLE_PRODUCER, "fifo",
           "libkt keeps a partition's records in order; remove the property"),
    REFUSE(
        "enable.gapless.guarantee", KT_ROLE_PRODUCER, "false",
        "libkt carries on after a failed record; remove it, and stop at the first failed report"),
    REFUSE("api.version.request", KT_ROLE_ANY, "true",
           "without it headers and timestamps are lost; remove the property"),
    REFUSE("enabled_events", KT_ROLE_ANY, NULL, own_events),
    REFUSE("log.queue", KT_ROLE_ANY, "false", own_events),
    WARN("queue.buffering.max.messages", KT_ROLE_PRODUCER,
         "buffer.memory bounds the queue, in bytes"),
    WARN("enable.auto.offset.store", KT_ROLE_CONSUMER, "kt commits only what it has handled"),
    WARN("enable.partition.eof", KT_ROLE_CONSUMER, "kt finds the end of a partition itself"),

    WHERE_KNOWN("client.dns.lookup", KT_ROLE_ANY),
    WHERE_KNOWN("enable.metrics.push", KT_ROLE_ANY),
    WHERE_KNOWN("metadata.recovery.strategy", KT_ROLE_ANY),
    WHERE_KNOWN("client.rack", KT_ROLE_CONSUMER),
    WHERE_KNOWN("group.instance.id", KT_ROLE_CONSUMER),
    WHERE_KNOWN("group.remote.assignor", KT_ROLE_CONSUMER),

    /* Tuning for parts of the Java client that kt does not have. */
    IGNORE("auto.include.jmx.reporter"),
    IGNORE("internal.leave.group.on.close"),
    IGNORE("internal.throw.on.fetch.stable.offset.unsupported"),
    IGNORE("metadata.max.idle.ms"),
    IGNORE("metrics.num.samples"),
    IGNORE("metrics.recording.level"),
    IGNORE("metrics.sample.window.ms"),
    IGNORE("partitioner.adaptive.partitioning.enable"),
    IGNORE("partitioner.availability.timeout.ms"),
    IGNORE("share.acknowledgement.mode"),
    IGNORE("share.acquire.mode"),
    IGNORE("socket.connection.setup.timeout.max.ms"),
    IGNORE("transaction.timeout.ms"),

    /* When Java renews a login, and how a broker checks a token: neither weakens a client. */
    IGNORE("sasl.kerberos.ticket.renew.jitter"),
    IGNORE("sasl.kerberos.ticket.renew.window.factor"),
    IGNORE("sasl.login.connect.timeout.ms"),
    IGNORE("sasl.login.read.timeout.ms"),
    IGNORE("sasl.login.refresh.buffer.seconds"),
    IGNORE("sasl.login.refresh.min.period.seconds"),
    IGNORE("sasl.login.refresh.window.factor"),
    IGNORE("sasl.login.refresh.window.jitter"),
    IGNORE("sasl.login.retry.backoff.max.ms"),
    IGNORE("sasl.login.retry.backoff.ms"),
    IGNORE("sasl.oauthbearer.clock.skew.seconds"),
    IGNORE("sasl.oauthbearer.expected.audience"),
    IGNORE("sasl.oauthbearer.expected.issuer"),
    IGNORE("sasl.oauthbearer.jwks.endpoint.refresh.ms"),
    IGNORE("sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms"),
    IGNORE("sasl.oauthbearer.jwks.endpoint.retry.backoff.ms"),
    IGNORE("sasl.oauthbearer.jwks.endpoint.url"),
    IGNORE("sasl.oauthbearer.scope.claim.name"),
    IGNORE("sasl.oauthbearer.sub.claim.name"),
};

const kt_setting_rule *kt_rule_at(size_t index)
{
    return index < KT_COUNT(rules) ? &rules[index] : NULL;
}
