package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/firn/firn"
	"github.com/firn/firn/client"
)

func init() {
	inProcessDrivers["go"] = func(t *testing.T) clientDriver {
		d := &goDriver{ctx: t.Context()}
		t.Cleanup(func() { _ = d.close() })
		return d
	}
}

// A goDriver carries out orders with the Go client's sources that hold IDs.
type goDriver struct {
	ctx    context.Context
	client *client.Client
}

func (d *goDriver) carryOut(o order) outcome {
	result, err := d.do(o)
	if err != nil {
		return outcome{Error: kindOfError(err), Message: err.Error()}
	}
	return result
}

func kindOfError(err error) string {
	if code := status.Code(err); (code == codes.Unauthenticated || code == codes.PermissionDenied) && errors.Is(err, firn.ErrInvalid) {
		return "unauthorized"
	}
	for _, kind := range []struct {
		name string
		err  error
	}{
		{"unavailable", firn.ErrUnavailable}, {"invalid", firn.ErrInvalid}, {"unknown_key", firn.ErrUnknownKey}, {"halted", firn.ErrHalted},
		{"exhausted", firn.ErrExhausted}, {"mismatch", firn.ErrMismatch}, {"closed", firn.ErrClosed},
	} {
		if errors.Is(err, kind.err) {
			return kind.name
		}
	}
	return "other"
}

func (d *goDriver) do(o order) (result outcome, err error) {
	switch o.Op {
	case "connect":
		err = d.connect(o)
	case "check":
		result.Space, err = d.client.Check(d.ctx)
	case "take":
		return d.take(o)
	case "label":
		result.Label, err = d.client.Label(d.ctx, o.Key, o.ID)
	case "decode", "bounds":
		return d.useLayout(o)
	case "drop":
		d.client.DropHeld()
	case "close":
		err = d.close()
	default:
		err = fmt.Errorf("unknown operation %q", o.Op)
	}
	return result, err
}

func (d *goDriver) close() error {
	if d.client == nil {
		return nil
	}
	return d.client.Close()
}

func (d *goDriver) connect(o order) (err error) {
	options := []client.Option{client.WithToken(o.Token), client.WithLogger(slog.New(slog.DiscardHandler))}
	if o.Space != "" {
		options = append(options, client.WithSpace(o.Space))
	}
	if o.TimeoutMs != 0 {
		options = append(options, client.WithTimeout(time.Duration(o.TimeoutMs)*time.Millisecond))
	}
	if o.MaxAgeMs != nil {
		options = append(options, client.WithMaxAge(time.Duration(*o.MaxAgeMs)*time.Millisecond))
	}
	if strings.HasPrefix(o.Servers[0], "https:") {
		config := new(tls.Config)
		if o.CA != "" {
			authority, err := os.ReadFile(o.CA)
			if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
				return errors.Join(errors.New("no certificate was read"), err)
			}
		}
		options = append(options, client.WithTLS(config))
	}
	if err := d.close(); err != nil {
		return err
	}
	d.client, err = client.New(o.Addresses, options...)
	return err
}

func (d *goDriver) useLayout(o order) (result outcome, _ error) {
	layout, err := d.client.Layout(d.ctx)
	if err != nil {
		return result, err
	}
	if o.Op == "bounds" {
		result.Lowest, result.Highest, err = layout.Bounds(time.UnixMilli(o.FromMs), time.UnixMilli(o.ToMs))
		return result, err
	}
	parts := layout.Decode(uint64(o.ID))
	return outcome{UnixMs: parts.Time.UnixMilli(), Worker: parts.Worker, Sequence: parts.Sequence}, nil
}

func (d *goDriver) take(o order) (_ outcome, err error) {
	source := d.client.LocalSnowflake()
	if o.Key != "" {
		if source, err = d.client.LocalKey(o.Key); err != nil {
			return outcome{}, err
		}
	}
	threads := max(o.Threads, 1)
	result, failures := outcome{IDs: make([][]firn.ID, threads), Labels: make([][]string, threads)}, make([]error, threads)
	var running sync.WaitGroup
	for i := range threads {
		running.Go(func() { result.IDs[i], result.Labels[i], failures[i] = d.takeOnOneThread(source, o) })
	}
	running.Wait()
	return result, cmp.Or(failures...)
}

func (d *goDriver) takeOnOneThread(source firn.Source, o order) (ids []firn.ID, labels []string, err error) {
	for call := 0; call < max(o.Calls, 1) && err == nil; call++ {
		if o.Batch != nil {
			ids, err = source.AppendIDs(d.ctx, ids, *o.Batch)
		} else {
			ids = append(ids, 0)
			ids[call], err = source.NextID(d.ctx)
		}
	}
	for i := 0; o.Labels && i < len(ids) && err == nil; i++ {
		labels = append(labels, "")
		labels[i], err = d.client.Label(d.ctx, o.Key, ids[i])
	}
	return ids, labels, err
}

var wholeGoFile = regexp.MustCompile("(?s)```go\n(package .*?)```")

// TestGoExamplesRunInANewModule runs each page's example as it is written.
func TestGoExamplesRunInANewModule(t *testing.T) {
	t.Parallel()
	const module = "github.com/firn/firn"
	checkout, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	read := func(path string) string {
		text, err := os.ReadFile(filepath.Join(checkout, path))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	runExample := func(page, file string, goArgs ...string) string {
		m := newMachine(t)
		m.Env = append(os.Environ(), "GOWORK=off", "FIRN_PUBLIC_ID_KEYS=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f")
		example := wholeGoFile.FindStringSubmatch(read(page))
		if example == nil {
			t.Fatalf("%s has no whole example", page)
		}
		m.WriteFile(file, example[1])
		m.WriteFile("go.sum", read("go.sum")) // spares the test a call to the checksum database
		var r result
		for _, args := range [][]string{
			{"mod", "init", "example.com/shop"}, {"mod", "edit", "-replace", module + "=" + checkout, "-require", module + "@v0.0.0"},
			append([]string{goArgs[0], "-mod=mod"}, goArgs[1:]...),
		} {
			if r = m.Finish(m.Program("go", args...)); r.Code != 0 {
				t.Fatalf("%s: go %s: %v", page, args, r)
			}
		}
		return r.Stdout
	}

	s := newMachine(t).Serve()
	defineKeys(t, s, `{"key": "order"}`)
	ids := parseIDs(t, runExample("docs/grpc.md", "main.go", "run", ".", s.GRPC))
	if len(ids) != 2 || time.Since(timeOf(ids[0])).Abs() > patience || ids[1] != 1 {
		t.Errorf("the client's example printed %d", ids)
	}
	requireContains(t, runExample("docs/public-ids.md", "main.go", "run", "."), "ord_2nM7gB17Q5NY0dqdokK91w 529448671641604103\n")
	requireContains(t, runExample("docs/library.md", "shop_test.go", "test", "-v"), "--- PASS: TestInvoice")
}
