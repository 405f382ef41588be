// franz-go as a contender. ktbench/engine/drivers.py describes the dialogue.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	runLen        = 200
	firstProperty = 10
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(),
	"lz4":  kgo.Lz4Compression(),
	"zstd": kgo.ZstdCompression(),
}

var records = sync.Pool{New: func() any { return new(kgo.Record) }}

type driver struct {
	client       *kgo.Client
	topic        string
	keys, values [][]byte
	threads      int
	_            [128]byte // Keeps the count off the cache line that senders read.
	acknowledged int64     // Promises are called one at a time.
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func number(word string) int { return must(strconv.Atoi(word)) }

// options translates Java's properties.
func options(job []string) []kgo.Opt {
	properties := map[string]string{}
	for i := firstProperty; i < len(job); i += 2 {
		properties[job[i]] = job[i+1]
	}
	batchSize := number(properties["batch.size"])
	chosen := []kgo.Opt{
		kgo.SeedBrokers(job[1]),
		kgo.DisableClientMetrics(),
		kgo.ProducerBatchMaxBytes(int32(batchSize)),
		kgo.ProducerBatchCompression(codecs[properties["compression.type"]]),
		kgo.ProducerLinger(time.Duration(number(properties["linger.ms"])) * time.Millisecond),
		kgo.MaxBufferedRecords(number(properties["buffer.memory"]) / number(job[4])),
		kgo.RecordPartitioner(kgo.UniformBytesPartitioner(batchSize, false, true, nil)),
	}
	if properties["acks"] == "1" {
		chosen = append(chosen, kgo.RequiredAcks(kgo.LeaderAck()))
	}
	if properties["enable.idempotence"] == "false" {
		chosen = append(chosen, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5))
	}
	return chosen
}

func open(job []string, pool []byte) *driver {
	d := &driver{client: must(kgo.NewClient(options(job)...)), topic: job[2], threads: number(job[6])}
	size := number(job[4])
	for i := range len(pool) / size / runLen * runLen {
		var key []byte
		if job[5] == "1" {
			key = fmt.Appendf(nil, "key%07d", i)
		}
		d.keys = append(d.keys, key)
		d.values = append(d.values, pool[i*size:(i+1)*size])
	}
	return d
}

func (d *driver) report(record *kgo.Record, err error) {
	records.Put(must(record, err))
	d.acknowledged++
}

func (d *driver) send(first, count int) {
	promise := d.report
	for i := first; i < first+count; i++ {
		record := records.Get().(*kgo.Record)
		*record = kgo.Record{Topic: d.topic, Key: d.keys[i], Value: d.values[i]}
		d.client.Produce(context.Background(), record, promise)
	}
}

func (d *driver) flood(milliseconds int) int64 {
	deadline := time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
	var sent atomic.Int64
	var workers sync.WaitGroup
	for i := range d.threads {
		workers.Go(func() {
			at := len(d.values) / runLen * i / d.threads * runLen
			for more := true; more; more = time.Now().Before(deadline) {
				d.send(at, runLen)
				sent.Add(runLen)
				at = (at + runLen) % len(d.values)
			}
		})
	}
	workers.Wait()
	return sent.Load()
}

func (d *driver) flushAndTell(sent int64) {
	must(0, d.client.Flush(context.Background()))
	fmt.Println(sent, d.acknowledged, 0, 0)
}

func main() {
	debug.SetGCPercent(400) // Memory for speed, as Java's fixed heap is.
	pool := must(os.ReadFile(os.Args[1]))
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		job := strings.Fields(input.Text())
		d := open(job, pool)
		d.send(0, 1)
		d.flushAndTell(1)
		for _, milliseconds := range job[8:10] {
			input.Scan()
			d.flushAndTell(d.flood(number(milliseconds)))
		}
		input.Scan()
		d.client.Close()
		runtime.GC() // Now, rather than during another contender's run.
		fmt.Println(0, 0, 0, 0)
	}
}
