// Package publicid turns IDs into text for URLs and APIs, such as
// "ord_2nM7gB17Q5NY0dqdokK91w", and back. Without the key, the text shows neither
// when an ID was made nor how many there are. It is computed, so it needs no column.
//
// A public ID is no access control: whoever has seen one can present it.
// Check the caller's rights to the row, as with any ID.
//
// The text is the prefix, an underscore, and one AES-256 block as 22 digits of base 62.
// The block holds the ID and the first 8 bytes of the prefix's SHA-256, by which
// decoding refuses a typo, a guess and the ID of another prefix.
// Firn's clients in other languages give the same text.
package publicid

import (
	"crypto/aes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/firn/firn"
)

const maxPrefixBytes = 32

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9](\w*[A-Za-z0-9])?$`)

// A block is the ID and then the prefix's tag, or those encrypted.
type block [aes.BlockSize]byte

// blocks spares each call an allocation: whatever is passed to a cipher escapes to the heap.
var blocks = sync.Pool{New: func() any { return new(block) }}

// A Codec encodes and decodes the public IDs of one prefix. It is safe for concurrent use.
type Codec struct {
	lead string // the prefix and its underscore
	tag  uint64

	// Functions and not ciphers, so that no way of printing a Codec shows a key.
	encrypt  func(dst, src []byte)
	decrypts []func(dst, src []byte)
}

// New returns the codec of a prefix, such as "ord": 1 to 32 ASCII letters, digits and inner underscores.
//
// It takes 1 to 16 keys of 64 hex digits each, as `firn public keygen` prints them. The first
// encodes, and all decode. One string may hold several, as a variable or a file does: commas,
// spaces or line breaks separate them, and a line's text from # on is a comment.
//
// An error is a [firn.ErrInvalid], and quotes no key.
func New(prefix string, keys ...string) (*Codec, error) {
	parsed, err := parseKeys(strings.Join(keys, "\n"))
	if err != nil {
		return nil, err
	}
	return NewFromBytes(prefix, parsed...)
}

// NewFromBytes is [New] for keys of 32 bytes each.
func NewFromBytes(prefix string, keys ...[]byte) (*Codec, error) {
	if len(prefix) > maxPrefixBytes || !prefixPattern.MatchString(prefix) {
		// Not quoted, since it may be a key in the wrong place.
		return nil, fmt.Errorf("%w: the prefix of a public ID must be 1 to %d ASCII letters, digits and inner underscores, such as ord; leave out the last underscore",
			firn.ErrInvalid, maxPrefixBytes)
	}
	if err := checkKeys(keys); err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(prefix))
	c := &Codec{lead: prefix + "_", tag: binary.BigEndian.Uint64(hash[:])}
	for i, key := range keys {
		cipher, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			c.encrypt = cipher.Encrypt
		}
		c.decrypts = append(c.decrypts, cipher.Decrypt)
	}
	return c, nil
}

// Encode returns the public ID of id under the first key, or [firn.ErrInvalid] if id is negative.
func (c *Codec) Encode(id firn.ID) (string, error) {
	if id < 0 {
		return "", fmt.Errorf("%w: a negative number, %d, has no public ID", firn.ErrInvalid, int64(id))
	}
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	b.set(uint64(id), c.tag)
	c.encrypt(b[:], b[:])
	digits := formatDigits(b.halves())
	return c.lead + string(digits[:]), nil
}

// Decode returns the ID that text stands for under any of the keys. It takes only the exact
// text that Encode gives. For all else it returns [firn.ErrInvalid], which does not quote the text.
func (c *Codec) Decode(text string) (firn.ID, error) {
	digits, hasLead := strings.CutPrefix(text, c.lead)
	high, low, isNumber := parseDigits(digits)
	if !hasLead || !isNumber {
		return 0, fmt.Errorf("%w: this is not a public ID of the form %s and %d letters and digits", firn.ErrInvalid, c.lead, digitCount)
	}
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	for _, decrypt := range c.decrypts {
		b.set(high, low)
		decrypt(b[:], b[:])
		if id, tag := b.halves(); tag == c.tag && firn.ID(id) >= 0 {
			return firn.ID(id), nil
		}
	}
	return 0, fmt.Errorf("%w: this public ID is mistyped, or was made with another key", firn.ErrInvalid)
}

func (b *block) set(high, low uint64) {
	binary.BigEndian.PutUint64(b[:8], high)
	binary.BigEndian.PutUint64(b[8:], low)
}

func (b *block) halves() (high, low uint64) {
	return binary.BigEndian.Uint64(b[:8]), binary.BigEndian.Uint64(b[8:])
}
