// The round trip of test_broker_clients.py with franz-go: BOOTSTRAP TOPIC GROUP COUNT.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	ctx    = context.Background()
	codecs = map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}
)

type trip struct{ bootstrap, topic, group string }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func show(step string, r *kgo.Record) {
	fmt.Println(step, r.Partition, r.Offset, r.Timestamp.UnixMilli(), string(r.Key),
		r.Headers[0].Key+"="+string(r.Headers[0].Value), string(r.Value))
}

func (t trip) produce(step, codec string, count int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.bootstrap), kgo.DefaultProduceTopic(t.topic),
		kgo.ProducerBatchCompression(codecs[codec]))
	check(err)
	defer client.Close()
	records := make([]*kgo.Record, count)
	for i := range records {
		key := fmt.Sprint(codec, "-", i)
		records[i] = kgo.KeyStringRecord(key, strings.Repeat(key, 30))
		records[i].Headers = []kgo.RecordHeader{{Key: "codec", Value: []byte(codec)}}
	}
	check(client.ProduceSync(ctx, records...).FirstErr())
	for _, record := range records {
		show(step, record)
	}
}

func (t trip) consume(step string, count int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.bootstrap), kgo.ConsumeTopics(t.topic),
		kgo.ConsumerGroup(t.group), kgo.DisableAutoCommit())
	check(err)
	defer client.Close()
	for count > 0 {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { show(step, record) })
		count -= fetches.NumRecords()
	}
	check(client.CommitUncommittedOffsets(ctx))
}

func main() {
	t := trip{os.Args[1], os.Args[2], os.Args[3]}
	count, err := strconv.Atoi(os.Args[4])
	check(err)
	for codec := range codecs {
		t.produce("sent", codec, count)
	}
	t.consume("read", count*len(codecs))
	t.produce("added", "none", count)
	t.consume("resumed", count)
}
