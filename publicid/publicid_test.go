package publicid_test

import (
	"bytes"
	"crypto/aes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/testing/vectors"
	"github.com/firn/firn/publicid"
)

const (
	oldKey = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
	newKey = "89144705bc386167e3d9a19461dfabb0594dd206ba83c42e5437a02aa539d10f"

	// The ID 1 under each.
	oldText = "ord_0QxGcEOZZ81eaeAfEXVJDx"
	newText = "ord_0GnrXCXjYUCe6vkbpWluGo"
)

func codec(t testing.TB, prefix string, keys ...string) *publicid.Codec {
	t.Helper()
	c, err := publicid.New(prefix, keys...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func rawKey(digits string) []byte {
	key, _ := hex.DecodeString(digits)
	return key
}

func TestVectors(t *testing.T) {
	all := vectors.Read(t).PublicIDs
	for _, v := range all.Encode {
		if text, err := codec(t, v.Prefix, v.Keys...).Encode(v.ID); text != v.Text || err != nil {
			t.Errorf("%+v: encoded as %q, %v", v, text, err)
		}
	}
	for _, v := range slices.Concat(all.Encode, all.DecodeOnly) {
		if id, err := codec(t, v.Prefix, v.Keys...).Decode(v.Text); id != v.ID || err != nil {
			t.Errorf("%+v: decoded as %d, %v", v, id, err)
		}
	}
	for _, v := range all.Refused {
		if id, err := codec(t, v.Prefix, v.Keys...).Decode(v.Text); id != 0 || !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%s: decoded as %d, %v", v.Why, id, err)
		}
	}
	for _, prefix := range all.BadPrefixes {
		if _, err := publicid.New(prefix, oldKey); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("prefix %q: got %v", prefix, err)
		}
	}
	for _, key := range all.BadKeys {
		if _, err := publicid.New("ord", key); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("key %q: got %v", key, err)
		}
	}
}

func TestKeysAsTheyAreSaved(t *testing.T) {
	fromBytes, err := publicid.NewFromBytes("ord", rawKey(newKey), rawKey(oldKey))
	if err != nil {
		t.Fatal(err)
	}
	codecs := map[string]*publicid.Codec{"bytes": fromBytes}
	for _, form := range []string{"%s,%s", " %s , %s, ", "%s %s", "\uFEFF%s\r\n%s\r\n", `"%s;%s"`, "# 2027\r%s # new\r\r#old\r%s"} {
		codecs[form] = codec(t, "ord", fmt.Sprintf(form, strings.ToUpper(newKey), oldKey))
	}
	for form, c := range codecs {
		text, _ := c.Encode(1)
		if id, err := c.Decode(oldText); text != newText || id != 1 {
			t.Errorf("%q: encoded %q, and decoded %d, %v", form, text, id, err)
		}
	}
}

func TestRefusalsNameTheCauseAndNoKey(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	c := codec(t, "ord", slices.Repeat([]string{newKey}, 16)...)
	for cause, err := range map[string]error{
		"no public-ID key":        failure(publicid.New("ord")),
		"at most 16":              failure(publicid.New("ord", slices.Repeat([]string{newKey}, 17)...)),
		"key 2 has 63 characters": failure(publicid.New("ord", oldKey, newKey[:63])),
		"not a hex digit":         failure(publicid.New("ord", newKey[:63]+"é")),
		"has 64 bytes":            failure(publicid.NewFromBytes("ord", []byte(newKey))),
		"has 16 bytes":            failure(publicid.NewFromBytes("ord", rawKey(newKey)[:16])),
		"prefix":                  failure(publicid.New(newKey, newKey)),
		"negative":                failure(c.Encode(-1)),
		"ord_ and 22":             failure(c.Decode(newKey)),
		"another key":             failure(c.Decode(oldText)),
	} {
		if !errors.Is(err, firn.ErrInvalid) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), newKey[:8]) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestPrintingShowsNoKey(t *testing.T) {
	c := codec(t, "ord", newKey)
	key := rawKey(newKey)
	traces := []string{newKey[:8], "137 20 71", "0x89, 0x14"}
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		traces = append(traces, fmt.Sprint(order.Uint32(key)), fmt.Sprintf("%x", order.Uint32(key)))
	}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		printed := fmt.Sprintf(strings.Repeat(verb, 3), c, *c, struct{ codec publicid.Codec }{*c})
		if slices.ContainsFunc(traces, func(trace string) bool { return strings.Contains(printed, trace) }) {
			t.Errorf("%s prints %s", verb, printed)
		}
	}
}

func TestOnlyTheTextIsAllocated(t *testing.T) {
	prefix := strings.Repeat("p", 32)
	c := codec(t, prefix, newKey, oldKey)
	var text string
	if n := testing.AllocsPerRun(1000, func() { text, _ = c.Encode(7) }); n != 1 {
		t.Errorf("Encode allocates %v times", n)
	}
	if n := testing.AllocsPerRun(1000, func() { _, _ = c.Decode(text) }); n != 0 {
		t.Errorf("Decode allocates %v times", n)
	}
}

func TestGoroutinesShareACodec(t *testing.T) {
	c := codec(t, "ord", oldKey)
	var wg sync.WaitGroup
	for g := range firn.ID(8) {
		wg.Go(func() {
			for id := g * 1000; id < (g+1)*1000; id++ {
				text, _ := c.Encode(id)
				if back, err := c.Decode(text); back != id || text != naiveText(id) {
					t.Errorf("%d became %q, and that %d, %v", id, text, back, err)
				}
			}
		})
	}
	wg.Wait()
}

// naiveText follows the description of the format word for word.
func naiveText(id firn.ID) string {
	hash := sha256.Sum256([]byte("ord"))
	block := append(binary.BigEndian.AppendUint64(nil, uint64(id)), hash[:8]...)
	cipher, _ := aes.NewCipher(rawKey(oldKey))
	cipher.Encrypt(block, block)
	// Package big has the small letters first.
	return "ord_" + strings.Map(swapCase, fmt.Sprintf("%022s", new(big.Int).SetBytes(block).Text(62)))
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func FuzzEncode(f *testing.F) {
	for _, id := range []int64{0, 1, 1 << 53, math.MaxInt64, -1} {
		f.Add(id)
	}
	c := codec(f, "ord", oldKey)
	f.Fuzz(func(t *testing.T, number int64) {
		id := firn.ID(number & math.MaxInt64)
		text, _ := c.Encode(id)
		if back, err := c.Decode(text); back != id || err != nil || text != naiveText(id) {
			t.Errorf("%d became %q, and that %d, %v", id, text, back, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(oldText)
	for _, v := range vectors.Read(f).PublicIDs.Refused {
		f.Add(v.Text)
	}
	c := codec(f, "ord", oldKey)
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := c.Decode(text); err == nil && naiveText(id) != text || err != nil && !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%q became %d, %v", text, id, err)
		}
	})
}

func FuzzKeys(f *testing.F) {
	f.Add([]byte(oldKey))
	f.Add([]byte("# old\r\n" + newKey + ", " + oldKey))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := publicid.New("ord", string(text))
		hasKey := slices.ContainsFunc(bytes.FieldsFunc(text, func(r rune) bool { return !unicode.Is(unicode.ASCII_Hex_Digit, r) }),
			func(digits []byte) bool { return len(digits) == 64 })
		if err == nil && !hasKey || err != nil && !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%q gave %v", text, err)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	c := codec(b, "ord", oldKey)
	for id := firn.ID(0); b.Loop(); id++ {
		_, _ = c.Encode(id)
	}
}

func BenchmarkDecode(b *testing.B) {
	c := codec(b, "ord", oldKey)
	for b.Loop() {
		_, _ = c.Decode(oldText)
	}
}
