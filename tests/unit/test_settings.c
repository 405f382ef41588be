#include "base/file.h"
#include "base/properties.h"
#include "cluster/settings/resolver.h"
#include "settings_support.h"

#include <stdio.h>

#define PLAIN "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config="
#define PLAIN_MODULE "org.apache.kafka.common.security.plain.PlainLoginModule required "
#define CONSUMER_CLASS "org.apache.kafka.clients.consumer."

typedef struct {
    kt_config *config;
    kt_settings *settings;
    kt_buffer log;
    kt_error err;
} fixture;

typedef struct {
    const char *properties;
    const char *expected;
} example;

static kt_status set(void *config, const kt_property *p, kt_error *err)
{
    return kt_config_set(config, p->name, p->value, err);
}

static kt_status resolve(fixture *f, kt_role role, const char *text)
{
    *f = (fixture){.config = kt_config_new()};
    kt_config_set_log(f->config, KT_LOG_WARNING, log_to_buffer, &f->log);
    assert_int_equal(kt_properties_parse(text, strlen(text), "f", NULL, set, f->config, NULL),
                     KT_OK);
    return kt_settings_resolve(f->config, role, &f->settings, &f->err);
}

static void clear(fixture *f)
{
    kt_settings_free(f->settings);
    kt_config_free(f->config);
    kt_buffer_free(&f->log);
}

static void assert_conf_has(const rd_kafka_conf_t *conf, kt_span pair)
{
    char name[256], value[256] = "", found[sizeof name + sizeof value];
    size_t size = sizeof value;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(pair.at, "="), pair.at);
    rd_kafka_conf_get(conf, name, value, &size);
    snprintf(found, sizeof found, "%s=%s", name, value);
    assert_string_equal(found, kt_show(pair).text);
}

/* librdkafka ends up with the expected "name=value|name=value", and starts a client with it. */
static void assert_translated(kt_role role, const example *examples, size_t count)
{
    for (const example *e = examples; e < examples + count; e++) {
        fixture f;
        rd_kafka_conf_t *conf;
        if (resolve(&f, role, e->properties) != KT_OK)
            fail_msg("%s", f.err.message);
        assert_string_equal(kt_buffer_text(&f.log), "");
        assert_int_equal(kt_settings_to_rdkafka(f.settings, &conf, NULL), KT_OK);
        kt_span rest = kt_span_of(e->expected), pair;
        while (kt_list_next(&rest, '|', &pair))
            assert_conf_has(conf, pair);

        char reason[512];
        rd_kafka_conf_set(conf, "bootstrap.servers", "", NULL, 0); /* so that it never connects */
        rd_kafka_conf_set_log_cb(conf, NULL);
        rd_kafka_type_t type = role == KT_ROLE_CONSUMER ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
        rd_kafka_t *client = rd_kafka_new(type, conf, reason, sizeof reason);
        if (!client)
            fail_msg("%s: %s", e->properties, reason);
        rd_kafka_destroy(client);
        clear(&f);
    }
}

/* Every secret in the examples is "hunter2". */
static void assert_refused(kt_role role, const example *examples, size_t count)
{
    for (const example *e = examples; e < examples + count; e++) {
        fixture f;
        kt_status rc = resolve(&f, role, e->properties);
        assert_contains(f.err.message, e->expected);
        assert_int_equal(rc, KT_ECONFIG);
        assert_null(strstr(f.err.message, "hunter2"));
        clear(&f);
    }
}

static void a_producer_is_translated(void **state)
{
    (void)state;
    static const example examples[] = {
        {"", "acks=-1|enable.idempotence=true|linger.ms=5|batch.size=1000000|max.in.flight=5|"
             "batch.num.messages=1000000|message.timeout.ms=120000|message.max.bytes=1048576|"
             "queue.buffering.max.messages=0|socket.nagle.disable=true"},
        {"acks=1", "acks=1|enable.idempotence=false"},
        {"acks=0 ", "acks=0|enable.idempotence=false"},
        {"retries=0", "acks=-1|enable.idempotence=false"},
        {"max.in.flight=6", "max.in.flight=6|enable.idempotence=false"},
        {"request.required.acks=1", "acks=1|enable.idempotence=false"},
        {"topic.request.required.acks=0", "acks=0|enable.idempotence=false"},
        {"linger.ms=200000", "message.timeout.ms=230000"},
        {"message.timeout.ms=1000", "message.timeout.ms=1000|request.timeout.ms=995"},
        {"message.timeout.ms=0", "message.timeout.ms=2147483647"},
        {"batch.size=0\nretry.backoff.ms=0", "batch.num.messages=1|retry.backoff.ms=1"},
        {"compression.type=zstd\ncompression.zstd.level=22\ncompression.gzip.level=1",
         "compression.level=12"},
        {"send.buffer.bytes=-1\nreceive.buffer.bytes=65536",
         "socket.send.buffer.bytes=0|socket.receive.buffer.bytes=65536"},
        {"reconnect.backoff.ms=5000", "reconnect.backoff.max.ms=5000"},
        {"bootstrap.servers=PLAINTEXT://a:1, [::1]:2 b,", "bootstrap.servers=a:1,[::1]:2,b:9092"},
        {"batch.num.messages=010\nsocket.nagle.disable=false",
         "batch.num.messages=10|socket.nagle.disable=false"},
        {"key.serializer=org.apache.kafka.common.serialization.StringSerializer\n"
         "metrics.num.samples=3\ngroup.id=g\nvalue.deserializer=x.Y\nkt.plugin.x=1\ntransactional."
         "id=",
         "acks=-1"},
    };
    assert_translated(KT_ROLE_PRODUCER, examples, KT_COUNT(examples));
}

static void a_consumer_is_translated(void **state)
{
    (void)state;
    static const example examples[] = {
        {"acks=1\ninterceptor.classes=timestamp\ntransactional.id=t",
         "isolation.level=read_uncommitted|check.crcs=true|allow.auto.create.topics=true"},
        {"auto.offset.reset=none\nfetch.max.wait.ms=7",
         "auto.offset.reset=error|fetch.wait.max.ms=7"},
        {"auto.offset.reset=beginning", "auto.offset.reset=smallest"},
        {"fetch.max.bytes=4096", "fetch.max.bytes=4096"},
        {"max.poll.interval.ms=10000", "max.poll.interval.ms=10000|session.timeout.ms=10000"},
        {"partition.assignment.strategy=" CONSUMER_CLASS "RangeAssignor," CONSUMER_CLASS
         "CooperativeStickyAssignor",
         "partition.assignment.strategy=range"},
    };
    assert_translated(KT_ROLE_CONSUMER, examples, KT_COUNT(examples));
}

/* What a user has after starting from the sample files in Kafka's config folder. */
static void kafkas_sample_settings_work(void **state)
{
    (void)state;
    static const example producer = {
        "bootstrap.servers=localhost:9092\nclient.id=test-producer\nacks=all\nretries=2147483647\n"
        "retry.backoff.ms=100\nretry.backoff.max.ms=1000\nenable.idempotence=true\n"
        "compression.type=none\npartitioner.class=\nbatch.size=16384\nlinger.ms=5\n"
        "buffer.memory=33554432\nmax.block.ms=60000\nmax.request.size=1048576\n"
        "request.timeout.ms=30000\ndelivery.timeout.ms=120000\ntransaction.timeout.ms=60000\n"
        "value.serializer=org.apache.kafka.common.serialization.StringSerializer",
        "client.id=test-producer|batch.size=16384|enable.idempotence=true"};
    static const example consumer = {
        "bootstrap.servers=localhost:9092\nclient.id=test-consumer\ngroup.id=test-consumer-group\n"
        "isolation.level=read_uncommitted\nauto.offset.reset=earliest\nenable.auto.commit=true\n"
        "auto.commit.interval.ms=5000\nsession.timeout.ms=30000\nheartbeat.interval.ms=10000\n"
        "max.poll.interval.ms=300000\nretry.backoff.ms=100\nretry.backoff.max.ms=1000\n"
        "request.timeout.ms=40000\nconnections.max.idle.ms=540000\nfetch.min.bytes=1\n"
        "fetch.max.wait.ms=500\nfetch.max.bytes=52428800\nmax.partition.fetch.bytes=1048576\n"
        "key.deserializer=org.apache.kafka.common.serialization.StringDeserializer\n"
        "value.deserializer=org.apache.kafka.common.serialization.StringDeserializer\n"
        "max.poll.records=500\npartition.assignment.strategy=" CONSUMER_CLASS
        "CooperativeStickyAssignor",
        "socket.timeout.ms=40000|partition.assignment.strategy=cooperative-sticky"};
    assert_translated(KT_ROLE_PRODUCER, &producer, 1);
    assert_translated(KT_ROLE_CONSUMER, &consumer, 1);
}

static void logins_are_translated(void **state)
{
    (void)state;
    static const example examples[] = {
        {PLAIN PLAIN_MODULE "\\\n  username=app /* c */ password = 'a;b=\"//' ;",
         "sasl.username=app|sasl.password=a;b=\"//|allow.auto.create.topics=false"},
        {PLAIN PLAIN_MODULE "username=\"é\" password=\"a\\\\\"\\\\101\";",
         "sasl.username=é|sasl.password=a\"A"},
        {"security.protocol=sasl_ssl\nsasl.mechanisms=SCRAM-SHA-512\nsasl.username=u\nsasl."
         "password=p # q\nssl.endpoint.identification.algorithm=",
         "sasl.mechanism=SCRAM-SHA-512|sasl.password=p # "
         "q|ssl.endpoint.identification.algorithm=none"},
    };
    assert_translated(KT_ROLE_ADMIN, examples, KT_COUNT(examples));
}

static void what_cannot_be_honoured_is_refused(void **state)
{
    (void)state;
    static const example producer[] = {
        {"boostrap.servers=a:1", "did you mean bootstrap.servers?"},
        {"sasl.pasword=hunter2", "did you mean sasl.password?"},
        {"bootstrap.servers=a:1;b:2", "expected host:port"},
        {"bootstrap.servers=u:hunter2@a:1", "cannot hold a login"},
        {"bootstrap.servers=SSL://a:1", "set security.protocol=SSL"},
        {"acks=2", "acks: expected all, -1, 0 or 1, not '2'"},
        {"acks=1\nenable.idempotence=true", "needs acks=all"},
        {"retries=0\nenable.idempotence=true", "needs retries above 0"},
        {"max.in.flight=6\nenable.idempotence=true", "at most 5"},
        {"delivery.timeout.ms=30004", "below linger.ms + request.timeout.ms (5 + 30000)"},
        {"transactional.id=t", "kt has no transactions"},
        {"value.serializer=io.confluent.KafkaAvroSerializer", "cannot run Java classes"},
        {"delivery.report.only.error=true", "reports every record"},
        {"topic.partitioner=random", "use partitioner.class"},
        {"message.copy.max.bytes=10MB", "expected a whole number"},
        {"kt.engine=direct\nsecurity.protocol=SASL_SSL", "GSSAPI needs kt.engine=librdkafka"},
        {"kt.engine=direct\nsecurity.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER",
         "OAUTHBEARER needs kt.engine=librdkafka"},
        {"kt.engine=fast", "kt.engine: expected librdkafka or direct"},
        {"kt.engine=direct\ndebug=all", "debug: only librdkafka has this property"},
        {"kt.engine=direct\ntopic.compression.level=3", "such as compression.zstd.level"},
        {"broker.address.family=v5", "broker.address.family: librdkafka"},
    };
    static const example consumer[] = {
        {"interceptor.classes=com.example.Decrypt", "cannot run the Java class"},
        {"partition.assignment.strategy=" CONSUMER_CLASS "StickyAssignor", "is not available"},
    };
    assert_refused(KT_ROLE_PRODUCER, producer, KT_COUNT(producer));
    assert_refused(KT_ROLE_CONSUMER, consumer, KT_COUNT(consumer));
}

static void bad_security_is_refused_without_showing_secrets(void **state)
{
    (void)state;
    static const example examples[] = {
        {PLAIN, "PLAIN needs username"},
        {PLAIN PLAIN_MODULE "username=u password=\"hunter2\"", "the closing ';'"},
        {PLAIN PLAIN_MODULE "username=u password=\"hunter2;", "straight quotes"},
        {PLAIN PLAIN_MODULE "username=u password=“hunter2”;", "straight quotes at character 86"},
        {PLAIN PLAIN_MODULE "username=u hunter2;", "expected '='"},
        {PLAIN PLAIN_MODULE "; hunter2", "nothing after the ';'"},
        {PLAIN PLAIN_MODULE "username=u password=hunter2 tokenauth=true;", "delegation token"},
        {PLAIN "hunter2 required;", "cannot run this Java login module"},
        {"security.protocol=SASL_SSL\nsasl.jaas.config=" PLAIN_MODULE ";",
         "the default GSSAPI does not go with the PlainLoginModule"},
        {"security.protocol=SASL_SSL\nsasl.jaas.config=x.Krb5LoginModule required principal='a;b';",
         "special to the shell"},
        {"security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER", "endpoint.url: must be set"},
        {"security.protocol=SSL\nssl.keystore.key=hunter2", "needs ssl.keystore.certificate.chain"},
        {"security.protocol=SSL\nssl.keystore.location=-----BEGIN hunter2", "not PEM text"},
        {"security.protocol=SSL\nssl.truststore.certificates=hunter2", "neither PEM nor PKCS12"},
        {"security.protocol=SSL\nssl.enabled.protocols=TLSv1.1", "list at least one"},
        {"security.protocol=SSL\nssl.cipher.suites=TLS_NO_SUCH", "no suite TLS_NO_SUCH"},
        {"ssl.keystore.type=PKCS11", "kt reads PEM and PKCS12"},
    };
    assert_refused(KT_ROLE_ADMIN, examples, KT_COUNT(examples));
}

static void what_is_dropped_is_warned_of(void **state)
{
    (void)state;
    static const example examples[] = {
        {"schema.registry.url=hunter2", "schema.registry.url: unknown property, ignored"},
        {"MIIhunter2==", "ignored a name without a value"},
        {"compression.type:none  # default", "ignored the comment"},
        {"bootstrap.servers=a:1 # local", "ignored the comment"},
        {"acks=1\nrequest.required.acks=0", "ignored, because acks is set too"},
        {"queue.buffering.max.messages=5", "buffer.memory bounds the queue"},
        {"ssl.key.password=hunter2", "unused, as security.protocol is PLAINTEXT"},
        {"sasl.jaas.config=hunter2", "unused, as security.protocol is PLAINTEXT"},
    };
    for (size_t i = 0; i < KT_COUNT(examples); i++) {
        fixture f;
        assert_int_equal(resolve(&f, KT_ROLE_PRODUCER, examples[i].properties), KT_OK);
        assert_contains(kt_buffer_text(&f.log), examples[i].expected);
        assert_null(strstr(kt_buffer_text(&f.log), "hunter2"));
        clear(&f);
    }
}

static void librdkafkas_queue_size_bounds_libkt(void **state)
{
    (void)state;
    fixture f;
    assert_int_equal(resolve(&f, KT_ROLE_PRODUCER, "queue.buffering.max.kbytes=64"), KT_OK);
    assert_int_equal(f.settings->producer.buffer_memory, 65536);
    assert_string_equal(kt_config_get(f.settings->rdkafka, "queue.buffering.max.kbytes"),
                        "2147483647");
    clear(&f);
}

static void a_name_that_a_plugin_reads_is_not_unknown(void **state)
{
    (void)state;
    fixture f;
    assert_int_equal(resolve(&f, KT_ROLE_PRODUCER, "partitioner.class=p\nlinger.us=1"), KT_OK);
    assert_int_equal(kt_settings_check_unread(f.settings, f.config, &f.err), KT_ECONFIG);
    assert_contains(f.err.message, "did you mean linger.ms?");
    kt_config_get(f.config, "linger.us");
    assert_int_equal(kt_settings_check_unread(f.settings, f.config, &f.err), KT_OK);
    assert_string_equal(kt_buffer_text(&f.log), "");
    clear(&f);
}

static void a_file_for_the_direct_engine_serves_every_client(void **state)
{
    (void)state;
    static const char text[] = "kt.engine=direct\nqueued.min.messages=5\ndebug=\n"
                               "queue.buffering.max.ms=7\nclient.dns.lookup=use_all_dns_ips";
    fixture f;
    assert_int_equal(resolve(&f, KT_ROLE_PRODUCER, text), KT_OK);
    assert_int_equal(f.settings->producer.engine, KT_ENGINE_DIRECT);
    assert_int_equal(f.settings->producer.linger_ms, 7);
    clear(&f);
    assert_int_equal(resolve(&f, KT_ROLE_CONSUMER, text), KT_OK);
    assert_string_equal(kt_config_get(f.settings->rdkafka, "queued.min.messages"), "5");
    clear(&f);
}

static void the_manual_names_every_property(void **state)
{
    (void)state;
    kt_buffer manual = {0};
    assert_int_equal(kt_file_read(PROPERTIES_MANUAL, 1 << 20, &manual, NULL), KT_OK);
    for (size_t i = 0; kt_settings_name_at(i); i++) {
        char quoted[128];
        snprintf(quoted, sizeof quoted, "`%s`", kt_settings_name_at(i));
        if (!strstr(kt_buffer_text(&manual), quoted))
            fail_msg("%s lacks %s", PROPERTIES_MANUAL, quoted);
    }
    kt_buffer_free(&manual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_producer_is_translated),
        cmocka_unit_test(a_consumer_is_translated),
        cmocka_unit_test(kafkas_sample_settings_work),
        cmocka_unit_test(logins_are_translated),
        cmocka_unit_test(what_cannot_be_honoured_is_refused),
        cmocka_unit_test(bad_security_is_refused_without_showing_secrets),
        cmocka_unit_test(what_is_dropped_is_warned_of),
        cmocka_unit_test(librdkafkas_queue_size_bounds_libkt),
        cmocka_unit_test(a_name_that_a_plugin_reads_is_not_unknown),
        cmocka_unit_test(a_file_for_the_direct_engine_serves_every_client),
        cmocka_unit_test(the_manual_names_every_property),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
